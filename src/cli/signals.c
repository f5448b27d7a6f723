#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/terminal.h"

static const int exit_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static sandman_cancel *token;
static atomic_int first_signal;

static void record_signal(int number)
{
    int none = 0;

    atomic_compare_exchange_strong(&first_signal, &none, number);
}

static void on_signal(int number)
{
    record_signal(number);
    sandman_cancel_fire(token);
}

/* One that is ignored, as under nohup, stays so. Without SA_RESTART, a signal ends a write. */
static void handle_exit_signals(void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler};

    for (size_t i = 0; i < sizeof exit_signals / sizeof exit_signals[0]; i++) {
        struct sigaction before;
        if (sigaction(exit_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(exit_signals[i], &action, NULL);
    }
}

sandman_cancel *cli_catch_signals(void)
{
    sandman_error error;

    if (sandman_cancel_new(&token, &error) != SANDMAN_OK) {
        cli_message("%s", error.message);
        return NULL;
    }
    signal(SIGPIPE, SIG_IGN);
    handle_exit_signals(on_signal);
    return token;
}

int cli_finish(int status)
{
    handle_exit_signals(SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sandman_cancel_free(token);
    token = NULL;
    if (first_signal == 0)
        return status;
    raise(first_signal);
    return 128 + first_signal;
}

bool cli_write(int fd, const void *bytes, size_t length)
{
    struct pollfd fds[] = {{.fd = fd, .events = POLLOUT},
                           {.fd = sandman_cancel_fd(token), .events = POLLIN}};
    const char *at = bytes;

    while (length > 0) {
        if (poll(fds, 2, -1) < 0)
            continue;
        if (!fds[0].revents)
            return false;

        /* A pipe that polls writable takes this much without blocking. */
        const ssize_t written = write(fd, at, MIN(length, PIPE_BUF));
        if (written < 0 && errno == EPIPE && fd == STDOUT_FILENO)
            record_signal(SIGPIPE);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        if (written > 0) {
            at += written;
            length -= (size_t)written;
        }
    }
    return true;
}

void cli_message(const char *format, ...)
{
    char line[2 * SANDMAN_MESSAGE_SIZE] = "sandman: ";
    size_t length = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    }
    if (cli_terminal_needs_return())
        line[length++] = '\r';
    line[length++] = '\n';
    cli_write(STDERR_FILENO, line, length);
}
