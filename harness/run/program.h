/* A program under test: starting it, and keeping its output and how it ended. */
#pragma once

#include <uv.h>

#include "result/result.h"
#include "run/exit_trap.h"

/* All zeroes is one that has not been started. */
typedef struct rc_program {
    pid_t pid;       /* also its session and process group */
    bool wants_trap; /* set this before the start */
    rc_exit_trap trap;
    bool ended;
    bool timed_out;
    int status;      /* from waitpid */
    bool sent[NSIG]; /* the signals that rules have sent it */
    int output_fd;
    uv_poll_t *poll;
    rc_buf output;
    uint64_t dropped;
} rc_program;

/* Points this process's environment, which its programs inherit, at a run's socket and folder. */
void rc_program_set_environment(const char *socket, const char *tmpdir, bool slow);
/* Has the Docker CLI and Compose use the classic builder, unless the user has chosen one. Returns
 * whether it did. */
bool rc_program_steer_builds(void);
bool rc_program_start(rc_program *program, uv_loop_t *loop, char *const *argv, rc_error *error);
/* Reads what output has come, and returns all that is kept of it. */
const char *rc_program_output(rc_program *program);
/* Reads what output is left, and takes the program off the loop. Safe to repeat. */
void rc_program_stop_reading(rc_program *program);
/* Fills in how it ended, with `argv` for its command line. */
void rc_program_describe(rc_program_result *out, const rc_program *program, char *const *argv);

/* Kills and reaps every process below this one, but for children that are spared and what is below
 * those. `is_spared` may be NULL. */
void rc_kill_descendants(bool (*is_spared)(void *arg, pid_t pid), void *arg);
