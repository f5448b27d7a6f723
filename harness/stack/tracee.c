#include "stack/tracee.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/processes.h"
#include "base/timer.h"

enum {
    PATIENCE_US = 5000000,
    PAUSE_US = 20,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    EVENT_SHIFT = 8,
};

/* The stop's code, or 0 if the thread ended. An exit status is left for whoever reaps children. */
static int wait_for_stop(rc_tracee *tracee)
{
    const uint64_t deadline_us = rc_now_us() + PATIENCE_US;
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)tracee->thread, &info,
                  WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           !info.si_pid && rc_now_us() < deadline_us)
        usleep(PAUSE_US);
    if (!info.si_pid || info.si_code != CLD_TRAPPED)
        return 0;
    if (info.si_status != SYSTEM_CALL_STOP && info.si_status >> EVENT_SHIFT == 0)
        tracee->signal = info.si_status;
    return info.si_status;
}

bool rc_tracee_stop(rc_tracee *tracee, pid_t thread)
{
    *tracee = (rc_tracee){.thread = thread};
    return ptrace(PTRACE_SEIZE, thread, 0L, (long)PTRACE_O_TRACESYSGOOD) == 0 &&
           ptrace(PTRACE_INTERRUPT, thread, 0L, 0L) == 0 && wait_for_stop(tracee);
}

#if defined(__x86_64__)

enum {
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
    SYSCALL_SIZE = 2,
};

static bool get_registers(struct user_regs_struct *registers, const rc_tracee *tracee)
{
    return ptrace(PTRACE_GETREGS, tracee->thread, 0L, registers) == 0;
}

static bool set_registers(const rc_tracee *tracee, const struct user_regs_struct *registers)
{
    return ptrace(PTRACE_SETREGS, tracee->thread, 0L, registers) == 0;
}

/* A stop makes epoll_wait, and a read from a socket that has a time limit, fail with EINTR. */
static void undo_interruption(const rc_tracee *tracee)
{
    struct user_regs_struct registers;
    if (get_registers(&registers, tracee) && (long)registers.orig_rax >= 0 &&
        (long)registers.rax == -EINTR) {
        registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
        set_registers(tracee, &registers);
    }
}

static bool run_to_system_call_stop(rc_tracee *tracee)
{
    return ptrace(PTRACE_SYSCALL, tracee->thread, 0L, 0L) == 0 &&
           wait_for_stop(tracee) == SYSTEM_CALL_STOP;
}

/* Has the thread run its `syscall` instruction again, for another call. Negative if that fails. */
static long call_in(rc_tracee *tracee, struct user_regs_struct registers, unsigned number,
                    unsigned long long first, unsigned long long second)
{
    registers.rip -= SYSCALL_SIZE;
    registers.rax = number;
    registers.rdi = first;
    registers.rsi = second;
    const bool done = set_registers(tracee, &registers) && run_to_system_call_stop(tracee) &&
                      run_to_system_call_stop(tracee) && get_registers(&registers, tracee);
    return done ? (long)registers.rax : -1;
}

static bool redirect_through(rc_tracee *tracee)
{
    struct user_regs_struct saved;
    if (tracee->signal || !get_registers(&saved, tracee) || (long)saved.orig_rax < 0)
        return false;
    /* The file needs a name, and any will do: the bytes on top of the stack soon have a zero. */
    const long fd = call_in(tracee, saved, SYS_memfd_create, saved.rsp, 0);
    const bool done =
        fd >= 0 && call_in(tracee, saved, SYS_dup2, (unsigned long long)fd, STDERR_FILENO) >= 0;
    /* Detaching has the kernel look at the result again, and restart the first call if need be. */
    set_registers(tracee, &saved);
    return done;
}

#else

static void undo_interruption(const rc_tracee *tracee)
{
    (void)tracee;
}

static bool redirect_through(rc_tracee *tracee)
{
    (void)tracee;
    return false;
}

#endif

void rc_tracee_release(const rc_tracee *tracee)
{
    undo_interruption(tracee);
    ptrace(PTRACE_DETACH, tracee->thread, 0L, (long)tracee->signal);
}

bool rc_redirect_stderr(pid_t pid)
{
    bool done = false;
    int *threads = rc_process_list(pid, "task");
    for (const int *thread = threads; *thread >= 0 && !done; thread++) {
        rc_tracee tracee;
        if (!rc_tracee_stop(&tracee, *thread))
            continue;
        done = redirect_through(&tracee);
        rc_tracee_release(&tracee);
    }
    free(threads);
    return done;
}
