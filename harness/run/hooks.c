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
#define WARM (1U << 16)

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
    {"sitecustomize.py", python_warm_entry_py, sizeof python_warm_entry_py, WARM},
    {"warm_watch.py", python_warm_watch_py, sizeof python_warm_watch_py, WARM},
    {"warm_learn.py", python_warm_learn_py, sizeof python_warm_learn_py, WARM},
    {"warm_preload.py", python_warm_preload_py, sizeof python_warm_preload_py, WARM},
    {"warm_exit.py", python_warm_exit_py, sizeof python_warm_exit_py, WARM},
    {"warm_server.py", python_warm_server_py, sizeof python_warm_server_py, WARM},
    {"warm_takeover.py", python_warm_takeover_py, sizeof python_warm_takeover_py, WARM},
    {"stacks.bash", bash_stacks_bash, sizeof bash_stacks_bash, RC_HOOK_LOCATING},
    {"stacks.cjs", node_stacks_cjs, sizeof node_stacks_cjs, RC_HOOK_LOCATING},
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

/* Frees the value. */
static void set_variable(const char *variable, char *value)
{
    if (setenv(variable, value, true) != 0)
        rc_out_of_memory();
    free(value);
}

/* An empty entry of PYTHONPATH would stand for the working folder. */
static void put_first(const char *variable, const char *ours, char separator)
{
    const char *given = getenv(variable);
    set_variable(variable,
                 given && *given ? rc_format("%s%c%s", ours, separator, given) : rc_strdup(ours));
}

static void hook_bash_and_node(const char *home)
{
    const char *given = getenv("BASH_ENV");
    char *option = rc_format("--require %s/stacks.cjs", home);
    /* Under another reapcheck, it is that one's hook, which has the user's file in hand. */
    if (!getenv("REAPCHECK_BASH_ENV"))
        set_variable("REAPCHECK_BASH_ENV", rc_strdup(given ? given : ""));
    set_variable("BASH_ENV", rc_format("%s/stacks.bash", home));
    put_first("NODE_OPTIONS", option, ' ');
    free(option);
}

bool rc_hooks_install(const char *folder, unsigned wanted, rc_error *error)
{
    if (!wanted)
        return true;
    char *home = rc_format("%s/hooks", folder);
    const bool good = write_files(home, wanted, error);
    if (good)
        put_first("PYTHONPATH", home, ':');
    if (good && (wanted & RC_HOOK_LOCATING))
        hook_bash_and_node(home);
    free(home);
    /* Only a verdict on sockets depends on them. */
    return good || !(wanted & RC_HOOK_EXITS);
}

bool rc_hooks_install_warm(const char *folder, const char *task)
{
    char *home = rc_format("%s/warm", folder);
    const bool good = write_files(home, WARM, &(rc_error){""});
    if (good)
        put_first("PYTHONPATH", home, ':');
    if (good && setenv("REAPCHECK_WARM", task, true) != 0)
        rc_out_of_memory();
    free(home);
    return good;
}
