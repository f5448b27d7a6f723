#include "orphans/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define LABEL(name) SM_LABEL_PREFIX "owner." name
#define VERSION "1"

typedef struct process {
    bool ended; /* but not yet waited for */
    char start[24];
} process;

/* Gives "" for a file that cannot be read. */
static void read_text(char *text, size_t size, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);

    text[got > 0 ? got : 0] = '\0';
    sm_text_clean(text);
    if (fd >= 0)
        close(fd);
}

/* See proc(5). The name, in brackets, may hold anything, so fields are counted from its end. */
static bool read_process(process *out, long pid)
{
    char path[48];
    char stat[1024];
    char threads[16];
    char state;

    sm_format(path, sizeof path, "/proc/%ld/stat", pid);
    read_text(stat, sizeof stat, path);

    const char *fields = strrchr(stat, ')');
    if (!fields || sscanf(fields,
                          ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                          "%15s %*s %23s",
                          &state, threads, out->start) != 3)
        return false;
    /* A process whose first thread has ended looks like a zombie while the others run on. */
    out->ended = state == 'Z' && strcmp(threads, "1") == 0;
    return true;
}

/* The machine's id is not to be shown to others, so the label holds a digest (FNV-1a). */
static void identify_host(sm_owner *self)
{
    char machine[40];
    char name[HOST_NAME_MAX + 1] = "";
    char both[sizeof machine + sizeof name + 16];
    uint64_t digest = 0xcbf29ce484222325U;

    read_text(machine, sizeof machine, "/etc/machine-id");
    if (!sm_text_is_made_of(machine, SM_DIGITS "abcdef") || gethostname(name, sizeof name - 1) != 0)
        return;
    sm_format(both, sizeof both, "sandman %s %s", machine, name);
    for (const char *at = both; *at; at++)
        digest = (digest ^ (unsigned char)*at) * 0x100000001b3U;
    sm_format(self->host, sizeof self->host, "%016" PRIx64, digest);
}

void sm_owner_identify(sm_owner *self)
{
    char seen_as[sizeof self->pid] = "";
    struct stat pids;
    struct stat times;
    process own;

    *self = (sm_owner){0};
    identify_host(self);
    read_text(self->boot, sizeof self->boot, "/proc/sys/kernel/random/boot_id");
    sm_format(self->pid, sizeof self->pid, "%d", getpid());

    /* A /proc that was mounted for another PID namespace tells of other processes. */
    if (readlink("/proc/self", seen_as, sizeof seen_as - 1) < 0 ||
        strcmp(seen_as, self->pid) != 0 || stat("/proc/self/ns/pid", &pids) != 0 ||
        !read_process(&own, getpid()))
        return;
    /* A time namespace shifts the start times that its members see. */
    if (stat("/proc/self/ns/time", &times) != 0)
        times.st_ino = 0;
    sm_format(self->namespaces, sizeof self->namespaces, "pid:%ju,time:%ju", (uintmax_t)pids.st_ino,
              (uintmax_t)times.st_ino);
    memcpy(self->start, own.start, sizeof self->start);
}

void sm_owner_label(sm_json *json, cJSON *labels, const sm_owner *self, const char *name,
                    const char *scan_id)
{
    sm_json_add_string(json, labels, SM_LABEL_VERSION, VERSION);
    sm_json_add_string(json, labels, LABEL("host"), self->host);
    sm_json_add_string(json, labels, LABEL("boot"), self->boot);
    sm_json_add_string(json, labels, LABEL("namespaces"), self->namespaces);
    sm_json_add_string(json, labels, LABEL("pid"), self->pid);
    sm_json_add_string(json, labels, LABEL("start"), self->start);
    sm_json_add_string(json, labels, LABEL("of"), name);
    sm_json_add_string(json, labels, SM_LABEL_SCAN, scan_id);
}

static bool matches(const cJSON *labels, const char *key, const char *value)
{
    return value[0] && strcmp(sm_json_string(labels, key), value) == 0;
}

static sandman_owner_state process_state(long pid, const char *start)
{
    process found;

    if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        return SANDMAN_OWNER_DEAD;
    if (!read_process(&found, pid))
        return SANDMAN_OWNER_UNKNOWN;
    return found.ended || strcmp(found.start, start) != 0 ? SANDMAN_OWNER_DEAD
                                                          : SANDMAN_OWNER_ALIVE;
}

sandman_owner_state sm_owner_state(long *pid, const sm_owner *self, const cJSON *labels,
                                   const char *name)
{
    const char *digits = sm_json_string(labels, LABEL("pid"));
    const char *start = sm_json_string(labels, LABEL("start"));
    const char *boot = sm_json_string(labels, LABEL("boot"));

    /* An image committed from a sandbox hands the labels on to strangers; the name tells. */
    *pid = 0;
    if (!matches(labels, SM_LABEL_VERSION, VERSION) || !matches(labels, LABEL("of"), name) ||
        !sm_text_is_made_of(digits, SM_DIGITS) || strlen(digits) > 9)
        return SANDMAN_OWNER_UNKNOWN;
    *pid = strtol(digits, NULL, 10);
    if (*pid == 0 || !boot[0] || !self->boot[0])
        return SANDMAN_OWNER_UNKNOWN;
    if (strcmp(boot, self->boot) != 0)
        return matches(labels, LABEL("host"), self->host) ? SANDMAN_OWNER_DEAD
                                                          : SANDMAN_OWNER_UNKNOWN;
    if (!matches(labels, LABEL("namespaces"), self->namespaces) ||
        !sm_text_is_made_of(start, SM_DIGITS))
        return SANDMAN_OWNER_UNKNOWN;
    return process_state(*pid, start);
}
