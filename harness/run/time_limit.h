/* When a program has run for too long.
 *
 * A limit that the user gave is hard. The default one does not count the time spent waiting for a
 * core, and moves, up to a ceiling, while the program shows signs of polling. */
#pragma once

#include "base/processes.h"
#include "base/timer.h"
#include "run/run.h"
#include "stage/stage.h"

/* What a run did between two looks. */
typedef struct rc_interval {
    uint64_t wall_ms;
    uint64_t cpu_ms;
    uint64_t waited_ms; /* for a core, summed over its threads */
    bool called;
    bool woke;       /* one of its threads ran */
    bool unanswered; /* it is waiting for the answer to a call */
} rc_interval;

typedef struct rc_time_limit {
    uint64_t step_ms; /* the first limit, and what it moves by */
    uint64_t ceiling_ms;
    uint64_t most_excused_ms; /* 0 if the limit is hard */
    uint64_t given_ms;
    uint64_t used_ms;
    uint64_t excused_ms;

    /* For rc_time_limit_start. */
    rc_timer **timer;
    uv_loop_t *loop;
    rc_stage *stage;
    rc_callback on_passed;
    void *arg;
    uint64_t looked_ms; /* the rest are totals at that time */
    uint64_t calls;
    uint64_t cpu_ms;
    rc_schedstat schedstat;
} rc_time_limit;

void rc_time_limit_init(rc_time_limit *limit, const rc_run_options *options,
                        const rc_scenario *scenario);
/* Accounts for an interval, and returns how much time is left. It looks at nothing else. */
uint64_t rc_time_limit_spend(rc_time_limit *limit, const rc_interval *interval);

/* Watches all that is below this process, and calls `on_passed` when no time is left. To stop it,
 * cancel or replace the timer. */
void rc_time_limit_start(rc_time_limit *limit, rc_timer **timer, uv_loop_t *loop, rc_stage *stage,
                         rc_callback on_passed, void *arg);
