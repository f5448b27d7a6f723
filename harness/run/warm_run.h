/* A supervisor's part in warm starts: see warm.h.
 *
 * A run to be forked starts like any other, but with a stand-in, which stops where Python would
 * begin. The fork takes on its environment, output, namespaces and working folder, and then its
 * place. So a launcher script runs anew each time, and --redirect needs nothing special. */
#pragma once

#include "run/program.h"
#include "run/run.h"

typedef struct rc_warm_run rc_warm_run;

/* NULL for a cold run, which all the others take. It may wait for the warm process to get ready. */
rc_warm_run *rc_warm_run_open(const rc_run_options *options, const rc_job *job, const char *folder);
/* Notes how the run was started in `result`, which may be NULL. The folder must still be there. */
void rc_warm_run_close(rc_warm_run *run, rc_result *result);

/* Adds the words that go in front of the program's. */
void rc_warm_run_command(const rc_warm_run *run, rc_vec *words);
/* Like waitpid for any child without waiting, and with the same SIGCHLD when there is news. It
 * also gives the stand-in, once that has stopped. */
pid_t rc_warm_run_wait(rc_warm_run *run, int *status);
/* Gives `program` the pid and the trap of a fork. If there is none, it kills the stand-in and
 * returns false. */
bool rc_warm_run_replace(rc_warm_run *run, rc_program *program);
