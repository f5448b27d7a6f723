#include "ledger/judgement.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "scenario/allow.h"

static const char *const fate_keys[] = {"leaks", "blocked", "allowed", "alive"};

static cJSON *list_of(const rc_judgement *judgement, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(judgement->run, key);
}

void rc_judgement_init(rc_judgement *judgement, const char *name, const rc_vec *allowances)
{
    static const char *const lists[] = {"faults", "reasons", "leaks",     "blocked", "allowed",
                                        "alive",  "checked", "unchecked", "unfired", "unsupported"};
    *judgement = (rc_judgement){.run = cJSON_CreateObject(), .allowances = allowances};
    rc_json_add_text(judgement->run, "name", name);
    cJSON_AddNullToObject(judgement->run, "verdict");
    for (size_t i = 0; i < RC_COUNT(lists); i++)
        cJSON_AddArrayToObject(judgement->run, lists[i]);
    for (size_t i = 0; i < RC_VERDICT_COUNT; i++)
        judgement->reasons[i] = cJSON_CreateArray();
}

void rc_judgement_reason(rc_judgement *judgement, rc_verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *reason = rc_vformat(format, args);
    va_end(args);
    rc_json_add_text(judgement->reasons[verdict], NULL, reason);
    free(reason);
}

cJSON *rc_survivor_new(rc_resource_kind kind, const char *id, const char *name, const char *detail)
{
    cJSON *survivor = cJSON_CreateObject();
    cJSON_AddStringToObject(survivor, "kind", rc_resource_names[kind]);
    rc_json_add_text(survivor, "id", id);
    rc_json_add_text(survivor, "name", name);
    rc_json_add_text(survivor, "detail", detail);
    cJSON_AddArrayToObject(survivor, "attempts");
    return survivor;
}

void rc_survivor_set_maker(cJSON *survivor, uint64_t seq, const char *call)
{
    if (seq == 0)
        return;
    cJSON *maker = cJSON_AddObjectToObject(survivor, "made_by");
    cJSON_AddNumberToObject(maker, "seq", (double)seq);
    cJSON_AddStringToObject(maker, "call", call);
}

void rc_judgement_survivor(rc_judgement *judgement, cJSON *survivor, rc_fate fate)
{
    if (rc_allows(judgement->allowances, survivor, NULL))
        fate = RC_ALLOWED;
    cJSON_AddItemToArray(list_of(judgement, fate_keys[fate]), survivor);
}

size_t rc_judgement_count(const rc_judgement *judgement, rc_fate fate)
{
    return (size_t)cJSON_GetArraySize(list_of(judgement, fate_keys[fate]));
}

rc_verdict rc_judgement_verdict(const rc_judgement *judgement)
{
    if (rc_json_get(judgement->run, "error"))
        return RC_VERDICT_UNREACHED;
    if (rc_judgement_count(judgement, RC_LEAKED) > 0)
        return RC_VERDICT_LEAK;
    for (rc_verdict verdict = 0; verdict < RC_VERDICT_CLEAN; verdict++) {
        if (cJSON_GetArraySize(judgement->reasons[verdict]) > 0 ||
            (verdict == RC_VERDICT_BLOCKED && rc_judgement_count(judgement, RC_BLOCKED) > 0))
            return verdict;
    }
    return RC_VERDICT_CLEAN;
}

static void describe(rc_judgement *judgement, rc_fate fate, rc_resource_kind kind)
{
    static const char *const plurals[] = {"containers", "networks",      "volumes",    "sockets",
                                          "processes",  "memory blocks", "descriptors"};
    size_t count = 0;
    bool tried = false;
    const cJSON *survivor;
    cJSON_ArrayForEach (survivor, list_of(judgement, fate_keys[fate])) {
        if (strcmp(rc_json_string(survivor, "kind", ""), rc_resource_names[kind]) == 0) {
            count++;
            tried = tried || cJSON_GetArraySize(rc_json_get(survivor, "attempts")) > 0;
        }
    }
    const char *tail = "";
    if (fate == RC_BLOCKED)
        tail = ", because the rules left no way of removal";
    else if (kind <= RC_RESOURCE_VOLUME)
        tail = tried ? ", though removal was tried" : ", and removal was never tried";
    const char *one = kind == RC_RESOURCE_MEMORY ? "memory block" : rc_resource_names[kind];
    if (count > 0)
        rc_judgement_reason(judgement, fate == RC_BLOCKED ? RC_VERDICT_BLOCKED : RC_VERDICT_LEAK,
                            "%zu %s survived%s", count, count == 1 ? one : plurals[kind], tail);
}

cJSON *rc_judgement_finish(rc_judgement *judgement)
{
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        describe(judgement, RC_LEAKED, kind);
        describe(judgement, RC_BLOCKED, kind);
        rc_json_add_text(list_of(judgement, judgement->checked[kind] ? "checked" : "unchecked"),
                         NULL, rc_resource_names[kind]);
    }
    rc_json_set(judgement->run, "verdict",
                cJSON_CreateString(rc_verdict_names[rc_judgement_verdict(judgement)]));
    for (size_t i = 0; i < RC_VERDICT_COUNT; i++) {
        for (cJSON *reason; (reason = cJSON_DetachItemFromArray(judgement->reasons[i], 0));)
            cJSON_AddItemToArray(list_of(judgement, "reasons"), reason);
        cJSON_Delete(judgement->reasons[i]);
    }
    return judgement->run;
}
