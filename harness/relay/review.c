/* Brings the ledger up to date: lets the calls under way land, and asks about each thing. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "relay/exchange.h"
#include "relay/inventory.h"

/* A container that removes itself may be in its last moments when the program ends. */
#define LAST_MOMENTS_US ((uint64_t)2 * 1000 * 1000)

enum {
    AGAIN_MS = 20
};

typedef struct review {
    rl_relay *relay;
    bool final;
    rl_wait wait;
    rl_ask *ask;
    rc_timer *again;
    rc_vec things;
    size_t next;
    uint64_t start_us;
    rc_callback done;
    void *arg;
} review;

static void finish(review *self)
{
    const rc_callback done = self->done;
    void *arg = self->arg;
    rc_vec_free(&self->things, rl_thing_unref);
    free(self);
    done(arg);
}

static void fail(review *self, const rl_reply *reply)
{
    rc_ledger_error(self->relay->ledger, "%s", reply->problem);
    finish(self);
}

static bool is_going(const review *self, const cJSON *container)
{
    const char *state = rc_json_string(rc_json_get(container, "State"), "Status", "");
    const bool by_itself = rc_json_bool(rc_json_get(container, "HostConfig"), "AutoRemove", false);
    const uint64_t waited_us = rc_now_us() - self->start_us;
    if (strcmp(state, "removing") == 0 || (by_itself && strcmp(state, "exited") == 0))
        return waited_us < self->relay->engine.patience_ms * 1000;
    return self->final && by_itself && strcmp(state, "running") == 0 && waited_us < LAST_MOMENTS_US;
}

static void go_on(void *arg);

static void on_inspected(void *arg, const rl_reply *reply)
{
    review *self = arg;
    rl_thing *thing = self->things.items[self->next];
    if (reply->status == 404) {
        rl_inventory_strike(self->relay, thing, 0);
    } else if (!rl_found_id(reply, thing->kind)) {
        fail(self, reply);
        return;
    } else if (thing->resource && thing->kind == RC_RESOURCE_CONTAINER) {
        rl_inventory_update(self->relay, thing, reply->json);
        if (is_going(self, reply->json)) {
            rc_timer_start(&self->again, self->relay->engine.loop, AGAIN_MS, go_on, self);
            return;
        }
    }
    self->next++;
    go_on(self);
}

static void on_pinged(void *arg, const rl_reply *reply)
{
    if (reply->status == 200)
        finish(arg);
    else
        fail(arg, reply);
}

/* It ends with a ping, so that an engine which is gone is noticed even if nothing is left. */
static void go_on(void *arg)
{
    review *self = arg;
    for (; self->next < self->things.count; self->next++) {
        const rl_thing *thing = self->things.items[self->next];
        if (thing->resource) {
            rl_ask_start(&self->ask, &self->relay->engine, rl_inspect_routes[thing->kind],
                         thing->id, on_inspected, self);
            return;
        }
    }
    rl_ask_start(&self->ask, &self->relay->engine, "GET /_ping", NULL, on_pinged, self);
}

static void on_landed(void *arg)
{
    review *self = arg;
    self->start_us = rc_now_us();
    rl_inventory_list(self->relay, &self->things);
    go_on(self);
}

void rl_review(rc_engine *engine, bool final, rc_callback done, void *arg)
{
    review *self = rc_alloc(sizeof *self);
    *self = (review){.relay = (rl_relay *)engine, .final = final, .done = done, .arg = arg};
    rl_wait_start(&self->wait, self->relay, final ? 0 : RC_CREATES | RC_REMOVES, on_landed, self);
}
