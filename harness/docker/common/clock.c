#include "docker/common/clock.h"

#include <time.h>

#include "docker/common/syntax.h"

int64_t dk_clock_now(const dk_clock *clock)
{
    (void)clock;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * DK_SECOND + now.tv_nsec;
}

void dk_clock_after(dk_clock *clock, rc_timer **slot, uint64_t ms, rc_callback fire, void *arg)
{
    rc_timer_start(slot, clock->loop, ms, fire, arg);
}
