/* A call as seen from between the client and the service, which is where faults are injected. */
#pragma once

#include "base/timer.h"
#include "call/call.h"
#include "wire/conn.h"

/* These may come from inside the service, so they must not call into it. */
typedef struct rc_call_hooks {
    /* The service has begun a stream. */
    void (*began)(void *arg);
    /* The service is done with the call. Only here, or before it is served, may it be freed. */
    void (*finished)(void *arg);
    void (*left)(void *arg);
    void (*unsupported)(void *arg, const char *what);
} rc_call_hooks;

/* What the service has answered so far. */
typedef struct rc_answer {
    int status; /* 0 if nothing */
    char *type; /* this and the body are kept only while the call is buffered */
    rc_buf body;
    bool is_stream;
    rc_framing framing;
    bool aborted;
} rc_answer;

struct rc_call {
    uv_loop_t *loop;
    rc_conn *conn; /* NULL once it has been given back or taken */
    rc_request request;
    rc_route route;
    uint64_t seq;
    pid_t client;
    char *container;
    int failing_step;
    int failing_exit;
    const void *server;
    const rc_call_hooks *hooks; /* set before anything else is done with it */
    void *hooks_arg;
    rc_answer answer;
    rc_vec headers;
    bool buffered;  /* set before serving, to keep the answer from the client */
    bool kept_open; /* set before releasing, to keep a stream's end from the client */
    bool finished;
    const rc_call_events *events;
    void *events_arg;
    rc_timer *event_timer; /* brings `hangup` or `drained` from the loop */
    bool input_paused;
    bool exhausted; /* nobody listens, and no more input will come */
    bool told_hangup;
};

/* Takes over the connection, the request's contents and the route's target. */
void rc_call_init(rc_call *call, uv_loop_t *loop, rc_conn *conn, const rc_request *request,
                  rc_route route);
/* Closes the connection if the call still has it. */
void rc_call_destroy(rc_call *call);

rc_reply_head rc_call_head(const rc_call *call);
/* Passes on what a buffered call has been answered, and from then on all that follows. */
void rc_call_release(rc_call *call);
/* Takes the connection away, to answer in the service's place. To a service that is still at work,
 * the client has left. */
rc_conn *rc_call_take_conn(rc_call *call);
