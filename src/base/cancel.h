/* Cancel tokens, and the limit that every wait in sandman is given. */
#pragma once

#include <poll.h>
#include <stdatomic.h>

#include <sandman/sandman.h>

struct sandman_cancel {
    atomic_bool fired;
    int fd;
    const sandman_cancel *either[2];
};

/* For a token that lives inside something else. */
sandman_code sm_cancel_init(sandman_cancel *cancel, sandman_error *error);
/* Makes a token that counts as fired once `first` or `second` (may be NULL) has. It is never fired
 * itself, and both must outlive it. */
sandman_code sm_cancel_init_either(sandman_cancel *cancel, const sandman_cancel *first,
                                   const sandman_cancel *second, sandman_error *error);
/* Safe to repeat. */
void sm_cancel_close(sandman_cancel *cancel);

/* A wait ends at the deadline, or when either token fires. Tokens may be NULL. */
typedef struct sm_limit {
    int64_t deadline; /* on the clock of sm_now_ms() */
    const sandman_cancel *tokens[2];
} sm_limit;

int64_t sm_now_ms(void);
sm_limit sm_limit_in(uint64_t ms, const sandman_cancel *cancel);
/* The same tokens, and a deadline at most `ms` away. */
sm_limit sm_limit_within(const sm_limit *limit, uint64_t ms);
bool sm_limit_cancelled(const sm_limit *limit);
bool sm_limit_expired(const sm_limit *limit);
/* Cancelled or expired. */
bool sm_limit_reached(const sm_limit *limit);
/* As a time-out for poll(). */
int sm_limit_left_ms(const sm_limit *limit);

/* Waits for up to two descriptors, the limit or a signal. */
void sm_limit_poll(const sm_limit *limit, struct pollfd *fds, size_t count);
/* Sleeps, but not past the limit. False if the limit has been reached. */
bool sm_limit_sleep(const sm_limit *limit, uint64_t ms);
/* Sleeps until the time is up or `cancel` (may be NULL) fires. */
void sm_sleep(uint64_t ms, const sandman_cancel *cancel);
