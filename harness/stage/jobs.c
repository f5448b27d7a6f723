/* Draining, resetting and closing. Each can take several turns of the loop, so they queue. */
#include <stdlib.h>

#include "stage/internal.h"

/* How long to wait for quiet. A program that still runs may never give it. */
#define FINAL_WAIT_US ((uint64_t)30 * 1000 * 1000)
#define LIVE_WAIT_US ((uint64_t)200 * 1000)

typedef struct job {
    rc_link link;
    rc_callback start;
    bool final;
    uint64_t deadline_us;
    uint64_t seq_before; /* the trace's end when the engine was last asked to sync */
    rc_callback done;
    void (*closed)(void *arg, const char *error);
    void *arg;
} job;

static job *current(const rc_stage *stage)
{
    return RC_OWNER(stage->jobs.next, job, link);
}

static void then(rc_stage *stage, rc_callback next)
{
    rc_timer_yield(&stage->job_timer, stage->host.loop, next, stage);
}

static void enqueue(rc_stage *stage, job wanted)
{
    job *added = rc_alloc(sizeof *added);
    *added = wanted;
    if (rc_list_empty(&stage->jobs))
        then(stage, added->start);
    rc_list_append(&stage->jobs, &added->link);
}

static void finish(rc_stage *stage)
{
    job *over = RC_OWNER(rc_list_shift(&stage->jobs), job, link);
    if (!rc_list_empty(&stage->jobs))
        then(stage, current(stage)->start);
    if (over->done)
        over->done(over->arg);
    free(over);
}

static bool is_late(const rc_stage *stage)
{
    return rc_now_us() >= current(stage)->deadline_us;
}

static void await_quiet(void *arg);

static void review(void *arg)
{
    rc_stage *stage = arg;
    const job *draining = current(stage);
    const bool quiet = rc_host_is_quiet(stage);
    const bool changed = draining->seq_before != stage->host.ledger->trace.last_seq;
    if ((changed || !quiet) && !is_late(stage)) {
        await_quiet(stage);
        return;
    }
    if (draining->final) {
        if (!quiet)
            rc_ledger_error(stage->host.ledger, "requests were still arriving at the verdict");
        rc_injector_set_draining(stage->injector, false);
        rc_stage_end_outage(stage);
    }
    finish(stage);
}

static void on_engine_synced(void *arg)
{
    then(arg, review);
}

static void await_quiet(void *arg)
{
    rc_stage *stage = arg;
    job *draining = current(stage);
    if (!rc_host_is_quiet(stage) && !is_late(stage)) {
        then(stage, await_quiet);
        return;
    }
    draining->seq_before = stage->host.ledger->trace.last_seq;
    if (stage->engine)
        stage->engine->ops->sync(stage->engine, draining->final, on_engine_synced, stage);
    else
        on_engine_synced(stage);
}

static void start_draining(void *arg)
{
    rc_stage *stage = arg;
    job *draining = current(stage);
    draining->deadline_us = rc_now_us() + (draining->final ? FINAL_WAIT_US : LIVE_WAIT_US);
    if (draining->final)
        rc_injector_set_draining(stage->injector, true);
    await_quiet(stage);
}

void rc_stage_drain(rc_stage *stage, bool final, rc_callback done, void *arg)
{
    enqueue(stage, (job){.start = start_draining, .final = final, .done = done, .arg = arg});
}

static void await_idle(void *arg)
{
    rc_stage *stage = arg;
    const rc_signaller *program = &stage->options.program;
    if (!program->is_idle || is_late(stage) || program->is_idle(program->arg))
        finish(stage);
    else
        rc_timer_start(&stage->job_timer, stage->host.loop, 1, await_idle, stage);
}

void rc_stage_await_idle(rc_stage *stage, rc_callback done, void *arg)
{
    const uint64_t deadline_us = rc_now_us() + stage->options.program.idle_wait_ms * 1000;
    enqueue(stage,
            (job){.start = await_idle, .deadline_us = deadline_us, .done = done, .arg = arg});
}

static void close_engine(rc_stage *stage, rc_callback done)
{
    rc_engine *engine = stage->engine;
    stage->engine = NULL;
    rc_injector_stop(stage->injector);
    if (engine)
        engine->ops->close(engine, done, stage);
    else
        done(stage);
}

static void begin_again(void *arg)
{
    rc_stage *stage = arg;
    rc_ledger *old = stage->host.ledger;
    rc_ledger *ledger = stage->host.ledger = rc_ledger_new();
    rc_error error;
    rc_stage_free_parts(stage);
    /* Connections stay, and remember their calls by number. */
    stage->seq_at_reset = ledger->trace.last_seq = old->trace.last_seq;
    ledger->trace.last_number = old->trace.last_number;
    if (old->error)
        rc_ledger_error(ledger, "%s", old->error);
    rc_ledger_free(old);
    if (!rc_stage_open_parts(stage, &error))
        rc_ledger_error(ledger, "%s", error.text);
    finish(stage);
}

static void on_closed_for_reset(void *arg)
{
    then(arg, begin_again);
}

static void start_reset(void *arg)
{
    rc_stage *stage = arg;
    if (stage->options.remembers) {
        rc_result *result = rc_stage_examine(stage, false);
        rc_stage_judge(stage, result, NULL);
        /* Each takes in the one before it. */
        rc_result_free(stage->earlier);
        stage->earlier = result;
    }
    rc_stage_end_outage(stage);
    close_engine(stage, on_closed_for_reset);
}

void rc_stage_reset(rc_stage *stage, rc_callback done, void *arg)
{
    if (stage->options.remembers)
        rc_stage_drain(stage, false, NULL, NULL);
    enqueue(stage, (job){.start = start_reset, .done = done, .arg = arg});
}

static void finish_closing(void *arg)
{
    rc_stage *stage = arg;
    job *closing = RC_OWNER(rc_list_shift(&stage->jobs), job, link);
    char *error = rc_strdup_maybe(stage->host.ledger->error);
    rc_stage_free(stage);
    if (closing->closed)
        closing->closed(closing->arg, error);
    free(error);
    free(closing);
}

static void on_closed_for_good(void *arg)
{
    then(arg, finish_closing);
}

/* Jobs that came later are told at once, while the stage is whole. */
static void start_closing(void *arg)
{
    rc_stage *stage = arg;
    job *closing = current(stage);
    while (closing->link.next != &stage->jobs) {
        job *later = RC_OWNER(rc_list_shift(&closing->link), job, link);
        if (later->done)
            later->done(later->arg);
        free(later);
    }
    rc_timer_cancel(&stage->outage);
    rc_listener_close(stage->listener);
    rc_listener_close(stage->second_listener);
    close_engine(stage, on_closed_for_good);
}

void rc_stage_close(rc_stage *stage, void (*done)(void *arg, const char *error), void *arg)
{
    enqueue(stage, (job){.start = start_closing, .closed = done, .arg = arg});
}
