/* What goes under /workspace: sources, which are bound, and extra files, which are copied. */
#pragma once

#include <sandman/sandman.h>

#include "base/buf.h"
#include "base/json.h"
#include "orphans/mount_point.h"

/* What must be done about them besides the create. */
typedef struct sm_workspace {
    sm_buf tar;                   /* the files, to be unpacked at the root; or nothing */
    sm_buf paths;                 /* of the files and their folders, each ending in a NUL */
    sm_mount_point *mount_points; /* of the sources that lie inside others */
    size_t mount_point_count;
} sm_workspace;

/* Checks the sources and the files, and adds the sources to the array `mounts`, parents first. Free
 * the workspace either way. */
sandman_code sm_workspace_plan(sm_workspace *workspace, sm_json *json, cJSON *mounts,
                               const sandman_session_options *options, sandman_error *error);
/* Frees all but the mount points, which are needed until the container has gone. */
void sm_workspace_free_files(sm_workspace *workspace);
/* Safe to repeat. */
void sm_workspace_free(sm_workspace *workspace);
