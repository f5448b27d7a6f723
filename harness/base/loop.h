/* An event loop whose descriptors are marked as the harness's. */
#ifndef RC_BASE_LOOP_H
#define RC_BASE_LOOP_H

#include <uv.h>

#include "base/error.h"

bool rc_loop_open(uv_loop_t *loop, rc_error *error);
/* Runs the loop until all its handles have closed. After each turn it looks out a moment for more,
 * since waking a core that sleeps costs more than a call does. Not for loops that share the cores.
 */
void rc_loop_run_eagerly(uv_loop_t *loop);
/* Runs the loop until all its handles have closed, and closes it. */
void rc_loop_finish(uv_loop_t *loop);

#endif
