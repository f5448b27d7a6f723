/* Events, the calls that are parked, and those who wait for either. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "inject/passage.h"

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
        count += await->awaited.calls.has[RC_OWNER(at, rc_passage, parked_link)->call.route.kind];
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

void rc_passage_park(rc_passage *passage)
{
    rc_list_remove(&passage->parked_link);
    rc_list_append(&passage->injector->parked, &passage->parked_link);
    check_awaits(passage->injector);
}

/* Writes why the gate is open now, or leaves `why` empty. */
static void why_open(char *why, size_t size, const rc_passage *passage, const rc_entry *ended)
{
    const rc_injector *injector = passage->injector;
    const rc_gate *gate = passage->step->gate;
    const char *event;
    why[0] = '\0';
    if (injector->hurried)
        snprintf(why, size, "the run is over");
    if (passage->pause == RC_DELAYED)
        return;
    if (gate->on_exit && injector->program_ended)
        snprintf(why, size, "the program ended");
    if (ended && gate->calls.has[ended->call.kind])
        snprintf(why, size, "call #%" PRIu64 " ended", ended->seq);
    RC_EACH (event, &gate->events) {
        if (rc_map_get(&injector->events, event))
            snprintf(why, size, "event:%s was raised", event);
    }
}

static void open_gates(const rc_injector *injector, const rc_entry *ended)
{
    for (rc_link *at = injector->parked.next; at != &injector->parked;) {
        rc_passage *passage = RC_OWNER(at, rc_passage, parked_link);
        char why[200];
        at = at->next;
        if (passage->pause != RC_AT_GATE && passage->pause != RC_DELAYED)
            continue;
        why_open(why, sizeof why, passage, ended);
        if (why[0])
            rc_passage_resume(passage, why);
    }
}

static void on_time(void *arg)
{
    rc_passage *passage = arg;
    rc_passage_resume(passage, passage->pause == RC_AT_GATE ? "the time passed" : NULL);
}

void rc_gate_enter(rc_passage *passage)
{
    const rc_step *step = passage->step;
    const rc_conn *client = passage->kept ? passage->kept : passage->call.conn;
    char why[200];
    passage->pause = step->gate ? RC_AT_GATE : RC_DELAYED;
    why_open(why, sizeof why, passage, NULL);
    if (step->gate && step->gate->on_hangup && (!client || rc_conn_has_left(client)))
        snprintf(why, sizeof why, "the client hung up");
    if (why[0]) {
        rc_entry_amend(passage->step_entry, why);
        passage->pause = RC_NOT_PAUSED;
        return;
    }
    if (!step->gate || step->gate->on_time)
        rc_timer_start(&passage->timer, passage->injector->host.loop, step->ms, on_time, passage);
    rc_passage_park(passage);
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
    for (rc_link *at = injector->passages.next; hurried && at != &injector->passages;
         at = at->next) {
        rc_passage *passage = RC_OWNER(at, rc_passage, link);
        if (passage->pause == RC_SIGNALLING)
            rc_passage_resume(passage, NULL);
    }
}

void rc_injector_blame_gates(rc_injector *injector)
{
    for (rc_link *at = injector->parked.next; at != &injector->parked; at = at->next) {
        const rc_passage *passage = RC_OWNER(at, rc_passage, parked_link);
        if (passage->pause == RC_AT_GATE && injector->blame.count == 0)
            rc_vec_push(&injector->blame,
                        rc_format("the time-out is the scenario's fault: call #%" PRIu64
                                  " (%s) was at the gate \"%s\", which nothing opened",
                                  passage->call.seq, rc_kinds[passage->call.route.kind].name,
                                  passage->step->spelling));
    }
}
