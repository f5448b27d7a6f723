/* Runs a valid operation. */
#include "caido/graphql.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"

typedef struct runner {
    const rc_gql_execution *job;
    cJSON *root; /* the root fields resolved so far, by "key:field", so that each runs once */
    size_t fields;
    rc_error *error;
} runner;

static const cJSON *dereference(const runner *r, const cJSON *value)
{
    if (!cJSON_IsRaw(value))
        return value;
    const cJSON *given = rc_json_get(r->job->variables, value->valuestring);
    return given ? given : rc_json_get(r->job->operation->arguments, value->valuestring);
}

/* A copy of an argument's value with the variables put in. Those are referred to, not copied. */
static cJSON *bind_variables(const runner *r, const cJSON *value)
{
    if (cJSON_IsRaw(value)) {
        value = dereference(r, value);
        if (cJSON_IsObject(value))
            return cJSON_CreateObjectReference(value->child);
        if (cJSON_IsArray(value))
            return cJSON_CreateArrayReference(value->child);
        if (cJSON_IsString(value))
            return cJSON_CreateStringReference(value->valuestring);
    }
    cJSON *copy = cJSON_Duplicate(value, false);
    RC_JSON_EACH (item, value) {
        if (cJSON_IsObject(value))
            rc_json_set(copy, item->string, bind_variables(r, item));
        else
            cJSON_AddItemToArray(copy, bind_variables(r, item));
    }
    return copy;
}

static bool included(const runner *r, const rc_gql_node *node)
{
    const cJSON *skip = rc_json_get(rc_json_get(node->directives, "skip"), "if");
    const cJSON *include = rc_json_get(rc_json_get(node->directives, "include"), "if");
    return !cJSON_IsTrue(dereference(r, skip)) && !cJSON_IsFalse(dereference(r, include));
}

static const cJSON *resolve_root(runner *r, const rc_gql_node *field, const char *key)
{
    char *slot = rc_format("%s:%s", key, field->name);
    cJSON *value = cJSON_GetObjectItemCaseSensitive(r->root, slot);
    if (!value) {
        cJSON *arguments = bind_variables(r, field->arguments);
        value = r->job->resolve(r->job->arg, field->name, arguments, r->error);
        cJSON_Delete(arguments);
        if (value)
            rc_json_set(r->root, slot, value);
    }
    free(slot);
    return value;
}

/* A scalar's copy, or empty objects in the shape of `value` for a selection to fill. */
static cJSON *outline(const cJSON *value)
{
    cJSON *copy = value ? cJSON_Duplicate(value, false) : cJSON_CreateNull();
    if (cJSON_IsArray(value))
        RC_JSON_EACH (item, value)
            cJSON_AddItemToArray(copy, outline(item));
    return copy;
}

static bool select_fields(runner *r, cJSON *out, const cJSON *object, const rc_gql_node *parent);

/* Fills an outline. It may hold fields already: selections under one response key are merged. */
static bool fill(runner *r, cJSON *out, const cJSON *value, const rc_gql_node *field)
{
    r->fields++;
    if (r->fields > RC_GQL_MAX_FIELDS)
        return rc_fail(r->error, "the reply would have more than %d fields", RC_GQL_MAX_FIELDS);
    if (cJSON_IsObject(out) && cJSON_IsObject(value))
        return select_fields(r, out, value, field);
    if (!cJSON_IsArray(out) || !cJSON_IsArray(value))
        return true;
    cJSON *slot = out->child;
    for (const cJSON *item = value->child; item && slot; item = item->next, slot = slot->next)
        if (!fill(r, slot, item, field))
            return false;
    return true;
}

static bool select_field(runner *r, cJSON *out, const cJSON *object, const rc_gql_node *field)
{
    const char *key = field->alias ? field->alias : field->name;
    const cJSON *value = rc_json_get(object, field->name);
    if (object == r->root && strcmp(field->name, "__typename") != 0) {
        value = resolve_root(r, field, key);
        if (!value)
            return false;
    }
    if (!rc_json_get(out, key))
        rc_json_set(out, key, outline(value));
    return fill(r, cJSON_GetObjectItemCaseSensitive(out, key), value, field);
}

static bool select_fields(runner *r, cJSON *out, const cJSON *object, const rc_gql_node *parent)
{
    const char *type = rc_json_string(object, "__typename", "");
    RC_EACH (i, const rc_gql_node *, node, &parent->selections) {
        const rc_gql_node *target = rc_gql_follow(r->job->document, node);
        if (!target || !included(r, node) || !rc_gql_applies(target->type_name, type))
            continue;
        const bool ok = node->type == RC_GQL_FIELD ? select_field(r, out, object, target)
                                                   : select_fields(r, out, object, target);
        if (!ok)
            return false;
    }
    return true;
}

cJSON *rc_gql_execute(const rc_gql_execution *execution, rc_error *error)
{
    runner r = {.job = execution, .root = cJSON_CreateObject(), .error = error};
    cJSON_AddStringToObject(r.root, "__typename", execution->operation->type_name);
    cJSON *data = cJSON_CreateObject();
    if (!select_fields(&r, data, r.root, execution->operation)) {
        cJSON_Delete(data);
        data = NULL;
    }
    cJSON_Delete(r.root);
    return data;
}
