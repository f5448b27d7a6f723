/* --check sockets: judges the connections that the program holds when it begins to exit.
 *
 * The program is the process that the run started. Where that is a launcher, such as a shell, it is
 * also what the launcher starts, and so on down. It is never a tool. */
#pragma once

#include "run/program.h"
#include "stage/stage.h"

typedef struct rc_exits rc_exits;

/* Takes over the trap of a program that has just started. `valgrind_runs` is the command that
 * Valgrind stands for, or NULL. */
rc_exits *rc_exits_watch(uv_loop_t *loop, rc_stage *stage, const rc_program *program,
                         const char *valgrind_runs);

/* Each of these takes NULL. */
/* Call this before sending a signal, which would break off the wait of a process that has not been
 * taken from the trap yet. An exit is not meant to return. */
void rc_exits_take_waiting(rc_exits *self);
/* Takes it off the loop, once no process of the program is left. Safe to repeat. */
void rc_exits_stop(rc_exits *self);
/* Once the stage has closed. */
void rc_exits_free(rc_exits *self);

/* NONE if sockets have been checked, and else why not. The text lives as long as `self`. */
rc_note rc_exits_shortfall(const rc_exits *self);
