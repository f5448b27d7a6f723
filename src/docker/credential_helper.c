#include "docker/credential_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/error.h"

/* The protocol's way to say that there is no entry. */
#define NOT_FOUND "credentials not found in native keychain"

enum {
    READ_END,
    WRITE_END
};

/* The helper runs in the process group of a watcher: a shell that kills the group once its input
 * ends, as it does when we die. Until it is reaped, it also keeps the group's id from reuse. */
typedef struct helper {
    char program[NAME_MAX + 1];
    int lifeline[2]; /* the watcher's input */
    int input[2];
    int output[2];
    pid_t watcher; /* each is 0 unless it is ours to reap */
    pid_t pid;
    int status;
} helper;

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* A `group` of 0 is a new one. Returns 0 or an errno value. */
static int spawn(pid_t *pid, char *const *argv, pid_t group, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    /* Our own threads block every signal. */
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);

    int number = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (number == 0)
        number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (number == 0)
        number =
            posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (number == 0)
        number = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);
    if (number != 0)
        *pid = 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return number;
}

/* The question is written while we hold the other end, so it raises no SIGPIPE. Returns 0 or an
 * errno value. */
static int start(helper *self, const char *server)
{
    char *const watch[] = {(char[]){"/bin/sh"}, (char[]){"-c"}, (char[]){"read -r _; kill -9 0"},
                           NULL};
    char *const ask[] = {self->program, (char[]){"get"}, NULL};

    if (pipe2(self->lifeline, O_CLOEXEC) != 0 || pipe2(self->input, O_CLOEXEC) != 0 ||
        pipe2(self->output, O_CLOEXEC) != 0 ||
        fcntl(self->output[READ_END], F_SETFL, O_NONBLOCK) != 0 ||
        write(self->input[WRITE_END], server, strlen(server)) < 0)
        return errno;
    close_end(&self->input[WRITE_END]);

    const int lifeline = self->lifeline[READ_END];
    int number = spawn(&self->watcher, watch, 0, lifeline, lifeline);
    if (number == 0)
        number =
            spawn(&self->pid, ask, self->watcher, self->input[READ_END], self->output[WRITE_END]);
    close_end(&self->output[WRITE_END]);
    return number;
}

static void read_output(helper *self, sm_buf *answer)
{
    char chunk[4096];
    ssize_t got;

    while ((got = read(self->output[READ_END], chunk, sizeof chunk)) > 0 &&
           sm_buf_add(answer, chunk, (size_t)got))
        continue;
    if (got == 0)
        close_end(&self->output[READ_END]);
}

/* The end of its output is not waited for, since a child of its may hold that open. In a program
 * that reaps every child itself the status is lost, and the answer alone counts. */
static void await_exit(helper *self, sm_buf *answer, const sm_limit *limit, uint32_t interval_ms)
{
    for (uint32_t pause_ms = 1;;) {
        if (waitpid(self->pid, &self->status, WNOHANG) != 0)
            self->pid = 0;
        read_output(self, answer);
        if (self->pid == 0 || answer->state != SM_BUF_OK || sm_limit_reached(limit))
            return;

        const sm_limit pause = sm_limit_within(limit, pause_ms);
        sm_limit_poll(&pause, &(struct pollfd){.fd = self->output[READ_END], .events = POLLIN}, 1);
        pause_ms = pause_ms < interval_ms / 2 ? 2 * pause_ms : interval_ms;
    }
}

static void kill_and_reap(pid_t target, pid_t pid)
{
    if (pid == 0)
        return;
    kill(target, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void finish(helper *self)
{
    kill_and_reap(self->pid, self->pid); /* it may have left the group */
    kill_and_reap(-self->watcher, self->watcher);
    for (int end = READ_END; end <= WRITE_END; end++) {
        close_end(&self->lifeline[end]);
        close_end(&self->input[end]);
        close_end(&self->output[end]);
    }
}

static void judge(const helper *self, sm_buf *answer, const sm_limit *limit, sandman_error *error)
{
    if (sm_limit_cancelled(limit))
        sm_fail_cancelled(error);
    else if (answer->state == SM_BUF_NO_MEMORY)
        sm_fail_memory(error);
    else if (answer->state == SM_BUF_FULL)
        sm_fail(error, SANDMAN_E_IMAGE, "%s wrote too much", self->program);
    else if (self->pid != 0)
        sm_fail(error, SANDMAN_E_IMAGE, "%s gave no answer in time", self->program);
    else if (sm_text_starts_with(sm_buf_text(answer), NOT_FOUND))
        sm_buf_free(answer);
    else if (WIFSIGNALED(self->status))
        sm_fail(error, SANDMAN_E_IMAGE, "%s died of signal %d", self->program,
                WTERMSIG(self->status));
    else if (WEXITSTATUS(self->status) != 0)
        sm_fail(error, SANDMAN_E_IMAGE, "%s exited with %d", self->program,
                WEXITSTATUS(self->status));
}

sandman_code sm_credential_helper_get(sm_buf *answer, const char *name, const char *server,
                                      const sandman_manager_options *settings,
                                      const sandman_cancel *cancel, sandman_error *error)
{
    const sm_limit limit = sm_limit_in(settings->credentials_timeout_ms, cancel);
    helper self = {.lifeline = {-1, -1}, .input = {-1, -1}, .output = {-1, -1}};

    if (!sm_text_is_made_of(name, SM_ALNUM "._-") ||
        !sm_format(self.program, sizeof self.program, "docker-credential-%s", name))
        return sm_fail(error, SANDMAN_E_IMAGE, "'%s' is not a credential helper's name", name);

    const int number = start(&self, server);
    if (number == 0) {
        await_exit(&self, answer, &limit, settings->poll_interval_ms);
        judge(&self, answer, &limit, error);
    } else {
        sm_fail_errno(error, SANDMAN_E_IMAGE, self.program, number);
    }
    finish(&self);
    return error->code;
}
