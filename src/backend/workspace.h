/* What goes under /workspace: sources, which are bound, and extra files, which are copied. */
#pragma once

#include <sandman/sandman.h>

#include "base/buf.h"
#include "base/json.h"

#define SM_ARCHIVE_CEILING (1024 * SM_MIB)

/* Checks the sources and the files. Adds the sources to the array `mounts`, parents first, and
 * writes the files, if there are any, to `tar`, to be unpacked at the root. */
sandman_code sm_workspace_plan(sm_json *json, cJSON *mounts, sm_buf *tar,
                               const sandman_session_options *options, sandman_error *error);
