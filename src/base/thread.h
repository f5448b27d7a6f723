/* Threads, and a lock whose waits a cancel token can end. */
#pragma once

#include <pthread.h>

#include <sandman/sandman.h>

/* Starts a thread that takes none of the program's signals. Returns 0 or an errno value. */
int sm_thread_start(pthread_t *thread, void *(*run)(void *), void *arg);

typedef struct sm_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct sm_waiter *waiters;
} sm_monitor;

void sm_monitor_init(sm_monitor *monitor);
void sm_monitor_destroy(sm_monitor *monitor);
void sm_lock(sm_monitor *monitor);
void sm_unlock(sm_monitor *monitor);

/* These two need the lock. A wait may end early, so call it in a loop. `cancel` may be NULL. */
void sm_wait(sm_monitor *monitor, const sandman_cancel *cancel);
void sm_wake_all(sm_monitor *monitor);
