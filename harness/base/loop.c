#include "base/loop.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/descriptors.h"

enum {
    LOOP_DESCRIPTORS = 8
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

void rc_loop_finish(uv_loop_t *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
