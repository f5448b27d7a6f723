/* The `container` step, done to a real container, and only ever to one of the program's own. */
#include <assert.h>
#include <stdlib.h>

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
    free(self);
}

/* 404 and 409 say that there was nothing left to do. */
static void on_done(void *arg, const rl_reply *reply)
{
    pending_change *self = arg;
    if (reply->status / 100 != 2 && reply->status != 404 && reply->status != 409)
        rc_ledger_error(self->relay->ledger, "a \"container\" step failed: %s", reply->problem);
    finish(self);
}

static void act(void *arg)
{
    pending_change *self = arg;
    if (rl_inventory_own(self->relay, RC_RESOURCE_CONTAINER, self->id)) {
        rl_query_start(&self->query, &self->relay->engine, routes[self->change], self->id, on_done,
                       self);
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
        on_done(self, reply);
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
