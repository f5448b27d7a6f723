#include "stack/waiter.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/processes.h"
#include "base/timer.h"

enum {
    PATH_SIZE = 96,
    POLLED_MAX = 1024,
    PATIENCE_US = 2000000,
    PAUSE_US = 200,
    BY_PIDFD = 3, /* P_PIDFD, which older headers lack */
};

typedef struct system_call {
    long number;
    uint64_t args[6];
    uint64_t stack_pointer;
} system_call;

/* From worst to best. */
typedef enum wait_kind {
    NO_WAIT,
    THROUGH_EPOLL,
    FOR_ANY_CHILD,
    ON_CHANNEL,
    FOR_THE_CHILD,
} wait_kind;

typedef struct search {
    pid_t pid;
    pid_t child;
    rc_inodes channels; /* the socket, or the pipes and sockets that lead to the child */
    rc_waiter *waiter;
} search;

/* The text of /proc/PID/FOLDER/NUMBER[SUFFIX], to be freed. Empty if it cannot be read. */
static char *read_entry(pid_t pid, const char *folder, int number, const char *suffix)
{
    char path[PATH_SIZE];
    rc_error ignored;
    rc_buf text = RC_BUF(16 * RC_MIB);
    snprintf(path, sizeof path, "/proc/%d/%s/%d%s", pid, folder, number, suffix);
    rc_file_read(&text, path, &ignored);
    return rc_buf_take(&text);
}

/* False if the thread is running, or is in none. */
static bool read_system_call(system_call *call, pid_t pid, pid_t thread)
{
    char *text = read_entry(pid, "task", thread, "/syscall");
    char *rest;
    call->number = strtol(text, &rest, 10);
    const bool is_blocked = rest != text && call->number >= 0;
    for (size_t i = 0; i < RC_COUNT(call->args); i++)
        call->args[i] = strtoull(rest, &rest, 16);
    call->stack_pointer = strtoull(rest, &rest, 16);
    free(text);
    return is_blocked;
}

/* 0 unless the descriptor is a pipe or a socket. */
static uint32_t channel_of(pid_t pid, int fd)
{
    char path[PATH_SIZE];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    const bool is_one =
        stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return is_one ? (uint32_t)status.st_ino : 0;
}

/* The standard streams that the child merely inherited lead elsewhere. */
static void add_child_channels(search *self)
{
    const uint32_t own[] = {channel_of(self->pid, STDIN_FILENO),
                            channel_of(self->pid, STDOUT_FILENO),
                            channel_of(self->pid, STDERR_FILENO)};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const uint32_t inode = channel_of(self->child, fd);
        if (inode && inode != own[0] && inode != own[1] && inode != own[2])
            rc_inodes_put(&self->channels, inode, 0);
    }
}

static bool is_pidfd_of_child(const search *self, int fd)
{
    static const char key[] = "\nPid:";
    char *text = read_entry(self->pid, "fdinfo", fd, "");
    const char *line = strstr(text, key);
    const bool is_it = line && strtol(line + sizeof key - 1, NULL, 10) == self->child;
    free(text);
    return is_it;
}

static bool is_channel(const search *self, int fd)
{
    return rc_inodes_find(&self->channels, channel_of(self->pid, fd), NULL) ||
           (self->child && is_pidfd_of_child(self, fd));
}

static bool read_memory(void *out, pid_t pid, uint64_t address, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's */
    const struct iovec there = {(void *)(uintptr_t)address, size};
    return process_vm_readv(pid, &(struct iovec){out, size}, 1, &there, 1, 0) == (ssize_t)size;
}

static bool polls_channel(const search *self, const system_call *call)
{
    struct pollfd polled[POLLED_MAX];
    const size_t count = call->args[1] < POLLED_MAX ? (size_t)call->args[1] : POLLED_MAX;
    bool found = false;
    if (!read_memory(polled, self->pid, call->args[0], count * sizeof *polled))
        return false;
    for (size_t i = 0; i < count && !found; i++)
        found = is_channel(self, polled[i].fd);
    return found;
}

static bool selects_channel(const search *self, const system_call *call)
{
    const int count = call->args[0] < FD_SETSIZE ? (int)call->args[0] : FD_SETSIZE;
    const size_t size = (size_t)(count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
    bool found = false;
    for (int set = 1; set <= 2; set++) {
        fd_set selected = {0};
        read_memory(&selected, self->pid, call->args[set], size);
        for (int fd = 0; fd < count && !found; fd++)
            found = FD_ISSET(fd, &selected) && is_channel(self, fd);
    }
    return found;
}

/* Whether a descriptor is an epoll instance that watches a channel. Notes each such watch. */
static bool add_watches(const search *self, int epoll_fd)
{
    static const char key[] = "\ntfd:";
    static const char data_key[] = "data:";
    rc_waiter *waiter = self->waiter;
    bool any = false;
    char *text = read_entry(self->pid, "fdinfo", epoll_fd, "");
    for (const char *line = text; (line = strstr(line, key)); line++) {
        const char *data = strstr(line, data_key);
        if (!data || !is_channel(self, (int)strtol(line + sizeof key - 1, NULL, 10)))
            continue;
        any = true;
        if (waiter->watch_count < RC_WATCHES_MAX)
            waiter->watches[waiter->watch_count++] = strtoull(data + sizeof data_key - 1, NULL, 16);
    }
    free(text);
    return any;
}

static wait_kind classify_child_wait(const search *self, const system_call *call)
{
    const bool is_wait4 = call->number == SYS_wait4;
    const int id = (int)call->args[is_wait4 ? 0 : 1];
    if (!self->child)
        return NO_WAIT;
    if (is_wait4 ? id <= 0 : call->args[0] == P_ALL || call->args[0] == P_PGID)
        return FOR_ANY_CHILD;
    if (!is_wait4 && call->args[0] == BY_PIDFD)
        return is_pidfd_of_child(self, id) ? FOR_THE_CHILD : NO_WAIT;
    return id == self->child ? FOR_THE_CHILD : NO_WAIT;
}

static wait_kind classify(const search *self, const system_call *call)
{
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendfile:
        return is_channel(self, (int)call->args[0]) ? ON_CHANNEL : NO_WAIT;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_restart_syscall: /* a poll that was stopped goes on as this, with its arguments */
    case SYS_ppoll:
        return polls_channel(self, call) ? ON_CHANNEL : NO_WAIT;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        return selects_channel(self, call) ? ON_CHANNEL : NO_WAIT;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return add_watches(self, (int)call->args[0]) ? THROUGH_EPOLL : NO_WAIT;
    case SYS_wait4:
    case SYS_waitid:
        return classify_child_wait(self, call);
    default:
        return NO_WAIT;
    }
}

static wait_kind look(const search *self)
{
    wait_kind best = NO_WAIT;
    int *threads = rc_process_list(self->pid, "task");
    for (const int *thread = threads; *thread >= 0; thread++) {
        system_call call;
        const wait_kind kind =
            read_system_call(&call, self->pid, *thread) ? classify(self, &call) : NO_WAIT;
        if (kind > best && kind != THROUGH_EPOLL) {
            self->waiter->thread = *thread;
            self->waiter->stack_pointer = call.stack_pointer;
        }
        best = kind > best ? kind : best;
    }
    free(threads);
    return best;
}

static void list_watches(const search *self)
{
    int *descriptors = rc_process_list(self->pid, "fd");
    self->waiter->watch_count = 0;
    for (const int *fd = descriptors; *fd >= 0; fd++)
        add_watches(self, *fd);
    free(descriptors);
}

static bool sleeps(pid_t pid)
{
    return kill(pid, 0) != 0 || rc_client_sleeps(pid);
}

/* One look could miss a thread that wakes another and falls asleep, so it takes three in a row. */
static bool keep_looking(int *quiet_looks, pid_t pid, uint64_t deadline_us)
{
    *quiet_looks = sleeps(pid) ? *quiet_looks + 1 : 0;
    if (*quiet_looks == 3 || rc_now_us() >= deadline_us)
        return false;
    usleep(PAUSE_US);
    return true;
}

void rc_wait_until_asleep(pid_t pid)
{
    const uint64_t deadline_us = rc_now_us() + PATIENCE_US;
    for (int quiet_looks = 0; keep_looking(&quiet_looks, pid, deadline_us);)
        continue;
}

bool rc_waiter_find(rc_waiter *waiter, const rc_question *question)
{
    const pid_t pid = question->pid;
    search self = {.pid = pid, .child = question->child, .waiter = waiter};
    *waiter = (rc_waiter){0};
    if (question->child)
        add_child_channels(&self);
    else if (question->socket)
        rc_inodes_put(&self.channels, question->socket, 0);
    const uint64_t deadline_us = rc_now_us() + PATIENCE_US;
    for (int quiet_looks = 0;
         look(&self) == NO_WAIT && keep_looking(&quiet_looks, pid, deadline_us);)
        continue;
    if (!waiter->thread)
        list_watches(&self);
    rc_inodes_free(&self.channels);
    return read_memory(&(char){0}, pid, 0, 1) || (errno != EPERM && errno != ENOSYS);
}
