/* Simulated time: what a world's programs and a real engine would take. Every timestamp that the
 * fake shows, and every sleep, stop time-out, back-off and pull, goes through here, so it can be
 * scaled or skipped in one place. It runs at the speed of real time.
 *
 * A watchdog, which is a real-time limit that protects a run, uses base/timer.h and never this. */
#pragma once

#include "base/timer.h"

typedef struct dk_clock {
    uv_loop_t *loop;
} dk_clock;

/* Nanoseconds since 1970. */
int64_t dk_clock_now(const dk_clock *clock);
/* As rc_timer_start, after `ms` of simulated time. rc_timer_cancel cancels it. */
void dk_clock_after(dk_clock *clock, rc_timer **slot, uint64_t ms, rc_callback fire, void *arg);
