/* What the fake knows of a container's files: the usual folders, its mount points, its image's
 * files in the world, and what has been uploaded. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "docker/container/internal.h"

static size_t bytes_of(const dk_file *file)
{
    return file->content ? (size_t)file->size : 0;
}

static void store(dk_container *container, const dk_file *file)
{
    dk_file *place = rc_map_get(&container->paths, file->path);
    if (place) {
        container->store->file_bytes -= bytes_of(place);
        dk_file_clear(place);
    } else {
        place = rc_alloc(sizeof *place);
        rc_map_put(&container->paths, file->path, place);
        rc_vec_push(&container->files, place);
    }
    *place = *file;
    container->store->file_bytes += bytes_of(place);
}

/* Makes the folder that the first `length` bytes of a clean path name, and those above it. */
static void make_folders(dk_container *container, const char *path, size_t length)
{
    for (size_t end = 1; end <= length; end++) {
        if (end > 1 && end < length && path[end] != '/')
            continue;
        dk_file folder = {.path = rc_strndup(path, end),
                          .mode = S_IFDIR | 0755,
                          .modified = container->created / DK_SECOND};
        if (rc_map_get(&container->paths, folder.path))
            dk_file_clear(&folder);
        else
            store(container, &folder);
    }
}

void dk_files_put(dk_container *container, dk_file *file)
{
    make_folders(container, file->path, (size_t)(strrchr(file->path, '/') - file->path));
    store(container, file);
    *file = (dk_file){0};
}

static void add_folder(dk_container *container, const char *path)
{
    char *clean = rc_path_clean(path);
    make_folders(container, clean, strnlen(clean, DK_PATH_MAX));
    free(clean);
}

/* Most containers are never asked for a file, so this waits until one is. */
static void add_initial_files(dk_container *container)
{
    static const char *const usual[] = {
        "/bin", "/dev", "/etc", "/home",    "/lib",           "/mnt",     "/opt",     "/root",
        "/run", "/srv", "/tmp", "/usr/bin", "/usr/local/bin", "/var/lib", "/var/log", "/var/tmp"};
    for (size_t i = 0; i < RC_COUNT(usual); i++)
        add_folder(container, usual[i]);
    add_folder(container, dk_string(container->config, "WorkingDir"));
    RC_EACH (i, const dk_mount *, mount, &container->mounts)
        add_folder(container, mount->target);
    RC_JSON_EACH (item, rc_json_get(container->image->spec, "files")) {
        if (rc_ends_with(item->string, "/")) {
            add_folder(container, item->string);
            continue;
        }
        dk_files_put(container, &(dk_file){.path = rc_path_clean(item->string),
                                           .mode = S_IFREG | 0644,
                                           .modified = container->created / DK_SECOND,
                                           .size = (int64_t)strlen(item->valuestring),
                                           .content = rc_strdup(item->valuestring)});
    }
}

const dk_file *dk_files_find(dk_container *container, const char *path)
{
    if (container->files.count == 0) {
        add_initial_files(container);
        container->initial_files = container->files.count;
    }
    return rc_map_get(&container->paths, path);
}

void dk_files_free(dk_container *container)
{
    RC_EACH (i, dk_file *, file, &container->files) {
        container->store->file_bytes -= bytes_of(file);
        dk_file_clear(file);
    }
    rc_vec_free(&container->files, free);
    rc_map_free(&container->paths, NULL);
}
