/* The warm process: a Python that has imported what the program will, and forks its runs.
 *
 *   warm = options.warm = rc_warm_new();
 *   a run                  shows whether the program is Python: rc_warm_learn
 *   another run            notes what it imports: rc_warm_start
 *   any number of runs     are forked, unless their job is `cold`
 *   rc_warm_free(warm);
 *
 *   the pool
 *     |- a supervisor                takes the keeper's children for its own: see warm_run.h
 *     `- the warden                  ends all below it, and removes its folder, when the pool ends
 *          `- the warm process
 *               `- a keeper          the subreaper of one run at a time
 *                    `- the program
 *
 * The Python side is in python/warm_*.py. */
#pragma once

#include <sys/types.h>

#include "run/run.h"

/* What the next runs do. */
typedef enum rc_warm_task {
    RC_WARM_LOOK,
    RC_WARM_LEARN,
    RC_WARM_FORK,
} rc_warm_task;

/* Only warm.c changes it. */
typedef struct rc_warm {
    rc_warm_task task;
    bool launched; /* the command is not Python itself, but ends by becoming it */
    int note;      /* a file in memory: what the latest run's Python had to tell */
    int control;   /* to the warm process, whose one report stays there to be peeked at */
    pid_t warden;
    char *folder;
} rc_warm;

/* NULL if there is no descriptor for it. */
rc_warm *rc_warm_new(void);
/* Takes NULL. Returns once its processes and its folder have gone. Only cold runs may be under
 * way. */
void rc_warm_free(rc_warm *warm);

/* False if the latest run's program was no Python that can be forked. */
bool rc_warm_learn(rc_warm *warm, const char *command);
/* False if the latest run that was not cold left no list of imports, or no process could be
 * started. */
bool rc_warm_start(rc_warm *warm, const rc_run_options *options);
/* What the warm process said when it was ready or gave up, for the caller to delete, or NULL. It
 * has `left`, and either `modules` or `declined` and `module`. */
cJSON *rc_warm_report(const rc_warm *warm);
