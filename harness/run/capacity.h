/* Whether the pool may start another run.
 *
 * A busy run takes a core, and one that waits takes none. All take memory, tasks and a descriptor.
 * Each `running` is a list of rc_pooled_run. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "run/machine.h"
#include "run/run.h"

#define RC_SIZES_KEPT 16

typedef struct rc_pooled_run {
    pid_t pid;              /* its supervisor */
    bool waiting;           /* as that last said */
    pid_t parent;           /* its program's, if that is not the supervisor; or else 0 */
    uint64_t parent_cpu_ms; /* before this run */
    uint64_t sized_us;
    bool was_waiting; /* when the load was last measured */
    uint64_t cpu_ms;  /* by then, if so */
} rc_pooled_run;

typedef struct rc_capacity {
    size_t most; /* the pool lowers it when runs get in each other's way */
    bool fixed;  /* nothing but `most` counts */
    size_t cores;
    size_t few; /* so many may start, and so wake, at one moment */
    uint64_t user_tasks;

    uint64_t measured_us;
    rc_resources available;
    rc_resources sizes[RC_SIZES_KEPT]; /* a ring, of whole runs */
    size_t size_count;
    rc_resources largest;
    uint64_t next_sizing_us;

    double load; /* the cores that waiting runs use between their sleeps */
    uint64_t load_us;

    uint64_t ended_cpu_us;
    uint64_t ended;
    uint64_t next_start_us;
} rc_capacity;

void rc_capacity_init(rc_capacity *capacity, const rc_run_options *options);
/* Looks at the runs and the machine, if that is due. */
void rc_capacity_measure(rc_capacity *capacity, const rc_vec *running);
/* Notes where the run's program is, since another process may have forked it. */
void rc_capacity_follow(rc_pooled_run *run, pid_t program);
/* `usage` is the supervisor's. */
void rc_capacity_ended(rc_capacity *capacity, const rc_pooled_run *run, const struct rusage *usage);

/* These look at nothing but their arguments. */
bool rc_capacity_has_room(const rc_capacity *capacity, const rc_vec *running, uint64_t now_us);
void rc_capacity_add_size(rc_capacity *capacity, rc_resources size);
/* Resets all of `run` but its pid. */
void rc_capacity_started(rc_capacity *capacity, rc_pooled_run *run, uint64_t now_us);
