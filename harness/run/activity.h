/* Keeps the pool told whether a supervisor's run needs its core, and which process its program is.
 */
#pragma once

#include "base/timer.h"
#include "run/program.h"
#include "stage/stage.h"

typedef struct rc_activity {
    uv_loop_t *loop;
    const rc_stage *stage;
    const rc_program *program;
    int pool_fd;
    rc_timer *look;
    uint64_t look_ms;
    pid_t told_pid;
    bool told_waiting;
} rc_activity;

void rc_activity_start(rc_activity *activity, uv_loop_t *loop, const rc_stage *stage,
                       const rc_program *program, int pool_fd);
/* Takes one that is all zeroes. */
void rc_activity_stop(rc_activity *activity);
