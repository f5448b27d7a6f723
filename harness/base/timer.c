#include "base/timer.h"

#include <stdlib.h>

#include "base/alloc.h"

struct rc_timer {
    union {
        uv_timer_t timer;
        uv_idle_t idle;
    } handle;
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

static void fire_once(const rc_timer *timer)
{
    rc_timer_cancel(timer->slot);
    timer->fire(timer->arg);
}

static void on_due(uv_timer_t *handle)
{
    fire_once((rc_timer *)handle);
}

static void on_turn(uv_idle_t *handle)
{
    fire_once((rc_timer *)handle);
}

static rc_timer *fill(rc_timer **slot, rc_callback fire, void *arg)
{
    rc_timer_cancel(slot);
    *slot = rc_alloc(sizeof **slot);
    (*slot)->slot = slot;
    (*slot)->fire = fire;
    (*slot)->arg = arg;
    return *slot;
}

void rc_timer_start(rc_timer **slot, uv_loop_t *loop, uint64_t ms, rc_callback fire, void *arg)
{
    uv_timer_t *handle = &fill(slot, fire, arg)->handle.timer;
    uv_timer_init(loop, handle);
    if (ms > 0)
        uv_update_time(loop);
    uv_timer_start(handle, on_due, ms, 0);
}

void rc_timer_yield(rc_timer **slot, uv_loop_t *loop, rc_callback fire, void *arg)
{
    uv_idle_t *handle = &fill(slot, fire, arg)->handle.idle;
    uv_idle_init(loop, handle);
    uv_idle_start(handle, on_turn);
}

void rc_timer_cancel(rc_timer **slot)
{
    if (*slot)
        uv_close((uv_handle_t *)&(*slot)->handle, rc_handle_free);
    *slot = NULL;
}
