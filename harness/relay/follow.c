/* Follows the calls that change or remove an object, and finds out whose it is. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"
#include "relay/exchange.h"
#include "relay/inventory.h"
#include "relay/ports.h"

typedef struct action {
    rc_resource_kind kind;
    const char *how;        /* for a call about one object */
    const char *pruned_key; /* for a prune: the list in its reply */
} action;

static const action actions[RC_CALL_TYPE_COUNT] = {
    [RC_CALL_CONTAINER_START] = {RC_RESOURCE_CONTAINER, "started", NULL},
    [RC_CALL_CONTAINER_STOP] = {RC_RESOURCE_CONTAINER, "stopped", NULL},
    [RC_CALL_CONTAINER_RESTART] = {RC_RESOURCE_CONTAINER, "restarted", NULL},
    [RC_CALL_CONTAINER_KILL] = {RC_RESOURCE_CONTAINER, "killed", NULL},
    [RC_CALL_CONTAINER_PAUSE] = {RC_RESOURCE_CONTAINER, "paused", NULL},
    [RC_CALL_CONTAINER_UNPAUSE] = {RC_RESOURCE_CONTAINER, "unpaused", NULL},
    [RC_CALL_CONTAINER_RENAME] = {RC_RESOURCE_CONTAINER, "renamed", NULL},
    [RC_CALL_CONTAINER_UPDATE] = {RC_RESOURCE_CONTAINER, "updated", NULL},
    [RC_CALL_CONTAINER_ARCHIVE] = {RC_RESOURCE_CONTAINER, "wrote into", NULL},
    [RC_CALL_NETWORK_CONNECT] = {RC_RESOURCE_CONTAINER, "connected", NULL},
    [RC_CALL_NETWORK_DISCONNECT] = {RC_RESOURCE_CONTAINER, "disconnected", NULL},
    [RC_CALL_CONTAINER_DELETE] = {RC_RESOURCE_CONTAINER, "removed", NULL},
    [RC_CALL_NETWORK_DELETE] = {RC_RESOURCE_NETWORK, "removed", NULL},
    [RC_CALL_VOLUME_DELETE] = {RC_RESOURCE_VOLUME, "removed", NULL},
    [RC_CALL_CONTAINER_PRUNE] = {RC_RESOURCE_CONTAINER, NULL, "ContainersDeleted"},
    [RC_CALL_NETWORK_PRUNE] = {RC_RESOURCE_NETWORK, NULL, "NetworksDeleted"},
    [RC_CALL_VOLUME_PRUNE] = {RC_RESOURCE_VOLUME, NULL, "VolumesDeleted"},
};

/* What a call is about. With none of these, there is no such object. */
typedef struct subject {
    rl_object *own;
    char *id; /* with `name`, if it had to be looked up */
    char *name;
    char *lookup_error; /* why the look-up failed */
} subject;

static const action *action_of(const rl_exchange *exchange)
{
    return &actions[rc_call_type_of(exchange->call)];
}

static const char *own_id(const rl_exchange *exchange)
{
    const subject *about = exchange->notes;
    return about->own ? about->own->id : "";
}

static void send_knowing(void *arg)
{
    rl_exchange *exchange = arg;
    subject *about = exchange->notes;
    about->own =
        rl_object_ref(rl_inventory_own(exchange->relay, action_of(exchange)->kind, about->id));
    rl_ports_before(exchange, own_id(exchange));
}

static void on_looked_up(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    subject *about = exchange->notes;
    const rc_resource_kind kind = action_of(exchange)->kind;
    about->id = rc_strdup_maybe(rl_found_id(reply, kind));
    about->name = rc_strdup_maybe(rl_name_in(reply->json));
    if (!about->id) {
        about->lookup_error = reply->status == 404 ? NULL : rc_strdup(reply->problem);
        rl_exchange_send(exchange);
    } else if (rl_inventory_own(exchange->relay, kind, about->id)) {
        send_knowing(exchange);
    } else {
        /* It may be the work of a create whose answer is still on its way. */
        rl_wait_start(&exchange->wait, exchange->relay, RC_CREATES, send_knowing, exchange);
    }
}

static void before_change(rl_exchange *exchange)
{
    const rc_call_type call = rc_call_type_of(exchange->call);
    const rc_resource_kind kind = action_of(exchange)->kind;
    const char *target = rc_call_target(exchange->call);
    subject *about = exchange->notes = rc_alloc(sizeof *about);
    cJSON *body = NULL;
    if (call == RC_CALL_NETWORK_CONNECT || call == RC_CALL_NETWORK_DISCONNECT) {
        const rc_buf *text = &rc_call_request(exchange->call)->body;
        body = rc_json_parse(rc_buf_text(text), text->length);
        target = cJSON_GetStringValue(cJSON_GetObjectItem(body, "Container"));
    }
    about->own = target ? rl_object_ref(rl_inventory_own(exchange->relay, kind, target)) : NULL;
    if (about->own || !target)
        rl_ports_before(exchange, own_id(exchange));
    else if (call == RC_CALL_VOLUME_DELETE)
        rl_query_volume_to_delete(&exchange->query, &exchange->relay->engine, target, on_looked_up,
                                  exchange);
    else
        rl_query_start(&exchange->query, &exchange->relay->engine, rl_inspect_routes[kind], target,
                       on_looked_up, exchange);
    cJSON_Delete(body);
}

static rl_object *enter_bystander(const rl_exchange *exchange, const char *id, const char *name)
{
    return rl_inventory_enter(exchange->relay, &(rc_birth){.kind = action_of(exchange)->kind,
                                                           .origin = RC_BYSTANDER,
                                                           .id = id,
                                                           .name = name});
}

static void record(const rl_exchange *exchange, rl_object *object)
{
    const rc_call *call = exchange->call;
    const rc_request *request = rc_call_request(call);
    const bool only_unlinks =
        rc_call_type_of(call) == RC_CALL_CONTAINER_DELETE && rc_request_flag(request, "link");
    if (rc_call_is(rc_call_type_of(call), RC_REMOVES) && !only_unlinks)
        rl_inventory_mark_gone(exchange->relay, object, rc_call_seq(call));
    else if (!object->ours)
        rc_ledger_touched(exchange->relay->ledger, object->resource, rc_call_seq(call),
                          only_unlinks ? "unlinked" : action_of(exchange)->how);
    else if (rc_call_type_of(call) == RC_CALL_CONTAINER_RENAME)
        rl_inventory_rename(exchange->relay, object, rc_request_param(request, "name"));
}

static void after_change(rl_exchange *exchange, const rl_reply *reply)
{
    const subject *about = exchange->notes;
    if (reply->status / 100 == 2) {
        if (about->own)
            record(exchange, about->own);
        else if (about->id)
            record(exchange, enter_bystander(exchange, about->id, about->name));
        else if (about->lookup_error)
            rc_ledger_error(
                exchange->relay->ledger, "cannot tell whose %s call #%" PRIu64 " %s: %s",
                rc_resource_names[action_of(exchange)->kind], rc_call_seq(exchange->call),
                action_of(exchange)->how, about->lookup_error);
    }
    rl_ports_after(exchange, own_id(exchange));
}

static void release_change(rl_exchange *exchange)
{
    subject *about = exchange->notes;
    rl_object_unref(about->own);
    free(about->id);
    free(about->name);
    free(about->lookup_error);
    free(about);
}

static void before_prune(rl_exchange *exchange)
{
    exchange->relay->prunes++;
    rl_exchange_send(exchange);
}

/* Networks are listed by name, which two may share, so the program's own are left to the review. */
static void record_pruned(void *arg)
{
    rl_exchange *exchange = arg;
    rl_relay *relay = exchange->relay;
    const rc_resource_kind kind = action_of(exchange)->kind;
    const cJSON *pruned = exchange->notes;
    RC_JSON_EACH (item, pruned) {
        const char *key = cJSON_GetStringValue(item);
        if (!key || rc_map_get(&relay->gone_in_prunes[kind], key) ||
            (kind == RC_RESOURCE_NETWORK && rl_inventory_own_named(relay, kind, key)))
            continue;
        rl_object *own = rl_inventory_own(relay, kind, key);
        rl_inventory_mark_gone(relay, own ? own : enter_bystander(exchange, key, NULL),
                               rc_call_seq(exchange->call));
    }
    rl_exchange_answer(exchange);
}

static void after_prune(rl_exchange *exchange, const rl_reply *reply)
{
    exchange->notes =
        cJSON_Duplicate(rc_json_get(reply->json, action_of(exchange)->pruned_key), true);
    rl_wait_start(&exchange->wait, exchange->relay, RC_CREATES, record_pruned, exchange);
}

static void release_prune(rl_exchange *exchange)
{
    rl_relay *relay = exchange->relay;
    cJSON_Delete(exchange->notes);
    relay->prunes--;
    for (size_t kind = 0; kind < RL_KINDS && relay->prunes == 0; kind++)
        rc_map_free(&relay->gone_in_prunes[kind], NULL);
}

const rl_follower *rl_follower_of(const rc_call *call)
{
    static const rl_follower change = {before_change, after_change, release_change, NULL, NULL};
    static const rl_follower prune = {before_prune, after_prune, release_prune, NULL, NULL};
    const rc_call_type type = rc_call_type_of(call);
    if (rc_call_is(type, RC_CREATES))
        return &rl_create_follower;
    if (rc_call_is(type, RC_BUILDS) || type == RC_CALL_IMAGE_COMMIT ||
        (type == RC_CALL_IMAGE_PULL && rc_request_flag(rc_call_request(call), "fromSrc")))
        return &rl_build_follower;
    if (type == RC_CALL_SYSTEM_OTHER && rc_call_request(call)->upgrade &&
        rc_ends_with(rc_call_request(call)->path, "/grpc"))
        return &rl_buildkit_follower;
    if (rc_call_is(type, RC_CHANGES_TAGS))
        return &rl_tag_follower;
    if (actions[type].pruned_key)
        return &prune;
    return actions[type].how ? &change : NULL;
}
