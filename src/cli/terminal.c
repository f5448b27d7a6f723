#include "cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static struct termios raw;
static atomic_bool is_raw; /* or would be, but for a stop */
static sigset_t handled;

bool cli_input_is_ours(void)
{
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);

    return foreground < 0 || foreground == getpgrp();
}

/* Output is not waited for, since nobody may be reading it. */
static void set_modes(const struct termios *modes)
{
    if (cli_input_is_ours())
        tcsetattr(STDIN_FILENO, TCSANOW, modes);
}

/* Lets the signal do what it would have done, on a restored terminal. */
static void on_signal(int number)
{
    const int saved = errno;
    struct sigaction ours;

    if (number != SIGCONT) {
        set_modes(&original);
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
        raise(number);
        sigaction(number, &ours, NULL);
    }
    if (is_raw)
        set_modes(&raw);
    errno = saved;
}

/* Those that are harmless, and those that come only when the terminal is another job's. */
static bool needs_no_handler(int number)
{
    return number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGTTIN ||
           number == SIGTTOU;
}

/* A signal that has a handler already ends the command in good order. */
static void handle_other_signals(void)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};

    sigemptyset(&handled);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction before;
        if (!needs_no_handler(number) && sigaction(number, NULL, &before) == 0 &&
            before.sa_handler == SIG_DFL && sigaction(number, &action, NULL) == 0)
            sigaddset(&handled, number);
    }
}

void cli_terminal_make_raw(void)
{
    if (!cli_input_is_ours() || tcgetattr(STDIN_FILENO, &original) != 0)
        return;
    raw = original;
    cfmakeraw(&raw);
    handle_other_signals();
    is_raw = true;
    set_modes(&raw);
}

void cli_terminal_restore(void)
{
    if (!atomic_exchange(&is_raw, false))
        return;
    set_modes(&original);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&handled, number) == 1)
            signal(number, SIG_DFL);
    }
}

bool cli_terminal_needs_return(void)
{
    return is_raw && isatty(STDERR_FILENO);
}

void cli_terminal_size(void *unused, uint16_t *rows, uint16_t *columns)
{
    struct winsize size;

    (void)unused;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ||
        ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
        *rows = size.ws_row;
        *columns = size.ws_col;
    }
}
