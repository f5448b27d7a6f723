/* How much of its work a program did, as far as its calls show. */
#pragma once

#include "result/result.h"

/* What it made and started. Polling adds nothing, and neither does the clean-up after a failure. */
size_t rc_stages_reached(const rc_result *result);
/* The same, and what it then did with its containers. */
size_t rc_work_done(const rc_result *result);

/* Whether a program that got nowhere in `before`, and exited 0 in `after` with the other answer to
 * this guess of `before`, may only have been made to give up. */
bool rc_may_have_skipped(const rc_result *after, const rc_result *before, const rc_guess *guess);
