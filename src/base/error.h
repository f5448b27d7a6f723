/* Filling in a sandman_error. Nothing here allocates. */
#pragma once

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

/* Refuses the first entry of `list` (may be NULL) that is not valid, as "OPTION[N] is not FORM". An
 * entry is named by its position, since it may hold a secret. */
void sm_check_list(const char *const *list, const char *option, bool (*is_valid)(const char *),
                   const char *form, sandman_error *error);

/* Takes in the result of a backend's function, which writes only the message. */
sandman_code sm_error_from_backend(sandman_error *error, sandman_code code);
/* Records that tidying up after the failure went wrong too. */
void sm_error_add_cleanup(sandman_error *error, const sandman_error *cleanup);
