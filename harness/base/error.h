/* An error's text, kept in the caller's own object. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

typedef struct rc_error {
    char text[1024];
} rc_error;

/* Sets the text and returns false, so that `return rc_fail(...)` reads well. The arguments may
 * point into error->text, which is how a caller puts its own place in front. It does not allocate.
 */
RC_PRINTF(2, 3) bool rc_fail(rc_error *error, const char *format, ...);
