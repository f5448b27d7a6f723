/* What goes under /workspace: sources, which are bound, and extra files, which are copied. */
#pragma once

#include <sandman/sandman.h>

#include "base/buf.h"
#include "base/json.h"

/* What must be done about them besides the create. */
typedef struct sm_workspace {
    sm_buf tar;   /* the files, to be unpacked at the root; or nothing */
    sm_buf paths; /* of the files and their folders, each ending in a NUL */
} sm_workspace;

/* Checks the sources and the files, and adds the sources to the array `mounts`, parents first. Free
 * the workspace either way. */
sandman_code sm_workspace_plan(sm_workspace *workspace, sm_json *json, cJSON *mounts,
                               const sandman_session_options *options, sandman_error *error);
/* Safe to repeat. */
void sm_workspace_free(sm_workspace *workspace);
