/* Files and folders. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Appends a whole file. Fails if it passes the buffer's ceiling. */
bool rc_file_read(rc_buf *out, const char *path, rc_error *error);
/* Writes everything to a descriptor. False with errno set. */
bool rc_write_all(int fd, const void *data, size_t length);
/* Makes a folder for the owner alone under TMPDIR, or under /tmp if a socket's path would not fit
 * there. The caller frees the path. NULL on error. */
char *rc_folder_make_private(rc_error *error);
/* Removes a folder and all in it. Follows no link and crosses into no other file system. */
void rc_folder_remove(const char *path);
