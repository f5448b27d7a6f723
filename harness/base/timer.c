#include "base/timer.h"

#include <stdlib.h>

#include "base/alloc.h"

struct rc_timer {
    uv_timer_t handle;
    rc_timer **slot;
    rc_callback fire;
    void *arg;
};

uint64_t rc_now_us(void)
{
    return uv_hrtime() / 1000;
}

void rc_handle_free(uv_handle_t *handle)
{
    free(handle);
}

static void on_due(uv_timer_t *handle)
{
    const rc_timer *timer = (rc_timer *)handle;
    rc_timer_cancel(timer->slot);
    timer->fire(timer->arg);
}

void rc_timer_start(rc_timer **slot, uv_loop_t *loop, uint64_t ms, rc_callback fire, void *arg)
{
    rc_timer_cancel(slot);
    rc_timer *timer = rc_alloc(sizeof *timer);
    timer->slot = slot;
    timer->fire = fire;
    timer->arg = arg;
    *slot = timer;
    uv_timer_init(loop, &timer->handle);
    if (ms > 0)
        uv_update_time(loop);
    uv_timer_start(&timer->handle, on_due, ms, 0);
}

void rc_timer_cancel(rc_timer **slot)
{
    if (*slot)
        uv_close((uv_handle_t *)&(*slot)->handle, rc_handle_free);
    *slot = NULL;
}
