/* One request to the engine and its reply, on a connection of their own: a connection that is used
 * again can break in a way that leaves open whether the request arrived. */
#pragma once

#include "relay/state.h"
#include "wire/http.h"
#include "wire/socket.h"

/* They come from the loop, and any may close the link. Only `drained` may be NULL. */
typedef struct rl_link_events {
    /* With `raw`, bytes pass unframed both ways from now until the connection closes. */
    void (*head)(void *arg, const rc_http_head *head, bool raw);
    void (*body)(void *arg, const char *data, size_t length);
    /* The last event. `problem` is NULL, or a sentence that names the engine. */
    void (*end)(void *arg, const char *problem);
    void (*drained)(void *arg);
} rl_link_events;

/* Sends the request, but for a streamed body. A failure to connect comes as `end`. */
rl_link *rl_link_open(const rl_address *engine, const rc_request *request,
                      const rl_link_events *events, void *arg);
/* No event follows. Takes NULL. */
void rl_link_close(rl_link *link);
/* For flow control. NULL if the request cannot have reached the engine. */
rc_socket *rl_link_socket(const rl_link *link);

/* A piece of the streamed body; or after that, raw bytes. */
void rl_link_write(rl_link *link, const void *data, size_t length);
/* Ends the streamed body; or after that, half-closes. */
void rl_link_finish(rl_link *link);
bool rl_link_uploading(const rl_link *link);

/* Whether a header is about one connection's framing, and so must not be passed on. */
bool rl_is_framing(const char *header);

/* Whether a reply comes from Podman. */
bool rl_is_podman(const rc_http_head *head);

/* A query is a request of the relay's own, with its whole reply and a deadline. No rule or trace
 * sees it. */
typedef struct rl_query rl_query;

/* It lives only during the callback. */
typedef struct rl_reply {
    int status;          /* 0 if there was no answer */
    const cJSON *json;   /* may be NULL */
    const char *problem; /* a sentence for one who expected another status */
} rl_reply;

typedef void (*rl_query_done)(void *arg, const rl_reply *reply);

/* `route` is "METHOD /path", in which a `*` stands for `name`. `*slot` holds the query until it
 * is cancelled or `done` runs, which it does from the loop. */
void rl_query_start(rl_query **slot, const rl_address *engine, const char *route, const char *name,
                    rl_query_done done, void *arg);
/* Does nothing to an empty slot. */
void rl_query_cancel(rl_query **slot);

/* Inspects the volume that a delete of `name` would take. Podman deletes one by the start of its
 * name, though it inspects one only by the whole. */
void rl_query_volume_to_delete(rl_query **slot, const rl_address *engine, const char *name,
                               rl_query_done done, void *arg);

/* The routes that inspect an object, by kind. */
extern const char *const rl_inspect_routes[RL_KINDS];

/* Podman's forced delete first gives a container its time to stop, so this goes before one. */
#define RL_STOP_AT_ONCE "POST /containers/*/stop?t=0"

/* The id, or a volume's name, in a reply that says success. Otherwise NULL. */
const char *rl_found_id(const rl_reply *reply, rc_resource_kind kind);
