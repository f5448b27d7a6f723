#include "inject/passage.h"

#include <stdlib.h>

void rc_passage_free(rc_passage *passage)
{
    if (passage->kept)
        rc_conn_close(passage->kept, false);
    rc_list_remove(&passage->link);
    rc_list_remove(&passage->parked_link);
    rc_timer_cancel(&passage->timer);
    rc_timer_cancel(&passage->flood_timer);
    rc_call_destroy(&passage->call);
    rc_entry_release(passage->entry);
    rc_entry_release(passage->step_entry);
    rc_vec_free(&passage->edits, NULL);
    free(passage->plan);
    free(passage);
}

bool rc_passage_has_ended(const rc_passage *passage)
{
    return passage->entry->call.outcome != RC_OUTCOME_OPEN;
}

void rc_passage_end(rc_passage *passage, rc_outcome outcome, int status)
{
    const rc_injector *injector = passage->injector;
    rc_entry *entry = passage->entry;
    if (rc_passage_has_ended(passage))
        return;
    if (passage->severed && outcome == RC_OUTCOME_ANSWERED) {
        outcome = RC_OUTCOME_ABORTED;
        status = entry->call.status;
    }
    entry->call.outcome = outcome;
    entry->call.status = status;
    entry->call.end_us = rc_trace_now_us(&injector->host.ledger->trace);
    entry->call.barred =
        !passage->served && rc_rules_bar(injector, entry->call.kind, &passage->call.request, 0);
    rc_gates_call_ended(injector, entry);
}

static void note_departure(rc_passage *passage, const rc_conn *conn)
{
    passage->severed = rc_conn_was_severed(conn);
    passage->entry->call.left = !passage->severed && rc_conn_has_left(conn);
}

/* Ends a call that its service has answered to the end, and frees what is over. */
static void wind_up(rc_passage *passage)
{
    const rc_call *call = &passage->call;
    if (passage->advancing || !passage->steps_over || passage->kept || call->conn ||
        (passage->served && !call->finished))
        return;
    rc_passage_end(passage, call->answer.aborted ? RC_OUTCOME_ABORTED : RC_OUTCOME_ANSWERED,
                   call->answer.status);
    rc_passage_free(passage);
}

static void run_next_step(rc_passage *passage)
{
    const rc_planned *planned = &passage->plan[passage->next_step++];
    const rc_step *step = passage->step = planned->step;
    rc_entry_release(passage->step_entry);
    passage->step_entry = rc_entry_hold(rc_trace_step(&passage->injector->host.ledger->trace,
                                                      passage->call.seq, planned->armed->index,
                                                      rc_step_words[step->kind], step->spelling));
    if (rc_step_needs_call(step) && rc_passage_has_ended(passage))
        rc_entry_amend(passage->step_entry, "skipped, as the call has ended");
    else
        rc_step_perform(passage, step);
}

static void advance(void *arg)
{
    rc_passage *passage = arg;
    passage->pause = RC_NOT_PAUSED;
    passage->advancing = true;
    while (passage->pause == RC_NOT_PAUSED && passage->next_step < passage->step_count)
        run_next_step(passage);
    if (passage->pause == RC_NOT_PAUSED && !rc_passage_has_ended(passage)) {
        if (passage->step_count > 0)
            note_departure(passage, passage->call.conn);
        rc_passage_serve(passage, passage->edits.count > 0 || passage->stream);
        if (passage->pause == RC_NOT_PAUSED && passage->call.held)
            rc_passage_deliver(passage);
    }
    passage->steps_over = passage->pause == RC_NOT_PAUSED;
    passage->advancing = false;
    wind_up(passage);
}

void rc_passage_resume(rc_passage *passage, const char *result)
{
    if (passage->injector->stopped)
        return;
    if (result)
        rc_entry_amend(passage->step_entry, result);
    if (passage->injector->signalling == passage)
        passage->injector->signalling = NULL;
    if (!passage->kept)
        rc_list_remove(&passage->parked_link);
    passage->pause = RC_RESUMING;
    rc_timer_start(&passage->timer, passage->injector->host.loop, 0, advance, passage);
}

void rc_passage_serve(rc_passage *passage, bool hold)
{
    const rc_injector_host *host = &passage->injector->host;
    rc_call *call = &passage->call;
    if (passage->served)
        return;
    passage->served = passage->entry->call.applied = true;
    call->held = hold;
    host->serve(host->arg, call);
    if (hold && !call->finished && !call->answer.is_stream)
        passage->pause = RC_AWAITING_ANSWER;
}

rc_conn *rc_passage_take_client(rc_passage *passage)
{
    rc_conn *conn = rc_call_take_conn(&passage->call);
    note_departure(passage, conn);
    return conn;
}

void rc_passage_keep(rc_passage *passage, rc_conn *conn, const rc_conn_events *events)
{
    static const rc_conn_events idle = {.left = rc_passage_let_go};
    passage->kept = conn;
    rc_conn_watch(conn, events ? events : &idle, passage);
    rc_conn_want_input(conn, true);
}

static bool waits_for_hangup(const rc_passage *passage)
{
    return passage->pause == RC_AT_GATE && passage->step->gate->on_hangup;
}

void rc_passage_let_go(void *arg)
{
    rc_passage *passage = arg;
    note_departure(passage, passage->kept);
    rc_conn_close(passage->kept, false);
    passage->kept = NULL;
    rc_timer_cancel(&passage->flood_timer);
    if (waits_for_hangup(passage))
        rc_passage_resume(passage, "the client hung up");
    else if (passage->pause != RC_AT_GATE && passage->pause != RC_DELAYED)
        rc_list_remove(&passage->parked_link);
    wind_up(passage);
}

static void on_began(void *arg)
{
    rc_passage *passage = arg;
    if (passage->pause == RC_AWAITING_ANSWER)
        rc_passage_resume(passage, NULL);
    else if (passage->call.conn && !passage->call.held)
        passage->entry->call.status = passage->call.answer.status;
}

/* The client of a stream that is kept open stays until it leaves. */
static void on_finished(void *arg)
{
    rc_passage *passage = arg;
    if (passage->pause == RC_AWAITING_ANSWER)
        rc_passage_resume(passage, NULL);
    else if (passage->call.conn && !passage->call.held)
        rc_passage_keep(passage, rc_call_take_conn(&passage->call), NULL);
    wind_up(passage);
}

static void on_left(void *arg)
{
    rc_passage *passage = arg;
    note_departure(passage, passage->call.conn);
    if (waits_for_hangup(passage))
        rc_passage_resume(passage, "the client hung up");
}

static void on_unsupported(void *arg, const char *what)
{
    const rc_passage *passage = arg;
    rc_ledger_unsupported(passage->injector->host.ledger, what);
}

void rc_passage_start(rc_passage *passage)
{
    static const rc_call_hooks hooks = {on_began, on_finished, on_left, on_unsupported};
    rc_call_set_hooks(&passage->call, &hooks, passage);
    advance(passage);
}
