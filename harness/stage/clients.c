#include "stage/clients.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_ANCESTORS = 8,
    KEY_SIZE = 16
};

typedef struct client {
    rc_process process;
    bool is_tool;
    pid_t ancestors[MOST_ANCESTORS]; /* the nearest first, and then zeroes */
} client;

static bool is_named(const rc_process *process, const char *const *patterns)
{
    char executable[RC_NAME_SIZE];
    rc_process_executable(executable, process->pid);
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, process->name, 0) == 0 || fnmatch(*patterns, executable, 0) == 0)
            return true;
    }
    return false;
}

bool rc_is_tool(const rc_process *process)
{
    static const char *const tools[] = {
        "docker", "docker-compose", "docker-buildx", "podman", "podman-remote", "curl", "wget",
        "nc",     "nc.*",           "ncat",          "netcat", "socat",         NULL};
    return is_named(process, tools);
}

bool rc_is_launcher(const rc_process *process)
{
    static const char *const launchers[] = {
        "sh",     "ash",   "bash",    "dash",    "ksh",   "zsh",        "fish",   "busybox",
        "*.sh",   "env",   "timeout", "time",    "nice",  "nohup",      "setsid", "stdbuf",
        "flock",  "xargs", "su",      "runuser", "tini",  "dumb-init",  "make",   "just",
        "strace", "gdb",   "uv",      "uvx",     "pipx",  "poetry",     "pipenv", "pdm",
        "hatch",  "tox",   "nox",     "conda",   "mamba", "micromamba", "pixi",   "go",
        "cargo",  "ctest", NULL};
    return is_named(process, launchers);
}

static client *find(const rc_map *clients, pid_t pid)
{
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%d", pid);
    return rc_map_get(clients, key);
}

void rc_clients_add(rc_clients *clients, pid_t pid)
{
    if (pid <= 0 || find(&clients->by_pid, pid))
        return;
    char key[KEY_SIZE];
    client *added = rc_alloc(sizeof *added);
    added->is_tool = rc_process_read(&added->process, pid) && rc_is_tool(&added->process);
    rc_process above = added->process;
    for (size_t i = 0; !added->is_tool && i < MOST_ANCESTORS && above.parent > 0; i++) {
        added->ancestors[i] = above.parent;
        rc_process_read(&above, above.parent);
    }
    snprintf(key, sizeof key, "%d", pid);
    rc_map_put(&clients->by_pid, key, added);
    rc_vec_push(&clients->all, added);
}

static bool is_running(const client *known)
{
    rc_process now;
    return known && rc_process_read(&now, known->process.pid) && !now.ended &&
           now.started == known->process.started;
}

bool rc_clients_have_left(const rc_clients *clients)
{
    bool any_runs = false;
    RC_EACH (i, const client *, each, &clients->all) {
        if (each->is_tool)
            continue;
        bool covered = is_running(each);
        for (size_t up = 0; up < MOST_ANCESTORS && !covered; up++)
            covered = is_running(find(&clients->by_pid, each->ancestors[up]));
        if (!covered)
            return true;
        any_runs = true;
    }
    return clients->all.count > 0 && !any_runs;
}

void rc_clients_free(rc_clients *clients)
{
    rc_map_free(&clients->by_pid, NULL);
    rc_vec_free(&clients->all, free);
}
