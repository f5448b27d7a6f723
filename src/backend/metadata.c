#include "backend/metadata.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

#define POINTER_CEILING (2 * SM_MIB) /* git takes a .git file of up to 1 MiB */

/* False if there is no such file. */
static bool resolve(char real[PATH_MAX], const char *folder, const char *name)
{
    char path[PATH_MAX];

    return sm_format(path, sizeof path, "%s/%s", name[0] == '/' ? "" : folder, name) &&
           realpath(path, real);
}

static void add(sm_buf *found, const char *path)
{
    DIR *folder = opendir(path);
    char real[PATH_MAX];

    sm_buf_add(found, path, strlen(path) + 1);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if ((entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) &&
            strcmp(entry->d_name, "..") != 0 && resolve(real, path, entry->d_name))
            sm_buf_add(found, real, strlen(real) + 1);
    }
    if (folder)
        closedir(folder);
}

bool sm_metadata_read_pointer(char path[PATH_MAX], const char *prefix, const char *bytes,
                              size_t length)
{
    const size_t skipped = strlen(prefix);

    while (length > 0 && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;
    if (length <= skipped || memcmp(bytes, prefix, skipped) != 0)
        return false;
    length = strnlen(bytes + skipped, length - skipped);
    return length > 0 && length < PATH_MAX &&
           sm_format(path, PATH_MAX, "%.*s", (int)length, bytes + skipped);
}

/* Follows such a file to a path from `folder`. */
static bool follow(char real[PATH_MAX], const char *folder, const char *name, const char *prefix,
                   sandman_error *error)
{
    sm_buf line = SM_BUF(POINTER_CEILING);
    char path[PATH_MAX];
    struct stat status;
    const bool followed = resolve(path, folder, name) && stat(path, &status) == 0 &&
                          S_ISREG(status.st_mode) && sm_buf_add_file(&line, path) == 0 &&
                          sm_metadata_read_pointer(path, prefix, line.bytes, line.length) &&
                          resolve(real, folder, path);

    if (line.state == SM_BUF_NO_MEMORY)
        sm_fail_memory(error);
    sm_buf_free(&line);
    return followed;
}

sandman_code sm_metadata_find(sm_buf *found, const char *folder, sandman_error *error)
{
    static const char *const names[] = {".git", ".agents", ".codex"};
    char path[PATH_MAX];
    char git[PATH_MAX];

    for (size_t i = 0; i < SM_COUNT(names); i++) {
        if (resolve(path, folder, names[i]))
            add(found, path);
    }
    if (follow(git, folder, ".git", "gitdir: ", error) || resolve(git, folder, ".git")) {
        /* A worktree's own folder names the one that holds the history. */
        const bool is_worktree = follow(path, git, "commondir", "", error);

        add(found, git);
        if (is_worktree)
            add(found, path);
        if (strcmp(is_worktree ? path : git, folder) == 0)
            sm_fail(error, SANDMAN_E_INVALID,
                    "source '%s' is its own git folder, so it can only be bound read-only", folder);
    }
    return found->state == SM_BUF_OK ? error->code : sm_fail_memory(error);
}
