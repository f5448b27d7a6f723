#include "base/loop.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/timer.h"

enum {
    LOOP_DESCRIPTORS = 8,
    LOOK_OUT_US = 100,
    LONGEST_REST = 256, /* turns */
};

/* libuv aborts if it cannot make its first pipe. Returns 0 or an errno value. */
static int probe_descriptors(int count)
{
    const int fd = rc_descriptor_claim(eventfd(0, EFD_CLOEXEC));
    if (fd < 0)
        return errno;
    const int problem = count > 1 ? probe_descriptors(count - 1) : 0;
    close(fd);
    return problem;
}

bool rc_loop_open(uv_loop_t *loop, rc_error *error)
{
    int problem = probe_descriptors(LOOP_DESCRIPTORS);
    if (!problem)
        problem = -uv_loop_init(loop);
    if (problem)
        return rc_fail(error, "cannot start an event loop: %s%s", strerror(problem),
                       problem == EMFILE ? " (raise the limit with ulimit -n)" : "");
    rc_descriptor_claim(uv_backend_fd(loop));
    rc_descriptor_claim(loop->async_io_watcher.fd);
    rc_descriptor_claim(loop->signal_pipefd[0]);
    rc_descriptor_claim(loop->signal_pipefd[1]);
    return true;
}

static bool look_out(const uv_loop_t *loop)
{
    struct pollfd news = {.fd = uv_backend_fd(loop), .events = POLLIN};
    for (const uint64_t end_us = rc_now_us() + LOOK_OUT_US; rc_now_us() < end_us;) {
        if (poll(&news, 1, 0) > 0)
            return true;
    }
    return false;
}

/* Each look in vain doubles the rest before the next, so a slow client, or one that is waiting for
 * this core, costs next to nothing. */
void rc_loop_run_eagerly(uv_loop_t *loop)
{
    unsigned rest = 0;
    for (unsigned rested = 0; uv_run(loop, UV_RUN_ONCE);) {
        if (uv_backend_timeout(loop) == 0 || rested++ < rest)
            continue;
        rested = 0;
        if (look_out(loop))
            rest = 0;
        else if (rest < LONGEST_REST)
            rest = 2 * rest + 1;
    }
}

void rc_loop_finish(uv_loop_t *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
