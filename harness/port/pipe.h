/* One connection that is passed on to a real port, byte for byte.
 *
 * While the client speaks HTTP, each request is held until its call has got past the rules, and the
 * client's connection is lent to that call until the reply is over. At the first thing that is not
 * HTTP, and after an upgrade, the pipe turns raw for good. */
#pragma once

#include "base/list.h"
#include "service/service.h"
#include "wire/http.h"
#include "wire/socket.h"

typedef enum rc_pipe_phase {
    RC_PIPE_BETWEEN,  /* requests */
    RC_PIPE_READING,  /* as much of one as its name takes */
    RC_PIPE_PARKED,   /* its call is with the rules */
    RC_PIPE_SENDING,  /* the rest of it */
    RC_PIPE_SKIPPING, /* the rest of one that a rule has answered */
    RC_PIPE_SENT,
    RC_PIPE_RAW,
} rc_pipe_phase;

typedef struct rc_pipe {
    rc_link link;
    unsigned references; /* its own while it is open, and one for each of its requests */
    const rc_service_site *site;
    uint64_t number;
    rc_conn *client; /* NULL once it is closed */
    rc_socket *port; /* NULL once the pipe is */
    rc_timer *wakeup;
    rc_timer *patience;
    bool lent;
    /* From the client. */
    rc_pipe_phase phase;
    rc_buf input;
    size_t parsed; /* how much of the input the held request takes up */
    rc_http *requests;
    rc_request request;
    bool keep_alive;
    bool request_ended;
    bool impatient;
    bool input_ended;
    bool input_end_sent;
    /* From the port. */
    rc_call *call; /* while its reply is awaited or passed on */
    rc_buf output;
    size_t output_parsed;
    rc_http *replies;
    int status;
    bool collecting; /* the reply is gathered for a step to change */
    rc_buf body;
    bool output_ended;
    bool output_end_sent;
} rc_pipe;

/* forward.c */
void rc_pipe_send(rc_pipe *pipe, size_t length);
void rc_pipe_unref(void *pipe);
void rc_pipe_wake(rc_pipe *pipe);

/* exchange.c. Each moves what it can of the input, or of the output, while the pipe is not raw. */
void rc_pipe_read_requests(rc_pipe *pipe);
void rc_pipe_read_reply(rc_pipe *pipe);
