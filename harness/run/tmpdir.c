#include "run/tmpdir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenario/names.h"

/* What runtimes and test runners keep there by themselves. */
static const char *const not_the_programs[] = {
    "hsperfdata_*",     "node-compile-cache",  "v8-compile-cache-*",
    "clr-debug-pipe-*", "dotnet-diagnostic-*", ".dotnet",
    "pytest-of-*",      "valgrind_proc_*",     "vgdb-pipe-*",
};

static int is_the_programs(const struct dirent *entry)
{
    for (size_t i = 0; i < RC_COUNT(not_the_programs); i++) {
        if (rc_glob(not_the_programs[i], entry->d_name))
            return false;
    }
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static const char *describe(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISREG(status.st_mode))
        return "in TMPDIR";
    if (S_ISDIR(status.st_mode))
        return "a folder in TMPDIR";
    return S_ISLNK(status.st_mode) ? "a link in TMPDIR" : "a special file in TMPDIR";
}

void rc_tmpdir_examine(rc_result *result, const char *path, rc_fate fate)
{
    struct dirent **entries = NULL;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        result->checked[RC_RESOURCE_FILE] = errno == ENOENT;
        return;
    }
    const int count = scandirat(folder, ".", &entries, is_the_programs, alphasort);
    if (count < 0 && errno == ENOMEM)
        rc_out_of_memory();
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        rc_result_add_survivor(result, &(rc_survivor){RC_RESOURCE_FILE, fate, name, name,
                                                      .detail = describe(folder, name)});
        free(entries[i]);
    }
    free((void *)entries);
    close(folder);
    result->checked[RC_RESOURCE_FILE] = count >= 0;
}
