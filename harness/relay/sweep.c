/* Removes what the program left, each thing by its id. */
#include <stdlib.h>

#include "relay/ask.h"
#include "relay/inventory.h"

enum {
    TRIES = 6,
    FIRST_PAUSE_MS = 20,
    LONGEST_PAUSE_MS = 320,
    MOST_NAMED = 20,
};

/* Without `v`: a container may share someone else's anonymous volumes. */
static const char *const routes[RL_KINDS] = {"DELETE /containers/*?force=1", "DELETE /networks/*",
                                             "DELETE /volumes/*"};

typedef struct sweep {
    rl_relay *relay;
    rl_ask *ask;
    rc_timer *again;
    rc_vec things;
    size_t next;
    unsigned tries;
    uint64_t pause_ms;
    uint64_t deadline_us;
    rc_callback done;
    void *arg;
} sweep;

static void name_what_stays(const sweep *self)
{
    rc_buf list = RC_BUF(RC_MIB);
    size_t count = 0;
    const rl_thing *thing;
    RC_EACH (i, thing, &self->things) {
        if (thing->resource && count++ < MOST_NAMED)
            rc_buf_printf(&list, "%s%s %.200s", count > 1 ? ", " : "",
                          rc_resource_names[thing->kind], thing->name);
    }
    if (count > MOST_NAMED)
        rc_buf_printf(&list, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        rc_ledger_append_error(self->relay->ledger, "left on the engine: %s", rc_buf_text(&list));
    rc_buf_free(&list);
}

static void finish(sweep *self)
{
    const rc_callback done = self->done;
    void *arg = self->arg;
    name_what_stays(self);
    rc_vec_free(&self->things, rl_thing_unref);
    free(self);
    done(arg);
}

static void go_on(sweep *self);
static void try_once(void *arg);

static void on_answered(void *arg, const rl_reply *reply)
{
    sweep *self = arg;
    rl_thing *thing = self->things.items[self->next];
    /* A forced delete meets 409 only while another removal is in progress. */
    const bool going = reply->status == 409 && thing->kind == RC_RESOURCE_CONTAINER;
    if (reply->status / 100 == 2 || reply->status == 404) {
        rl_inventory_strike(self->relay, thing, 0);
    } else if (reply->status && (going ? rc_now_us() < self->deadline_us : ++self->tries < TRIES)) {
        rc_timer_start(&self->again, self->relay->engine.loop, self->pause_ms, try_once, self);
        self->pause_ms *= self->pause_ms < LONGEST_PAUSE_MS ? 2 : 1;
        return;
    } else {
        rc_ledger_error(self->relay->ledger, "%s", reply->problem);
    }
    self->next = reply->status ? self->next + 1 : self->things.count;
    go_on(self);
}

/* A volume that has gone since the last try may have a namesake by now. */
static void try_once(void *arg)
{
    sweep *self = arg;
    const rl_thing *thing = self->things.items[self->next];
    if (thing->resource)
        rl_ask_start(&self->ask, &self->relay->engine, routes[thing->kind], thing->id, on_answered,
                     self);
    else
        go_on(self);
}

/* With events missed, a named volume may be someone else's by now. */
static bool is_to_go(const sweep *self, const rl_thing *thing)
{
    return thing->resource &&
           !(self->relay->blind && thing->kind == RC_RESOURCE_VOLUME && !thing->anonymous);
}

static void go_on(sweep *self)
{
    while (self->next < self->things.count && !is_to_go(self, self->things.items[self->next]))
        self->next++;
    if (self->next == self->things.count) {
        finish(self);
        return;
    }
    self->tries = 0;
    self->pause_ms = FIRST_PAUSE_MS;
    self->deadline_us = rc_now_us() + self->relay->engine.patience_ms * 1000;
    try_once(self);
}

void rl_sweep(rl_relay *relay, rc_callback done, void *arg)
{
    sweep *self = rc_alloc(sizeof *self);
    *self = (sweep){.relay = relay, .done = done, .arg = arg};
    rl_inventory_list(relay, &self->things);
    go_on(self);
}
