/* Reads and writes tar archives with libarchive, which is loaded at the first use: that takes
 * longer than all the rest of a run's start. Safe from any thread. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define DK_PATH_MAX 4096

typedef struct dk_file {
    char *path;
    unsigned mode;    /* with its type, as in struct stat */
    int64_t modified; /* seconds */
    int64_t size;
    char *content; /* of a regular file; NULL if it was too large to keep */
    char *target;  /* of a link, symbolic or hard */
} dk_file;

/* Frees its strings. */
void dk_file_clear(dk_file *file);

/* Must have succeeded before the others are called. */
bool dk_tar_load(rc_error *error);
/* Reads an archive, plain or compressed, and keeps up to `room` bytes of content in all. `take` may
 * take a file's strings over and leave it zeroed; false from it, with the error set, ends it. */
bool dk_tar_read(int fd, size_t room, bool (*take)(void *arg, dk_file *file, rc_error *error),
                 void *arg, rc_error *error);
/* Looks through all of an archive, from its start, for one file, and follows links to it. `file`
 * stays zeroed if there is none, and has no content if that is more than `room`. */
bool dk_tar_find(dk_file *file, int fd, const char *path, size_t room, rc_error *error);
/* Writes files, whose paths lose their first `cut` bytes and get `lead` in front instead. */
bool dk_tar_write(rc_buf *out, const rc_vec *files, size_t cut, const char *lead);
