/* Events, the calls that are parked, and those who wait for either. */
#include <inttypes.h>
#include <stdio.h>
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
    const rc_link *parked = &await->injector->parked;
    if (await->event)
        return rc_map_get(&await->injector->events, await->event) != NULL;
    unsigned count = 0;
    for (rc_link *at = parked->next; at != parked; at = at->next)
        count += await->awaited.calls.has[RC_OWNER(at, rc_injection, parked_link)->call.route.type];
    return count >= await->awaited.count;
}

static void check_awaits(const rc_injector *injector)
{
    for (rc_link *at = injector->awaits.next; at != &injector->awaits; at = at->next) {
        rc_await *await = RC_OWNER(at, rc_await, link);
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

void rc_injection_park(rc_injection *injection)
{
    rc_list_remove(&injection->parked_link);
    rc_list_append(&injection->injector->parked, &injection->parked_link);
    check_awaits(injection->injector);
}

/* Writes why the gate is open now, or leaves `why` empty. */
static void why_open(char *why, size_t size, const rc_injection *injection, const rc_entry *ended)
{
    const rc_injector *injector = injection->injector;
    const rc_gate *gate = injection->step->gate;
    const char *event;
    why[0] = '\0';
    if (injector->hurried)
        snprintf(why, size, "the run is over");
    if (injection->pause == RC_DELAYED)
        return;
    if (gate->on_exit && injector->program_ended)
        snprintf(why, size, "the program ended");
    if (ended && gate->calls.has[ended->call.type])
        snprintf(why, size, "call #%" PRIu64 " ended", ended->seq);
    RC_EACH (i, event, &gate->events) {
        if (rc_map_get(&injector->events, event))
            snprintf(why, size, "event:%s was raised", event);
    }
}

static void open_gates(const rc_injector *injector, const rc_entry *ended)
{
    for (rc_link *at = injector->parked.next; at != &injector->parked;) {
        rc_injection *injection = RC_OWNER(at, rc_injection, parked_link);
        char why[200];
        at = at->next;
        if (injection->pause != RC_AT_GATE && injection->pause != RC_DELAYED)
            continue;
        why_open(why, sizeof why, injection, ended);
        if (why[0])
            rc_injection_resume(injection, why);
    }
}

static void on_time(void *arg)
{
    rc_injection *injection = arg;
    rc_injection_resume(injection, injection->pause == RC_AT_GATE ? "the time passed" : NULL);
}

void rc_gate_enter(rc_injection *injection)
{
    const rc_step *step = injection->step;
    const rc_conn *client = injection->kept ? injection->kept : injection->call.conn;
    char why[200];
    injection->pause = step->gate ? RC_AT_GATE : RC_DELAYED;
    why_open(why, sizeof why, injection, NULL);
    if (step->gate && step->gate->on_hangup && (!client || rc_conn_has_left(client)))
        snprintf(why, sizeof why, "the client hung up");
    if (why[0]) {
        rc_entry_amend(injection->step_entry, why);
        injection->pause = RC_NOT_PAUSED;
        return;
    }
    if (!step->gate || step->gate->on_time)
        rc_timer_start(&injection->timer, injection->injector->host.loop, step->ms, on_time,
                       injection);
    rc_injection_park(injection);
}

void rc_gates_call_ended(const rc_injector *injector, const rc_entry *entry)
{
    open_gates(injector, entry);
}

void rc_injector_raise(rc_injector *injector, const char *event)
{
    rc_map_put(&injector->events, bare_name(event), injector);
    open_gates(injector, NULL);
    check_awaits(injector);
}

void rc_injector_program_ended(rc_injector *injector)
{
    injector->program_ended = true;
    open_gates(injector, NULL);
}

void rc_injector_hurry(rc_injector *injector, bool hurried)
{
    injector->hurried = hurried;
    open_gates(injector, NULL);
    for (rc_link *at = injector->injections.next; hurried && at != &injector->injections;
         at = at->next) {
        rc_injection *injection = RC_OWNER(at, rc_injection, link);
        if (injection->pause == RC_SIGNALLING)
            rc_injection_resume(injection, NULL);
    }
}

void rc_injector_blame_gates(rc_injector *injector)
{
    for (rc_link *at = injector->parked.next; at != &injector->parked; at = at->next) {
        const rc_injection *injection = RC_OWNER(at, rc_injection, parked_link);
        if (injection->pause == RC_AT_GATE && injector->blame.count == 0)
            rc_vec_push(&injector->blame,
                        rc_format("the time-out is the scenario's fault: call #%" PRIu64
                                  " (%s) was at the gate \"%s\", which nothing opened",
                                  injection->call.seq, rc_calls[injection->call.route.type].name,
                                  injection->step->spelling));
    }
}
