#include "relay/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

rl_thing *rl_thing_ref(rl_thing *thing)
{
    if (thing)
        thing->references++;
    return thing;
}

void rl_thing_unref(void *thing)
{
    rl_thing *self = thing;
    if (!self || --self->references > 0)
        return;
    rc_vec_free(&self->uses, rl_thing_unref);
    free(self->id);
    free(self->name);
    free(self);
}

const char *rl_name_in(const cJSON *inspected)
{
    const char *name = rc_json_string(inspected, "Name", NULL);
    return name ? name + (*name == '/') : NULL;
}

static void strike(rl_relay *relay, rl_thing *thing, uint64_t seq)
{
    if (thing->ours && relay->prunes > 0)
        rc_map_put(&relay->gone_in_prunes[thing->kind],
                   thing->kind == RC_RESOURCE_NETWORK ? thing->name : thing->id, relay);
    rc_ledger_gone(relay->ledger, thing->resource, seq);
    thing->resource = NULL;
    rc_map_remove(&relay->by_id[thing->kind], thing->id);
    rc_list_remove(&thing->link);
    rl_thing_unref(thing);
}

/* A volume has only its name, which can be used again. Its event, when it comes, must not be taken
 * for the end of the next volume of that name. */
void rl_inventory_strike(rl_relay *relay, rl_thing *thing, uint64_t seq)
{
    if (!thing->resource)
        return;
    if (thing->kind == RC_RESOURCE_VOLUME && !thing->anonymous) {
        size_t *count = rc_map_get(&relay->unannounced, thing->id);
        if (!count)
            rc_map_put(&relay->unannounced, thing->id, count = rc_alloc(sizeof *count));
        ++*count;
    }
    strike(relay, thing, seq);
}

void rl_inventory_announce(rl_relay *relay, rc_resource_kind kind, const char *id)
{
    size_t *count = kind == RC_RESOURCE_VOLUME ? rc_map_get(&relay->unannounced, id) : NULL;
    rl_thing *thing = rl_inventory_own(relay, kind, id);
    if (count && --*count == 0)
        free(rc_map_remove(&relay->unannounced, id));
    else if (!count && thing)
        strike(relay, thing, 0);
}

rl_thing *rl_inventory_enter(rl_relay *relay, const rc_birth *birth)
{
    const bool ours = birth->origin == RC_MADE_BY_PROGRAM;
    rl_thing *thing = rc_map_get(&relay->by_id[birth->kind], birth->id);
    if (thing && (thing->ours || !ours))
        return thing;
    if (thing) /* a bystander had this name once */
        strike(relay, thing, 0);
    thing = rc_alloc(sizeof *thing);
    *thing = (rl_thing){.references = 1,
                        .kind = birth->kind,
                        .id = rc_strdup(birth->id),
                        .name = rc_strdup(birth->name ? birth->name : birth->id),
                        .ours = ours,
                        .anonymous = birth->anonymous,
                        .resource = rc_ledger_made(relay->ledger, birth)};
    rc_list_append(&relay->things, &thing->link);
    rc_map_put(&relay->by_id[thing->kind], thing->id, thing);
    return thing;
}

rl_thing *rl_inventory_own(const rl_relay *relay, rc_resource_kind kind, const char *id)
{
    rl_thing *thing = rc_map_get(&relay->by_id[kind], id);
    return thing && thing->ours ? thing : NULL;
}

rl_thing *rl_inventory_own_named(const rl_relay *relay, rc_resource_kind kind, const char *name)
{
    for (rc_link *at = relay->things.next; at != &relay->things; at = at->next) {
        rl_thing *thing = RC_OWNER(at, rl_thing, link);
        if (thing->ours && thing->kind == kind && strcmp(thing->name, name) == 0)
            return thing;
    }
    return NULL;
}

void rl_inventory_list(const rl_relay *relay, rc_vec *things)
{
    for (rc_resource_kind kind = 0; kind < RL_KINDS; kind++) {
        for (rc_link *at = relay->things.next; at != &relay->things; at = at->next) {
            rl_thing *thing = RC_OWNER(at, rl_thing, link);
            if (thing->ours && thing->kind == kind)
                rc_vec_push(things, rl_thing_ref(thing));
        }
    }
}

void rl_inventory_rename(const rl_relay *relay, rl_thing *thing, const char *name)
{
    if (!thing->resource || !name)
        return;
    free(thing->name);
    thing->name = rc_strdup(name + (*name == '/'));
    rc_ledger_renamed(relay->ledger, thing->resource, thing->name);
}

static void hold(const rl_relay *relay, rl_thing *container, rl_thing *held)
{
    if (!held)
        return;
    rc_vec_push(&container->uses, rl_thing_ref(held));
    rc_ledger_uses(relay->ledger, container->resource, held->resource, true);
}

void rl_inventory_update(const rl_relay *relay, rl_thing *container, const cJSON *inspected)
{
    const bool running = rc_json_bool(rc_json_get(inspected, "State"), "Running", false);
    const cJSON *networks = rc_json_get(rc_json_get(inspected, "NetworkSettings"), "Networks");
    const cJSON *item;
    const rl_thing *held;
    rl_inventory_rename(relay, container, rl_name_in(inspected));
    rc_ledger_running(relay->ledger, container->resource, running);
    RC_EACH (i, held, &container->uses) {
        if (held->resource)
            rc_ledger_uses(relay->ledger, container->resource, held->resource, false);
    }
    rc_vec_free(&container->uses, rl_thing_unref);
    cJSON_ArrayForEach (item, rc_json_get(inspected, "Mounts"))
        hold(relay, container,
             rl_inventory_own(relay, RC_RESOURCE_VOLUME, rc_json_string(item, "Name", "")));
    /* Only a running container keeps a network from being removed. */
    for (item = running && networks ? networks->child : NULL; item; item = item->next)
        hold(relay, container,
             rl_inventory_own(relay, RC_RESOURCE_NETWORK, rc_json_string(item, "NetworkID", "")));
}

void rl_inventory_free(rl_relay *relay)
{
    for (rc_link *link; (link = rc_list_shift(&relay->things));)
        rl_thing_unref(RC_OWNER(link, rl_thing, link));
    for (size_t kind = 0; kind < RL_KINDS; kind++)
        rc_map_free(&relay->by_id[kind], NULL);
    rc_map_free(&relay->unannounced, free);
}
