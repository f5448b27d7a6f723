/* Which thread of a process waits for a reply, or for a child. It is read from /proc, and does not
 * disturb the process. */
#pragma once

#include "stack/reader.h"

#define RC_WATCHES_MAX 8

typedef struct rc_waiter {
    pid_t thread;           /* that is blocked on it, other than through epoll; or 0 */
    uint64_t stack_pointer; /* of that thread */
    /* The data of each epoll registration of the socket, or of a pipe to the child. */
    uint64_t watches[RC_WATCHES_MAX];
    size_t watch_count;
} rc_waiter;

/* A process that is still running is given a moment to get as far as its wait. False if we may not
 * trace it, and then only its watches can be had. */
bool rc_waiter_find(rc_waiter *waiter, const rc_question *question);
/* Waits, for as long, until all its threads sleep. */
void rc_wait_until_asleep(pid_t pid);
