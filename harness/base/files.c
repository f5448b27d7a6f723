#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* With the folder's and the socket's names, a path must fit sun_path's 108 bytes. */
    LONGEST_TMPDIR = 70,
    DEEPEST_FOLDER = 256,
};

bool rc_file_read(rc_buf *out, const char *path, rc_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return rc_fail(error, "cannot read %s: %s", path, strerror(errno));
    char piece[16384];
    ssize_t length;
    bool fits = true;
    do {
        length = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        if (length > 0)
            fits = rc_buf_add(out, piece, (size_t)length);
    } while (length > 0 && fits);
    const int problem = errno;
    close(fd);
    if (!fits)
        return rc_fail(error, "%s: the file is larger than %zu MiB", path, out->limit / RC_MIB);
    return length == 0 || rc_fail(error, "cannot read %s: %s", path, strerror(problem));
}

bool rc_write_all(int fd, const void *data, size_t length)
{
    for (const char *rest = data; length > 0;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, length));
        if (written < 0)
            return false;
        rest += written;
        length -= (size_t)written;
    }
    return true;
}

/* The path goes into DOCKER_HOST, which clients read as a URL. */
static bool suits_a_socket(const char *folder)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    return folder && folder[0] == '/' && strlen(folder) <= LONGEST_TMPDIR &&
           folder[strspn(folder, plain)] == '\0';
}

char *rc_folder_make_private(rc_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!suits_a_socket(parent))
        parent = "/tmp";
    char *path = rc_format("%s/reapcheck-XXXXXX", parent);
    if (mkdtemp(path))
        return path;
    rc_fail(error, "cannot make a temporary folder in %s: %s", parent, strerror(errno));
    free(path);
    return NULL;
}

static void remove_entry(int parent, const char *name, dev_t device, int depth)
{
    struct stat status;
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode) ||
        (depth > 0 && status.st_dev != device) || depth > DEEPEST_FOLDER)
        return;
    /* Build tools leave read-only folders behind. */
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, 0);
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;
    /* Unlike readdir, this works when memory has run out. */
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t length; (length = getdents64(fd, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_entry(fd, entry->d_name, status.st_dev, depth + 1);
            at += entry->d_reclen;
        }
    }
    close(fd);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void rc_folder_remove(const char *path)
{
    remove_entry(AT_FDCWD, path, 0, 0);
}
