/* libuv's event loop, with its failures checked. */
#pragma once

#include <uv.h>

#include "base/error.h"

bool rc_loop_open(uv_loop_t *loop, rc_error *error);
/* Runs the loop until all its handles have closed, and closes it. */
void rc_loop_finish(uv_loop_t *loop);
/* Watches a descriptor for input. If the kernel has no room for that, memory has run out. */
void rc_poll_start(uv_poll_t *poll, uv_loop_t *loop, int fd, uv_poll_cb on_readable, void *data);
