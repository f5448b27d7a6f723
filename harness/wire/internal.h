/* What the files of the server share. */
#pragma once

#include <sys/types.h>

#include "base/list.h"
#include "base/timer.h"
#include "wire/http.h"
#include "wire/server.h"
#include "wire/socket.h"

struct rc_server {
    uv_loop_t *loop;
    const rc_server_events *events;
    void *arg;
    rc_link listeners;
    rc_listener *retired; /* has the connections that outlive their listeners; may be NULL */
    rc_vec closed_peers;  /* connections that we closed and a client still held */
    size_t sweep_at;
    uint64_t accepted;
    int diag;
    size_t open_count;
    bool knows_unix_peers; /* `diag` has named one */
    int spare;
    bool suspended;
};

struct rc_listener {
    rc_link link;
    rc_server *server;
    const rc_handler *handler;
    void *arg;
    char name[16];
    char *path; /* of a Unix socket */
    ino_t inode;
    int fd;
    uv_poll_t *poll;
    rc_link conns;
    bool inside;
    bool closing; /* its handler is offered no more connections */
};

typedef enum rc_conn_state {
    RC_CONN_READING,    /* a request is awaited or being read */
    RC_CONN_HANDLED,    /* the handler has the connection */
    RC_CONN_CLOSING,    /* it closes once the output has gone */
    RC_CONN_DISCARDING, /* input is thrown away until the client closes */
} rc_conn_state;

struct rc_conn {
    rc_link link;
    uv_loop_t *loop;
    rc_listener *listener; /* NULL once the socket is closed */
    rc_socket *socket;
    rc_conn_label label;
    pid_t client;
    rc_conn_state state;
    rc_http *http;
    rc_buf input;
    rc_request request;
    const rc_conn_events *events;
    void *arg;
    const rc_conn_owner *owner;
    void *owner_arg;
    rc_timer *wakeup;
    rc_timer *probe;
    rc_timer *defer_timer; /* runs until the client has read a hijacked reply's head */
    rc_buf deferred;       /* the output that waits for that */
    uint64_t defer_ms;
    bool processing;
    bool input_ended; /* the client sends no more */
    bool gone;
    bool severed;
    bool raw; /* it has, or had, an owner */
    bool lent;
    bool return_pending;
    bool body_pending; /* a streamed body has not all been parsed */
    /* These belong to the current request. */
    size_t chunk_above;
    bool knows_chunks;
    bool keep_alive;
    bool head_only;
    bool wants_input;
    bool chunked;
    bool hijacked;
    bool sent_input_end;
    bool sent_left;
    bool sent_disconnected;
    bool drained_pending;
};

/* Takes over the descriptor. */
rc_conn *rc_conn_open(rc_listener *listener, int fd, uint64_t number);
/* Whether output is thrown away. A raw connection's client may only have half-closed. */
bool rc_conn_is_mute(const rc_conn *conn);
/* Closes the socket now. A handler that has the connection is told that the client has left. */
void rc_conn_sever(rc_conn *conn);
/* Has the connection looked at again from the loop. */
void rc_conn_wake(rc_conn *conn);
/* The handler is done with the connection. */
void rc_conn_release(rc_conn *conn, bool close);
/* A raw connection is released. True if that gives it back to its owner. */
bool rc_conn_take_back(rc_conn *conn, bool close);
/* Answers with an error in the handler's place. */
void rc_conn_refuse(rc_conn *conn, int status, const char *why);

/* Call just before a connection's socket is closed. */
void rc_server_track_peer(rc_server *server, const rc_conn *conn);
void rc_server_free_peers(rc_server *server);
