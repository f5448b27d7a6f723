/* Tells what a program leaves in any case from what a fault makes it leave. */
#pragma once

#include "result/result.h"

/* For each leak of `fault_free`, allows the survivor of `result` that is the same thing, if any. */
void rc_allow_fault_free(const rc_result *result, const rc_result *fault_free);
/* Marks the survivors of `fault_free` whose names a second run of the same did not have. */
void rc_mark_varying_names(const rc_result *fault_free, const rc_result *again);
