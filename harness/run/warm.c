#include "run/warm.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/loop.h"
#include "base/signals.h"
#include "base/writing.h"
#include "run/hooks.h"
#include "run/program.h"

#define REPORT_SIZE (64 * RC_KIB)
/* Behind a launcher each run still starts a Python, so only the imports are saved. */
#define LEAST_GAIN_MS 10

rc_warm *rc_warm_new(void)
{
    const int note = memfd_create("reapcheck-warm", MFD_CLOEXEC);
    if (note < 0)
        return NULL;
    rc_warm *warm = rc_alloc(sizeof *warm);
    *warm = (rc_warm){.note = note, .control = -1};
    return warm;
}

void rc_warm_free(rc_warm *warm)
{
    if (!warm)
        return;
    /* The pool may have reaped it while clearing up after a supervisor. */
    if (warm->warden > 0 && waitpid(warm->warden, NULL, WNOHANG) == 0) {
        kill(warm->warden, SIGTERM);
        waitpid(warm->warden, NULL, 0);
    }
    if (warm->folder)
        rc_folder_remove(warm->folder);
    if (warm->control >= 0)
        close(warm->control);
    close(warm->note);
    free(warm->folder);
    free(warm);
}

static rc_buf take_note(const rc_warm *warm)
{
    char piece[16 * RC_KIB];
    rc_buf note = RC_BUF(SIZE_MAX / 2);
    for (ssize_t length; (length = pread(warm->note, piece, sizeof piece, (off_t)note.length)) > 0;)
        rc_buf_add(&note, piece, (size_t)length);
    return note;
}

/* Whether `path` is what execvp gives the kernel for `command`. */
static bool is_found_at(const char *command, const char *path)
{
    const char *folders = getenv("PATH");
    if (strchr(command, '/') || !folders)
        return strcmp(command, path) == 0;
    for (;; folders++) {
        const int length = (int)strcspn(folders, ":");
        char *place = rc_format("%.*s%s%s", length, folders, length ? "/" : "", command);
        const bool exists = access(place, X_OK) == 0;
        const bool same = strcmp(place, path) == 0;
        free(place);
        folders += length;
        if (exists || !*folders)
            return same;
    }
}

bool rc_warm_learn(rc_warm *warm, const char *command)
{
    assert(warm->task == RC_WARM_LOOK);
    rc_buf executed = take_note(warm);
    const bool is_python = executed.length > 0;
    warm->launched = !is_found_at(command, rc_buf_text(&executed));
    warm->task = RC_WARM_LEARN;
    rc_buf_free(&executed);
    return is_python;
}

typedef struct warden {
    rc_program program;
    int signal_fd;
    uv_poll_t signals;
    uv_poll_t callers;
} warden;

static void finish(warden *self)
{
    rc_program_stop_reading(&self->program);
    uv_close((uv_handle_t *)&self->signals, NULL);
    uv_close((uv_handle_t *)&self->callers, NULL);
}

static void on_signal(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    warden *self = poll->data;
    if (rc_signals_next(self->signal_fd) != SIGCHLD ||
        waitpid(self->program.pid, NULL, WNOHANG) != 0)
        finish(self);
}

static void on_caller(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    finish(poll->data);
}

/* Nothing may call the engine on the way to being warm. A socket that refused the caller could send
 * it on to a real engine, so this one keeps it waiting to be killed. -1 on failure. */
static int open_socket(const char *folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    snprintf(address.sun_path, sizeof address.sun_path, "%s/docker.sock", folder);
    if (fd < 0 ||
        (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    close(fd);
    return -1;
}

/* What a supervisor does for its program. */
static bool furnish(const rc_run_options *options, const char *folder)
{
    char *socket = rc_format("%s/docker.sock", folder);
    char *tmpdir = rc_format("%s/tmp", folder);
    const bool made = mkdir(tmpdir, S_IRWXU) == 0;
    rc_program_set_environment(socket, tmpdir, false);
    if (!options->engine)
        rc_program_steer_builds();
    free(tmpdir);
    free(socket);
    const bool exits = options->checks & RC_CHECK(RC_RESOURCE_SOCKET);
    return made && rc_hooks_install(folder,
                                    (exits ? RC_HOOK_EXITS : 0U) |
                                        (options->no_stacks ? 0U : RC_HOOK_STACKS),
                                    &(rc_error){""});
}

/* The program is started as for a run, but it is not redirected,
 * since a process in one run's user namespace could not enter another's. */
static void watch_over(const rc_warm *warm, const rc_run_options *options, int control)
{
    warden self = {.signal_fd = rc_signals_open(true, NULL)};
    rc_buf lesson = take_note(warm);
    char *path = rc_format("%s/lesson", warm->folder);
    char *task = rc_format("serve %d %d", control, warm->launched ? LEAST_GAIN_MS : 0);
    uv_loop_t loop;
    const int socket = open_socket(warm->folder);
    rc_error ignored;
    const bool ready = self.signal_fd >= 0 && socket >= 0 &&
                       prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && fcntl(control, F_SETFD, 0) == 0 &&
                       rc_file_write(path, lesson.data, lesson.length, &ignored) &&
                       rc_hooks_install_warm(warm->folder, task) &&
                       furnish(options, warm->folder) && rc_loop_open(&loop, &ignored);
    rc_buf_free(&lesson);
    free(task);
    free(path);
    if (ready && rc_program_start(&self.program, &loop, options->argv, &ignored)) {
        rc_poll_start(&self.signals, &loop, self.signal_fd, on_signal, &self);
        rc_poll_start(&self.callers, &loop, socket, on_caller, &self);
    }
    close(control);
    if (ready)
        rc_loop_finish(&loop);
    rc_kill_descendants(NULL, NULL);
    rc_folder_remove(warm->folder);
    rc_buf_free(&self.program.output);
}

bool rc_warm_start(rc_warm *warm, const rc_run_options *options)
{
    assert(warm->task == RC_WARM_LEARN);
    const pid_t parent = getpid();
    int ends[2];
    if (lseek(warm->note, 0, SEEK_END) <= 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    warm->task = RC_WARM_FORK;
    warm->control = ends[0];
    warm->folder = rc_folder_make_private(&(rc_error){""});
    fflush(NULL);
    warm->warden = warm->folder ? fork() : -1;
    if (warm->warden == 0) {
        close(ends[0]);
        rc_oom_pop(); /* the pool's handler */
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            raise(SIGTERM);
        watch_over(warm, options, ends[1]);
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return warm->warden > 0;
}

cJSON *rc_warm_report(const rc_warm *warm)
{
    char *text = rc_alloc(REPORT_SIZE);
    const ssize_t length = recv(warm->control, text, REPORT_SIZE, MSG_PEEK | MSG_DONTWAIT);
    cJSON *report = length > 0 ? rc_json_parse(text, (size_t)length) : NULL;
    free(text);
    return report;
}
