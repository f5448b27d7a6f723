/* Stands between the clients and the services, and runs the rules' steps on each call. */
#pragma once

#include "ledger/ledger.h"
#include "result/result.h"
#include "scenario/rule.h"
#include "service/service.h"
#include "wire/conn.h"

typedef struct rc_injector rc_injector;

/* How `cancel` and `kill` reach the program. Without `signal` both are refused. */
typedef struct rc_signaller {
    /* False if there is nobody left to signal. */
    bool (*signal)(void *arg, int number);
    bool (*is_idle)(void *arg);
    void *arg;
    uint64_t idle_wait_ms; /* how long to wait for that */
    bool can_kill;
} rc_signaller;

/* Hears of each call as it arrives, before any step. `see` may be NULL. */
typedef struct rc_call_watcher {
    void (*see)(void *arg, rc_conn *conn, const rc_request *request, const rc_entry *call);
    void *arg;
} rc_call_watcher;

typedef struct rc_injector_host {
    uv_loop_t *loop;
    rc_ledger *ledger;
    rc_signaller program;
    rc_call_watcher watcher;
    rc_engine *const *engine; /* where it will be before the first call arrives */
    void *arg;
    /* Hands a call to a service in its container. */
    void (*serve)(void *arg, const rc_service *service, rc_call *call);
    void (*outage)(void *arg, uint64_t ms, bool restart);
    /* A port of its own on ::1 for one of a container's ports, or 0. */
    int (*second_port)(void *arg, const char *container, int container_port);
    /* Breaks a connection that a service has taken. */
    void (*cut)(void *arg, uint64_t connection, bool reset);
    /* Whether all that clients have sent so far has been handled. */
    bool (*is_quiet)(void *arg);
} rc_injector_host;

rc_injector *rc_injector_new(const rc_injector_host *host);
/* Drops every client and ends every await. No more steps run. */
void rc_injector_stop(rc_injector *injector);
/* Comes after rc_injector_stop, once the services have ended their calls. */
void rc_injector_free(rc_injector *injector);

/* Takes over the connection, the request's contents and the route's target. `service` and
 * `container` are where the call went, or NULL for the engine. */
void rc_injector_take(rc_injector *injector, rc_conn *conn, const rc_request *request,
                      rc_route route, const rc_service *service, const char *container);

/* Enters a request in the ledger. The entry is the trace's. `target` may be NULL. */
rc_entry *rc_record_request(rc_ledger *ledger, rc_call_type type, const rc_request *request,
                            const char *target);

/* Whether this program can be given the rule's signals. */
bool rc_signaller_accepts(const rc_signaller *program, const rc_rule *rule, rc_error *error);
/* Takes the rule over. One that is `owed` must fire even if it is cleared later. */
void rc_injector_arm(rc_injector *injector, rc_rule *rule, bool owed);
/* Calls that are parked go on with the steps they have. */
void rc_injector_clear_rules(rc_injector *injector);
size_t rc_injector_count_rules(const rc_injector *injector);
/* The spellings of the rules in force. */
cJSON *rc_injector_rules_json(const rc_injector *injector);

/* "go" and "event:go" are the same event. */
void rc_injector_raise(rc_injector *injector, const char *event);
void rc_injector_program_ended(rc_injector *injector);
/* During the final drain, nothing waits and no signal is sent. */
void rc_injector_set_draining(rc_injector *injector, bool draining);
/* Whether some call is on its way to its next step, needing nothing from outside. */
bool rc_injector_is_busy(const rc_injector *injector);

/* Remembers which gates are shut, for the reasons of a time-out. */
void rc_injector_note_shut_gate(rc_injector *injector);

typedef struct rc_await rc_await;
/* Either an event, or a number of calls that are parked at once. */
typedef struct rc_awaited {
    const char *event;
    rc_call_mask calls;
    unsigned count;
    uint64_t timeout_ms;
} rc_awaited;

/* `done` comes from the loop, or from rc_injector_stop, and ends the handle's life. */
rc_await *rc_injector_await(rc_injector *injector, const rc_awaited *awaited,
                            void (*done)(void *arg, bool happened), void *arg);
void rc_await_cancel(rc_await *await);

/* Adds the rules and what came of them. A rule need not fire again if it did in `earlier`, which
 * may be NULL. */
void rc_injector_examine(const rc_injector *injector, rc_result *result, const rc_result *earlier);
/* An rc_is_barred for an injector. */
bool rc_injector_bars(void *injector, rc_call_type type, const char *query);
