/* A thread of another process, stopped with ptrace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct rc_tracee {
    pid_t thread;
    int signal; /* one that came meanwhile, and is still to be delivered */
} rc_tracee;

/* False if ptrace is refused, or the thread has ended. */
bool rc_tracee_stop(rc_tracee *tracee, pid_t thread);
/* Lets it go on with the system call that it was in. */
void rc_tracee_release(const rc_tracee *tracee);

/* Makes the standard error of a process a new file in memory, which /proc/PID/fd/2 then names. It
 * takes a thread that is blocked in a system call, and is done on x86-64 only. */
bool rc_redirect_stderr(pid_t pid);
