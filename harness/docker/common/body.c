#include "docker/common/body.h"

#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"
#include "docker/common/reply.h"

static bool same_key(const char *a, const char *b)
{
    return ((a[0] ^ b[0]) & ~0x20) == 0 && strcasecmp(a, b) == 0;
}

static cJSON *find(const cJSON *object, const char *key)
{
    cJSON *item = cJSON_IsObject(object) ? object->child : NULL;
    while (item && !same_key(item->string, key))
        item = item->next;
    return item;
}

cJSON *dk_get(const cJSON *object, const char *key)
{
    cJSON *item = find(object, key);
    return item && !cJSON_IsNull(item) ? item : NULL;
}

const char *dk_string(const cJSON *object, const char *key)
{
    const cJSON *item = find(object, key);
    return item && cJSON_IsString(item) ? item->valuestring : "";
}

bool dk_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(find(object, key));
}

double dk_number(const cJSON *object, const char *key)
{
    const cJSON *item = find(object, key);
    return item && cJSON_IsNumber(item) ? item->valuedouble : 0;
}

void dk_set(cJSON *object, const char *key, cJSON *value)
{
    cJSON_Delete(cJSON_DetachItemViaPointer(object, find(object, key)));
    cJSON_AddItemToObject(object, key, value);
}

void dk_copy(cJSON *object, const char *key, const cJSON *value)
{
    if (value)
        dk_set(object, key, cJSON_Duplicate(value, true));
}

cJSON *dk_replace(cJSON *parent, cJSON *item, cJSON *value)
{
    /* A key may stand twice, so the item is not found by it. This gives `value` the key. */
    if (cJSON_IsObject(parent)) {
        cJSON_AddItemToObject(parent, item->string, value);
        cJSON_DetachItemViaPointer(parent, value);
    }
    cJSON_ReplaceItemViaPointer(parent, item, value);
    return value;
}

/* A null among strings is an empty one. */
static bool holds_strings(cJSON *value)
{
    for (cJSON *item = value->child; item; item = item->next) {
        if (cJSON_IsNull(item))
            item = dk_replace(value, item, cJSON_CreateString(""));
        if (!cJSON_IsString(item))
            return false;
    }
    return true;
}

static bool has_type(cJSON *value, dk_type type)
{
    switch (type) {
    case DK_BOOL:
        return cJSON_IsBool(value);
    case DK_NUMBER:
        return cJSON_IsNumber(value);
    case DK_STRING:
        return cJSON_IsString(value);
    case DK_STRINGS:
    case DK_COMMAND:
        return cJSON_IsArray(value) && holds_strings(value);
    case DK_LABELS:
        return cJSON_IsObject(value) && holds_strings(value);
    case DK_ARRAY:
        return cJSON_IsArray(value);
    default:
        return cJSON_IsObject(value);
    }
}

bool dk_fields_check(rc_call *call, cJSON *object, const dk_field *fields)
{
    if (object && !cJSON_IsObject(object) && !cJSON_IsNull(object))
        return dk_refuse(call, 400, "invalid JSON: an object was expected");
    for (cJSON *item = object ? object->child : NULL, *next; item; item = next) {
        next = item->next;
        const dk_field *field = fields;
        while (field->key && !same_key(field->key, item->string))
            field++;
        if (!field->key || cJSON_IsNull(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(object, item));
        else if (field->type == DK_COMMAND && cJSON_IsString(item))
            dk_replace(object, item,
                       cJSON_CreateStringArray((const char *[]){item->valuestring}, 1));
        else if (!has_type(item, field->type))
            return dk_refuse(call, 400, "invalid JSON: %s has the wrong type", field->key);
    }
    return true;
}

cJSON *dk_body(rc_call *call, const dk_field *fields)
{
    static const char json[] = "application/json";
    const rc_request *request = rc_call_request(call);
    const char *type = rc_headers_get(&request->headers, "Content-Type");
    if (request->body.length == 0) {
        dk_refuse(call, 400, "invalid JSON: got EOF while reading request body");
        return NULL;
    }
    if (!type || strcspn(type, "; ") != strlen(json) ||
        strncasecmp(type, json, strlen(json)) != 0) {
        dk_refuse(call, 400, "unsupported Content-Type header (%s): must be '%s'", type ? type : "",
                  json);
        return NULL;
    }
    cJSON *body = rc_json_parse(request->body.data, request->body.length);
    if (!body) {
        dk_refuse(call, 400, "invalid JSON: the body cannot be parsed");
        return NULL;
    }
    if (cJSON_IsNull(body)) {
        cJSON_Delete(body);
        return cJSON_CreateObject();
    }
    if (dk_fields_check(call, body, fields))
        return body;
    cJSON_Delete(body);
    return NULL;
}

void dk_put_fields(rc_buf *out, const cJSON *object, const dk_field *fields)
{
    const size_t start = out->length;
    for (const dk_field *field = fields; field->key; field++) {
        const cJSON *value = dk_get(object, field->key);
        if (value)
            dk_put(out, ",'%s':%j", field->key, value);
        else if (field->absent)
            rc_buf_add(out, field->absent, strlen(field->absent));
    }
    if (out->length > start)
        out->data[start] = '{';
    rc_buf_puts(out, out->length > start ? "}" : "{}");
}

const char *dk_param(const rc_call *call, const char *name)
{
    const char *value = rc_request_param(rc_call_request(call), name);
    return value ? value : "";
}

bool dk_param_flag(const rc_call *call, const char *name)
{
    return rc_request_flag(rc_call_request(call), name);
}

bool dk_param_size(rc_call *call, uint64_t *height, uint64_t *width)
{
    if (rc_parse_number(height, dk_param(call, "h"), UINT32_MAX) &&
        rc_parse_number(width, dk_param(call, "w"), UINT32_MAX))
        return true;
    return dk_refuse(call, 400, "invalid resize height or width");
}

const char *dk_env_get(const cJSON *env, const char *name, size_t length)
{
    const char *value = NULL;
    RC_JSON_EACH (item, env) {
        const char *text = item->valuestring;
        if (strncmp(text, name, length) == 0 && (text[length] == '=' || !text[length]))
            value = text[length] ? text + length + 1 : "";
    }
    return value;
}

void dk_env_inherit(cJSON *env, const cJSON *defaults)
{
    RC_JSON_EACH (item, defaults) {
        if (!dk_env_get(env, item->valuestring, strcspn(item->valuestring, "=")))
            cJSON_AddItemToArray(env, cJSON_CreateString(item->valuestring));
    }
}

char *dk_join(const cJSON *words)
{
    rc_buf line = DK_TEXT;
    RC_JSON_EACH (word, words) {
        if (word != words->child)
            rc_buf_add(&line, " ", 1);
        rc_buf_puts(&line, word->valuestring);
    }
    return rc_buf_take(&line);
}

void dk_env_set(cJSON *env, const char *pair)
{
    cJSON *item = env->child;
    while (item && strncmp(item->valuestring, pair, strcspn(pair, "=") + 1) != 0)
        item = item->next;
    if (item)
        dk_replace(env, item, cJSON_CreateString(pair));
    else
        cJSON_AddItemToArray(env, cJSON_CreateString(pair));
}
