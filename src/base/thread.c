#include "base/thread.h"

#include <assert.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    NO_DESCRIPTOR_POLL_MS = 10
};

typedef struct sm_waiter {
    int fd;
    struct sm_waiter *next;
} sm_waiter;

int sm_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int number = pthread_create(thread, NULL, run, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return number;
}

void sm_monitor_init(sm_monitor *monitor)
{
    pthread_mutexattr_t checked;

    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&monitor->mutex, &checked);
    pthread_mutexattr_destroy(&checked);
    pthread_cond_init(&monitor->changed, NULL);
    monitor->waiters = NULL;
}

void sm_monitor_destroy(sm_monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void sm_lock(sm_monitor *monitor)
{
    const int number = pthread_mutex_lock(&monitor->mutex);

    assert(number == 0); /* the caller did not hold it yet */
    (void)number;
}

void sm_unlock(sm_monitor *monitor)
{
    const int number = pthread_mutex_unlock(&monitor->mutex);

    assert(number == 0); /* the caller held it */
    (void)number;
}

/* A signal handler cannot signal a condition variable, so a wait with a token is a poll. */
void sm_wait(sm_monitor *monitor, const sandman_cancel *cancel)
{
    if (!cancel) {
        pthread_cond_wait(&monitor->changed, &monitor->mutex);
        return;
    }

    sm_waiter self = {.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .next = monitor->waiters};
    struct pollfd fds[] = {{.fd = self.fd, .events = POLLIN},
                           {.fd = sandman_cancel_fd(cancel), .events = POLLIN}};

    monitor->waiters = &self;
    sm_unlock(monitor);
    poll(fds, 2, self.fd < 0 ? NO_DESCRIPTOR_POLL_MS : -1);
    sm_lock(monitor);

    sm_waiter **link = &monitor->waiters;
    while (*link != &self)
        link = &(*link)->next;
    *link = self.next;
    if (self.fd >= 0)
        close(self.fd);
}

void sm_wake_all(sm_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
    for (const sm_waiter *waiter = monitor->waiters; waiter; waiter = waiter->next) {
        if (waiter->fd >= 0)
            eventfd_write(waiter->fd, 1);
    }
}
