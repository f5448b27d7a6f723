/* What /proc says about processes. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"

typedef struct rc_process {
    pid_t pid;
    pid_t parent;
    bool ended; /* it waits only to be reaped */
    char name[32];
} rc_process;

/* Appends an rc_process, to be released with free(), for everything below `root`, parents first. */
void rc_processes_below(rc_vec *found, pid_t root);
/* Adds its arguments as shell words. */
void rc_process_put_command(rc_buf *out, pid_t pid);

/* Whether every thread below this process sleeps. Two looks must agree, since one could miss a
 * thread that wakes another and falls asleep. */
bool rc_descendants_sleep(void);
/* The same for the other threads of this process. */
bool rc_other_threads_sleep(void);

/* Whether any process that we may look at has a descriptor for this socket. */
bool rc_socket_inode_is_open(uint32_t inode);
/* Marks as the harness's an epoll descriptor, all that it watches, and such a pipe's other end. */
void rc_claim_epoll(int epoll_fd);
