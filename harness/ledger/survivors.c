/* Reads the ledger for a judgement: what survived, and whether it could have been removed. */
#include "base/json.h"
#include "ledger/internal.h"
#include "ledger/judgement.h"
#include "scenario/allow.h"

typedef struct inquiry {
    rc_judgement *judgement;
    rc_is_barred is_barred;
    void *arg;
    rc_map inherited[RC_ENGINE_KINDS]; /* by id: the rc_fate that a thing gets from its holder */
} inquiry;

static bool barred(const inquiry *asking, rc_call_type type, const char *query)
{
    return asking->is_barred(asking->arg, type, query);
}

static bool container_is_stuck(const inquiry *asking, const rc_resource *container)
{
    const bool can_stop =
        !barred(asking, RC_CALL_CONTAINER_STOP, "") || !barred(asking, RC_CALL_CONTAINER_KILL, "");
    if (!barred(asking, RC_CALL_CONTAINER_DELETE, "force=1") ||
        !barred(asking, RC_CALL_CONTAINER_DELETE, "force=1&v=1"))
        return false;
    if (container->running && !can_stop)
        return true;
    return !(container->running && container->auto_remove) &&
           barred(asking, RC_CALL_CONTAINER_DELETE, "") &&
           barred(asking, RC_CALL_CONTAINER_DELETE, "v=1");
}

static bool is_blocked(const inquiry *asking, const rc_resource *resource)
{
    bool tried = false;
    const rc_entry *attempt;
    RC_EACH (i, attempt, &resource->attempts)
        tried = tried || attempt->call.barred;
    if (!tried)
        return false;
    if (resource->kind == RC_RESOURCE_CONTAINER)
        return container_is_stuck(asking, resource);
    if (resource->kind == RC_RESOURCE_NETWORK)
        return barred(asking, RC_CALL_NETWORK_DELETE, "");
    return barred(asking, RC_CALL_VOLUME_DELETE, "") &&
           barred(asking, RC_CALL_VOLUME_DELETE, "force=1");
}

static cJSON *describe(const rc_resource *resource)
{
    const char *detail = resource->anonymous ? "anonymous" : NULL;
    if (resource->kind == RC_RESOURCE_CONTAINER)
        detail = resource->running ? "running" : "not running";
    cJSON *survivor = rc_survivor_new(resource->kind, resource->id, resource->name, detail);
    rc_survivor_set_maker(survivor, resource->made_seq, rc_calls[resource->made_by].name);
    const rc_entry *attempt;
    RC_EACH (i, attempt, &resource->attempts) {
        cJSON *item = rc_json_append_object(cJSON_GetObjectItem(survivor, "attempts"));
        rc_entry_put_result(item, attempt);
        if (i < resource->early_attempts)
            cJSON_AddTrueToObject(item, "early");
    }
    return survivor;
}

/* A blocked container blocks all that it holds. An allowed one keeps its anonymous volumes. */
static void pass_on(inquiry *asking, const rc_resource *container, rc_fate fate)
{
    static rc_fate fates[] = {RC_LEAKED, RC_BLOCKED, RC_ALLOWED};
    const rc_resource *held;
    RC_EACH (i, held, &container->uses) {
        if (!held->gone && (fate == RC_BLOCKED || (fate == RC_ALLOWED && held->anonymous)))
            rc_map_put(&asking->inherited[held->kind], held->id, &fates[fate]);
    }
}

static void judge(inquiry *asking, const rc_resource *resource, bool hung)
{
    cJSON *survivor = describe(resource);
    const rc_fate *inherited = rc_map_get(&asking->inherited[resource->kind], resource->id);
    rc_fate fate = inherited ? *inherited : RC_LEAKED;
    if (rc_allows(asking->judgement->allowances, survivor, resource->labels))
        fate = RC_ALLOWED;
    else if (hung && fate != RC_ALLOWED)
        fate = RC_STILL_ALIVE;
    else if (fate == RC_LEAKED && is_blocked(asking, resource))
        fate = RC_BLOCKED;
    pass_on(asking, resource, fate);
    rc_judgement_survivor(asking->judgement, survivor, fate);
}

static void put_lives(cJSON *array, const rc_link *resources)
{
    for (rc_link *at = resources->next; at != resources; at = at->next) {
        const rc_resource *resource = RC_OWNER(at, rc_resource, link);
        if (resource->origin == RC_BYSTANDER && !resource->touched)
            continue;
        cJSON *life = rc_json_append_object(array);
        cJSON_AddStringToObject(life, "kind", rc_resource_names[resource->kind]);
        rc_json_add_text(life, "id", resource->id);
        rc_json_add_text(life, "name", resource->name);
        if (resource->auto_remove)
            cJSON_AddTrueToObject(life, "auto_remove");
        rc_put_ms(life, "made_ms", resource->made_us);
        if (resource->gone)
            rc_put_ms(life, "gone_ms", resource->gone_us);
    }
}

static void put_record(rc_judgement *judgement, const rc_ledger *ledger)
{
    cJSON *run = judgement->run;
    const char *text;
    RC_EACH (i, text, &ledger->touches)
        rc_judgement_reason(judgement, RC_VERDICT_WRONG, "%s", text);
    RC_EACH (i, text, &ledger->unsupported) {
        rc_json_add_text(cJSON_GetObjectItem(run, "unsupported"), NULL, text);
        rc_judgement_reason(judgement, RC_VERDICT_UNREACHED, "the fake lacks %s", text);
    }
    rc_json_add_text(run, "error", ledger->error);
    cJSON *lives = cJSON_AddArrayToObject(run, "resources");
    put_lives(lives, &ledger->gone);
    put_lives(lives, &ledger->alive);
    cJSON_AddItemToObject(run, "trace", rc_trace_json(&ledger->trace));
    cJSON_AddNumberToObject(run, "trace_dropped", (double)ledger->trace.dropped);
    rc_put_ms(run, "duration_ms", rc_trace_now_us(&ledger->trace));
    cJSON_AddItemToObject(run, "secrets", rc_ledger_secrets_json(ledger));
}

void rc_judge_ledger(rc_judgement *judgement, const rc_ledger *ledger, bool hung,
                     rc_is_barred is_barred, void *arg)
{
    inquiry asking = {.judgement = judgement, .is_barred = is_barred, .arg = arg};
    /* Containers come first, so that what they hold can take after them. */
    for (rc_resource_kind kind = 0; kind < RC_ENGINE_KINDS; kind++) {
        for (rc_link *at = ledger->alive.next; at != &ledger->alive; at = at->next) {
            const rc_resource *resource = RC_OWNER(at, rc_resource, link);
            if (resource->kind == kind && resource->origin != RC_BYSTANDER)
                judge(&asking, resource, hung);
        }
        rc_map_free(&asking.inherited[kind], NULL);
        judgement->checked[kind] = !ledger->error;
    }
    judgement->tested = judgement->tested || ledger->had_work;
    put_record(judgement, ledger);
}
