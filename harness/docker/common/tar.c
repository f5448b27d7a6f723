#include "docker/common/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scenario/names.h"

#define LIBRARY "libarchive.so.13"
#define BLOCK (64 * RC_KIB)
#define LINKS_MAX 8

/* clang-format off */
#define FUNCTIONS(X) \
    X(error_string) X(read_new) X(read_free) X(read_support_format_tar) \
    X(read_support_format_empty) X(read_support_filter_gzip) X(read_support_filter_bzip2) \
    X(read_support_filter_xz) X(read_open_fd) X(read_next_header) X(read_data) \
    X(write_new) X(write_free) X(write_set_format_gnutar) X(write_set_bytes_in_last_block) \
    X(write_open) X(write_header) X(write_data) X(write_close) \
    X(entry_new) X(entry_free) X(entry_pathname) X(entry_mode) X(entry_mtime) X(entry_size) \
    X(entry_symlink) X(entry_hardlink) X(entry_copy_pathname) X(entry_set_mode) \
    X(entry_set_mtime) X(entry_set_size) X(entry_copy_symlink)

static struct {
#define X(name) __typeof__(archive_##name) *name;
    FUNCTIONS(X)
#undef X
} lib;
/* clang-format on */

static rc_error load_error;

static void bind_function(void *handle, void *slot, const char *name)
{
    void *function = dlsym(handle, name);
    if (!function)
        rc_fail(&load_error, LIBRARY " has no %s", name);
    memcpy(slot, &function, sizeof function);
}

static void load(void)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        rc_fail(&load_error, "archives need libarchive: %s", dlerror());
        return;
    }
#define X(name) bind_function(handle, (void *)&lib.name, "archive_" #name);
    FUNCTIONS(X)
#undef X
}

bool dk_tar_load(rc_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !*load_error.text || rc_fail(error, "%s", load_error.text);
}

void dk_file_clear(dk_file *file)
{
    free(file->path);
    free(file->content);
    free(file->target);
    memset(file, 0, sizeof *file);
}

static bool fail_with(struct archive *reader, rc_error *error)
{
    const char *why = lib.error_string(reader);
    return rc_fail(error, "%s", why ? why : "invalid tar header");
}

static bool read_entry(dk_file *file, struct archive *reader, struct archive_entry *entry,
                       size_t *room)
{
    const char *path = lib.entry_pathname(entry);
    const char *hard = lib.entry_hardlink(entry);
    *file = (dk_file){.path = rc_strdup_maybe(path),
                      .mode = lib.entry_mode(entry) | (hard ? AE_IFREG : 0),
                      .modified = lib.entry_mtime(entry),
                      .size = lib.entry_size(entry),
                      .target = rc_strdup_maybe(hard ? hard : lib.entry_symlink(entry))};
    if (!path || strlen(path) > DK_PATH_MAX || file->size < 0)
        return false;
    if ((file->mode & AE_IFMT) != AE_IFREG)
        file->size = 0;
    else if ((uint64_t)file->size <= *room)
        file->content = rc_alloc((size_t)file->size);
    if (!file->content)
        return true;
    *room -= (size_t)file->size;
    return lib.read_data(reader, file->content, (size_t)file->size) == file->size;
}

static bool is_at(struct archive_entry *entry, const char *wanted)
{
    const char *path = lib.entry_pathname(entry);
    char *clean = rc_path_clean(path ? path : "");
    const bool same = strcmp(clean, wanted) == 0;
    free(clean);
    return same;
}

/* `only` is the clean path of the one file to read, or NULL for all. */
static bool read_files(int fd, const char *only, size_t room,
                       bool (*take)(void *arg, dk_file *file, rc_error *error), void *arg,
                       rc_error *error)
{
    struct archive *reader = lib.read_new();
    lib.read_support_format_tar(reader);
    lib.read_support_format_empty(reader);
    lib.read_support_filter_gzip(reader);
    lib.read_support_filter_bzip2(reader);
    lib.read_support_filter_xz(reader);
    bool good = lib.read_open_fd(reader, fd, BLOCK) == ARCHIVE_OK || fail_with(reader, error);
    while (good) {
        struct archive_entry *entry;
        const int status = lib.read_next_header(reader, &entry);
        if (status == ARCHIVE_EOF)
            break;
        /* A name that the locale cannot spell is only a warning, and comes as its bytes. */
        const bool readable = status == ARCHIVE_OK || status == ARCHIVE_WARN;
        if (readable && only && !is_at(entry, only))
            continue;
        dk_file file = {0};
        if (readable && read_entry(&file, reader, entry, &room))
            good = take(arg, &file, error);
        else
            good = fail_with(reader, error);
        dk_file_clear(&file);
    }
    lib.read_free(reader);
    return good;
}

bool dk_tar_read(int fd, size_t room, bool (*take)(void *arg, dk_file *file, rc_error *error),
                 void *arg, rc_error *error)
{
    return read_files(fd, NULL, room, take, arg, error);
}

static bool keep_last(void *arg, dk_file *file, rc_error *error)
{
    (void)error;
    dk_file_clear(arg);
    memcpy(arg, file, sizeof *file);
    memset(file, 0, sizeof *file);
    return true;
}

bool dk_tar_find(dk_file *file, int fd, const char *path, size_t room, rc_error *error)
{
    char *wanted = rc_path_clean(path);
    bool good = true;
    for (int links = 0; good && links < LINKS_MAX; links++) {
        lseek(fd, 0, SEEK_SET);
        good = read_files(fd, wanted, room, keep_last, file, error);
        if (good && !file->target)
            break;
        if (good) {
            const bool relative = (file->mode & AE_IFMT) == AE_IFLNK && *file->target != '/';
            char *next = rc_format("%s/../%s", relative ? wanted : "", file->target);
            free(wanted);
            wanted = rc_path_clean(next);
            free(next);
        }
        dk_file_clear(file);
    }
    free(wanted);
    return good;
}

static la_ssize_t on_output(struct archive *writer, void *out, const void *data, size_t length)
{
    (void)writer;
    return rc_buf_add(out, data, length) ? (la_ssize_t)length : -1;
}

static bool write_entry(struct archive *writer, const dk_file *file, const char *name)
{
    struct archive_entry *entry = lib.entry_new();
    lib.entry_copy_pathname(entry, name);
    lib.entry_set_mode(entry, file->mode);
    lib.entry_set_mtime(entry, file->modified, 0);
    lib.entry_set_size(entry, file->size);
    if (file->target)
        lib.entry_copy_symlink(entry, file->target);
    const bool good =
        lib.write_header(writer, entry) >= ARCHIVE_WARN &&
        (!file->size || lib.write_data(writer, file->content, (size_t)file->size) >= 0);
    lib.entry_free(entry);
    return good;
}

bool dk_tar_write(rc_buf *out, const rc_vec *files, size_t cut, const char *lead)
{
    struct archive *writer = lib.write_new();
    lib.write_set_format_gnutar(writer);
    lib.write_set_bytes_in_last_block(writer, 1);
    bool good = lib.write_open(writer, out, NULL, on_output, NULL) == ARCHIVE_OK;
    RC_EACH (i, const dk_file *, file, files) {
        char *name = rc_format("%s%s", lead, file->path + cut);
        good = good && write_entry(writer, file, name);
        free(name);
    }
    good = good && lib.write_close(writer) == ARCHIVE_OK;
    lib.write_free(writer);
    return good;
}
