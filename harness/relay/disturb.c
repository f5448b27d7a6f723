/* The `container` step, done to a real container, and only ever to one of the program's own. */
#include <stdlib.h>

#include "base/json.h"
#include "relay/exchange.h"
#include "relay/roster.h"

typedef struct disturbance {
    rl_relay *relay;
    rc_mishap mishap;
    char *id;
    rl_ask *ask;
    rl_wait wait;
    rc_callback done;
    void *arg;
} disturbance;

static void finish(disturbance *self)
{
    self->relay->disturbances--;
    self->done(self->arg);
    free(self->id);
    free(self);
}

/* 404 and 409 say that there was nothing left to do. */
static void on_done(void *arg, const rl_reply *reply)
{
    disturbance *self = arg;
    if (reply->status / 100 != 2 && reply->status != 404 && reply->status != 409)
        rc_ledger_trouble(self->relay->ledger, "a \"container\" step failed: %s", reply->problem);
    finish(self);
}

static void act(void *arg)
{
    disturbance *self = arg;
    if (rl_roster_own(self->relay, RC_RESOURCE_CONTAINER, self->id)) {
        rl_ask_start(&self->ask, &self->relay->engine,
                     self->mishap == RC_MISHAP_VANISH ? "DELETE /containers/*?force=1&v=1"
                                                      : "POST /containers/*/kill",
                     self->id, on_done, self);
        return;
    }
    rc_ledger_note(self->relay->ledger,
                   "the container %.12s is someone else's, so the step left it alone", self->id);
    finish(self);
}

static void on_found(void *arg, const rl_reply *reply)
{
    disturbance *self = arg;
    const char *id =
        rc_json_string(reply->json, "ContainerID", rl_found_id(reply, RC_RESOURCE_CONTAINER));
    if (!id) {
        on_done(self, reply);
        return;
    }
    self->id = rc_strdup(id);
    rl_wait_start(&self->wait, self->relay, RC_CREATES, act, self);
}

void rl_disturb(rc_engine *engine, const rc_call *call, rc_mishap mishap, int code,
                rc_callback done, void *arg)
{
    (void)code;
    const rc_kind kind = rc_call_kind(call);
    const char *target = rc_call_container(call) ? rc_call_container(call) : rc_call_target(call);
    const bool of_exec =
        kind == RC_CALL_EXEC_START || kind == RC_CALL_EXEC_RESIZE || kind == RC_CALL_EXEC_INSPECT;
    if (!*target) {
        done(arg);
        return;
    }
    disturbance *self = rc_alloc(sizeof *self);
    *self = (disturbance){.relay = (rl_relay *)engine, .mishap = mishap, .done = done, .arg = arg};
    self->relay->disturbances++;
    rl_ask_start(&self->ask, &self->relay->engine,
                 of_exec ? "GET /exec/*/json" : rl_inspect_routes[RC_RESOURCE_CONTAINER], target,
                 on_found, self);
}
