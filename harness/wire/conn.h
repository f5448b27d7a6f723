/* One HTTP connection, as the handler of its current request sees it.
 *
 * From the request until the handler calls rc_conn_reply, rc_conn_end or rc_conn_close, the
 * connection is the handler's, also if the client has left: output then goes nowhere. Events come
 * from the loop, never from inside a function declared here. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/json.h"
#include "wire/request.h"

typedef struct rc_conn rc_conn;

/* What is remembered of a connection for as long as its client holds it. */
typedef struct rc_conn_label {
    uint64_t number;    /* from 1; 0 for one that never left this process */
    char service[16];   /* its listener's name */
    pid_t pid;          /* who connected; 0 on a port, or from another namespace */
    uint64_t first_seq; /* the handler's to set, like all below */
    uint64_t last_seq;
    const char *first_call;
    bool exempt; /* no outage cuts it, and it never counts as held */
} rc_conn_label;

rc_conn_label *rc_conn_get_label(rc_conn *conn);

/* Any of these may be NULL, and any may give the connection back. */
typedef struct rc_conn_events {
    void (*input)(void *arg, const char *data, size_t length);
    void (*input_end)(void *arg);
    void (*drained)(void *arg);
    void (*left)(void *arg);         /* nobody listens any more; input may still be waiting */
    void (*disconnected)(void *arg); /* after `left`: no more input will come */
} rc_conn_events;

/* A new watcher is told `left` and `disconnected` afresh. */
void rc_conn_watch(rc_conn *conn, const rc_conn_events *events, void *arg);
/* Input is a streamed body, or what follows the request once the reply is hijacked. It waits
 * until it is wanted. */
void rc_conn_want_input(rc_conn *conn, bool wanted);
/* Asks the kernel, without waiting for the loop to notice. */
bool rc_conn_has_left(const rc_conn *conn);
/* The process that connected, or 0 if that cannot be told. */
pid_t rc_conn_client(const rc_conn *conn);
/* What the kernel knows of the client's end. Each member is 0 where it cannot be told. */
typedef struct rc_client_end {
    pid_t pid;      /* as rc_conn_client */
    uint32_t inode; /* of its socket, while that is open */
    int to_port;    /* that it connected to */
} rc_client_end;

rc_client_end rc_conn_client_end(const rc_conn *conn);
/* Whether it was our side that cut the connection. */
bool rc_conn_was_severed(const rc_conn *conn);

typedef struct rc_reply_head {
    int status;
    const char *type;      /* may be NULL */
    const rc_vec *headers; /* rc_pair; may be NULL */
} rc_reply_head;

/* Go's server gives a reply a length only if it fits in a buffer of this size. */
#define RC_ENGINE_CHUNKS_ABOVE 2048
/* The whole reply to this request goes in chunks if it is longer than `length`, and the client
 * knows them. Without this it has a length. */
void rc_conn_chunk_above(rc_conn *conn, size_t length);
void rc_conn_reply(rc_conn *conn, const rc_reply_head *head, const void *body, size_t length);
/* Takes `json` over. */
void rc_conn_reply_json(rc_conn *conn, int status, cJSON *json);
/* Sends a reply whose body breaks off after `sent` bytes, and closes. */
void rc_conn_reply_truncated(rc_conn *conn, const rc_reply_head *head, const void *body,
                             size_t length, size_t sent);

/* A stream is chunked unless it is hijacked. Hijacked output is deferred until the client has read
 * the head, because some clients lose bytes that arrive with it. */
void rc_conn_begin(rc_conn *conn, const rc_reply_head *head, bool hijack);
/* Before rc_conn_begin, the bytes go out as they are. */
void rc_conn_write(rc_conn *conn, const void *data, size_t length);
bool rc_conn_congested(const rc_conn *conn);
void rc_conn_end(rc_conn *conn);

/* Closes after what has been written; or with `reset` at once, by an RST where the protocol has
 * one. */
void rc_conn_close(rc_conn *conn, bool reset);

/* A connection that has just been accepted goes on in one of three ways. Its requests are read, and
 * go to its listener's handler; */
void rc_conn_read_requests(rc_conn *conn);
/* or its input is thrown away until the client closes; */
void rc_conn_discard(rc_conn *conn);

/* or an owner exchanges raw bytes with the client, who may half-close and still read. */
typedef struct rc_conn_owner {
    rc_conn_events events;
    void (*returned)(void *arg); /* from rc_conn_lend; input is not wanted until it is asked for */
    void (*closed)(void *arg);   /* by someone else; the owner must forget the connection */
} rc_conn_owner;

void rc_conn_own(rc_conn *conn, const rc_conn_owner *owner, void *arg);
/* The owner has read a request itself, and lets a handler have the connection for it. */
void rc_conn_lend(rc_conn *conn, bool keep_alive, bool head_only);
/* Closes it after what has been written, or once it comes back. No event follows. */
void rc_conn_disown(rc_conn *conn);
/* Half-closes after what has been written. */
void rc_conn_shutdown(rc_conn *conn);
/* Whether output is known to go nowhere. */
bool rc_conn_is_broken(const rc_conn *conn);
