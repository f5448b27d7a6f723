/* What /proc says about processes. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/inodes.h"
#include "base/vec.h"

#define RC_NAME_SIZE 32

typedef struct rc_process {
    pid_t pid;
    pid_t parent;
    bool ended;       /* it waits only to be reaped */
    uint64_t started; /* tells it from a later one with the same id */
    uint64_t cpu_ms;  /* with that of the children that it has reaped */
    unsigned threads;
    char name[RC_NAME_SIZE];
} rc_process;

/* From now on, the children of `keeper` pass for this process's own here, though it cannot wait for
 * them. 0 ends that. For the command alone. */
void rc_processes_adopt(pid_t keeper);

/* False, with all zeroes, if it has gone. */
bool rc_process_read(rc_process *process, pid_t pid);
/* 0 if the thread has gone. */
pid_t rc_process_of_thread(pid_t thread);
/* The last part of its executable's path, or "". */
void rc_process_executable(char name[RC_NAME_SIZE], pid_t pid);
/* Whether it maps a file whose name fits one of a NULL-terminated list of patterns. */
bool rc_process_maps(pid_t pid, const char *const *patterns);

/* Appends an rc_process, to be released with free(), for everything below `root`, parents first. */
void rc_processes_below(rc_vec *found, pid_t root);
/* Whether it was this thread that started the child. False also where the kernel does not say. */
bool rc_thread_has_child(pid_t pid, pid_t thread, pid_t child);
/* Adds its "cmdline" or its "environ": strings that each end with a NUL. */
void rc_process_put_strings(rc_buf *out, pid_t pid, const char *file);
/* The numbers in its folder "task" or "fd", and then -1. The caller frees them. */
RC_NEVER_NULL int *rc_process_list(pid_t pid, const char *folder);
/* Adds its arguments as shell words. */
void rc_process_put_command(rc_buf *out, pid_t pid);

/* Whether every thread below this process sleeps. Two looks must agree, since one could miss a
 * thread that wakes another and falls asleep. */
bool rc_descendants_sleep(void);
/* The same for the other threads of this process. */
bool rc_other_threads_sleep(void);
/* One look at whether a client's threads sleep. For one that has ended, or 0, it is at all that is
 * below this process, where the next client may be starting. */
bool rc_client_sleeps(pid_t client);

/* What the scheduler has counted for the threads that live now. */
typedef struct rc_schedstat {
    uint64_t waited_ns; /* for a core */
    uint64_t turns;     /* on one */
} rc_schedstat;

/* Adds a process's counts, or nothing if the kernel keeps none. */
void rc_process_add_schedstat(rc_schedstat *sum, pid_t pid);
/* Its proportional set size in bytes, or its resident size if we may not look. This walks its page
 * tables, which takes milliseconds for a large process. */
uint64_t rc_process_memory(pid_t pid);

/* Adds the sockets that a process has descriptors for. False if we may not look. */
bool rc_process_sockets(rc_inodes *sockets, pid_t pid);
bool rc_process_has_socket(pid_t pid);
/* A process below this one that has this socket, or 0. A child comes before its parent. */
pid_t rc_descendant_with_socket(uint32_t inode);
/* Adds those of every process that we may look at. */
void rc_all_sockets(rc_inodes *sockets);
/* Marks as the harness's an epoll descriptor, all that it watches, and such a pipe's other end. */
void rc_claim_epoll(int epoll_fd);
