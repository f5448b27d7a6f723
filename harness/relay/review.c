/* The two walks over the program's objects. The review brings the ledger up to date: it lets the
 * calls under way land, and inspects each. The sweep removes each by its id. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "relay/recorder.h"

/* A container that removes itself may be in its last moments when the program ends. */
#define LAST_MOMENTS_US ((uint64_t)2 * 1000 * 1000)

enum {
    AGAIN_MS = 20,
    TRIES = 6,
    LONGEST_PAUSE_MS = 320,
    MOST_NAMED = 20,
};

typedef struct walk {
    rl_relay *relay;
    rl_query *query;
    rc_timer *again;
    rc_vec objects;
    size_t next;
    uint64_t start_us; /* of the review, or of the sweep's work on one object */
    rc_callback done;
    void *arg;
    /* The review's. */
    bool final;
    rl_wait wait;
    /* The sweep's, for one object. */
    unsigned tries;
    uint64_t pause_ms;
} walk;

static void finish(walk *self)
{
    const rc_callback done = self->done;
    void *arg = self->arg;
    rc_vec_free(&self->objects, rl_object_unref);
    free(self);
    done(arg);
}

static void fail(walk *self, const rl_reply *reply)
{
    rc_ledger_error(self->relay->ledger, "%s", reply->problem);
    finish(self);
}

static bool is_late(const walk *self)
{
    return rc_now_us() - self->start_us >= self->relay->engine.timeout_ms * 1000;
}

static bool is_going(const walk *self, const cJSON *container)
{
    const char *state = rc_json_string(rc_json_get(container, "State"), "Status", "");
    const bool by_itself = rc_json_bool(rc_json_get(container, "HostConfig"), "AutoRemove", false);
    const uint64_t waited_us = rc_now_us() - self->start_us;
    if (strcmp(state, "removing") == 0 || (by_itself && strcmp(state, "exited") == 0))
        return !is_late(self);
    return self->final && by_itself && strcmp(state, "running") == 0 && waited_us < LAST_MOMENTS_US;
}

static void inspect_next(void *arg);

static void on_inspected(void *arg, const rl_reply *reply)
{
    walk *self = arg;
    rl_object *object = self->objects.items[self->next];
    if (reply->status == 404) {
        rl_inventory_mark_gone(self->relay, object, 0);
    } else if (!rl_found_id(reply, object->kind)) {
        fail(self, reply);
        return;
    } else if (object->resource && object->kind == RC_RESOURCE_CONTAINER) {
        rl_inventory_update(self->relay, object, reply->json);
        if (is_going(self, reply->json)) {
            rc_timer_start(&self->again, self->relay->engine.loop, AGAIN_MS, inspect_next, self);
            return;
        }
    }
    self->next++;
    inspect_next(self);
}

static void on_pinged(void *arg, const rl_reply *reply)
{
    if (reply->status == 200)
        finish(arg);
    else
        fail(arg, reply);
}

/* It ends with a ping, so that an engine which is gone is noticed even if nothing is left. */
static void inspect_next(void *arg)
{
    walk *self = arg;
    for (; self->next < self->objects.count; self->next++) {
        const rl_object *object = self->objects.items[self->next];
        if (object->resource) {
            rl_query_start(&self->query, &self->relay->engine, rl_inspect_routes[object->kind],
                           object->id, on_inspected, self);
            return;
        }
    }
    rl_query_start(&self->query, &self->relay->engine, "GET /_ping", NULL, on_pinged, self);
}

static void review_objects(void *arg)
{
    walk *self = arg;
    self->start_us = rc_now_us();
    rl_inventory_list(self->relay, &self->objects);
    inspect_next(self);
}

static void review_execs(void *arg)
{
    rl_execs_review(((walk *)arg)->relay, review_objects, arg);
}

static void review_tags(void *arg)
{
    rl_tags_review(((walk *)arg)->relay, review_execs, arg);
}

static void on_landed(void *arg)
{
    walk *self = arg;
    if (self->final && self->relay->recording)
        rl_record_finish(&self->wait, self->relay, review_tags, self);
    else
        review_tags(self);
}

void rl_review(rc_engine *engine, bool final, rc_callback done, void *arg)
{
    walk *self = rc_alloc(sizeof *self);
    *self = (walk){.relay = (rl_relay *)engine, .final = final, .done = done, .arg = arg};
    rl_wait_start(&self->wait, self->relay, final ? 0 : RC_CREATES | RC_REMOVES | RC_CHANGES_TAGS,
                  on_landed, self);
}

static void name_what_stays(const walk *self)
{
    rc_buf list = RC_BUF(RC_MIB);
    size_t count = 0;
    RC_EACH (i, const rl_object *, object, &self->objects) {
        if (!object->resource)
            continue;
        if (count < MOST_NAMED)
            rc_buf_printf(&list, "%s%s %.200s", count > 0 ? ", " : "",
                          rc_resource_names[object->kind], object->name);
        count++;
    }
    if (count > MOST_NAMED)
        rc_buf_printf(&list, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        rc_ledger_append_error(self->relay->ledger, "left on the engine: %s", rc_buf_text(&list));
    rc_buf_free(&list);
}

static void remove_next(walk *self);
static void try_once(void *arg);

static void on_removed(void *arg, const rl_reply *reply)
{
    walk *self = arg;
    rl_object *object = self->objects.items[self->next];
    /* A forced delete meets 409 only while another removal is in progress. */
    const bool going = reply->status == 409 && object->kind == RC_RESOURCE_CONTAINER;
    if (!going)
        self->tries++;
    const bool may_retry = going ? !is_late(self) : self->tries < TRIES;
    if (reply->status / 100 == 2 || reply->status == 404) {
        rl_inventory_mark_gone(self->relay, object, 0);
    } else if (reply->status && may_retry) {
        rc_timer_start(&self->again, self->relay->engine.loop, self->pause_ms, try_once, self);
        if (self->pause_ms < LONGEST_PAUSE_MS)
            self->pause_ms *= 2;
        return;
    } else {
        rc_ledger_error(self->relay->ledger, "%s", reply->problem);
    }
    self->next = reply->status ? self->next + 1 : self->objects.count;
    remove_next(self);
}

/* A volume that has gone since the last try may have a namesake by now. */
static void try_once(void *arg)
{
    /* Without `v`: a container may share someone else's anonymous volumes. */
    static const char *const routes[RL_KINDS] = {"DELETE /containers/*?force=1",
                                                 "DELETE /networks/*", "DELETE /volumes/*"};
    walk *self = arg;
    const rl_object *object = self->objects.items[self->next];
    if (object->resource)
        rl_query_start(&self->query, &self->relay->engine, routes[object->kind], object->id,
                       on_removed, self);
    else
        remove_next(self);
}

static void on_stopped(void *arg, const rl_reply *reply)
{
    (void)reply;
    try_once(arg);
}

/* With events missed, a named volume may be someone else's by now. */
static bool is_to_go(const walk *self, const rl_object *object)
{
    return object->resource && !(self->relay->missed_events && object->kind == RC_RESOURCE_VOLUME &&
                                 !object->anonymous);
}

static void remove_next(walk *self)
{
    while (self->next < self->objects.count && !is_to_go(self, self->objects.items[self->next]))
        self->next++;
    if (self->next == self->objects.count) {
        name_what_stays(self);
        finish(self);
        return;
    }
    self->tries = 0;
    self->pause_ms = AGAIN_MS;
    self->start_us = rc_now_us();
    const rl_object *object = self->objects.items[self->next];
    if (self->relay->podman && object->kind == RC_RESOURCE_CONTAINER)
        rl_query_start(&self->query, &self->relay->engine, RL_STOP_AT_ONCE, object->id, on_stopped,
                       self);
    else
        try_once(self);
}

/* Podman keeps a container whose namespaces another shares, and that other is the younger. */
static void put_youngest_container_first(rc_vec *objects)
{
    size_t count = 0;
    RC_EACH (i, const rl_object *, object, objects)
        count += object->kind == RC_RESOURCE_CONTAINER;
    for (size_t i = 0; i < count / 2; i++) {
        void *older = objects->items[i];
        objects->items[i] = objects->items[count - 1 - i];
        objects->items[count - 1 - i] = older;
    }
}

void rl_sweep(rl_relay *relay, rc_callback done, void *arg)
{
    walk *self = rc_alloc(sizeof *self);
    *self = (walk){.relay = relay, .done = done, .arg = arg};
    rl_inventory_list(relay, &self->objects);
    put_youngest_container_first(&self->objects);
    remove_next(self);
}
