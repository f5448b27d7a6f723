/* Which frames do not matter. */
#pragma once

#include "result/stack.h"

/* A frame to leave out: one of the runtime, or of an HTTP library or a low-level API client. Both
 * are globs, in which `*` also matches a slash. NULL matches anything. A list ends with {0}. */
typedef struct rc_folding {
    const char *module; /* as in rc_frame */
    const char *function;
} rc_folding;

/* Those of Python and Node. */
extern const rc_folding rc_script_foldings[];

/* `foldings` may be NULL. */
bool rc_frame_is_folded(const rc_frame *frame, const rc_folding *foldings);
