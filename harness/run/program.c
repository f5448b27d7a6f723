#include "run/program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/loop.h"
#include "base/processes.h"
#include "base/text.h"
#include "base/timer.h"
#include "wire/request.h"

#define OUTPUT_KEPT RC_MIB
#define READ_SIZE (64 * RC_KIB)
/* A process that is stuck in the kernel, or is another user's, cannot be waited for for ever. */
#define KILL_WAIT_US ((uint64_t)10 * 1000 * 1000)

#define LAST_READS 32

void rc_program_set_environment(const char *socket, const char *tmpdir, bool slow)
{
    static const char *const diversions[] = {"DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
                                             "DOCKER_CERT_PATH", "REAPCHECK_SLOW"};
    for (size_t i = 0; i < RC_COUNT(diversions); i++)
        unsetenv(diversions[i]);
    char *host = rc_format("unix://%s", socket);
    /* Without DOCKER_HOST, the program would find a real engine. */
    if (setenv("DOCKER_HOST", host, true) || setenv("REAPCHECK_SOCKET", socket, true) ||
        setenv("TMPDIR", tmpdir, true) || (slow && setenv("REAPCHECK_SLOW", "1", true)))
        rc_out_of_memory();
    free(host);
}

bool rc_program_steer_builds(void)
{
    static const char *const choices[] = {"DOCKER_BUILDKIT", "BUILDX_BUILDER", "COMPOSE_BAKE"};
    for (size_t i = 0; i < RC_COUNT(choices); i++) {
        const char *value = getenv(choices[i]);
        if (value && *value && (i == 0 || rc_flag_value(value)))
            return false;
    }
    if (setenv("DOCKER_BUILDKIT", "0", true))
        rc_out_of_memory();
    return true;
}

static void trim(rc_program *program)
{
    const size_t excess =
        program->output.length > OUTPUT_KEPT ? program->output.length - OUTPUT_KEPT : 0;
    rc_buf_consume(&program->output, excess);
    program->dropped += excess;
}

static ssize_t read_output(rc_program *program)
{
    char piece[READ_SIZE];
    const ssize_t length = read(program->output_fd, piece, sizeof piece);
    if (length <= 0)
        return length;
    if (program->output.limit - program->output.length <= sizeof piece)
        trim(program);
    rc_buf_add(&program->output, piece, (size_t)length);
    return length;
}

static void on_output(uv_poll_t *poll, int status, int ready)
{
    (void)ready;
    if (read_output(poll->data) == 0 || status < 0)
        rc_program_stop_reading(poll->data);
}

/* A session of its own keeps the terminal's signals from it, and ours from everything else. */
static int spawn(pid_t *pid, char *const *argv, int output)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&files);
    if (posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO) ||
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0))
        rc_out_of_memory();
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    rc_descriptors_raise_limit(false);
    const int problem = posix_spawnp(pid, argv[0], &files, &attributes, argv, environ);
    rc_descriptors_raise_limit(true);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

/* What `spawn` asks of posix_spawn, which has no place for the trap. */
static _Noreturn void become(char *const *argv, int output, int channel)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    rc_exit_trap_set(channel);
    const int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    rc_descriptors_raise_limit(false);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
        dup2(input, STDIN_FILENO) >= 0)
        execvp(argv[0], argv);
    const int problem = errno;
    send(channel, &problem, sizeof problem, MSG_NOSIGNAL);
    /* An exit would wait in the trap. */
    for (;;)
        raise(SIGKILL);
}

static int spawn_trapped(rc_program *program, char *const *argv, int output)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    program->pid = fork();
    if (program->pid == 0)
        become(argv, output, ends[1]);
    int problem = program->pid < 0 ? errno : 0;
    close(ends[1]);
    program->trap = rc_exit_trap_receive(ends[0]);
    if (recv(ends[0], &problem, sizeof problem, 0) > 0) {
        waitpid(program->pid, NULL, 0);
        if (program->trap.fd >= 0)
            close(program->trap.fd);
    }
    close(ends[0]);
    return problem;
}

bool rc_program_start(rc_program *program, uv_loop_t *loop, char *const *argv, rc_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return rc_fail(error, "cannot make a pipe for %s: %s", argv[0], strerror(errno));
    const int problem = program->wants_trap ? spawn_trapped(program, argv, ends[1])
                                            : spawn(&program->pid, argv, ends[1]);
    close(ends[1]);
    if (problem) {
        close(ends[0]);
        program->pid = 0;
        return rc_fail(error, "cannot start %s: %s", argv[0], strerror(problem));
    }
    program->output = RC_BUF(2 * OUTPUT_KEPT);
    program->output_fd = ends[0];
    program->poll = rc_alloc(sizeof *program->poll);
    rc_poll_start(program->poll, loop, ends[0], on_output, program);
    return true;
}

const char *rc_program_output(rc_program *program)
{
    for (int i = 0; program->poll && i < LAST_READS && read_output(program) > 0; i++)
        continue;
    return rc_buf_text(&program->output);
}

void rc_program_stop_reading(rc_program *program)
{
    if (!program->poll)
        return;
    rc_program_output(program);
    trim(program);
    uv_close((uv_handle_t *)program->poll, rc_handle_free);
    close(program->output_fd);
    program->poll = NULL;
}

/* A program may answer one cancel by dying of another. */
static bool we_sent(const rc_program *program, int signal)
{
    const bool cancelled = program->sent[SIGINT] || program->sent[SIGTERM] || program->sent[SIGHUP];
    return program->sent[signal] ||
           (cancelled && (signal == SIGINT || signal == SIGTERM || signal == SIGHUP));
}

void rc_program_describe(rc_program_result *out, const rc_program *program, char *const *argv)
{
    for (; *argv; argv++)
        rc_vec_push(&out->argv, rc_strdup(*argv));
    if (WIFSIGNALED(program->status))
        out->signal = WTERMSIG(program->status);
    else
        out->exit = WEXITSTATUS(program->status);
    out->we_sent_it = we_sent(program, out->signal);
    out->timed_out = program->timed_out;
    out->output = rc_utf8_copy(rc_buf_text(&program->output), program->output.length);
    out->output_dropped = program->dropped;
}

/* Kills the children that this subreaper has now. Theirs then become its own. */
static bool kill_children(bool (*is_spared)(void *arg, pid_t pid), void *arg)
{
    rc_vec below = {0};
    bool any = false;
    rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        const bool is_child = process->parent == getpid();
        if (is_spared && (!is_child || is_spared(arg, process->pid)))
            continue;
        kill(process->pid, SIGKILL);
        if (is_child)
            waitpid(process->pid, NULL, WNOHANG);
        any = true;
    }
    rc_vec_free(&below, free);
    return any;
}

void rc_kill_descendants(bool (*is_spared)(void *arg, pid_t pid), void *arg)
{
    const uint64_t deadline_us = rc_now_us() + KILL_WAIT_US;
    /* A process that is just changing parents can be missed once. */
    for (int empty_looks = 0; empty_looks < 2 && rc_now_us() < deadline_us;) {
        empty_looks = kill_children(is_spared, arg) ? 0 : empty_looks + 1;
        if (empty_looks == 0)
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
}
