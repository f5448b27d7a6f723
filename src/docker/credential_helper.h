/* Running a docker-credential-NAME program. */
#pragma once

#include "base/buf.h"

#include <sandman/sandman.h>

/* Asks the helper `name` about `server`, and appends what it prints. That is left empty if it knows
 * no such server. A failure of the helper's is SANDMAN_E_IMAGE, and never quotes its output.
 *
 * Its process group is killed before this returns, and also if this process dies first. */
sandman_code sm_credential_helper_get(sm_buf *answer, const char *name, const char *server,
                                      const sandman_manager_options *settings,
                                      const sandman_cancel *cancel, sandman_error *error);
