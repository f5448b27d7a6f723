/* The relay as an rc_engine: the checks at the start, opening and closing. */
#include "relay/relay.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/loop.h"
#include "base/text.h"
#include "relay/exchange.h"
#include "relay/inventory.h"

#define SCHEME "unix://"
#define PATIENCE_VARIABLE "REAPCHECK_ENGINE_TIMEOUT"

enum {
    DEFAULT_PATIENCE_MS = 60000,
    KILLED = 137,
    CLOSING_STEP_MS = 2,
};

static bool read_address(rl_address *engine, uv_loop_t *loop, const char *url, rc_error *error)
{
    const char *patience = getenv(PATIENCE_VARIABLE);
    if (!rc_starts_with(url, SCHEME "/"))
        return rc_fail(error, "--engine takes unix:///PATH, with three slashes, not \"%.200s\"",
                       url);
    *engine = (rl_address){loop, url, url + strlen(SCHEME), DEFAULT_PATIENCE_MS};
    if (patience && *patience &&
        (!rc_parse_duration(&engine->patience_ms, patience) || engine->patience_ms == 0))
        return rc_fail(error, PATIENCE_VARIABLE " must be a time such as 90s, not \"%.80s\"",
                       patience);
    return true;
}

typedef struct probe {
    rl_address engine;
    rl_ask *ask;
    rc_error *error;
    bool good;
} probe;

static void on_probed(void *arg, const rl_reply *reply)
{
    probe *self = arg;
    if (reply->status != 200)
        rc_fail(self->error, "%s", reply->problem);
    else if (!rc_json_get(reply->json, "ApiVersion"))
        rc_fail(self->error, "what answers at %s is not a Docker engine", self->engine.url);
    else
        self->good = true;
}

bool rc_relay_probe(const char *address, rc_error *error)
{
    uv_loop_t loop;
    probe self = {.error = error};
    if (!read_address(&self.engine, &loop, address, error) || !rc_loop_open(&loop, error))
        return false;
    rl_ask_start(&self.ask, &self.engine, "GET /version", NULL, on_probed, &self);
    rc_loop_finish(&loop);
    return self.good;
}

static bool waits_on_caido(const rc_gate *gate)
{
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (gate->calls.has[type] && !rc_call_is(type, RC_CAIDO))
            return false;
    }
    return gate->on_call;
}

static const char *why_not(const rc_step *step)
{
    switch (step->type) {
    case RC_STEP_WAIT:
        return waits_on_caido(step->gate) ? "calls to Caido do not pass through the relay" : NULL;
    case RC_STEP_CONTAINER:
        if (step->variant == RC_CONTAINER_VANISH ||
            (step->variant == RC_CONTAINER_EXIT && step->number == KILLED))
            return NULL;
        return "a real container can only be killed (\"container exit 137\") or removed "
               "(\"container vanish\")";
    case RC_STEP_PORTS:
        return step->variant == RC_PORTS_SPLIT ? "the second port would not lead to the container"
                                               : NULL;
    case RC_STEP_OUTAGE:
        return step->variant ? "an outage only cuts the relay, and never restarts the engine"
                             : NULL;
    default:
        return NULL;
    }
}

bool rc_relay_accepts(const rc_rule *rule, rc_error *error)
{
    const char *why =
        rc_rule_needs_caido(rule) ? "calls to Caido do not pass through the relay" : NULL;
    const rc_step *step;
    RC_EACH (i, step, &rule->steps)
        why = why ? why : why_not(step);
    return !why ||
           rc_fail(error, "the rule \"%.300s\" cannot work with --engine: %s", rule->spelling, why);
}

/* No rule that asks for this is accepted. */
static void restart(rc_engine *engine)
{
    rc_ledger_error(((rl_relay *)engine)->ledger, "a real engine is never restarted");
}

typedef struct closing {
    rl_relay *relay;
    rl_wait wait;
    rc_timer *timer;
    rc_callback done;
    void *arg;
} closing;

static void on_swept(void *arg)
{
    closing *self = arg;
    rl_events_stop(self->relay);
    rl_inventory_free(self->relay);
    free(self->relay);
    self->done(self->arg);
    free(self);
}

static void on_creates_landed(void *arg)
{
    closing *self = arg;
    rl_relay *relay = self->relay;
    rl_exchanges_abort(relay, false);
    if (relay->changes > 0)
        rc_timer_start(&self->timer, relay->engine.loop, CLOSING_STEP_MS, on_creates_landed, self);
    else if (relay->keep)
        on_swept(self);
    else
        rl_sweep(relay, on_swept, self);
}

/* A create that has been sent will land, and only its answer can say what it made. */
static void close_relay(rc_engine *engine, rc_callback done, void *arg)
{
    closing *self = rc_alloc(sizeof *self);
    *self = (closing){.relay = (rl_relay *)engine, .done = done, .arg = arg};
    rl_exchanges_abort(self->relay, true);
    rl_wait_start(&self->wait, self->relay, RC_CREATES, on_creates_landed, self);
}

rc_engine *rc_relay_open(rc_host *host, const char *address, bool keep, rc_error *error)
{
    static const rc_engine_ops ops = {rl_serve, rl_change_container, restart, rl_review,
                                      close_relay};
    rl_address engine;
    if (!read_address(&engine, host->loop, address, error))
        return NULL;
    rl_relay *relay = rc_alloc(sizeof *relay);
    *relay = (rl_relay){.base = {&ops}, .engine = engine, .ledger = host->ledger, .keep = keep};
    rc_list_init(&relay->exchanges);
    rc_list_init(&relay->things);
    rl_events_start(relay);
    return &relay->base;
}
