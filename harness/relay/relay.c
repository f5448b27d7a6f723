/* The relay as an rc_engine: the checks at the start, opening and closing. */
#include "relay/relay.h"

#include <stdlib.h>
#include <string.h>

#include "base/loop.h"
#include "base/text.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "relay/ports.h"
#include "relay/recorder.h"

#define SCHEME "unix://"
#define TIMEOUT_VARIABLE "REAPCHECK_ENGINE_TIMEOUT"

enum {
    DEFAULT_TIMEOUT_MS = 60000,
    CLOSING_STEP_MS = 2,
};

static bool read_address(rl_address *engine, uv_loop_t *loop, const char *url, rc_error *error)
{
    const char *timeout = getenv(TIMEOUT_VARIABLE);
    if (!rc_starts_with(url, SCHEME "/"))
        return rc_fail(error, "--engine takes unix:///PATH, with three slashes, not \"%.200s\"",
                       url);
    *engine = (rl_address){loop, url, url + strlen(SCHEME), DEFAULT_TIMEOUT_MS};
    if (timeout && *timeout &&
        (!rc_parse_duration(&engine->timeout_ms, timeout) || engine->timeout_ms == 0))
        return rc_fail(error, TIMEOUT_VARIABLE " must be a time such as 90s, not \"%.80s\"",
                       timeout);
    return true;
}

typedef struct probe {
    rl_address engine;
    rl_query *query;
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

static bool probe_engine(const char *address, rc_error *error)
{
    uv_loop_t loop;
    probe self = {.error = error};
    if (!read_address(&self.engine, &loop, address, error) || !rc_loop_open(&loop, error))
        return false;
    rl_query_start(&self.query, &self.engine, "GET /version", NULL, on_probed, &self);
    rc_loop_finish(&loop);
    return self.good;
}

static void on_swept(void *arg)
{
    rl_relay *relay = arg;
    rl_events_stop(relay);
    rl_ports_free(relay);
    rl_inventory_free(relay);
    rc_vec_free(&relay->execs, free);
    rc_vec_free(&relay->images, free);
    relay->closed(relay->closed_arg);
    free(relay);
}

static void sweep_images(void *relay)
{
    rl_images_sweep(relay, on_swept, relay);
}

static void sweep_tags(void *relay)
{
    rl_tags_sweep(relay, sweep_images, relay);
}

static void on_creates_landed(void *arg)
{
    rl_relay *relay = arg;
    rl_exchanges_abort(relay, false);
    if (relay->changes > 0)
        rc_timer_start(&relay->closing.timer, relay->engine.loop, CLOSING_STEP_MS,
                       on_creates_landed, relay);
    else if (relay->keep)
        on_swept(relay);
    else
        rl_sweep(relay, sweep_tags, relay);
}

/* A create that has been sent will land, and only its answer can say what it made. */
static void close_relay(rc_engine *engine, rc_callback done, void *arg)
{
    rl_relay *relay = (rl_relay *)engine;
    relay->closed = done;
    relay->closed_arg = arg;
    rl_record_stop(relay);
    rl_exchanges_abort(relay, true);
    rl_wait_start(&relay->closing, relay, RC_CREATES | RC_CHANGES_TAGS | RC_BUILDS,
                  on_creates_landed, relay);
}

static rc_engine *open_relay(rc_host *host, const rc_engine_options *options, rc_error *error)
{
    rl_address engine;
    if (!read_address(&engine, host->loop, options->address, error))
        return NULL;
    rl_relay *relay = rc_alloc(sizeof *relay);
    *relay = (rl_relay){.base = {&rc_relay_engine},
                        .engine = engine,
                        .ledger = host->ledger,
                        .keep = options->keep,
                        .guards = options->guards,
                        .recording = options->recording};
    rc_list_init(&relay->exchanges);
    rc_list_init(&relay->objects);
    rl_events_start(relay);
    rl_ports_init(relay, host);
    return &relay->base;
}

const rc_engine_ops rc_relay_engine = {
    .capabilities = RC_CAN_KILL | RC_CAN_VANISH | RC_CAN_PAUSE | RC_CAN_KEEP,
    .probe = probe_engine,
    .open = open_relay,
    .serve = rl_serve,
    .change_container = rl_change_container,
    .find_service = rl_find_service,
    .sync = rl_review,
    .close = close_relay,
};
