/* Listeners, their connections, and which of those a client still holds. */
#pragma once

#include <uv.h>

#include "wire/conn.h"

typedef struct rc_server rc_server;
typedef struct rc_listener rc_listener;

typedef struct rc_handler {
    /* Sees the head, and may set the request's `route` and `streamed`. May be NULL. */
    void (*route)(rc_request *request);
    /* Takes over the request's contents, and the connection. */
    void (*request)(void *arg, rc_conn *conn, rc_request *request);
    /* If set, takes over each connection as it is accepted, before anything is read. */
    void (*connect)(void *arg, rc_conn *conn);
} rc_handler;

typedef struct rc_server_events {
    /* A request was not HTTP, or was past a limit, and has been answered so. */
    void (*refused)(void *arg, const char *why);
    /* The server could not do its job, such as for lack of descriptors. */
    void (*error)(void *arg, const char *why);
    /* A client has connected: see rc_conn_label for `pid`. May be NULL. */
    void (*accepted)(void *arg, pid_t pid);
} rc_server_events;

rc_server *rc_server_new(uv_loop_t *loop, const rc_server_events *events, void *arg);
/* Closes the listeners that are left. */
void rc_server_free(rc_server *server);

/* Each returns NULL with errno set on failure. A
 * Unix socket is its owner's alone. `*port` 0 asks for any, and receives it. */
rc_listener *rc_listen_unix(rc_server *server, const char *path, const char *name,
                            const rc_handler *handler, void *arg);
rc_listener *rc_listen_tcp(rc_server *server, const char *address, int *port, const char *name,
                           const rc_handler *handler, void *arg);
/* A listener with no address, for rc_listener_connect. Outages pass it by. */
rc_listener *rc_listen_inside(rc_server *server, const rc_handler *handler, void *arg);
/* Returns the client's end of a new connection, or -1 with errno set. */
int rc_listener_connect(rc_listener *listener);
/* Cuts its connections too. Takes NULL. */
void rc_listener_close(rc_listener *listener);
/* The same, but those that have an owner go on. */
void rc_listener_retire(rc_listener *listener);
/* Cuts the connection with this number, if it is still open. */
void rc_server_cut(rc_server *server, uint64_t number, bool reset);

/* Cuts all connections and refuses new ones, or takes them again. */
void rc_server_suspend(rc_server *server, bool suspended);
/* Whether all that clients have sent so far has been handled, or is left waiting on purpose. */
bool rc_server_is_quiet(const rc_server *server);

/* Takes the connections that wait to be accepted, without waiting for the loop. */
void rc_server_accept_waiting(rc_server *server);

typedef struct rc_held {
    const rc_conn_label *label;
    uint32_t inode; /* of the client's end; 0 if the kernel does not tell */
    bool closed;    /* we have closed our end */
} rc_held;

/* Visits each connection that a client still holds. */
void rc_server_each_held(rc_server *server, void (*visit)(void *arg, const rc_held *held),
                         void *arg);
