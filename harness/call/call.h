/* One request, as a service (an engine, or what listens in a container) sees it. The service knows
 * nothing of faults or of sockets: what it answers here may be kept back, changed or thrown away
 * further on.
 *
 *   whole reply:  [rc_call_header]...  rc_call_reply
 *   stream:       [rc_call_header]...  rc_call_begin  rc_call_write...  rc_call_end
 *   neither:      rc_call_abort, at any point
 *
 * The service must end every call, now or later, with reply, end or abort, and must not use it
 * afterwards. That holds also when the client has left: writes then go nowhere. Events come from
 * the loop, never from inside a function declared here. */
#pragma once

#include <cJSON.h>
#include <stdint.h>
#include <sys/types.h>

#include "call/types.h"
#include "wire/conn.h"

typedef struct rc_call rc_call;

rc_call_type rc_call_type_of(const rc_call *call);
const rc_request *rc_call_request(const rc_call *call);
/* The name or id in the path, or "". */
const char *rc_call_target(const rc_call *call);
/* The API version in the path, such as "1.41", or "". */
const char *rc_call_version(const rc_call *call);
/* The process that opened its connection, or 0 if that cannot be told. */
pid_t rc_call_client(const rc_call *call);
/* Its place in the trace. */
uint64_t rc_call_seq(const rc_call *call);

/* The id of the container that a call to a service went to, or that a create made; otherwise NULL.
 * An engine sets it before it answers a create. */
const char *rc_call_container(const rc_call *call);
void rc_call_set_container(rc_call *call, const char *id);

/* Whatever the one that serves it has left there for its own helpers, or NULL. */
const void *rc_call_server(const rc_call *call);
void rc_call_set_server(rc_call *call, const void *server);

#define RC_LAST_RUN (-1)
/* The step of a build that a rule fails: its number, RC_LAST_RUN, or 0 for none. */
int rc_call_failing_step(const rc_call *call);
/* The exit code with which a rule fails an exec's command, or 0 for none. */
int rc_call_failing_exit(const rc_call *call);

/* Records that the service lacks this call, or the part of it that `what` names. The service still
 * answers, as a rule with 501. */
void rc_call_unsupported(rc_call *call, const char *what);

/* Adds a header to the reply. Framing headers (Content-Length, Transfer-Encoding, Connection,
 * Upgrade) and Content-Type are added for you. */
void rc_call_header(rc_call *call, const char *name, const char *value);

/* Has a whole reply sent in chunks, or with a length, whatever its size. */
void rc_call_set_chunked(rc_call *call, bool chunked);

/* `type` may be NULL when there is no body. The body is copied, and left out after HEAD. */
void rc_call_reply(rc_call *call, int status, const char *type, const void *body, size_t length);
/* Takes `json` over. */
void rc_call_reply_json(rc_call *call, int status, cJSON *json);

typedef enum rc_framing {
    RC_CHUNKED,  /* the connection can be used again afterwards */
    RC_HIJACKED, /* raw bytes both ways until the connection closes; status 101 or 200 */
    RC_VERBATIM  /* on a lent connection: the service writes the head and the framing itself */
} rc_framing;

/* Sends the head now. Hijacked output waits until the client has read the head. A verbatim stream
 * may begin again, to replace an interim status. */
void rc_call_begin(rc_call *call, int status, const char *type, rc_framing framing);
void rc_call_write(rc_call *call, const void *data, size_t length);
/* True while the service should hold its output back; `drained` says when to go on. */
bool rc_call_congested(const rc_call *call);
void rc_call_end(rc_call *call);
/* Closes the connection with no answer, or with the stream unfinished. */
void rc_call_abort(rc_call *call);

/* Ends a port.connect, and gives the caller its connection. */
rc_conn *rc_call_accept(rc_call *call);
/* Whether the answer is kept back, so that a step may change it if it is a whole reply. */
bool rc_call_is_held_back(const rc_call *call);

/* Any of these may be NULL, and any may end the call. */
typedef struct rc_call_events {
    /* A streamed request body; or, once a hijacked reply has begun, what the client writes. */
    void (*input)(void *arg, const char *data, size_t length);
    /* The body is complete, or the client has half-closed. */
    void (*input_end)(void *arg);
    void (*drained)(void *arg);
    /* Nobody listens any more, and no more input will come. Also sent if that was so before the
     * watch began. An effect under way should still land. */
    void (*hangup)(void *arg);
} rc_call_events;

/* Starts the events, and with them the input. `events` must outlive the call. */
void rc_call_watch(rc_call *call, const rc_call_events *events, void *arg);
void rc_call_pause_input(rc_call *call, bool paused);
