/* Starting an exec, and carrying its input and output until the stream ends. */
#pragma once

#include "docker/client.h"

/* How far the start got, which says what may be running after a failure. */
typedef enum sm_start {
    SM_START_UNSENT,
    SM_START_PENDING, /* we left before the answer, so it may yet land */
    SM_START_FINISHED /* answered, or the engine closed the connection */
} sm_start;

bool sm_exec_has_input(const sandman_exec_options *options);

/* SANDMAN_OK if the stream came to a clean end. Reaching the limit gives SANDMAN_E_TIMEOUT or
 * SANDMAN_E_CANCELLED. The connection is closed on every path. */
sandman_code sm_attach(sm_start *start, const sm_client *client, const char *exec_id,
                       const sandman_exec_options *options, const sm_limit *limit,
                       sandman_error *error);
