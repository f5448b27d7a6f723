/* The clock, and one-shot timers that free themselves. */
#pragma once

#include <stdint.h>
#include <uv.h>

typedef void (*rc_callback)(void *arg);
typedef struct rc_timer rc_timer;

/* Monotonic microseconds. */
uint64_t rc_now_us(void);

/* Calls `fire` once from the loop, never from inside this call. `*slot` holds the timer until it
 * fires or is cancelled, and is NULL again by the time `fire` runs. A timer already in the slot is
 * cancelled. The slot must not move meanwhile. */
void rc_timer_start(rc_timer **slot, uv_loop_t *loop, uint64_t ms, rc_callback fire, void *arg);
/* The same with no delay. One that starts itself again lets the sockets have a turn in between,
 * which a timer of 0 ms does not. */
void rc_timer_yield(rc_timer **slot, uv_loop_t *loop, rc_callback fire, void *arg);
/* Does nothing to an empty slot. */
void rc_timer_cancel(rc_timer **slot);

/* A close callback for a handle that is the first member of its own allocation. */
void rc_handle_free(uv_handle_t *handle);
