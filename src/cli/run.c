/* sandman run. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli/run_options.h"
#include "cli/terminal.h"

typedef struct run {
    cli_run_options options;
    sandman_cancel *ending; /* fired by a signal, or when the work is done */
    sandman_manager *manager;
    sandman_error shutdown;
    time_t last_count;
} run;

static void show_status(void *data, const sandman_status *status)
{
    run *self = data;

    if (status->total == 0) {
        cli_message("%s", status->text);
    } else if (time(NULL) != self->last_count) {
        self->last_count = time(NULL);
        cli_message("%s %.1f of %.1f MB", status->text, (double)status->done / 1e6,
                    (double)status->total / 1e6);
    }
}

/* A survivor is logged as a warning, and so is shown whatever the options. */
static void show_log(void *data, sandman_log_level level, const char *line)
{
    const run *self = data;

    if (level == SANDMAN_LOG_WARNING || self->options.verbose)
        cli_message("%s", line);
}

static bool forward(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    const int fd = stream == SANDMAN_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
    int *write_error = data;

    errno = 0;
    if (cli_write(fd, bytes, length))
        return true;
    *write_error = errno;
    return false;
}

static void await(const sandman_cancel *token)
{
    struct pollfd fired = {.fd = sandman_cancel_fd(token), .events = POLLIN};

    while (!sandman_cancel_fired(token))
        poll(&fired, 1, -1);
}

/* Every way out comes through here. A shutdown ends the bring-up or the command at once, whereas
 * cancelling the command would first stop it inside a container that is about to go. */
static void *shutdown_thread(void *data)
{
    run *self = data;

    await(self->ending);
    sandman_shutdown(self->manager, &self->shutdown);
    return NULL;
}

static int keep_sandbox(const run *self, sandman_session *session)
{
    char line[512];
    const char *url;

    sandman_session_caido(&url, NULL, session, NULL, NULL);
    snprintf(line, sizeof line, "%s%s%s\n", sandman_session_container_id(session), url ? " " : "",
             url ? url : "");
    if (cli_print(line) != EXIT_SUCCESS)
        return EXIT_SANDBOX;
    await(self->ending);
    return EXIT_SUCCESS;
}

static int execute(const run *self, sandman_session *session)
{
    sandman_exec_options command = self->options.exec;
    sandman_error error;
    int write_error = 0;
    int exit_code;

    /* Reading the terminal from the background would stop us. */
    command.use_input_fd = !isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp();
    command.input_fd = STDIN_FILENO;
    command.output = forward;
    command.output_data = &write_error;
    if (command.terminal) {
        command.use_input_fd = cli_input_is_ours();
        command.window = cli_terminal_size;
        cli_terminal_make_raw();
    }
    sandman_session_exec(&exit_code, session, &command, NULL, &error);
    cli_terminal_restore();
    if (error.code == SANDMAN_OK)
        return exit_code;
    if (write_error != 0 && write_error != EPIPE && !sandman_cancel_fired(self->ending))
        cli_message("cannot write the command's output: %s", strerror(write_error));
    else if (error.code != SANDMAN_E_CANCELLED && error.code != SANDMAN_E_CLOSED)
        cli_message("%s", error.message);
    return error.code == SANDMAN_E_TIMEOUT ? EXIT_TIMED_OUT : EXIT_SANDBOX;
}

/* Waits for the first byte, and leaves it unread. False if the input ends first, or a signal comes.
 */
static bool await_input(const run *self)
{
    struct pollfd fds[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                           {.fd = sandman_cancel_fd(self->ending), .events = POLLIN}};
    int waiting;
    char byte;

    while (poll(fds, 2, -1) < 0)
        continue;
    if (fds[1].revents)
        return false;

    const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (offset >= 0)
        return pread(STDIN_FILENO, &byte, 1, offset) != 0;
    return ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting > 0;
}

/* Returns the exit status. */
static int report_failure(const sandman_error *error)
{
    if (error->code != SANDMAN_E_CANCELLED && error->code != SANDMAN_E_CLOSED)
        cli_message("%s", error->message);
    return error->code == SANDMAN_E_INVALID ? EXIT_USAGE : EXIT_SANDBOX;
}

static int use_sandbox(const run *self, sandman_session *session)
{
    sandman_error error;

    if (self->options.session.defer && !await_input(self))
        return EXIT_SUCCESS;
    if (sandman_session_start(session, NULL, &error) != SANDMAN_OK)
        return report_failure(&error);
    return self->options.exec.argv ? execute(self, session) : keep_sandbox(self, session);
}

static int run_sandbox(const run *self)
{
    const char *scan_id = self->options.scan_id;
    sandman_session *session;
    sandman_error error;
    char default_id[32];

    snprintf(default_id, sizeof default_id, "run-%d", getpid());
    if (sandman_create_or_reuse(&session, self->manager, scan_id ? scan_id : default_id,
                                &self->options.session, self->ending, &error) != SANDMAN_OK)
        return report_failure(&error);

    const int status = use_sandbox(self, session);
    sandman_session_release(session);
    return status;
}

static int supervise(run *self)
{
    sigset_t all;
    sigset_t before;
    pthread_t closer;

    /* Signals are to interrupt this thread's writes, so the other takes none. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int number = pthread_create(&closer, NULL, shutdown_thread, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (number != 0) {
        cli_message("cannot start a thread: %s", strerror(number));
        return EXIT_SANDBOX;
    }

    const int status = run_sandbox(self);
    sandman_cancel_fire(self->ending);
    pthread_join(closer, NULL);
    return self->shutdown.code == SANDMAN_OK ? status : EXIT_SANDBOX;
}

static int start(run *self)
{
    sandman_error error;
    int status = EXIT_SANDBOX;

    self->options.manager.log = show_log;
    self->options.manager.log_data = self;
    self->options.session.status = self->options.quiet ? NULL : show_status;
    self->options.session.status_data = self;
    self->ending = cli_catch_signals();
    if (!self->ending)
        return status;
    if (sandman_manager_new(&self->manager, &self->options.manager, &error) == SANDMAN_OK)
        status = supervise(self);
    else
        cli_message("%s", error.message);
    sandman_manager_free(self->manager);
    return status;
}

int cli_run(int argc, char **argv)
{
    run self = {0};
    int status = cli_run_options_parse(&self.options, argc, argv);

    if (status == CLI_CONTINUE)
        status = start(&self);
    cli_run_options_free(&self.options);
    return cli_finish(status);
}
