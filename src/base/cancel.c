#include "base/cancel.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"

_Static_assert(ATOMIC_BOOL_LOCK_FREE == 2, "a signal handler may fire a token");

sandman_code sm_cancel_init(sandman_cancel *cancel, sandman_error *error)
{
    *cancel = (sandman_cancel){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (cancel->fd < 0)
        return sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot make a cancel token", errno);
    return SANDMAN_OK;
}

static bool follow(int epoll, const sandman_cancel *token)
{
    struct epoll_event event = {.events = EPOLLIN};

    return !token || epoll_ctl(epoll, EPOLL_CTL_ADD, token->fd, &event) == 0;
}

sandman_code sm_cancel_init_either(sandman_cancel *cancel, const sandman_cancel *first,
                                   const sandman_cancel *second, sandman_error *error)
{
    *cancel = (sandman_cancel){.fd = epoll_create1(EPOLL_CLOEXEC), .either = {first, second}};
    if (cancel->fd >= 0 && follow(cancel->fd, first) && follow(cancel->fd, second))
        return SANDMAN_OK;

    const int number = errno;
    sm_cancel_close(cancel);
    return sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot make a cancel token", number);
}

void sm_cancel_close(sandman_cancel *cancel)
{
    if (cancel->fd >= 0)
        close(cancel->fd);
    cancel->fd = -1;
}

sandman_code sandman_cancel_new(sandman_cancel **cancel, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!cancel)
        return sm_fail(error, SANDMAN_E_INVALID, "there is nowhere to put the token");
    *cancel = malloc(sizeof **cancel);
    if (!*cancel)
        return sm_fail_memory(error);
    if (sm_cancel_init(*cancel, error) != SANDMAN_OK) {
        free(*cancel);
        *cancel = NULL;
    }
    return error->code;
}

void sandman_cancel_fire(sandman_cancel *cancel)
{
    const int saved = errno;

    if (cancel && !atomic_exchange(&cancel->fired, true))
        eventfd_write(cancel->fd, 1);
    errno = saved;
}

bool sandman_cancel_fired(const sandman_cancel *cancel)
{
    return cancel && (atomic_load(&cancel->fired) || sandman_cancel_fired(cancel->either[0]) ||
                      sandman_cancel_fired(cancel->either[1]));
}

int sandman_cancel_fd(const sandman_cancel *cancel)
{
    return cancel ? cancel->fd : -1;
}

void sandman_cancel_free(sandman_cancel *cancel)
{
    if (cancel)
        sm_cancel_close(cancel);
    free(cancel);
}

int64_t sm_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

sm_limit sm_limit_in(uint64_t ms, const sandman_cancel *cancel)
{
    return (sm_limit){.deadline = sm_now_ms() + (int64_t)ms, .tokens = {cancel}};
}

sm_limit sm_limit_within(const sm_limit *limit, uint64_t ms)
{
    const int64_t deadline = sm_now_ms() + (int64_t)ms;
    sm_limit inner = *limit;

    inner.deadline = MIN(inner.deadline, deadline);
    return inner;
}

bool sm_limit_cancelled(const sm_limit *limit)
{
    return sandman_cancel_fired(limit->tokens[0]) || sandman_cancel_fired(limit->tokens[1]);
}

bool sm_limit_expired(const sm_limit *limit)
{
    return sm_now_ms() >= limit->deadline;
}

bool sm_limit_reached(const sm_limit *limit)
{
    return sm_limit_cancelled(limit) || sm_limit_expired(limit);
}

int sm_limit_left_ms(const sm_limit *limit)
{
    const int64_t left = limit->deadline - sm_now_ms();

    return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

void sm_limit_poll(const sm_limit *limit, struct pollfd *fds, size_t count)
{
    struct pollfd all[4] = {{.fd = sandman_cancel_fd(limit->tokens[0]), .events = POLLIN},
                            {.fd = sandman_cancel_fd(limit->tokens[1]), .events = POLLIN}};

    assert(2 + count <= SM_COUNT(all));
    for (size_t i = 0; i < count; i++)
        all[2 + i] = (struct pollfd){.fd = fds[i].fd, .events = fds[i].events};
    poll(all, 2 + count, sm_limit_left_ms(limit));
    for (size_t i = 0; i < count; i++)
        fds[i].revents = all[2 + i].revents;
}

bool sm_limit_sleep(const sm_limit *limit, uint64_t ms)
{
    const sm_limit wait = sm_limit_within(limit, ms);

    while (!sm_limit_reached(&wait))
        sm_limit_poll(&wait, NULL, 0);
    return !sm_limit_reached(limit);
}

void sm_sleep(uint64_t ms, const sandman_cancel *cancel)
{
    const sm_limit limit = sm_limit_in(ms, cancel);

    sm_limit_sleep(&limit, ms);
}
