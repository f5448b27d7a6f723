#include "run/program.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/json.h"
#include "base/loop.h"
#include "base/processes.h"
#include "base/text.h"
#include "base/timer.h"

#define OUTPUT_KEPT RC_MIB
#define READ_SIZE (64 * RC_KIB)
/* A process that is stuck in the kernel, or is another user's, cannot be waited for for ever. */
#define KILL_PATIENCE_US ((uint64_t)10 * 1000 * 1000)

enum {
    LAST_READS = 32
};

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

bool rc_program_start(rc_program *program, uv_loop_t *loop, char *const *argv, rc_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return rc_fail(error, "cannot make a pipe for %s: %s", argv[0], strerror(errno));
    const int problem = spawn(&program->pid, argv, ends[1]);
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

void rc_program_stop_reading(rc_program *program)
{
    if (!program->poll)
        return;
    for (int i = 0; i < LAST_READS && read_output(program) > 0; i++)
        continue;
    trim(program);
    uv_close((uv_handle_t *)program->poll, rc_handle_free);
    close(program->output_fd);
    program->poll = NULL;
}

cJSON *rc_program_json(const rc_program *program, char *const *argv)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *words = cJSON_AddArrayToObject(json, "argv");
    for (; *argv; argv++)
        rc_json_add_text(words, NULL, *argv);
    if (WIFSIGNALED(program->status))
        cJSON_AddNumberToObject(json, "signal", WTERMSIG(program->status));
    else
        cJSON_AddNumberToObject(json, "exit", WEXITSTATUS(program->status));
    char *output = rc_utf8_copy(rc_buf_text(&program->output), program->output.length);
    cJSON_AddStringToObject(json, "output", output);
    free(output);
    cJSON_AddNumberToObject(json, "output_dropped", (double)program->dropped);
    return json;
}

/* Kills the children that this subreaper has now. Theirs then become its own. */
static bool kill_children(bool (*is_spared)(void *arg, pid_t pid), void *arg)
{
    rc_vec below = {0};
    const rc_process *process;
    bool any = false;
    rc_processes_below(&below, getpid());
    RC_EACH (i, process, &below) {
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
    const uint64_t deadline_us = rc_now_us() + KILL_PATIENCE_US;
    /* A process that is just changing parents can be missed once. */
    for (int empty_looks = 0; empty_looks < 2 && rc_now_us() < deadline_us;) {
        empty_looks = kill_children(is_spared, arg) ? 0 : empty_looks + 1;
        if (empty_looks == 0)
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
}
