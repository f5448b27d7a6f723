/* One request to a listener of this process, and its whole reply. */
#pragma once

#include "wire/server.h"

typedef struct rc_fetch rc_fetch;

/* `status` is 0 if the connection broke. The body lives only during the callback. */
typedef void (*rc_fetch_done)(void *arg, int status, const char *body, size_t length);

/* `done` comes later, or never, and ends the handle's life. */
rc_fetch *rc_fetch_start(uv_loop_t *loop, rc_listener *listener, const rc_request *request,
                         rc_fetch_done done, void *arg);
/* Hangs up: `done` will not be called. */
void rc_fetch_cancel(rc_fetch *fetch);
