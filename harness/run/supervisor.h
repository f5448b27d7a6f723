/* One run, from the inside of the process that was forked for it.
 *
 *   the program runs -> its helpers get their grace -> parked requests land
 *   -> the same for the --then command, with no rules -> the verdict -> all is removed
 *
 * The process is a subreaper, so every orphan of the run is its child. */
#pragma once

#include "record/recording.h"
#include "run/exits.h"
#include "run/program.h"
#include "run/run.h"
#include "run/time_limit.h"
#include "stack/tracker.h"
#include "stage/stage.h"

/* What a supervisor writes to the pool: any number of the first three, and then the last. */
typedef enum rc_message {
    RC_MESSAGE_WAITING = 'w',
    RC_MESSAGE_BUSY = 'b',
    RC_MESSAGE_PROGRAM = 'p', /* its pid_t follows, in the same write */
    RC_MESSAGE_RESULT = 'r',  /* the encoded result follows */
} rc_message;

/* Runs the job in `folder`, removes the folder, and writes to `pool_fd`. SIGINT, SIGTERM or
 * SIGHUP cuts it short, with no run written. */
void rc_supervise(const rc_run_options *options, const rc_job *job, const char *folder,
                  int pool_fd);

/* A run that has only an `error`. */
rc_result *rc_run_failed(const rc_run_options *options, const rc_scenario *scenario,
                         const char *why);

/* What the supervisor saw of the processes. */
typedef struct rc_watch {
    const rc_run_options *options;
    const rc_scenario *scenario;
    char *const *argv; /* the program's, without Valgrind */
    char *const *then_argv;
    const char *valgrind_log;
    const char *tmpdir;
    const char *default_socket; /* where the default paths lead, or NULL */
    bool stalled;
    rc_time_limit time_limit; /* of the program, and then of the --then command */
    rc_program program;
    rc_program then;
    rc_tracker *tracker; /* NULL if no stacks are wanted */
    rc_exits *exits;     /* NULL unless sockets are checked at the exit */

    rc_result *stragglers;   /* its survivors: the processes that had to be killed */
    rc_recording *recording; /* NULL unless the options ask for one */
} rc_watch;

/* The result, with what the stage saw. */
rc_result *rc_watch_judge(const rc_watch *watch, rc_stage *stage);
