/* Forks a supervisor for each run, and reads what each writes. It has no event loop of its own,
 * which a fork would copy. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/signals.h"
#include "base/timer.h"
#include "run/capacity.h"
#include "run/supervisor.h"

#define TICK_MS 100

typedef struct slot {
    rc_pooled_run run; /* first, so that a list of slots is a list of these */
    rc_job job;
    int fd;
    char *folder;
    rc_buf received;
    bool ran_beside_others;
} slot;

typedef struct pool {
    const rc_run_options *options;
    const rc_work *work;
    rc_pool_end *end;
    rc_vec running; /* slot */
    rc_vec retries; /* slot: runs to be started before any new one */
    rc_capacity capacity;
    int signal_fd;
    bool drained; /* the work had none to give, and no run has ended since */
} pool;

/* Its own process group keeps the terminal's signals from it: the pool passes them on. */
static _Noreturn void become_supervisor(const pool *self, const slot *own, int fd, pid_t parent)
{
    RC_EACH (i, const slot *, other, &self->running)
        close(other->fd);
    close(self->signal_fd);
    rc_oom_pop(); /* the pool's handler */
    setpgid(0, 0);
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        raise(SIGTERM);
    rc_supervise(self->options, &own->job, own->folder, fd);
    close(fd);
    exit(EXIT_SUCCESS);
}

static bool launch(pool *self, slot *own, rc_error *error)
{
    const pid_t parent = getpid();
    int ends[2];
    /* Room is made now, so that a lack of memory cannot lose a supervisor that has started. */
    rc_vec_push(&self->running, own);
    self->running.count--;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return rc_fail(error, "cannot start a run: %s", strerror(errno));
    own->folder = rc_folder_make_private(error);
    fflush(NULL);
    own->run.pid = own->folder ? fork() : -1;
    if (own->run.pid == 0) {
        close(ends[0]);
        become_supervisor(self, own, ends[1], parent);
    }
    if (own->run.pid < 0 && own->folder) {
        rc_fail(error, "cannot start a run: %s", strerror(errno));
        rc_folder_remove(own->folder);
        free(own->folder);
    }
    close(ends[1]);
    if (own->run.pid < 0) {
        close(ends[0]);
        return false;
    }
    own->fd = ends[0];
    own->received = RC_BUF(2047 * RC_MIB);
    rc_capacity_started(&self->capacity, &own->run, rc_now_us());
    rc_vec_push(&self->running, own);
    RC_EACH (i, slot *, other, &self->running)
        other->ran_beside_others = self->running.count > 1;
    return true;
}

/* A run that cannot start beside others waits for them, and the pool stays that small. */
static bool fill(pool *self, rc_error *error)
{
    while (!self->end->stopped &&
           rc_capacity_has_room(&self->capacity, &self->running, rc_now_us())) {
        if (self->retries.count == 0) {
            slot wanted = {0};
            if (!self->drained)
                wanted.job = self->work->next(self->work->arg);
            self->drained = !wanted.job.scenario;
            if (self->drained)
                break;
            rc_vec_push(&self->retries, memcpy(rc_alloc(sizeof wanted), &wanted, sizeof wanted));
        }
        slot *next = self->retries.items[0];
        if (launch(self, next, error))
            rc_vec_remove(&self->retries, next);
        else if (self->running.count > 0)
            self->capacity.most = self->running.count;
        else
            return false;
    }
    return true;
}

static bool is_supervisor(void *arg, pid_t pid)
{
    RC_EACH (i, const slot *, each, &((const pool *)arg)->running) {
        if (each->run.pid == pid)
            return true;
    }
    return false;
}

/* Waits for a supervisor, clears up if it did not, and returns its status. */
static int reap(pool *self, const slot *own)
{
    int status = 0;
    struct rusage usage = {0};
    close(own->fd);
    wait4(own->run.pid, &status, 0, &usage);
    rc_capacity_ended(&self->capacity, &own->run, &usage);
    if (status != 0) {
        rc_folder_remove(own->folder); /* first, since the search for processes needs memory */
        rc_kill_descendants(is_supervisor, self);
        rc_folder_remove(own->folder);
    }
    return status;
}

/* NULL for a run that was cut short. */
static rc_result *collect(pool *self, const slot *own)
{
    const int status = reap(self, own);
    const rc_buf *message = &own->received;
    rc_result *result = NULL;
    if (status == 0 && message->length > 0)
        result = rc_result_decode(message->data + 1, message->length - 1);
    if (result || self->end->stopped)
        return result;
    char *why = rc_format("the run's supervising process %s %d",
                          WIFEXITED(status) ? "ended early, with status" : "died of signal",
                          WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    result = rc_run_failed(self->options, own->job.scenario, why);
    free(why);
    return result;
}

static void finish(pool *self, slot *own)
{
    rc_vec_remove(&self->running, own);
    rc_result *result = collect(self, own);
    free(own->folder);
    rc_buf_free(&own->received);
    self->drained = false;
    /* A program with a fixed host port has to run alone. */
    if (result && result->port_taken && own->ran_beside_others) {
        self->capacity.most = 1;
        rc_vec_push(&self->retries, own);
        rc_result_free(result);
        return;
    }
    if (result)
        self->work->done(self->work->arg, own->job.tag, result);
    free(own);
}

static void read_from(pool *self, slot *own)
{
    char piece[65536];
    const ssize_t length = read(own->fd, piece, sizeof piece);
    if (length == 0 || (length < 0 && errno != EINTR)) {
        finish(self, own);
        return;
    }
    ssize_t at = 0;
    for (; at < length && own->received.length == 0 && piece[at] != RC_MESSAGE_RESULT; at++) {
        pid_t program;
        if (piece[at] != RC_MESSAGE_PROGRAM) {
            own->run.waiting = piece[at] == RC_MESSAGE_WAITING;
        } else if (length - at > (ssize_t)sizeof program) {
            memcpy(&program, piece + at + 1, sizeof program);
            at += (ssize_t)sizeof program;
            rc_capacity_follow(&own->run, program);
        }
    }
    if (at < length)
        rc_buf_add(&own->received, piece + at, (size_t)(length - at));
}

static void stop(pool *self)
{
    self->end->stopped = true;
    RC_EACH (i, const slot *, each, &self->running)
        kill(each->run.pid, SIGTERM);
}

static void stop_and_reap(void *arg)
{
    pool *self = arg;
    stop(self);
    RC_EACH (i, const slot *, each, &self->running)
        reap(self, each);
}

static void wait_for_input(pool *self)
{
    const size_t count = self->running.count;
    struct pollfd *fds = rc_alloc((count + 1) * sizeof *fds);
    RC_EACH (i, const slot *, each, &self->running)
        fds[i] = (struct pollfd){.fd = each->fd, .events = POLLIN};
    fds[count] = (struct pollfd){.fd = self->signal_fd, .events = POLLIN};
    poll(fds, count + 1, TICK_MS);
    const int number = fds[count].revents ? rc_signals_next(self->signal_fd) : 0;
    if (number && !self->end->signal) {
        self->end->signal = number;
        stop(self);
    }
    /* Backwards, because one that has ended leaves the list. */
    for (size_t i = count; i-- > 0;) {
        if (fds[i].revents)
            read_from(self, self->running.items[i]);
    }
    free(fds);
}

bool rc_pool_run(rc_pool_end *end, const rc_run_options *options, const rc_work *work,
                 rc_error *error)
{
    sigset_t before;
    pool self = {.options = options, .work = work, .end = end};
    uint64_t ticked_us = rc_now_us();
    *end = (rc_pool_end){0};
    rc_oom_handler handler;
    rc_oom_push(&handler, stop_and_reap, &self);
    rc_capacity_init(&self.capacity, options);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    self.signal_fd = rc_signals_open(false, &before);
    bool good = self.signal_fd >= 0 || rc_fail(error, "cannot watch signals: %s", strerror(errno));
    while (good) {
        good = fill(&self, error);
        if (self.running.count == 0)
            break;
        wait_for_input(&self);
        rc_capacity_measure(&self.capacity, &self.running);
        if (!work->tick || end->stopped || rc_now_us() - ticked_us < (uint64_t)TICK_MS * 1000)
            continue;
        ticked_us = rc_now_us();
        if (!work->tick(work->arg))
            stop(&self);
    }
    rc_oom_pop();
    rc_vec_free(&self.running, NULL);
    rc_vec_free(&self.retries, free);
    for (int number; self.signal_fd >= 0 && (number = rc_signals_next(self.signal_fd));)
        end->signal = end->signal ? end->signal : number;
    if (self.signal_fd >= 0)
        close(self.signal_fd);
    /* After one signal, further ones must not cut the reports short. */
    if (!end->signal)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return good;
}
