/* One call on its way through the injector. For the injector's own files.
 *
 * It arrives, and its steps run, some of which pause. Unless one has ended it, it is then served
 * and answered. It is freed once its steps are over, the service is done and no client is kept. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "call/handling.h"
#include "inject/injector.h"
#include "ledger/internal.h"

typedef struct rc_armed {
    rc_rule *rule;
    size_t index;
    uint64_t matches;
    bool fired;
    bool owed;
    bool cleared;
} rc_armed;

struct rc_injector {
    rc_injector_host host;
    rc_vec rules;    /* rc_armed: all there have been */
    rc_vec in_force; /* those not cleared */
    rc_link injections;
    rc_link parked;
    size_t parked_counts[RC_CALL_TYPE_COUNT];
    rc_call_mask gated_on; /* at least the calls whose end would open some gate */
    rc_link awaits;
    rc_map events;
    rc_reason shut_gate;                   /* at a time-out; its seq is 0 if there was none */
    const struct rc_injection *signalling; /* waits for the program to go idle */
    bool program_ended;
    bool draining;
    bool stopped;
};

typedef enum rc_pause {
    RC_NOT_PAUSED,
    RC_RESUMING,
    RC_AT_GATE,
    RC_DELAYED,
    RC_SIGNALLING,
    RC_CHANGING_CONTAINER,
    RC_AWAITING_ANSWER,
} rc_pause;

typedef struct rc_planned {
    const rc_armed *armed;
    const rc_step *step;
} rc_planned;

typedef struct rc_injection {
    rc_link link;
    rc_link parked_link;
    bool is_parked;
    rc_injector *injector;
    const rc_service *service; /* NULL for the engine */
    rc_call call;
    rc_entry *entry;
    rc_planned *plan;
    size_t step_count;
    size_t next_step;
    const rc_step *step; /* the one under way */
    rc_entry *step_entry;
    rc_pause pause;
    rc_timer *timer;
    uint64_t signalled_us;
    rc_vec edits;          /* rc_step: `ports` and `patch` */
    const rc_step *stream; /* the last `stream` */
    rc_conn *kept;         /* a client that hangs, or is being flooded */
    rc_timer *flood_timer;
    uint64_t flooded;
    bool advancing;
    bool served;
    bool severed;
    bool steps_over;
} rc_injection;

/* injection.c */
void rc_injection_start(rc_injection *injection);
void rc_injection_free(rc_injection *injection);
/* Ends a pause: the steps go on from the loop. The note is for the trace. */
void rc_injection_resume(rc_injection *injection, rc_note note);
/* Hands the call to its service, once. With `buffer`, it pauses until the answer is there. */
void rc_injection_serve(rc_injection *injection, bool buffer);
bool rc_injection_has_ended(const rc_injection *injection);
/* Whether it is a port.connect whose connection has gone to the service. */
bool rc_injection_is_connected(const rc_injection *injection);
/* Records how the call ended for its client. */
void rc_injection_end(rc_injection *injection, rc_outcome outcome, int status);
/* Takes the client from the call, to answer it here. */
rc_conn *rc_injection_take_client(rc_injection *injection);
/* Keeps a client until it leaves. `events` may be NULL; its `left` is rc_injection_close_kept. */
void rc_injection_keep(rc_injection *injection, rc_conn *conn, const rc_conn_events *events);
/* Takes an injection. Closes the client that was kept, and may free the injection. */
void rc_injection_close_kept(void *arg);

/* perform.c */
void rc_step_perform(rc_injection *injection, const rc_step *step);

/* tamper.c: passes a buffered answer on, as the steps have changed it. */
void rc_injection_deliver(rc_injection *injection);

/* gates.c */
void rc_injection_park(rc_injection *injection);
/* Safe to repeat. */
void rc_injection_unpark(rc_injection *injection);
void rc_gate_enter(rc_injection *injection);
/* Resumes the calls whose gates are open now. `ended` is a call that has just ended, or NULL. */
void rc_gates_check(rc_injector *injector, const rc_entry *ended);
void rc_awaits_end(rc_injector *injector);

/* injector.c */
bool rc_rules_bar(const rc_injector *injector, rc_call_type type, const rc_request *request,
                  uint64_t calls_ahead);
