#include "base/loop.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/descriptors.h"

#define LOOP_DESCRIPTORS 8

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
    return true;
}

void rc_loop_finish(uv_loop_t *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    const int problem = uv_loop_close(loop);
    assert(problem == 0 && "a handle was left open");
    (void)problem;
}

void rc_poll_start(uv_poll_t *poll, uv_loop_t *loop, int fd, uv_poll_cb on_readable, void *data)
{
    const int problem = uv_poll_init(loop, poll, fd);
    assert(problem == 0 || problem == UV_ENOMEM || problem == UV_ENOSPC);
    if (problem)
        rc_out_of_memory();
    poll->data = data;
    uv_poll_start(poll, UV_READABLE, on_readable); /* fails only as uv_poll_init would have */
}
