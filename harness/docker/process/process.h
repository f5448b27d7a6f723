/* What stands in for a container's main process or an exec: a world's behaviour, or the few
 * commands that the fake understands.
 *
 *   dk_process_start ... `exited` ... dk_process_free (also at any time before) */
#pragma once

#include "docker/process/console.h"

typedef struct dk_process dk_process;

/* All that it points to must outlive the process. */
typedef struct dk_launch {
    dk_core *core;
    const char *container;
    dk_console *console;
    const cJSON *argv;      /* the first of a list of strings, or NULL */
    const cJSON *env;       /* NAME=value strings */
    const cJSON *behaviour; /* a world's image or answer, or NULL */
    bool main;              /* what is not understood runs for ever, rather than exiting 0 */
    bool has_input;
    /* It has come to a command that the fake does not know. */
    void (*unknown)(void *arg, const char *command);
    /* Called as the last thing that the process does. It may free the process and the console. */
    void (*exited)(void *arg, int code);
    void *arg;
} dk_launch;

/* Puts a new process in the empty `*slot`, and runs it until it has to wait. It may exit before
 * this returns. */
void dk_process_start(dk_process **slot, const dk_launch *launch);
/* A frozen process gets no further. After a thaw it goes on from the loop. */
void dk_process_freeze(dk_process *process, bool frozen);
/* Whether it is in a command that the fake understands, and so has no signal handler. */
bool dk_process_understood(const dk_process *process);
/* In `exited`: whether it got there without ever having to wait. */
bool dk_process_ended_at_once(const dk_process *process);
/* Takes NULL. */
void dk_process_free(dk_process *process);

/* Replaces {{1}} and {{-1}} with arguments. The caller frees the result. */
char *dk_expand_arguments(const char *text, const cJSON *argv);
