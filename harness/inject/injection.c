#include "inject/injection.h"

#include <assert.h>
#include <stdlib.h>

void rc_injection_free(rc_injection *injection)
{
    if (injection->kept)
        rc_conn_close(injection->kept, false);
    rc_list_remove(&injection->link);
    rc_injection_unpark(injection);
    rc_timer_cancel(&injection->timer);
    rc_timer_cancel(&injection->flood_timer);
    rc_call_destroy(&injection->call);
    rc_entry_unref(injection->entry);
    rc_entry_unref(injection->step_entry);
    rc_vec_free(&injection->edits, NULL);
    free(injection->plan);
    free(injection);
}

bool rc_injection_has_ended(const rc_injection *injection)
{
    return injection->entry->call.outcome != RC_OUTCOME_OPEN;
}

bool rc_injection_is_connected(const rc_injection *injection)
{
    return injection->call.route.type == RC_CALL_PORT_CONNECT && injection->served;
}

void rc_injection_end(rc_injection *injection, rc_outcome outcome, int status)
{
    rc_injector *injector = injection->injector;
    rc_entry *entry = injection->entry;
    if (rc_injection_has_ended(injection))
        return;
    if (injection->severed && outcome == RC_OUTCOME_ANSWERED) {
        outcome = RC_OUTCOME_ABORTED;
        status = entry->call.status;
    }
    entry->call.outcome = outcome;
    entry->call.status = status;
    entry->call.end_us = rc_trace_now_us(&injector->host.ledger->trace);
    entry->call.barred =
        !injection->served && rc_rules_bar(injector, entry->call.type, &injection->call.request, 0);
    rc_gates_check(injector, entry);
}

static void note_departure(rc_injection *injection, const rc_conn *conn)
{
    injection->severed = rc_conn_was_severed(conn);
    injection->entry->call.left = !injection->severed && rc_conn_has_left(conn);
}

/* Ends a call that its service has answered to the end, and frees what is over. */
static void free_if_done(rc_injection *injection)
{
    const rc_call *call = &injection->call;
    const bool service_done = !injection->served || call->finished;
    const bool has_client = injection->kept || call->conn;
    if (injection->advancing || !injection->steps_over || !service_done || has_client)
        return;
    rc_injection_end(injection, call->answer.aborted ? RC_OUTCOME_ABORTED : RC_OUTCOME_ANSWERED,
                     call->answer.status);
    rc_injection_free(injection);
}

static void run_next_step(rc_injection *injection)
{
    const rc_planned *planned = &injection->plan[injection->next_step++];
    const rc_step *step = injection->step = planned->step;
    rc_entry_unref(injection->step_entry);
    const rc_entry entry = {.type = RC_ENTRY_STEP,
                            .step = {.type = step->type,
                                     .of = injection->call.seq,
                                     .rule = planned->armed->index,
                                     .spelling = step->spelling,
                                     .ms = step->ms}};
    injection->step_entry =
        rc_entry_ref(rc_trace_add(&injection->injector->host.ledger->trace, &entry));
    const bool cuts = step->type == RC_STEP_DROP && rc_injection_is_connected(injection);
    if (rc_step_needs_call(step) && rc_injection_has_ended(injection) && !cuts)
        rc_entry_amend(injection->step_entry, RC_NOTE(STEP_SKIPPED));
    else
        rc_step_perform(injection, step);
}

static void advance(void *arg)
{
    rc_injection *injection = arg;
    assert(!injection->advancing && !injection->steps_over);
    injection->pause = RC_NOT_PAUSED;
    injection->advancing = true;
    while (injection->pause == RC_NOT_PAUSED && injection->next_step < injection->step_count)
        run_next_step(injection);
    if (injection->pause == RC_NOT_PAUSED && !rc_injection_has_ended(injection)) {
        if (injection->step_count > 0)
            note_departure(injection, injection->call.conn);
        rc_injection_serve(injection, injection->edits.count > 0 || injection->stream);
        if (injection->pause == RC_NOT_PAUSED && injection->call.buffered)
            rc_injection_deliver(injection);
    }
    injection->steps_over = injection->pause == RC_NOT_PAUSED;
    injection->advancing = false;
    free_if_done(injection);
}

void rc_injection_resume(rc_injection *injection, rc_note note)
{
    if (injection->injector->stopped)
        return;
    assert(injection->pause != RC_NOT_PAUSED && injection->pause != RC_RESUMING);
    if (injection->step_entry)
        rc_entry_amend(injection->step_entry, note);
    if (injection->injector->signalling == injection)
        injection->injector->signalling = NULL;
    if (!injection->kept)
        rc_injection_unpark(injection);
    injection->pause = RC_RESUMING;
    rc_timer_start(&injection->timer, injection->injector->host.loop, 0, advance, injection);
}

void rc_injection_serve(rc_injection *injection, bool buffer)
{
    const rc_injector_host *host = &injection->injector->host;
    rc_engine *engine = *host->engine;
    rc_call *call = &injection->call;
    if (injection->served)
        return;
    assert(!rc_injection_has_ended(injection));
    injection->served = injection->entry->call.applied = true;
    call->buffered = buffer && call->route.type != RC_CALL_PORT_CONNECT;
    if (injection->service)
        host->serve(host->arg, injection->service, call);
    else
        engine->ops->serve(engine, call);
    if (rc_injection_is_connected(injection) && !call->conn)
        rc_injection_end(injection, call->answer.aborted ? RC_OUTCOME_ABORTED : RC_OUTCOME_ANSWERED,
                         0);
    if (buffer && !call->finished && !call->answer.is_stream)
        injection->pause = RC_AWAITING_ANSWER;
}

rc_conn *rc_injection_take_client(rc_injection *injection)
{
    rc_conn *conn = rc_call_take_conn(&injection->call);
    note_departure(injection, conn);
    return conn;
}

void rc_injection_keep(rc_injection *injection, rc_conn *conn, const rc_conn_events *events)
{
    static const rc_conn_events idle = {.left = rc_injection_close_kept};
    assert(conn && !injection->kept && !injection->call.conn);
    injection->kept = conn;
    rc_conn_watch(conn, events ? events : &idle, injection);
    rc_conn_want_input(conn, true);
}

static bool waits_for_hangup(const rc_injection *injection)
{
    return injection->pause == RC_AT_GATE && injection->step->gate->on_hangup;
}

void rc_injection_close_kept(void *arg)
{
    rc_injection *injection = arg;
    note_departure(injection, injection->kept);
    rc_conn_close(injection->kept, false);
    injection->kept = NULL;
    rc_timer_cancel(&injection->flood_timer);
    if (waits_for_hangup(injection))
        rc_injection_resume(injection, RC_NOTE(GATE_HANGUP));
    else if (injection->pause != RC_AT_GATE && injection->pause != RC_DELAYED)
        rc_injection_unpark(injection);
    free_if_done(injection);
}

static void on_began(void *arg)
{
    rc_injection *injection = arg;
    if (injection->pause == RC_AWAITING_ANSWER)
        rc_injection_resume(injection, RC_NOTE(NONE));
    else if (injection->call.conn && !injection->call.buffered)
        injection->entry->call.status = injection->call.answer.status;
}

/* The client of a stream that is kept open stays until it leaves. */
static void on_finished(void *arg)
{
    rc_injection *injection = arg;
    if (injection->pause == RC_AWAITING_ANSWER)
        rc_injection_resume(injection, RC_NOTE(NONE));
    else if (injection->call.conn && !injection->call.buffered)
        rc_injection_keep(injection, rc_call_take_conn(&injection->call), NULL);
    free_if_done(injection);
}

static void on_left(void *arg)
{
    rc_injection *injection = arg;
    note_departure(injection, injection->call.conn);
    if (waits_for_hangup(injection))
        rc_injection_resume(injection, RC_NOTE(GATE_HANGUP));
}

static void on_unsupported(void *arg, const char *what)
{
    const rc_injection *injection = arg;
    rc_ledger_unsupported(injection->injector->host.ledger, what);
}

void rc_injection_start(rc_injection *injection)
{
    static const rc_call_hooks hooks = {on_began, on_finished, on_left, on_unsupported};
    injection->call.hooks = &hooks;
    injection->call.hooks_arg = injection;
    advance(injection);
}
