#include "run/activity.h"

#include <string.h>

#include "base/files.h"
#include "base/processes.h"
#include "ledger/internal.h"
#include "run/supervisor.h"

enum {
    FIRST_LOOK_MS = 10,
    LONGEST_LOOK_MS = 160,
    OLD_RUN_US = 5000000, /* there may be hundreds of these, so they look less often */
    LONGEST_OLD_LOOK_MS = 1280,
    RECENT_US = 2000,
};

static void tell_program(rc_activity *self)
{
    char message[1 + sizeof self->told_pid] = {RC_MESSAGE_PROGRAM};
    self->told_pid = self->program->pid;
    memcpy(message + 1, &self->told_pid, sizeof self->told_pid);
    rc_write_all(self->pool_fd, message, sizeof message);
}

static void look(void *arg)
{
    rc_activity *self = arg;
    const rc_trace *trace = &rc_stage_ledger(self->stage)->trace;
    const rc_entry *last = rc_trace_find(trace, trace->last_seq);
    const uint64_t age_us = rc_trace_now_us(trace);
    const bool waiting = (!last || age_us - last->at_us > RECENT_US) && rc_descendants_sleep();
    if (self->program->pid != self->told_pid && !self->program->ended)
        tell_program(self);
    if (waiting != self->told_waiting)
        rc_write_all(self->pool_fd, &(char){waiting ? RC_MESSAGE_WAITING : RC_MESSAGE_BUSY}, 1);
    if (!waiting)
        self->look_ms = FIRST_LOOK_MS;
    else if (self->look_ms < (age_us < OLD_RUN_US ? LONGEST_LOOK_MS : LONGEST_OLD_LOOK_MS))
        self->look_ms *= 2;
    self->told_waiting = waiting;
    rc_timer_start(&self->look, self->loop, self->look_ms, look, self);
}

void rc_activity_start(rc_activity *activity, uv_loop_t *loop, const rc_stage *stage,
                       const rc_program *program, int pool_fd)
{
    *activity = (rc_activity){loop, stage, program, pool_fd, .look_ms = FIRST_LOOK_MS};
    rc_timer_start(&activity->look, loop, activity->look_ms, look, activity);
}

void rc_activity_stop(rc_activity *activity)
{
    rc_timer_cancel(&activity->look);
}
