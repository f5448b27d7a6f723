/* One request to the engine and its reply, on a connection of their own: a connection that is used
 * again can break in a way that leaves open whether the request arrived. */
#ifndef RC_RELAY_LINK_H
#define RC_RELAY_LINK_H

#include "relay/state.h"
#include "wire/http.h"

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
/* False if the request cannot have reached the engine. */
bool rl_link_connected(const rl_link *link);

/* A piece of the streamed body; or after that, raw bytes. */
void rl_link_write(rl_link *link, const void *data, size_t length);
/* Ends the streamed body; or after that, half-closes. */
void rl_link_finish(rl_link *link);
bool rl_link_uploading(const rl_link *link);
bool rl_link_congested(const rl_link *link);
bool rl_link_flushed(const rl_link *link);
void rl_link_pause(rl_link *link, bool paused);

/* Whether a header is about one connection's framing, and so must not be passed on. */
bool rl_is_framing(const char *header);

#endif
