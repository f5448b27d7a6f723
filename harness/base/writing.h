/* Writes to a path that a user gave, whatever stands there. For the command alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Where a chain of symbolic links ends, whether or not a file is there. The caller frees it. */
char *rc_path_behind_links(const char *path);
/* Whether the path leads to what this descriptor has open. Needs no /proc. */
bool rc_path_is_open_as(const char *path, int fd);
/* Whether both lead to one place, so that one write would spoil the other. */
bool rc_paths_collide(const char *one, const char *other);
/* Whether a write there may have to wait for a reader. */
bool rc_path_is_stream(const char *path);

/* The errno value with which rc_file_write would fail, as far as can be told beforehand, or 0. */
int rc_file_obstacle(const char *path);
/* Links are followed, and nothing but a regular file is ever replaced. That is written whole or
 * not at all; where it cannot be replaced, it is written in place once the room is secured. */
bool rc_file_write(const char *path, const void *data, size_t length, rc_error *error);
/* Writes everything, and returns 0 or an errno value. It waits for a slow reader, but once a signal
 * has asked the command to end, it gives up on one that takes nothing, with ECANCELED. */
int rc_stream_write(int fd, const void *data, size_t length);
/* Words for an errno value from these. */
const char *rc_write_problem(int problem);
