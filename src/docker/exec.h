/* Running a command in a container, and stopping one that was given up. */
#pragma once

#include "docker/client.h"

/* As sandman_backend.exec. */
sandman_code sm_exec(int *exit_code, const sm_client *client, const char *container,
                     const sandman_exec_options *options, const sandman_cancel *cancel,
                     const sandman_cancel *closing, sandman_error *error);
