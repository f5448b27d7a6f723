#include "backend/workspace.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backend/metadata.h"
#include "base/error.h"

#define WORKSPACE "/workspace"
#define ARCHIVE_CEILING (1024 * SM_MIB)

/* A path in the container, and what the caller wants there. */
typedef struct entry {
    char *target;
    char *host_path; /* of a source */
    const sandman_source *source;
    const sandman_file *file;
} entry;

/* Writes /workspace/NAME without empty and "." parts. False if it is not below /workspace. */
static bool resolve_target(char target[PATH_MAX], const char *name)
{
    size_t used = strlen(WORKSPACE);

    if (name[0] == '/' || !sm_text_is_printable(name))
        return false;
    memcpy(target, WORKSPACE, sizeof WORKSPACE);
    for (size_t length; *name; name += length + strspn(name + length, "/")) {
        length = strcspn(name, "/");
        if (length == 1 && name[0] == '.')
            continue;
        if ((length == 2 && sm_text_starts_with(name, "..")) || length > NAME_MAX ||
            !sm_format(target + used, PATH_MAX - used, "/%.*s", (int)length, name))
            return false;
        used += 1 + length;
    }
    return used > strlen(WORKSPACE);
}

static sandman_code resolve_source(entry *out, const sandman_source *source, sandman_error *error)
{
    char host_path[PATH_MAX];
    char target[PATH_MAX];
    struct stat status;

    if (!source->path)
        return sm_fail(error, SANDMAN_E_INVALID, "a source has no path");
    sm_format(target, sizeof target, "source '%s'", source->path);
    if (!realpath(source->path, host_path) || stat(host_path, &status) != 0)
        return sm_fail_errno(error, SANDMAN_E_INVALID, target, errno);
    if (!S_ISDIR(status.st_mode))
        return sm_fail_errno(error, SANDMAN_E_INVALID, target, ENOTDIR);
    if (!sm_text_is_utf8(host_path))
        return sm_fail(error, SANDMAN_E_INVALID, "%s: its path is not UTF-8", target);
    if (source->flags & ~(unsigned)(SANDMAN_SOURCE_READ_ONLY | SANDMAN_SOURCE_PROTECT_METADATA))
        return sm_fail(error, SANDMAN_E_INVALID, "%s has unknown flags", target);

    const char *name = source->name ? source->name : strrchr(host_path, '/') + 1;
    if (!resolve_target(target, name))
        return sm_fail(error, SANDMAN_E_INVALID,
                       "source '%s': the name '%s' is not a relative path inside " WORKSPACE,
                       source->path, name);
    *out = (entry){.target = strdup(target), .host_path = strdup(host_path), .source = source};
    return out->target && out->host_path ? SANDMAN_OK : sm_fail_memory(error);
}

static sandman_code resolve_file(entry *out, const sandman_file *file, sandman_error *error)
{
    const char *name = file->path ? file->path : "";
    const bool is_folder = name[0] && name[strlen(name) - 1] == '/';
    char target[PATH_MAX];

    if (sm_text_starts_with(name, WORKSPACE "/"))
        name += strlen(WORKSPACE "/");
    if (is_folder || !resolve_target(target, name))
        return sm_fail(error, SANDMAN_E_INVALID, "file '%s' is not a file inside " WORKSPACE,
                       file->path ? file->path : "");
    if (!file->bytes && file->length > 0)
        return sm_fail(error, SANDMAN_E_INVALID, "file '%s' has a length but no bytes", file->path);
    if (file->mode > 0777)
        return sm_fail(error, SANDMAN_E_INVALID, "file '%s': mode 0%o is more than 0777",
                       file->path, file->mode);
    *out = (entry){.target = strdup(target), .file = file};
    return out->target ? SANDMAN_OK : sm_fail_memory(error);
}

static int rank(char character)
{
    return character == '/' ? 1 : (unsigned char)character;
}

/* With '/' first, what is inside a folder comes straight after it. */
static int by_target(const void *left, const void *right)
{
    const char *a = ((const entry *)left)->target;
    const char *b = ((const entry *)right)->target;

    while (*a && *a == *b)
        a++, b++;
    return rank(*a) - rank(*b);
}

static bool is_within(const char *path, const char *folder)
{
    const size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

/* Sources may nest. Nothing else may overlap: a file inside a source would land on the host. */
static sandman_code refuse_overlaps(const entry *entries, size_t count, sandman_error *error)
{
    const entry *outer = entries;

    for (const entry *next = entries + 1; next < entries + count; next++) {
        if (strcmp(next->target, next[-1].target) == 0)
            return sm_fail(error, SANDMAN_E_INVALID, "%s is given twice", next->target);
        if (!is_within(next->target, outer->target))
            outer = next;
        else if (next->file || outer->file)
            return sm_fail(error, SANDMAN_E_INVALID, "the %s %s overlaps the %s %s",
                           next->file ? "file" : "source", next->target,
                           outer->file ? "file" : "source", outer->target);
    }
    return SANDMAN_OK;
}

static void add_mount(sm_json *json, cJSON *mounts, const char *host_path, const char *target,
                      bool read_only)
{
    cJSON *mount = sm_json_add_object(json, mounts, NULL);

    sm_json_add_string(json, mount, "Type", "bind");
    sm_json_add_string(json, mount, "Source", host_path);
    sm_json_add_string(json, mount, "Target", target);
    sm_json_add_bool(json, mount, "ReadOnly", read_only);
}

/* The innermost of the first `count` entries that holds `target`, or NULL. */
static const entry *find_holder(const entry *entries, size_t count, const char *target)
{
    while (count > 0 && !is_within(target, entries[count - 1].target))
        count--;
    return count > 0 ? &entries[count - 1] : NULL;
}

static bool protects_metadata(const entry *self)
{
    return self->source && self->source->flags == SANDMAN_SOURCE_PROTECT_METADATA;
}

static bool is_below(const char *path, const char *folder)
{
    return is_within(path, folder) && strcmp(path, folder) != 0;
}

static bool has_mount(const cJSON *mounts, const char *target)
{
    const cJSON *mount;

    cJSON_ArrayForEach (mount, mounts) {
        if (strcmp(sm_json_string(mount, "Target"), target) == 0)
            return true;
    }
    return false;
}

#define EACH_PATH(path, list)                                                                      \
    for (const char *path = sm_buf_text(list); path < sm_buf_text(list) + (list)->length;          \
         path += strlen(path) + 1)

/* Whether `path` is in the source, and not inside other metadata that is. What lies outside must
 * not be mounted: that would show it to the sandbox. */
static bool needs_mount(const char *path, const entry *source, const sm_buf *metadata)
{
    EACH_PATH (other, metadata) {
        if (is_below(other, source->host_path) && is_below(path, other))
            return false;
    }
    return is_below(path, source->host_path);
}

/* The folders on the way become mount points too, since those cannot be moved aside. */
static void protect(sm_json *json, cJSON *mounts, const entry *source, const char *path)
{
    const size_t top = strlen(source->host_path);

    for (size_t end = top; path[end];) {
        char host_path[PATH_MAX];
        char target[2 * PATH_MAX];

        end += 1 + strcspn(path + end + 1, "/");
        sm_format(host_path, sizeof host_path, "%.*s", (int)end, path);
        sm_format(target, sizeof target, "%s%s", source->target, host_path + top);
        if (!has_mount(mounts, target))
            add_mount(json, mounts, host_path, target, path[end] == '\0');
    }
}

/* One source's metadata may lie in another, so all of it is looked for in each. */
static void add_sources(sm_json *json, cJSON *mounts, const entry *entries, size_t count,
                        sandman_error *error)
{
    sm_buf metadata = SM_BUF(ARCHIVE_CEILING);

    for (const entry *each = entries; each < entries + count; each++) {
        if (protects_metadata(each))
            sm_metadata_find(&metadata, each->host_path, error);
    }
    for (const entry *each = entries; each < entries + count; each++) {
        if (each->source)
            add_mount(json, mounts, each->host_path, each->target,
                      each->source->flags & SANDMAN_SOURCE_READ_ONLY);
        EACH_PATH (path, &metadata) {
            char target[2 * PATH_MAX];

            if (!protects_metadata(each) || !needs_mount(path, each, &metadata))
                continue;
            sm_format(target, sizeof target, "%s%s", each->target, path + strlen(each->host_path));
            if (!sm_text_is_utf8(path))
                sm_fail(error, SANDMAN_E_INVALID, "source '%s': its metadata's path is not UTF-8",
                        each->source->path);
            else if (find_holder(entries, count, target) == each)
                protect(json, mounts, each, path);
        }
    }
    sm_buf_free(&metadata);
}

static void list_mount_points(sm_workspace *workspace, const entry *entries, size_t count,
                              sandman_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const entry *outer = entries[i].source ? find_holder(entries, i, entries[i].target) : NULL;

        if (!outer)
            continue;
        if (!workspace->mount_points)
            workspace->mount_points = calloc(count - i, sizeof *workspace->mount_points);
        if (!workspace->mount_points) {
            sm_fail_memory(error);
            return;
        }

        sm_mount_point *point = &workspace->mount_points[workspace->mount_point_count++];
        point->source_length = strlen(outer->host_path);
        point->fd = -1;
        if (!sm_format(point->path, sizeof point->path, "%s%s", outer->host_path,
                       entries[i].target + strlen(outer->target)))
            sm_fail_errno(error, SANDMAN_E_INVALID, entries[i].target, ENAMETOOLONG);
    }
}

static la_ssize_t collect_tar_bytes(struct archive *archive, void *tar, const void *bytes,
                                    size_t length)
{
    /* A failure shows in the buffer afterwards; told of it, libarchive would leak its own. */
    (void)archive;
    sm_buf_add(tar, bytes, length);
    return (la_ssize_t)length;
}

static bool pack_file(struct archive *archive, const entry *self)
{
    struct archive_entry *header = archive_entry_new();
    const sandman_file *file = self->file;

    if (!header)
        return false;
    archive_entry_copy_pathname(header, self->target + 1);
    archive_entry_set_mode(header, S_IFREG | (file->mode ? file->mode : 0644));
    archive_entry_set_size(header, (la_int64_t)file->length);
    archive_entry_set_uid(header, getuid());
    archive_entry_set_gid(header, getgid());
    archive_entry_set_mtime(header, time(NULL), 0);

    const bool packed =
        archive_write_header(archive, header) == ARCHIVE_OK &&
        (file->length == 0 || archive_write_data(archive, file->bytes, file->length) >= 0);
    archive_entry_free(header);
    return packed;
}

/* GNU's format keeps a name's bytes as they are, whatever the locale. */
static sandman_code pack_files(sm_buf *tar, const entry *entries, size_t count,
                               sandman_error *error)
{
    struct archive *archive = archive_write_new();
    bool packed = archive && archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
                  archive_write_open(archive, tar, NULL, collect_tar_bytes, NULL) == ARCHIVE_OK;

    for (size_t i = 0; packed && i < count; i++)
        packed = !entries[i].file || pack_file(archive, &entries[i]);
    packed = archive_write_free(archive) == ARCHIVE_OK && packed;
    if (tar->state == SM_BUF_FULL)
        return sm_fail(error, SANDMAN_E_INVALID, "the extra files come to more than %zu MiB",
                       tar->ceiling / SM_MIB);
    return packed && tar->state == SM_BUF_OK ? SANDMAN_OK : sm_fail_memory(error);
}

/* The entries are sorted, so a folder has been listed already if the previous file is in it. */
static void list_paths(sm_buf *paths, const entry *entries, size_t count, sandman_error *error)
{
    const char *previous = "";

    for (const entry *each = entries; each < entries + count; each++) {
        const char *target = each->target;

        if (!each->file)
            continue;
        for (const char *slash = target; (slash = strchr(slash + 1, '/'));) {
            const size_t length = (size_t)(slash - target);
            if (strncmp(previous, target, length + 1) != 0 && sm_buf_add(paths, target, length))
                sm_buf_add(paths, "", 1);
        }
        sm_buf_add(paths, target, strlen(target) + 1);
        previous = target;
    }
    if (paths->state != SM_BUF_OK)
        sm_fail_memory(error);
}

static sandman_code resolve_all(entry *entries, const sandman_session_options *options,
                                sandman_error *error)
{
    size_t count = 0;

    for (size_t i = 0; i < options->source_count && error->code == SANDMAN_OK; i++)
        resolve_source(&entries[count++], &options->sources[i], error);
    for (size_t i = 0; i < options->file_count && error->code == SANDMAN_OK; i++)
        resolve_file(&entries[count++], &options->files[i], error);
    if (error->code != SANDMAN_OK)
        return error->code;
    qsort(entries, count, sizeof *entries, by_target);
    return refuse_overlaps(entries, count, error);
}

sandman_code sm_workspace_plan(sm_workspace *workspace, sm_json *json, cJSON *mounts,
                               const sandman_session_options *options, sandman_error *error)
{
    const size_t count = options->source_count + options->file_count;

    *workspace = (sm_workspace){.tar = SM_BUF(ARCHIVE_CEILING), .paths = SM_BUF(ARCHIVE_CEILING)};
    if ((options->source_count && !options->sources) || (options->file_count && !options->files))
        return sm_fail(error, SANDMAN_E_INVALID, "sources or files have a count but no array");
    if (count == 0)
        return SANDMAN_OK;

    entry *entries = calloc(count, sizeof *entries);
    if (!entries)
        return sm_fail_memory(error);
    if (resolve_all(entries, options, error) == SANDMAN_OK) {
        add_sources(json, mounts, entries, count, error);
        list_mount_points(workspace, entries, count, error);
        if (options->file_count > 0 &&
            pack_files(&workspace->tar, entries, count, error) == SANDMAN_OK)
            list_paths(&workspace->paths, entries, count, error);
    }
    for (size_t i = 0; i < count; i++) {
        free(entries[i].target);
        free(entries[i].host_path);
    }
    free(entries);
    return error->code;
}

void sm_workspace_free_files(sm_workspace *workspace)
{
    sm_buf_free(&workspace->tar);
    sm_buf_free(&workspace->paths);
}

void sm_workspace_free(sm_workspace *workspace)
{
    sm_workspace_free_files(workspace);
    for (size_t i = 0; i < workspace->mount_point_count; i++) {
        if (workspace->mount_points[i].fd >= 0)
            close(workspace->mount_points[i].fd);
    }
    free(workspace->mount_points);
    *workspace = (sm_workspace){0};
}
