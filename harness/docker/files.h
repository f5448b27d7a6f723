/* What the fake knows of a container's files: the usual folders, its mount points, its image's
 * files in the world, and what has been uploaded. */
#ifndef RC_DOCKER_FILES_H
#define RC_DOCKER_FILES_H

#include "docker/state.h"
#include "docker/tar.h"

/* Uploads keep this much content in one engine. Past it a file keeps only its name and size. */
#define DK_FILE_BYTES_MAX (16 * RC_MIB)

/* By a clean path, or NULL. It is good until the next change. */
const dk_file *dk_files_find(dk_container *container, const char *path);
/* Takes a file's strings over, replaces what had its path, and makes the folders above it. */
void dk_files_put(dk_container *container, dk_file *file);
void dk_files_free(dk_container *container);

void dk_uploads_abort(dk_engine *engine);

#endif
