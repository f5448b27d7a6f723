/* Filling in a sandman_error. Nothing here allocates. */
#ifndef SM_BASE_ERROR_H
#define SM_BASE_ERROR_H

#include <sandman/sandman.h>

#include "base/text.h"

/* For public functions: the caller's error, or `spare` if there is none, emptied. */
sandman_error *sm_error_begin(sandman_error *error, sandman_error *spare);

/* Each records a failure, unless one is recorded already, and returns the code that stands. */
SM_PRINTF(3, 4)
sandman_code sm_fail(sandman_error *error, sandman_code code, const char *format, ...);
sandman_code sm_fail_memory(sandman_error *error);
sandman_code sm_fail_cancelled(sandman_error *error);
/* Appends the words for the errno value `number`. */
sandman_code sm_fail_errno(sandman_error *error, sandman_code code, const char *what, int number);

/* Takes in the result of a backend's function, which writes only the message. */
sandman_code sm_error_adopt(sandman_error *error, sandman_code code);
/* Records that tidying up after the failure went wrong too. */
void sm_error_add_cleanup(sandman_error *error, const sandman_error *cleanup);

#endif
