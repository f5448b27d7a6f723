/* The `container` step, done to a real container, and only ever to one of the program's own. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "relay/exchange.h"
#include "relay/inventory.h"

static const char *const routes[] = {
    [RC_CONTAINER_EXIT] = "POST /containers/*/kill",
    [RC_CONTAINER_VANISH] = "DELETE /containers/*?force=1&v=1",
    [RC_CONTAINER_PAUSE] = "POST /containers/*/pause",
};

typedef struct pending_change {
    rl_relay *relay;
    rc_container_change change;
    char *id;
    char *refusal;
    rl_query *query;
    rl_wait wait;
    rc_callback done;
    void *arg;
} pending_change;

static void finish(pending_change *self)
{
    self->relay->changes--;
    self->done(self->arg);
    free(self->id);
    free(self->refusal);
    free(self);
}

/* 404 and 409 say that there was nothing left to do. */
static bool is_refusal(const rl_reply *reply)
{
    return reply->status / 100 != 2 && reply->status != 404 && reply->status != 409;
}

static void report(const pending_change *self, const char *problem)
{
    rc_ledger_error(self->relay->ledger, "a \"container\" step failed: %s", problem);
}

static void ask(pending_change *self, const char *route, rl_query_done done)
{
    rl_query_start(&self->query, &self->relay->engine, route, self->id, done, self);
}

static void on_looked_again(void *arg, const rl_reply *reply)
{
    pending_change *self = arg;
    const char *state = rc_json_string(rc_json_get(reply->json, "State"), "Status", "running");
    if (reply->status != 404 &&
        (self->change != RC_CONTAINER_PAUSE || strcmp(state, "running") == 0))
        report(self, self->refusal);
    finish(self);
}

/* Podman says 500 where Docker says 409, so only the container's state tells. */
static void on_done(void *arg, const rl_reply *reply)
{
    pending_change *self = arg;
    if (!is_refusal(reply)) {
        finish(self);
        return;
    }
    self->refusal = rc_strdup(reply->problem);
    ask(self, rl_inspect_routes[RC_RESOURCE_CONTAINER], on_looked_again);
}

static void on_stopped(void *arg, const rl_reply *reply)
{
    (void)reply;
    ask(arg, routes[RC_CONTAINER_VANISH], on_done);
}

static void act(void *arg)
{
    pending_change *self = arg;
    if (rl_inventory_own(self->relay, RC_RESOURCE_CONTAINER, self->id)) {
        if (self->change == RC_CONTAINER_VANISH && self->relay->podman)
            ask(self, RL_STOP_AT_ONCE, on_stopped);
        else
            ask(self, routes[self->change], on_done);
        return;
    }
    rc_ledger_note(self->relay->ledger, (rc_note){RC_NOTE_CONTAINER_NOT_OURS, .subject = self->id});
    finish(self);
}

static void on_found(void *arg, const rl_reply *reply)
{
    pending_change *self = arg;
    const char *id =
        rc_json_string(reply->json, "ContainerID", rl_found_id(reply, RC_RESOURCE_CONTAINER));
    if (!id) {
        if (is_refusal(reply))
            report(self, reply->problem);
        finish(self);
        return;
    }
    self->id = rc_strdup(id);
    rl_wait_start(&self->wait, self->relay, RC_CREATES, act, self);
}

void rl_change_container(rc_engine *engine, const rc_call *call, rc_container_change change,
                         int code, rc_callback done, void *arg)
{
    (void)code;
    assert(change < RC_COUNT(routes) && routes[change]);
    const rc_call_type type = rc_call_type_of(call);
    const char *target = rc_call_container(call) ? rc_call_container(call) : rc_call_target(call);
    const bool of_exec =
        type == RC_CALL_EXEC_START || type == RC_CALL_EXEC_RESIZE || type == RC_CALL_EXEC_INSPECT;
    if (!*target) {
        done(arg);
        return;
    }
    pending_change *self = rc_alloc(sizeof *self);
    *self =
        (pending_change){.relay = (rl_relay *)engine, .change = change, .done = done, .arg = arg};
    self->relay->changes++;
    rl_query_start(&self->query, &self->relay->engine,
                   of_exec ? "GET /exec/*/json" : rl_inspect_routes[RC_RESOURCE_CONTAINER], target,
                   on_found, self);
}
