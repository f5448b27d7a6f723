#include "run/machine.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/text.h"

#define UNKNOWN UINT64_MAX

/* What a cgroup's folder allows. */
typedef uint64_t (*read_limit)(const char *folder, bool v2);

/* The file's text after a newline, so that each line has one before it. The caller frees it. */
static char *read_lines(const char *folder, const char *name)
{
    rc_buf text = RC_BUF(64 * RC_KIB);
    rc_error ignored;
    char *path = rc_format("%s/%s", folder, name);
    rc_buf_puts(&text, "\n");
    rc_file_read(&text, path, &ignored);
    free(path);
    return rc_buf_take(&text);
}

/* The number after `key`. "max" and "-1" are no numbers. */
static uint64_t number_after(const char *text, const char *key, uint64_t otherwise)
{
    const char *at = strstr(text, key);
    if (!at)
        return otherwise;
    at += strlen(key);
    at += strspn(at, " ");
    return isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : otherwise;
}

static uint64_t read_number(const char *folder, const char *name, const char *key)
{
    char *text = read_lines(folder, name);
    const uint64_t number = number_after(text, key, UNKNOWN);
    free(text);
    return number;
}

static uint64_t left_of(uint64_t limit, uint64_t used)
{
    return limit == UNKNOWN || used == UNKNOWN ? limit : limit - MIN(limit, used);
}

static uint64_t cores_in(const char *folder, bool v2)
{
    const uint64_t quota = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", "\n");
    const uint64_t period =
        v2 ? read_number(folder, "cpu.max", " ") : read_number(folder, "cpu.cfs_period_us", "\n");
    return quota == UNKNOWN || period == UNKNOWN || period == 0 ? UNKNOWN : howmany(quota, period);
}

static uint64_t memory_in(const char *folder, bool v2)
{
    const uint64_t hard = read_number(folder, v2 ? "memory.max" : "memory.limit_in_bytes", "\n");
    const uint64_t throttled = v2 ? read_number(folder, "memory.high", "\n") : UNKNOWN;
    const uint64_t limit = MIN(hard, throttled);
    /* Version 1 spells "no limit" as a number just under 2^63. */
    if (limit > INT64_MAX / 2)
        return UNKNOWN;
    const uint64_t used =
        read_number(folder, v2 ? "memory.current" : "memory.usage_in_bytes", "\n");
    char *stat = read_lines(folder, "memory.stat");
    const uint64_t cache = number_after(stat, v2 ? "\nactive_file" : "\ntotal_active_file", 0) +
                           number_after(stat, v2 ? "\ninactive_file" : "\ntotal_inactive_file", 0);
    free(stat);
    return left_of(limit, left_of(used, cache));
}

static uint64_t tasks_in(const char *folder, bool v2)
{
    (void)v2;
    return left_of(read_number(folder, "pids.max", "\n"),
                   read_number(folder, "pids.current", "\n"));
}

/* The path in the line "ID:CONTROLLER,...:PATH" that names this controller, or NULL. */
static const char *v1_path(const char *lines, const char *controller)
{
    const size_t length = strlen(controller);
    for (const char *at = lines; (at = strstr(at, controller)); at++) {
        const char *end = at + strcspn(at, ":\n");
        if (strchr(":,", at[-1]) && strchr(":,", at[length]) && *end == ':')
            return end + 1;
    }
    return NULL;
}

/* The least that this process's cgroup and those above it allow. In a container the lower folders
 * may be missing, and the top one is then its own. */
static uint64_t tightest(const char *root, const char *controller, read_limit limit_in)
{
    static const char v2_key[] = "\n0::";
    char *lines = read_lines(root, "proc/self/cgroup");
    const char *path = v1_path(lines, controller);
    const bool v2 = !path;
    if (v2) {
        path = strstr(lines, v2_key);
        path = path ? path + sizeof v2_key - 1 : "";
    }
    char *top = rc_format("%s/sys/fs/cgroup/%s", root, v2 ? "." : controller);
    char *folder = rc_format("%s%.*s/", top, (int)strcspn(path, "\n"), path);
    uint64_t least = UNKNOWN;
    for (char *slash; (slash = strrchr(folder + strlen(top), '/'));) {
        *slash = '\0';
        const uint64_t limit = rc_ends_with(folder, "/") ? UNKNOWN : limit_in(folder, v2);
        least = MIN(least, limit);
    }
    free(folder);
    free(top);
    free(lines);
    return least;
}

unsigned rc_machine_cores(const char *root)
{
    cpu_set_t allowed;
    const uint64_t quota = tightest(root, "cpu", cores_in);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    const uint64_t cores = (uint64_t)CPU_COUNT(&allowed);
    return (unsigned)MIN(cores, MAX(quota, 1));
}

rc_resources rc_machine_available(const char *root)
{
    const uint64_t kib = read_number(root, "proc/meminfo", "\nMemAvailable:");
    const rc_resources whole = {
        .memory = kib == UNKNOWN ? UNKNOWN : kib * RC_KIB,
        .tasks = left_of(read_number(root, "proc/sys/kernel/pid_max", "\n"),
                         read_number(root, "proc/loadavg", "/")),
    };
    const rc_resources ours = {tightest(root, "memory", memory_in),
                               tightest(root, "pids", tasks_in)};
    return (rc_resources){MIN(whole.memory, ours.memory), MIN(whole.tasks, ours.tasks)};
}
