#include "run/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hooks.inc>

#include "base/files.h"

#define PYTHON (RC_HOOK_EXITS | RC_HOOK_STACKS)

static const struct {
    const char *name;
    const unsigned char *bytes;
    size_t length;
    unsigned needed_for;
} files[] = {
    {"sitecustomize.py", python_sitecustomize_py, sizeof python_sitecustomize_py, PYTHON},
    {"patching.py", python_patching_py, sizeof python_patching_py, PYTHON},
    {"exits.py", python_exits_py, sizeof python_exits_py, RC_HOOK_EXITS},
    {"frames.py", python_frames_py, sizeof python_frames_py, RC_HOOK_STACKS},
    {"stacks.py", python_stacks_py, sizeof python_stacks_py, RC_HOOK_STACKS},
};

static bool write_files(const char *home, unsigned wanted, rc_error *error)
{
    bool good =
        mkdir(home, S_IRWXU) == 0 || rc_fail(error, "cannot make %s: %s", home, strerror(errno));
    for (size_t i = 0; good && i < RC_COUNT(files); i++) {
        if (!(files[i].needed_for & wanted))
            continue;
        char *path = rc_format("%s/%s", home, files[i].name);
        const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
        good = (fd >= 0 && rc_write_all(fd, files[i].bytes, files[i].length)) ||
               rc_fail(error, "cannot write %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
        free(path);
    }
    return good;
}

/* An empty entry of PYTHONPATH would stand for the working folder. */
static void put_first(const char *variable, const char *ours, char separator)
{
    const char *given = getenv(variable);
    char *value = given && *given ? rc_format("%s%c%s", ours, separator, given) : rc_strdup(ours);
    if (setenv(variable, value, true) != 0)
        rc_out_of_memory();
    free(value);
}

bool rc_hooks_install(const char *folder, unsigned wanted, rc_error *error)
{
    if (!wanted)
        return true;
    char *home = rc_format("%s/hooks", folder);
    const bool good = write_files(home, wanted, error);
    if (good)
        put_first("PYTHONPATH", home, ':');
    free(home);
    /* Only a verdict on sockets depends on them. */
    return good || !(wanted & RC_HOOK_EXITS);
}
