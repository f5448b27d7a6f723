/* Running a command in a container, and stopping one that was given up. */
#pragma once

#include "docker/client.h"

/* For what we run as root. The image's own PATH may name folders that its user can write to. */
#define SM_ROOT_PATH "PATH=/usr/sbin:/usr/bin:/sbin:/bin"

/* As sandman_backend.exec. */
sandman_code sm_exec(int *exit_code, const sm_client *client, const char *container,
                     const sandman_exec_options *options, const sandman_cancel *cancel,
                     const sandman_cancel *closing, sandman_error *error);
