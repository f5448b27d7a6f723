#include "base/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/files.h"
#include "base/text.h"

enum {
    PATH_SIZE = 96,
    LONGEST_COMMAND = 512
};

static pid_t adopted_from;

void rc_processes_adopt(pid_t keeper)
{
    adopted_from = keeper;
}

/* Reads the start of a file as a string, which is empty if the file has gone. */
RC_PRINTF(3, 4) static size_t read_start(char *text, size_t size, const char *format, ...)
{
    char path[PATH_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    const int fd = rc_descriptor_claim(open(path, O_RDONLY | O_CLOEXEC));
    const ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0 ? (size_t)length : 0;
}

static DIR *open_folder(pid_t pid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    DIR *folder = opendir(pid ? path : "/proc");
    if (folder)
        rc_descriptor_claim(dirfd(folder));
    else if (errno == ENOMEM)
        rc_out_of_memory();
    return folder;
}

/* The next entry that is a number. At the end it closes the folder and gives -1. Takes NULL. */
static int next_number(DIR *folder)
{
    uint64_t number;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (rc_parse_number(&number, entry->d_name, INT32_MAX))
            return (int)number;
    }
    if (folder)
        closedir(folder);
    return -1;
}

int *rc_process_list(pid_t pid, const char *folder)
{
    rc_buf numbers = RC_BUF(SIZE_MAX / 2);
    DIR *entries = open_folder(pid, folder);
    for (int number = 0; number >= 0;) {
        number = next_number(entries);
        rc_buf_add(&numbers, &number, sizeof number);
    }
    return (void *)rc_buf_take(&numbers);
}

bool rc_process_read(rc_process *process, pid_t pid)
{
    char text[512];
    *process = (rc_process){0};
    read_start(text, sizeof text, "/proc/%d/stat", pid);
    const char *name = strchr(text, '(');
    char *rest = strrchr(text, ')');
    if (!name || !rest || strlen(rest) < 4)
        return false;
    process->pid = pid;
    snprintf(process->name, sizeof process->name, "%.*s", (int)(rest - name - 1), name + 1);
    const bool zombie = rest[2] == 'Z' || rest[2] == 'X';
    process->parent = (pid_t)strtol(rest + 3, &rest, 10);
    if (adopted_from && process->parent == adopted_from)
        process->parent = getpid();
    uint64_t ticks = 0;
    for (int field = 5; field < 20; field++) {
        const uint64_t value = strtoull(rest, &rest, 10);
        ticks += field >= 14 && field <= 17 ? value : 0;
    }
    process->cpu_ms = ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    process->threads = (unsigned)strtoul(rest, &rest, 10);
    /* A main thread that has ended shows as a zombie while the others run on. */
    process->ended = process->threads <= 1 && zombie;
    (void)strtoll(rest, &rest, 10);
    process->started = strtoull(rest, NULL, 10);
    return true;
}

static void add_process(rc_vec *found, pid_t pid)
{
    rc_process process;
    if (rc_process_read(&process, pid))
        rc_vec_push(found, memcpy(rc_alloc(sizeof process), &process, sizeof process));
}

pid_t rc_process_of_thread(pid_t thread)
{
    static const char key[] = "\nTgid:";
    char text[512];
    read_start(text, sizeof text, "/proc/%d/status", thread);
    const char *line = strstr(text, key);
    return line ? (pid_t)strtol(line + sizeof key - 1, NULL, 10) : 0;
}

void rc_process_executable(char name[RC_NAME_SIZE], pid_t pid)
{
    char path[PATH_SIZE];
    char target[PATH_MAX] = "";
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    const char *slash = readlink(path, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
    snprintf(name, RC_NAME_SIZE, "%s", slash ? slash + 1 : "");
}

bool rc_process_maps(pid_t pid, const char *const *patterns)
{
    char path[PATH_SIZE];
    char *rest = NULL;
    bool found = false;
    rc_error ignored;
    rc_buf maps = RC_BUF(64 * RC_MIB);
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    rc_file_read(&maps, path, &ignored);
    for (const char *line = maps.data ? strtok_r(maps.data, "\n", &rest) : NULL; line && !found;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *slash = strrchr(line, '/');
        for (const char *const *pattern = patterns; slash && *pattern && !found; pattern++)
            found = fnmatch(*pattern, slash + 1, 0) == 0;
    }
    rc_buf_free(&maps);
    return found;
}

static void add_threads_children(rc_vec *found, pid_t parent, pid_t thread)
{
    char path[PATH_SIZE];
    rc_error ignored;
    rc_buf list = RC_BUF(RC_MIB);
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", parent, thread);
    rc_file_read(&list, path, &ignored);
    char *rest = list.data;
    for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
        add_process(found, (pid_t)child);
    rc_buf_free(&list);
}

static void add_listed_children(rc_vec *found, pid_t parent)
{
    DIR *threads = open_folder(parent, "task");
    for (int thread; (thread = next_number(threads)) >= 0;)
        add_threads_children(found, parent, thread);
}

bool rc_thread_has_child(pid_t pid, pid_t thread, pid_t child)
{
    rc_vec children = {0};
    bool found = false;
    add_threads_children(&children, pid, thread);
    RC_EACH (i, const rc_process *, process, &children)
        found = found || process->pid == child;
    rc_vec_free(&children, free);
    return found;
}

static void move_children(rc_vec *found, rc_vec *all, pid_t parent)
{
    size_t kept = 0;
    RC_EACH (i, rc_process *, process, all) {
        if (process->parent == parent)
            rc_vec_push(found, process);
        else
            all->items[kept++] = process;
    }
    all->count = kept;
}

void rc_processes_below(rc_vec *found, pid_t root)
{
    /* Not every kernel lists a thread's children. Then all processes are read. */
    const bool listed = access("/proc/thread-self/children", R_OK) == 0;
    rc_vec all = {0};
    DIR *everyone = listed ? NULL : open_folder(0, "");
    for (int pid; (pid = next_number(everyone)) >= 0;)
        add_process(&all, pid);
    size_t next = found->count;
    if (listed && adopted_from && root == getpid())
        add_listed_children(found, adopted_from);
    for (pid_t parent = root; parent > 0;) {
        if (listed)
            add_listed_children(found, parent);
        else
            move_children(found, &all, parent);
        parent = next < found->count ? ((rc_process *)found->items[next++])->pid : 0;
    }
    rc_vec_free(&all, free);
}

void rc_process_put_strings(rc_buf *out, pid_t pid, const char *file)
{
    char path[PATH_SIZE];
    rc_error ignored;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    rc_file_read(out, path, &ignored);
}

void rc_process_put_command(rc_buf *out, pid_t pid)
{
    char text[LONGEST_COMMAND];
    const size_t length = read_start(text, sizeof text, "/proc/%d/cmdline", pid);
    for (size_t at = 0; at < length; at += strlen(text + at) + 1) {
        rc_buf_puts(out, at ? " " : "");
        rc_put_shell_word(out, text + at);
    }
}

/* Adds to `activity` a number that changes whenever one of the threads has run. */
static bool threads_sleep(pid_t pid, pid_t except, uint64_t *activity)
{
    static const char state_key[] = "\nState:\t";
    static const char switches_key[] = "voluntary_ctxt_switches:";
    bool asleep = true;
    DIR *threads = open_folder(pid, "task");
    for (int thread; (thread = next_number(threads)) >= 0;) {
        char text[8192];
        if (thread == except || !asleep)
            continue;
        read_start(text, sizeof text, "/proc/%d/task/%d/status", pid, thread);
        const char *state = strstr(text, state_key);
        asleep = state && !strchr("RD", state[sizeof state_key - 1]);
        *activity += (uint64_t)thread;
        for (const char *at = text; (at = strstr(at, switches_key)); at++)
            *activity += strtoull(at + sizeof switches_key - 1, NULL, 10);
    }
    return asleep;
}

static bool descendants_sleep_now(uint64_t *activity)
{
    rc_vec below = {0};
    bool asleep = true;
    rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below)
        asleep = asleep && threads_sleep(process->pid, 0, activity);
    rc_vec_free(&below, free);
    return asleep;
}

bool rc_descendants_sleep(void)
{
    uint64_t first = 0;
    uint64_t second = 0;
    return descendants_sleep_now(&first) && descendants_sleep_now(&second) && first == second;
}

bool rc_other_threads_sleep(void)
{
    uint64_t first = 0;
    uint64_t second = 0;
    return threads_sleep(getpid(), gettid(), &first) &&
           threads_sleep(getpid(), gettid(), &second) && first == second;
}

bool rc_client_sleeps(pid_t client)
{
    uint64_t activity = 0;
    if (client > 0 && (kill(client, 0) == 0 || errno != ESRCH))
        return threads_sleep(client, gettid(), &activity);
    return descendants_sleep_now(&activity);
}

void rc_process_add_schedstat(rc_schedstat *sum, pid_t pid)
{
    DIR *threads = open_folder(pid, "task");
    for (int thread; (thread = next_number(threads)) >= 0;) {
        char text[96];
        char *rest;
        read_start(text, sizeof text, "/proc/%d/task/%d/schedstat", pid, thread);
        (void)strtoull(text, &rest, 10);
        sum->waited_ns += strtoull(rest, &rest, 10);
        sum->turns += strtoull(rest, NULL, 10);
    }
}

uint64_t rc_process_memory(pid_t pid)
{
    static const char key[] = "\nPss:";
    char text[512];
    read_start(text, sizeof text, "/proc/%d/smaps_rollup", pid);
    const char *line = strstr(text, key);
    if (line)
        return strtoull(line + sizeof key - 1, NULL, 10) * RC_KIB;
    read_start(text, sizeof text, "/proc/%d/statm", pid);
    const char *resident = strchr(text, ' ');
    return resident ? strtoull(resident, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

/* The inode of the pipe or socket that a descriptor refers to, or 0 if it is of another type. */
static uint32_t inode_of(DIR *descriptors, int fd, const char *prefix)
{
    char name[16];
    char target[32] = "";
    snprintf(name, sizeof name, "%d", fd);
    if (readlinkat(dirfd(descriptors), name, target, sizeof target - 1) < 0 ||
        !rc_starts_with(target, prefix))
        return 0;
    return (uint32_t)strtoul(target + strlen(prefix), NULL, 10);
}

bool rc_process_sockets(rc_inodes *sockets, pid_t pid)
{
    DIR *descriptors = open_folder(pid, "fd");
    bool readable = descriptors != NULL;
    for (int fd; (fd = next_number(descriptors)) >= 0;) {
        errno = 0;
        const uint32_t inode = inode_of(descriptors, fd, "socket:[");
        readable = readable && errno != EACCES;
        if (inode)
            rc_inodes_put(sockets, inode, 0);
    }
    return readable;
}

bool rc_process_has_socket(pid_t pid)
{
    rc_inodes sockets = {0};
    rc_process_sockets(&sockets, pid);
    const bool any = sockets.map.count > 0;
    rc_inodes_free(&sockets);
    return any;
}

pid_t rc_descendant_with_socket(uint32_t inode)
{
    rc_vec below = {0};
    pid_t found = 0;
    if (inode)
        rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        rc_inodes sockets = {0};
        rc_process_sockets(&sockets, process->pid);
        if (rc_inodes_find(&sockets, inode, NULL))
            found = process->pid;
        rc_inodes_free(&sockets);
    }
    rc_vec_free(&below, free);
    return found;
}

void rc_all_sockets(rc_inodes *sockets)
{
    DIR *everyone = open_folder(0, "");
    for (int pid; (pid = next_number(everyone)) >= 0;)
        rc_process_sockets(sockets, pid);
}

static void claim_pipe(ino_t inode)
{
    DIR *descriptors = open_folder(getpid(), "fd");
    for (int fd; (fd = next_number(descriptors)) >= 0;) {
        if (inode_of(descriptors, fd, "pipe:[") == inode)
            rc_descriptor_claim(fd);
    }
}

void rc_claim_epoll(int epoll_fd)
{
    static const char key[] = "\ntfd:";
    char text[4096];
    read_start(text, sizeof text, "/proc/self/fdinfo/%d", rc_descriptor_claim(epoll_fd));
    for (const char *at = text; (at = strstr(at, key)); at++) {
        struct stat status;
        const int fd = rc_descriptor_claim((int)strtol(at + sizeof key - 1, NULL, 10));
        if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
            claim_pipe(status.st_ino);
    }
}
