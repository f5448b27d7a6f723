/* Giving files in a running container to its user. The engine cannot do it during an upload, which
 * comes before the entrypoint has settled who that user is. */
#pragma once

#include "docker/client.h"

/* `paths` each end in a NUL. Fills `config` in if it is not known, and does nothing more if the
 * user is root. SANDMAN_E_UPLOAD if the files may have kept their owner. */
sandman_code sm_chown_to_user(sm_image_config *config, const sm_client *client,
                              const char *container, const sm_buf *paths,
                              const sandman_cancel *cancel, sandman_error *error);
