#include "run/time_limit.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "ledger/internal.h"

enum {
    LOOKS_IN_A_STEP = 15,
    /* A program may be quiet for twice as long as it had run, which outlasts a doubling back-off.
     */
    PATIENCE = 3,
    MOST_EXCUSED_MS = 300000,
};

void rc_time_limit_init(rc_time_limit *limit, const rc_run_options *options,
                        const rc_scenario *scenario)
{
    /* The driver's deadlines, and a scenario that expects a hang, are made for the first limit. */
    const char *expected = rc_json_string(scenario->expect, "verdict", "");
    const bool moves =
        options->ceiling_ms && options->argv && rc_verdict_named(expected) != RC_VERDICT_HANG;
    *limit = (rc_time_limit){
        .step_ms = options->timeout_ms,
        .ceiling_ms = moves ? options->ceiling_ms : options->timeout_ms,
        .most_excused_ms = options->ceiling_ms ? MOST_EXCUSED_MS : 0,
        .given_ms = options->timeout_ms,
    };
}

static uint64_t excess(uint64_t one, uint64_t other)
{
    return one > other ? one - other : 0;
}

/* Polling a closed port or a file makes no call, but shows as sleep that is broken. Many runtimes
 * also wake while they are stuck, so that does not count if a call is what they are stuck on. */
static bool polls(const rc_interval *interval)
{
    const bool slept = interval->cpu_ms + interval->waited_ms < interval->wall_ms * 3 / 4;
    return interval->called || (interval->woke && slept && !interval->unanswered);
}

uint64_t rc_time_limit_spend(rc_time_limit *limit, const rc_interval *interval)
{
    /* Threads that wait only for each other's cores are not excused. */
    const uint64_t starved_ms =
        MIN(interval->waited_ms, excess(interval->wall_ms, interval->cpu_ms));
    const uint64_t excused_ms = MIN(starved_ms, limit->most_excused_ms - limit->excused_ms);
    limit->excused_ms += excused_ms;
    limit->used_ms += interval->wall_ms - excused_ms;
    if (polls(interval)) {
        const uint64_t wanted_ms = roundup(PATIENCE * limit->used_ms, limit->step_ms);
        limit->given_ms = MAX(limit->given_ms, MIN(wanted_ms, limit->ceiling_ms));
    }
    return excess(limit->given_ms, limit->used_ms);
}

static bool has_unanswered_call(const rc_trace *trace)
{
    RC_LIST_EACH (const rc_entry, entry, &trace->entries, link) {
        const rc_outcome outcome = entry->call.outcome;
        if (entry->type == RC_ENTRY_CALL && !entry->call.status && !entry->call.left &&
            (outcome == RC_OUTCOME_OPEN || outcome == RC_OUTCOME_HUNG))
            return true;
    }
    return false;
}

static void measure(rc_time_limit *limit, rc_interval *interval)
{
    const rc_trace *trace = &rc_stage_ledger(limit->stage)->trace;
    rc_vec below = {0};
    rc_schedstat schedstat = {0};
    rc_schedstat own_schedstat = {0};
    rc_process own;
    rc_process_read(&own, getpid());
    uint64_t cpu_ms = own.cpu_ms;
    rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        cpu_ms += process->cpu_ms;
        rc_process_add_schedstat(&schedstat, process->pid);
    }
    rc_vec_free(&below, free);
    /* The program also waits while the fake does. */
    rc_process_add_schedstat(&own_schedstat, getpid());
    schedstat.waited_ns += own_schedstat.waited_ns;

    interval->cpu_ms = excess(cpu_ms, limit->cpu_ms);
    interval->waited_ms = excess(schedstat.waited_ns, limit->schedstat.waited_ns) / 1000000;
    interval->called = trace->last_number != limit->calls;
    interval->woke = schedstat.turns != limit->schedstat.turns;
    interval->unanswered = !interval->called && interval->woke && has_unanswered_call(trace);
    limit->cpu_ms = cpu_ms;
    limit->schedstat = schedstat;
    limit->calls = trace->last_number;
}

static void look(void *arg);

static void look_later(rc_time_limit *limit, uint64_t left_ms)
{
    const uint64_t period_ms = howmany(limit->step_ms, LOOKS_IN_A_STEP);
    /* The last interval is no shorter than the others, as a sliver would show nothing. */
    const uint64_t ms = left_ms < 2 * period_ms ? MAX(left_ms, period_ms) : period_ms;
    rc_timer_start(limit->timer, limit->loop, ms, look, limit);
}

static void look(void *arg)
{
    rc_time_limit *limit = arg;
    const bool was_within_first = limit->used_ms < limit->step_ms;
    rc_interval interval = {.wall_ms = rc_now_us() / 1000 - limit->looked_ms};
    limit->looked_ms += interval.wall_ms;
    measure(limit, &interval);
    const uint64_t left_ms = rc_time_limit_spend(limit, &interval);
    if (left_ms == 0) {
        limit->on_passed(limit->arg);
        return;
    }
    if (was_within_first && limit->used_ms >= limit->step_ms)
        rc_ledger_note(rc_stage_ledger(limit->stage), RC_NOTE(TIME_LIMIT_MOVED));
    look_later(limit, left_ms);
}

void rc_time_limit_start(rc_time_limit *limit, rc_timer **timer, uv_loop_t *loop, rc_stage *stage,
                         rc_callback on_passed, void *arg)
{
    limit->timer = timer;
    limit->loop = loop;
    limit->stage = stage;
    limit->on_passed = on_passed;
    limit->arg = arg;
    limit->looked_ms = rc_now_us() / 1000;
    if (limit->most_excused_ms == 0)
        rc_timer_start(timer, loop, limit->given_ms, on_passed, arg);
    else
        look_later(limit, limit->given_ms);
}
