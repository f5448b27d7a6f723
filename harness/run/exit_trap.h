/* Holds each process of a program just before its exit, with its descriptors still open. A seccomp
 * filter does that, which unlike ptrace leaves debuggers, sanitizers and signals alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* getpgid of this number is held too. An interpreter's hook says with it that its exit begins. */
#define RC_EXIT_MARK 0x72656170

typedef struct rc_exit_trap {
    int fd;      /* readable while a thread waits; -1 if there is no trap */
    int refusal; /* then the errno value that says why */
} rc_exit_trap;

typedef struct rc_trapped {
    uint64_t id;
    pid_t thread;
    bool is_mark;
} rc_trapped;

/* For a child before its exec: traps it and all that it will start, and sends the outcome over a
 * Unix socket. The parent receives it. */
void rc_exit_trap_set(int channel);
rc_exit_trap rc_exit_trap_receive(int channel);
/* For a process that sets the trap in another language: the system call's number, its flags, a flag
 * that older kernels refuse, and the filter in hex, with commas between them. */
void rc_exit_trap_spell(rc_buf *out);

/* Takes a thread that waits, or returns false at once. Each must be released. */
bool rc_exit_trap_next(const rc_exit_trap *trap, rc_trapped *trapped);
/* False if a signal has taken it away meanwhile. */
bool rc_exit_trap_release(const rc_exit_trap *trap, const rc_trapped *trapped);
