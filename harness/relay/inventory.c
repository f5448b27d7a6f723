#include "relay/inventory.h"

#include <stdlib.h>
#include <string.h>

rl_object *rl_object_ref(rl_object *object)
{
    if (object)
        object->references++;
    return object;
}

void rl_object_unref(void *object)
{
    rl_object *self = object;
    if (!self)
        return;
    self->references--;
    if (self->references > 0)
        return;
    rc_vec_free(&self->uses, rl_object_unref);
    free(self->id);
    free(self->name);
    free(self);
}

const char *rl_name_in(const cJSON *inspected)
{
    return rl_without_slash(rc_json_string(inspected, "Name", NULL));
}

static void mark_gone(rl_relay *relay, rl_object *object, uint64_t seq)
{
    if (object->ours && relay->prunes > 0)
        rc_map_put(&relay->gone_in_prunes[object->kind],
                   object->kind == RC_RESOURCE_NETWORK ? object->name : object->id, relay);
    rc_ledger_gone(relay->ledger, object->resource, seq);
    object->resource = NULL;
    rc_map_remove(&relay->by_id[object->kind], object->id);
    rc_list_remove(&object->link);
    rl_object_unref(object);
}

/* A volume has only its name, which can be used again. Its event, when it comes, must not be taken
 * for the end of the next volume of that name. */
void rl_inventory_mark_gone(rl_relay *relay, rl_object *object, uint64_t seq)
{
    if (!object->resource)
        return;
    if (object->kind == RC_RESOURCE_VOLUME && !object->anonymous) {
        size_t *count = rc_map_get(&relay->events_due, object->id);
        count = count ? count : rc_alloc(sizeof *count);
        rc_map_put(&relay->events_due, object->id, count);
        ++*count;
    }
    mark_gone(relay, object, seq);
}

void rl_inventory_on_destroy(rl_relay *relay, rc_resource_kind kind, const char *id)
{
    size_t *count = kind == RC_RESOURCE_VOLUME ? rc_map_get(&relay->events_due, id) : NULL;
    rl_object *object = rl_inventory_own(relay, kind, id);
    if (count && *count > 1)
        --*count;
    else if (count)
        free(rc_map_remove(&relay->events_due, id));
    else if (object)
        mark_gone(relay, object, 0);
}

rl_object *rl_inventory_enter(rl_relay *relay, const rc_birth *birth)
{
    const bool ours = birth->origin == RC_MADE_BY_PROGRAM;
    rl_object *object = rc_map_get(&relay->by_id[birth->kind], birth->id);
    if (object && (object->ours || !ours))
        return object;
    if (object) /* a bystander had this name once */
        mark_gone(relay, object, 0);
    object = rc_alloc(sizeof *object);
    *object = (rl_object){.references = 1,
                          .kind = birth->kind,
                          .id = rc_strdup(birth->id),
                          .name = rc_strdup(birth->name ? birth->name : birth->id),
                          .ours = ours,
                          .anonymous = birth->anonymous,
                          .resource = rc_ledger_made(relay->ledger, birth)};
    rc_list_append(&relay->objects, &object->link);
    rc_map_put(&relay->by_id[object->kind], object->id, object);
    return object;
}

rl_object *rl_inventory_own(const rl_relay *relay, rc_resource_kind kind, const char *id)
{
    rl_object *object = rc_map_get(&relay->by_id[kind], id);
    return object && object->ours ? object : NULL;
}

rl_object *rl_inventory_own_named(const rl_relay *relay, rc_resource_kind kind, const char *name)
{
    RC_LIST_EACH (rl_object, object, &relay->objects, link) {
        if (object->ours && object->kind == kind && strcmp(object->name, name) == 0)
            return object;
    }
    return NULL;
}

void rl_inventory_list(const rl_relay *relay, rc_vec *objects)
{
    for (rc_resource_kind kind = 0; kind < RL_KINDS; kind++) {
        RC_LIST_EACH (rl_object, object, &relay->objects, link) {
            if (object->ours && object->kind == kind)
                rc_vec_push(objects, rl_object_ref(object));
        }
    }
}

void rl_inventory_rename(const rl_relay *relay, rl_object *object, const char *name)
{
    if (!object->resource || !name)
        return;
    free(object->name);
    object->name = rc_strdup(rl_without_slash(name));
    rc_ledger_renamed(relay->ledger, object->resource, object->name);
}

static void add_use(const rl_relay *relay, rl_object *container, rl_object *used)
{
    if (!used)
        return;
    rc_vec_push(&container->uses, rl_object_ref(used));
    rc_ledger_uses(relay->ledger, container->resource, used->resource, true);
}

void rl_inventory_update(const rl_relay *relay, rl_object *container, const cJSON *inspected)
{
    const bool running = rc_json_bool(rc_json_get(inspected, "State"), "Running", false);
    const cJSON *networks = rc_json_get(rc_json_get(inspected, "NetworkSettings"), "Networks");
    const cJSON *item;
    rl_inventory_rename(relay, container, rl_name_in(inspected));
    rc_ledger_running(relay->ledger, container->resource, running);
    RC_EACH (i, const rl_object *, used, &container->uses) {
        if (used->resource)
            rc_ledger_uses(relay->ledger, container->resource, used->resource, false);
    }
    rc_vec_free(&container->uses, rl_object_unref);
    cJSON_ArrayForEach (item, rc_json_get(inspected, "Mounts"))
        add_use(relay, container,
                rl_inventory_own(relay, RC_RESOURCE_VOLUME, rc_json_string(item, "Name", "")));
    /* On Docker, only a running container keeps a network from being removed. */
    for (item = (running || relay->podman) && networks ? networks->child : NULL; item;
         item = item->next)
        add_use(
            relay, container,
            rl_inventory_own(relay, RC_RESOURCE_NETWORK, rc_json_string(item, "NetworkID", "")));
}

void rl_inventory_free(rl_relay *relay)
{
    for (rc_link *link; (link = rc_list_shift(&relay->objects));)
        rl_object_unref(RC_OWNER(link, rl_object, link));
    for (size_t kind = 0; kind < RL_KINDS; kind++)
        rc_map_free(&relay->by_id[kind], NULL);
    rc_map_free(&relay->events_due, free);
}
