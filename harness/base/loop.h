/* An event loop whose descriptors are marked as the harness's. */
#ifndef RC_BASE_LOOP_H
#define RC_BASE_LOOP_H

#include <uv.h>

#include "base/error.h"

bool rc_loop_open(uv_loop_t *loop, rc_error *error);
/* Runs the loop until all its handles have closed, and closes it. */
void rc_loop_finish(uv_loop_t *loop);

#endif
