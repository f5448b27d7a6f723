#include "base/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static bool has_been_asked;

int rc_signals_open(bool children, sigset_t *before)
{
    struct sigaction hangup;
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&wanted, SIGHUP);
    if (children) {
        signal(SIGCHLD, SIG_DFL);
        sigaddset(&wanted, SIGCHLD);
    }
    sigprocmask(SIG_BLOCK, &wanted, before);
    return signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);
}

int rc_signals_next(int fd)
{
    struct signalfd_siginfo info;
    const int number = read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
    has_been_asked = has_been_asked || (number && number != SIGCHLD);
    return number;
}

bool rc_signals_asked_to_end(void)
{
    sigset_t pending;
    sigpending(&pending);
    return has_been_asked || sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP);
}
