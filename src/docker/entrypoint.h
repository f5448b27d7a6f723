/* Waiting for an image's entrypoint to finish setting up.
 *
 * An entrypoint gets the container's command as its last arguments, and runs it when it is done. So
 * the engine's list of processes shows how far it is, and nothing is needed of the image. */
#pragma once

#include "base/log.h"
#include "docker/client.h"

typedef enum sm_set_up {
    SM_SET_UP_DONE,    /* the command runs */
    SM_SET_UP_BUSY,    /* a process still has it among its arguments */
    SM_SET_UP_UNCLEAR, /* none has: it was dropped or has become another, or this is a gap between
                          two */
    SM_SET_UP_UNREADABLE
} sm_set_up;

/* Reads the reply to a `top`, which may be any bytes at all. `entrypoint` is that program's name,
 * or
 * "" if it is not known. */
sm_set_up sm_read_set_up(const char *const *command, const char *entrypoint, const void *bytes,
                         size_t length);

/* Makes no request if `config` shows that there is nothing to wait for, and fills it in if it is
 * needed and not known. SANDMAN_E_START if the time ran out or the engine would not say. */
sandman_code sm_await_entrypoint(sm_image_config *config, const sm_client *client,
                                 const char *container, const char *const *command,
                                 const sm_progress *progress, const sandman_cancel *cancel,
                                 sandman_error *error);
