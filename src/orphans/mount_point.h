/* The folder on which a source is bound inside another source. It lies on the host, where the
 * engine would make it and leave it. So we make it first, and remove it after the container.
 *
 * Sandboxes may share one, and removing it would take the source from all of them. So each holds a
 * shared lock on it, and what was made carries an extended attribute: the last to leave removes it.
 */
#pragma once

#include <limits.h>
#include <stddef.h>

/* Holds no pointers. */
typedef struct sm_mount_point {
    char path[PATH_MAX];
    size_t source_length; /* of the part of `path` that is the outer source */
    size_t made_from;     /* where the part that we made starts, or 0; for when it takes no mark */
    int fd;               /* has the lock; -1 if it is not held */
} sm_mount_point;

/* Makes what is missing of it. Returns 0 or an errno value. Release it either way. */
int sm_mount_point_hold(sm_mount_point *point);
/* Lets go, and removes the folders that were made for it, if they are empty and nobody holds them.
 * Follows no link and allocates nothing. Safe to repeat. */
void sm_mount_point_release(sm_mount_point *point);
