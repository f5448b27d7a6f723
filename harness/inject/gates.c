/* Events, the calls that are parked, and those who wait for either. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "inject/injection.h"

struct rc_await {
    rc_link link;
    rc_injector *injector;
    rc_awaited awaited;
    char *event;
    rc_timer *timer;
    bool happened;
    void (*done)(void *arg, bool happened);
    void *arg;
};

static const char *bare_name(const char *event)
{
    return rc_starts_with(event, "event:") ? event + strlen("event:") : event;
}

void rc_await_cancel(rc_await *await)
{
    rc_list_remove(&await->link);
    rc_timer_cancel(&await->timer);
    free(await->event);
    free(await);
}

static void finish_await(void *arg)
{
    const rc_await ended = *(rc_await *)arg;
    rc_await_cancel(arg);
    ended.done(ended.arg, ended.happened);
}

static bool has_happened(const rc_await *await)
{
    if (await->event)
        return rc_map_get(&await->injector->events, await->event) != NULL;
    size_t count = 0;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        count += await->awaited.calls.has[type] ? await->injector->parked_counts[type] : 0;
    return count >= await->awaited.count;
}

static void check_awaits(const rc_injector *injector)
{
    RC_LIST_EACH (rc_await, await, &injector->awaits, link) {
        if (!await->happened && has_happened(await)) {
            await->happened = true;
            rc_timer_start(&await->timer, injector->host.loop, 0, finish_await, await);
        }
    }
}

rc_await *rc_injector_await(rc_injector *injector, const rc_awaited *awaited,
                            void (*done)(void *arg, bool happened), void *arg)
{
    rc_await *await = rc_alloc(sizeof *await);
    *await = (rc_await){.injector = injector, .awaited = *awaited, .done = done, .arg = arg};
    await->event = awaited->event ? rc_strdup(bare_name(awaited->event)) : NULL;
    rc_list_append(&injector->awaits, &await->link);
    rc_timer_start(&await->timer, injector->host.loop, awaited->timeout_ms, finish_await, await);
    check_awaits(injector);
    return await;
}

void rc_awaits_end(rc_injector *injector)
{
    for (rc_link *link; (link = rc_list_shift(&injector->awaits));)
        finish_await(RC_OWNER(link, rc_await, link));
}

void rc_injection_unpark(rc_injection *injection)
{
    if (injection->is_parked)
        injection->injector->parked_counts[injection->call.route.type]--;
    injection->is_parked = false;
    rc_list_remove(&injection->parked_link);
}

static void watch_calls(const rc_injection *injection)
{
    for (rc_call_type type = 0; injection->pause == RC_AT_GATE && type < RC_CALL_TYPE_COUNT; type++)
        injection->injector->gated_on.has[type] |= injection->step->gate->calls.has[type];
}

void rc_injection_park(rc_injection *injection)
{
    rc_injection_unpark(injection);
    rc_list_append(&injection->injector->parked, &injection->parked_link);
    injection->is_parked = true;
    injection->injector->parked_counts[injection->call.route.type]++;
    watch_calls(injection);
    check_awaits(injection->injector);
}

/* Why the gate is open now, or RC_NOTE_NONE. */
static rc_note why_open(const rc_injection *injection, const rc_entry *ended)
{
    const rc_injector *injector = injection->injector;
    const rc_gate *gate = injection->step->gate;
    const rc_note at_the_end = {.code = injector->draining ? RC_NOTE_GATE_RUN_OVER : RC_NOTE_NONE};
    if (injection->pause == RC_DELAYED)
        return at_the_end;
    RC_EACH (i, const char *, event, &gate->events) {
        if (rc_map_get(&injector->events, event))
            return (rc_note){RC_NOTE_GATE_EVENT, .subject = event};
    }
    if (ended && gate->calls.has[ended->call.type])
        return (rc_note){RC_NOTE_GATE_CALL_ENDED, .number = ended->seq};
    return gate->on_exit && injector->program_ended ? RC_NOTE(GATE_PROGRAM_ENDED) : at_the_end;
}

void rc_gates_check(rc_injector *injector, const rc_entry *ended)
{
    if (ended && !injector->gated_on.has[ended->call.type])
        return;
    /* Each gate that waits for such a call opens now. */
    if (ended)
        injector->gated_on.has[ended->call.type] = false;
    RC_LIST_EACH_SAFE (rc_injection, injection, next, &injector->parked, parked_link) {
        if (injection->pause != RC_AT_GATE && injection->pause != RC_DELAYED)
            continue;
        const rc_note why = why_open(injection, ended);
        if (why.code != RC_NOTE_NONE)
            rc_injection_resume(injection, why);
    }
}

static void on_time(void *arg)
{
    rc_injection *injection = arg;
    rc_injection_resume(injection,
                        injection->pause == RC_AT_GATE ? RC_NOTE(GATE_TIME) : RC_NOTE(NONE));
}

void rc_gate_enter(rc_injection *injection)
{
    const rc_step *step = injection->step;
    const rc_conn *client = injection->kept ? injection->kept : injection->call.conn;
    injection->pause = step->gate ? RC_AT_GATE : RC_DELAYED;
    rc_note why = why_open(injection, NULL);
    if (step->gate && step->gate->on_hangup && (!client || rc_conn_has_left(client)))
        why = RC_NOTE(GATE_HANGUP);
    if (why.code != RC_NOTE_NONE) {
        rc_entry_amend(injection->step_entry, why);
        injection->pause = RC_NOT_PAUSED;
        return;
    }
    if (!step->gate || step->gate->on_time)
        rc_timer_start(&injection->timer, injection->injector->host.loop, step->ms, on_time,
                       injection);
    rc_injection_park(injection);
}

void rc_injector_raise(rc_injector *injector, const char *event)
{
    if (rc_map_put(&injector->events, bare_name(event), injector))
        return;
    rc_gates_check(injector, NULL);
    check_awaits(injector);
}

void rc_injector_program_ended(rc_injector *injector)
{
    injector->program_ended = true;
    rc_gates_check(injector, NULL);
}

void rc_injector_set_draining(rc_injector *injector, bool draining)
{
    injector->draining = draining;
    rc_gates_check(injector, NULL);
    RC_LIST_EACH (rc_injection, injection, &injector->injections, link) {
        if (draining && injection->pause == RC_SIGNALLING)
            rc_injection_resume(injection, RC_NOTE(NONE));
    }
}

void rc_injector_note_shut_gate(rc_injector *injector)
{
    RC_LIST_EACH (const rc_injection, injection, &injector->parked, parked_link) {
        if (injection->pause == RC_AT_GATE && !injector->shut_gate.seq)
            injector->shut_gate = (rc_reason){RC_REASON_GATE_SHUT, .seq = injection->call.seq,
                                              .call = injection->call.route.type,
                                              .subject = injection->step->spelling};
    }
}
