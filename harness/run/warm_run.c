#include "run/warm_run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/files.h"
#include "base/processes.h"
#include "base/signals.h"
#include "run/hooks.h"
#include "run/warm.h"

/* From the fork and its keeper: see python/warm_server.py. */
typedef struct message {
    enum {
        STARTED = 1, /* `value` is the keeper; the outcome of the trap follows, if one is wanted */
        ENDED,       /* `value` is the status */
        EMPTY,       /* the keeper has no child left */
    } kind;
    int pid;
    int value;
} message;

struct rc_warm_run {
    const rc_warm *warm;
    const char *folder;
    int patience_ms;
    bool expects_stand_in;
    bool forked;
    bool lost;      /* the warm process has failed it */
    bool populated; /* the keeper has children */
    int link;
};

/* Gives up at a signal that ends the supervisor, and leaves that to be read. */
static bool becomes_readable(const rc_warm_run *run, int fd)
{
    struct pollfd fds[] = {{fd, POLLIN, 0}, {rc_signals_open(false, NULL), POLLIN, 0}};
    poll(fds, RC_COUNT(fds), run->patience_ms);
    if (fds[1].fd >= 0)
        close(fds[1].fd);
    return fds[0].revents != 0;
}

rc_warm_run *rc_warm_run_open(const rc_run_options *options, const rc_job *job, const char *folder)
{
    const rc_warm *warm = options->warm;
    if (!warm || job->cold)
        return NULL;
    rc_warm_run *run = rc_alloc(sizeof *run);
    /* The warm process has all of a run's imports to make, and may have to start again. */
    const uint64_t patience_ms = 4 * (options->timeout_ms + RC_DEFAULT_TIMEOUT_MS(false));
    *run =
        (rc_warm_run){warm, folder, patience_ms < INT_MAX ? (int)patience_ms : INT_MAX, .link = -1};
    if (warm->task != RC_WARM_FORK) {
        rc_hooks_install_warm(folder, warm->task == RC_WARM_LOOK ? "look" : "learn");
        return run;
    }
    run->expects_stand_in = true;
    run->lost = !becomes_readable(run, warm->control);
    if (warm->launched)
        rc_hooks_install_warm(folder, "stop");
    return run;
}

static void pass_note_on(const rc_warm_run *run)
{
    char *path = rc_format("%s/warm/note", run->folder);
    rc_buf note = RC_BUF(256 * RC_MIB);
    const bool whole = rc_file_read(&note, path, &(rc_error){""});
    if (ftruncate(run->warm->note, 0) == 0 && whole && lseek(run->warm->note, 0, SEEK_SET) == 0)
        rc_write_all(run->warm->note, note.data, note.length);
    rc_buf_free(&note);
    free(path);
}

void rc_warm_run_close(rc_warm_run *run, rc_result *result)
{
    if (!run)
        return;
    char *mark = rc_format("%s/spoiled", run->folder);
    if (run->warm->task != RC_WARM_FORK)
        pass_note_on(run);
    else if (result && (run->lost || access(mark, F_OK) == 0))
        result->start = RC_START_SPOILED;
    else if (result && run->forked)
        result->start = RC_START_WARM;
    rc_processes_adopt(0);
    if (run->link >= 0)
        close(run->link);
    free(mark);
    free(run);
}

void rc_warm_run_command(const rc_warm_run *run, rc_vec *words)
{
    static const char *const stand_in[] = {"/bin/sh", "-c", "kill -STOP $$"};
    const bool needed = run && run->expects_stand_in && !run->warm->launched;
    for (size_t i = 0; needed && i < RC_COUNT(stand_in); i++)
        rc_vec_push(words, rc_strdup(stand_in[i]));
}

pid_t rc_warm_run_wait(rc_warm_run *run, int *status)
{
    while (run && run->populated) {
        message news;
        const ssize_t length = recv(run->link, &news, sizeof news, MSG_DONTWAIT);
        if (length < 0 && errno == EAGAIN)
            return 0;
        run->lost = length != sizeof news;
        run->populated = !run->lost && news.kind != EMPTY;
        if (run->populated) {
            *status = news.value;
            return news.pid;
        }
    }
    return waitpid(-1, status, WNOHANG | __WALL | (run && run->expects_stand_in ? WUNTRACED : 0));
}

static bool send_request(rc_warm_run *run, const rc_program *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    rc_buf request = RC_BUF(2 * (size_t)PATH_MAX);
    rc_buf_printf(&request, "%d ", program->pid);
    if (program->wants_trap)
        rc_exit_trap_spell(&request);
    rc_buf_printf(&request, " %s", run->folder);
    const bool sent = rc_descriptor_send(run->warm->control, request.data, request.length, ends[1]);
    rc_buf_free(&request);
    close(ends[1]);
    run->link = ends[0];
    return sent;
}

/* What a launcher has left running would be in another process group than the fork. */
static bool stands_alone(void)
{
    rc_vec below = {0};
    rc_processes_below(&below, getpid());
    const bool alone = below.count == 1;
    rc_vec_free(&below, free);
    return alone;
}

bool rc_warm_run_replace(rc_warm_run *run, rc_program *program)
{
    message news = {0};
    run->expects_stand_in = false;
    run->forked = !run->lost && stands_alone() && send_request(run, program) &&
                  becomes_readable(run, run->link) &&
                  recv(run->link, &news, sizeof news, 0) == sizeof news && news.kind == STARTED;
    run->lost = !run->forked;
    kill(program->pid, SIGKILL);
    if (!run->forked)
        return false;
    waitpid(program->pid, NULL, 0);
    program->pid = news.pid;
    if (program->wants_trap)
        program->trap = rc_exit_trap_receive(run->link);
    rc_processes_adopt(news.value);
    run->populated = true;
    fcntl(run->link, F_SETOWN, getpid());
    fcntl(run->link, F_SETSIG, SIGCHLD);
    fcntl(run->link, F_SETFL, O_ASYNC);
    return true;
}
