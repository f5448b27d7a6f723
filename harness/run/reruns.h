/* Gives the leaks of failing runs the stacks that only locating runs can find. */
#pragma once

#include "run/run.h"

/* rc_pool_run, with locating runs between the work's own. A result waits for them before it goes to
 * `done`. Runs of one scenario share them. */
bool rc_pool_run_with_reruns(rc_pool_end *end, const rc_run_options *options, const rc_work *work,
                             rc_error *error);
