/* Takes in a streamed tar. libarchive pulls its input, so the body is first written to a file that
 * has no name. */
#pragma once

#include "docker/common/core.h"
#include "docker/common/tar.h"

/* Ends the call. The file is closed afterwards. */
typedef void (*dk_spooled)(void *arg, rc_call *call, int fd);

/* Takes the call over. `done` is not called if the body cannot be kept, or the client leaves.
 * `release`, which may be NULL, gets `arg` at the end in any case. */
void dk_spool(dk_core *core, rc_call *call, dk_spooled done, void *arg, rc_callback release);
void dk_spools_abort(dk_core *core);

/* dk_tar_load for a call. False once it has refused it. */
bool dk_tar_need(const dk_core *core, rc_call *call);
/* Answers with an archive, as dk_tar_write makes it. False if it has refused the call. */
bool dk_send_tar(const dk_core *core, rc_call *call, const rc_vec *files, size_t cut,
                 const char *lead);
