/* The files that the program read, and the folders that it wrote to, as an image's `files`. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "docker/common/tar.h"
#include "record/writer.h"
#include "scenario/names.h"

typedef struct reader {
    rc_writer *writer;
    cJSON *files;
    const char *path; /* that was asked for */
} reader;

static void add(const reader *self, const char *path, bool is_folder, const char *content)
{
    char *clean = rc_path_clean(path);
    char *key = rc_format("%s%s", clean, is_folder && clean[1] ? "/" : "");
    char *masked = rc_masked(self->writer, content);
    char *glob = rc_glob_for_name(clean);
    if (strchr(glob, '*'))
        rc_writer_remark(self->writer, "the path %.200s looks made up, and fits only as it was",
                         glob);
    cJSON_DeleteItemFromObjectCaseSensitive(self->files, key);
    if (rc_is_text(key, strlen(key)))
        rc_writer_add(self->writer, self->files, key, cJSON_CreateString(masked));
    free(glob);
    free(masked);
    free(key);
    free(clean);
}

/* An archive's entries start with the last part of the path that was asked for. */
static bool take(void *arg, dk_file *file, rc_error *error)
{
    const reader *self = arg;
    const char *below = strcmp(self->path, "/") == 0 ? file->path : strchr(file->path + 1, '/');
    char *path = rc_format("%s/%s", self->path, below ? below : "");
    const size_t size = (size_t)file->size;
    const bool fits = size == 0 || (file->content && size <= RC_RECORD_TEXT_MAX);
    const bool is_kept = S_ISREG(file->mode) && fits && rc_is_text(file->content, size);
    char *content = rc_strndup(is_kept && size ? file->content : "", is_kept ? size : 0);
    (void)error;
    if (!is_kept && !S_ISDIR(file->mode))
        rc_writer_remark(self->writer, "%.200s holds %s, which is replayed as an empty file",
                         self->path,
                         !S_ISREG(file->mode) ? "a link or a device"
                         : fits               ? "binary data"
                                              : "a file past the size limit");
    rc_secrets_find(self->writer, content);
    if (strstr(content, "PRIVATE KEY-----")) {
        rc_writer_remark(self->writer, "%.200s holds a private key, which is masked", self->path);
        add(self, path, false, RC_MASK);
    } else {
        add(self, path, S_ISDIR(file->mode), content);
    }
    free(content);
    free(path);
    return true;
}

static bool unpack(reader *self, const rc_buf *tar, rc_error *error)
{
    const int fd = memfd_create("archive", MFD_CLOEXEC);
    const bool good =
        (fd >= 0 && rc_write_all(fd, tar->data, tar->length) && lseek(fd, 0, SEEK_SET) == 0)
            ? dk_tar_load(error) && dk_tar_read(fd, tar->length, take, self, error)
            : rc_fail(error, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return good;
}

void rc_write_files(rc_writer *writer, cJSON *image, const rc_seen_container *container)
{
    RC_EACH (i, const rc_seen_archive *, archive, &container->archives) {
        cJSON *files = cJSON_GetObjectItem(image, "files");
        char *path = rc_path_clean(archive->path);
        reader self = {writer, files ? files : cJSON_AddObjectToObject(image, "files"), path};
        rc_error error;
        if (archive->tar.length == 0)
            add(&self, path, true, "");
        else if (!unpack(&self, &archive->tar, &error))
            rc_writer_remark(writer, "%.200s was not recorded whole: %s", path,
                             archive->tar.overflowed ? "it is too large" : error.text);
        free(path);
    }
}
