/* Taking in the caller's option structs, whichever release's header they were built against. Each
 * function makes a checked copy with the defaults filled in. `given` may be NULL. */
#pragma once

#include <sandman/sandman.h>

sandman_code sm_copy_manager_options(sandman_manager_options *options,
                                     const sandman_manager_options *given, sandman_error *error);
sandman_code sm_copy_session_options(sandman_session_options *options,
                                     const sandman_session_options *given, sandman_error *error);
sandman_code sm_copy_exec_options(sandman_exec_options *options, const sandman_exec_options *given,
                                  const sandman_manager_options *settings, sandman_error *error);
