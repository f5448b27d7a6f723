/* Copies the ledger into a result: what survived, and whether it could have been removed. */
#include "base/text.h"
#include "ledger/internal.h"
#include "ledger/tags.h"

typedef struct listing {
    rc_result *result;
    const rc_ledger *ledger;
    const rc_vec *allowances;
    bool hung;
    rc_is_barred is_barred;
    void *arg;
    rc_map users[RC_ENGINE_KINDS]; /* by id: the rc_survivor that a network or volume takes after */
} listing;

static bool barred(const listing *self, rc_call_type type, const char *query)
{
    return self->is_barred(self->arg, type, query);
}

/* A rule may refuse only some signals or time-outs. A stop ends in KILL whatever it begins with. */
static bool can_be_stopped(const listing *self, const rc_resource *container)
{
    static const char *const stops[] = {"", "t=0", "t=7", "signal=KILL", "signal=QUIT&t=7"};
    static const char *const kills[] = {"signal=TERM", "signal=INT", "signal=QUIT", "signal=HUP"};
    bool can = !barred(self, RC_CALL_CONTAINER_KILL, "");
    for (size_t i = 0; i < RC_COUNT(stops); i++)
        can = can || !barred(self, RC_CALL_CONTAINER_STOP, stops[i]);
    for (size_t i = 0; i < RC_COUNT(kills) && !container->ignores_signals; i++)
        can = can || !barred(self, RC_CALL_CONTAINER_KILL, kills[i]);
    return can;
}

static bool container_is_stuck(const listing *self, const rc_resource *container)
{
    if (!barred(self, RC_CALL_CONTAINER_DELETE, "force=1") ||
        !barred(self, RC_CALL_CONTAINER_DELETE, "force=1&v=1"))
        return false;
    if (container->running && !can_be_stopped(self, container))
        return true;
    return !(container->running && container->auto_remove) &&
           barred(self, RC_CALL_CONTAINER_DELETE, "") &&
           barred(self, RC_CALL_CONTAINER_DELETE, "v=1");
}

static bool is_blocked(const listing *self, const rc_resource *resource)
{
    bool tried = false;
    RC_EACH (i, const rc_entry *, attempt, &resource->attempts)
        tried = tried || attempt->call.barred;
    if (!tried)
        return false;
    if (resource->kind == RC_RESOURCE_CONTAINER)
        return container_is_stuck(self, resource);
    if (resource->kind == RC_RESOURCE_NETWORK)
        return barred(self, RC_CALL_NETWORK_DELETE, "");
    const rc_call_type removal =
        resource->kind == RC_RESOURCE_IMAGE ? RC_CALL_IMAGE_DELETE : RC_CALL_VOLUME_DELETE;
    return barred(self, removal, "") && barred(self, removal, "force=1");
}

/* A blocked container blocks all that it uses. An allowed one keeps its anonymous volumes. */
static void pass_on(listing *self, const rc_resource *container, rc_survivor *survivor)
{
    RC_EACH (i, const rc_resource *, used, &container->uses) {
        rc_map *users = &self->users[used->kind];
        const bool binds = survivor->fate == RC_FATE_BLOCKED ||
                           (survivor->fate == RC_FATE_ALLOWED && used->anonymous);
        const bool first_leak = survivor->fate == RC_FATE_LEAKED && !rc_map_get(users, used->id);
        if (!used->gone && (binds || first_leak))
            rc_map_put(users, used->id, survivor);
    }
}

static rc_fate fate_of(const listing *self, const rc_resource *resource, const rc_survivor *user)
{
    const char *name = resource->name ? resource->name : resource->id;
    const rc_fate inherited = user ? user->fate : RC_FATE_LEAKED;
    if (inherited == RC_FATE_ALLOWED ||
        rc_allows(self->allowances, resource->kind, name, resource->labels))
        return RC_FATE_ALLOWED;
    if (self->hung)
        return RC_FATE_ALIVE_AT_HANG;
    return is_blocked(self, resource) ? RC_FATE_BLOCKED : inherited;
}

/* Its own attempts, and among them the prunes of its kind that were refused while it was there. */
static rc_vec attempts_on(const listing *self, const rc_resource *resource)
{
    rc_vec all = {0};
    size_t own = 0;
    RC_EACH (i, rc_entry *, prune, &self->ledger->prunes) {
        const bool worked = prune->call.applied && prune->call.status < 400;
        if (worked || prune->seq < resource->made_seq || resource->running ||
            !rc_starts_with(rc_calls[prune->call.type].name, rc_resource_names[resource->kind]))
            continue;
        while (own < resource->attempts.count &&
               (own < resource->early_attempts ||
                ((rc_entry *)resource->attempts.items[own])->seq < prune->seq))
            rc_vec_push(&all, resource->attempts.items[own++]);
        rc_vec_push(&all, prune);
    }
    while (own < resource->attempts.count)
        rc_vec_push(&all, resource->attempts.items[own++]);
    return all;
}

static void add_survivor(listing *self, const rc_resource *resource)
{
    const rc_vec *survivors = &self->result->survivors;
    const rc_survivor *user = rc_map_get(&self->users[resource->kind], resource->id);
    rc_survivor survivor = {
        .kind = resource->kind,
        .fate = fate_of(self, resource, user),
        .id = resource->id,
        .name = resource->name,
        .running = resource->running,
        .anonymous = resource->anonymous,
        .in_use = user && user->fate == RC_FATE_LEAKED,
        .made_seq = resource->made_seq,
        .made_by = resource->made_by,
        .ordinal = resource->ordinal,
        .attempts = attempts_on(self, resource),
        .early_attempts = resource->early_attempts,
    };
    rc_result_add_survivor(self->result, &survivor);
    rc_vec_free(&survivor.attempts, NULL);
    pass_on(self, resource, survivors->items[survivors->count - 1]);
}

static void list_images(const listing *self, const rc_ledger *ledger)
{
    RC_LIST_EACH (const rc_tag, tag, &ledger->tags, link) {
        const rc_resource *image = tag->resource;
        if (image)
            rc_result_add_survivor(
                self->result,
                &(rc_survivor){RC_RESOURCE_IMAGE, fate_of(self, image, NULL), image->id,
                               image->name, tag->before ? "moved from another image" : NULL,
                               .made_seq = image->made_seq, .made_by = image->made_by,
                               .attempts = image->attempts});
    }
    self->result->checked[RC_RESOURCE_IMAGE] = !ledger->error;
}

/* By ending the container's processes, or by another exec. */
static bool can_stop_execs(const listing *self)
{
    return can_be_stopped(self, &(rc_resource){.ignores_signals = false}) ||
           !(barred(self, RC_CALL_EXEC_CREATE, "") || barred(self, RC_CALL_EXEC_START, ""));
}

void rc_ledger_list_survivors(rc_result *result, const rc_ledger *ledger, const rc_vec *allowances,
                              bool hung, rc_is_barred is_barred, void *arg)
{
    listing self = {result, ledger, allowances, hung, is_barred, .arg = arg};
    /* Containers come first, so that what they use can take after them. */
    for (rc_resource_kind kind = 0; kind < RC_ENGINE_KINDS; kind++) {
        RC_LIST_EACH (const rc_resource, resource, &ledger->alive, link) {
            if (resource->kind == kind && resource->origin != RC_BYSTANDER)
                add_survivor(&self, resource);
        }
        rc_map_free(&self.users[kind], NULL);
        result->checked[kind] = !ledger->error;
    }
    if (rc_ledger_checks(ledger, RC_RESOURCE_IMAGE))
        list_images(&self, ledger);
    if (rc_ledger_checks(ledger, RC_RESOURCE_EXEC))
        rc_execs_list_survivors(result, ledger, hung, can_stop_execs(&self));
}

static void add_lifetimes(rc_result *result, const rc_link *resources)
{
    RC_LIST_EACH (const rc_resource, each, resources, link) {
        if (each->origin != RC_BYSTANDER || each->touched)
            rc_result_add_lifetime(result, &(rc_lifetime){each->kind, each->id, each->name,
                                                          each->auto_remove, each->gone,
                                                          each->made_us, each->gone_us,
                                                          each->made_seq, each->removal_seq});
    }
}

void rc_ledger_copy_history(rc_result *result, const rc_ledger *ledger)
{
    const rc_trace *trace = &ledger->trace;
    RC_EACH (i, const rc_reason *, reason, &ledger->seen->reasons)
        rc_result_add_reason(result, reason);
    RC_EACH (i, const rc_guess *, guess, &ledger->seen->guesses)
        rc_result_add_guess(result, guess);
    add_lifetimes(result, &ledger->gone);
    add_lifetimes(result, &ledger->alive);
    RC_LIST_EACH (rc_entry, each, &trace->entries, link)
        rc_vec_push(&result->trace, rc_entry_copy(each));
    RC_LIST_EACH (rc_secret, each, &ledger->secrets, link)
        rc_vec_push(&result->secrets, rc_strdup(each->text));
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        result->calls[type] = trace->arrived[type];
    result->trace_dropped = trace->dropped;
    result->duration_us = rc_trace_now_us(trace);
    result->had_work = ledger->had_work;
    result->error = rc_strdup_maybe(ledger->error);
}
