#include "stack/tools.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "scenario/names.h"
#include "stage/clients.h"

static const char *const port_clients[] = {"redis-cli", "psql", "pg_isready", "mysql*", "mongosh"};
static const char *const wrappers[] = {"timeout", "xargs", "time",   "flock",   "setsid",   "sudo",
                                       "find",    "watch", "script", "chronic", "coreutils"};
static const char *const shells[] = {"sh", "dash", "bash", "ash", "zsh", "ksh*", "mksh", "busybox"};

static bool fits_any(const char *name, const char *const *globs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (rc_glob(globs[i], name))
            return true;
    }
    return false;
}

/* Whether -c is among a shell's options, as in `bash -o pipefail -ec LINE`. */
static bool runs_a_line(pid_t pid)
{
    rc_buf words = RC_BUF(4 * RC_MIB);
    rc_process_put_strings(&words, pid, "cmdline");
    bool found = false;
    bool is_value = true; /* the first is the shell's name */
    for (size_t at = 0; at < words.length && !found; at += strlen(words.data + at) + 1) {
        const char *word = words.data + at;
        if (!is_value && word[0] != '-' && word[0] != '+')
            break;
        const bool letters = !is_value && word[1] != '-';
        found = letters && strchr(word, 'c');
        is_value = letters && strpbrk(word, "oO");
    }
    rc_buf_free(&words);
    return found;
}

bool rc_only_obeys(const rc_process *process)
{
    char name[RC_NAME_SIZE];
    rc_process_executable(name, process->pid);
    if (fits_any(name, shells, RC_COUNT(shells)))
        return runs_a_line(process->pid);
    return rc_is_tool(process) || fits_any(name, port_clients, RC_COUNT(port_clients)) ||
           fits_any(name, wrappers, RC_COUNT(wrappers));
}

bool rc_may_lead_to_python(const char *path)
{
    char start[SELFMAG];
    rc_process named = {0};
    const char *slash = strrchr(path, '/');
    snprintf(named.name, sizeof named.name, "%s", slash ? slash + 1 : path);
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool compiled =
        fd >= 0 && read(fd, start, SELFMAG) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
    if (fd >= 0)
        close(fd);
    return !compiled || rc_glob("py*", named.name) || rc_is_launcher(&named);
}
