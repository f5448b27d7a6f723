#include "base/json.h"

#include <errno.h>
#include <inttypes.h>

#include "base/buf.h"
#include "base/text.h"

static _Thread_local bool out_of_memory;

cJSON *sm_json_parse(const void *bytes, size_t length)
{
    /* Given only a length, cJSON before 1.7.18 reads past the end of a truncated object. */
    sm_buf terminated = SM_BUF(length);
    cJSON *value = NULL;

    errno = 0;
    if (sm_buf_add(&terminated, bytes, length))
        value = cJSON_ParseWithOpts(terminated.bytes, NULL, true);
    out_of_memory = !value && errno == ENOMEM;
    sm_buf_free(&terminated);
    return value;
}

bool sm_json_out_of_memory(void)
{
    return out_of_memory;
}

const cJSON *sm_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *sm_json_string(const cJSON *object, const char *key)
{
    const char *value = cJSON_GetStringValue(sm_json_get(object, key));

    return value ? value : "";
}

int64_t sm_json_count(const cJSON *object, const char *key)
{
    const double value = cJSON_GetNumberValue(sm_json_get(object, key));

    return value >= 0 && value <= 0x1p53 ? (int64_t)value : -1;
}

sm_json sm_json_begin(void)
{
    cJSON *root = cJSON_CreateObject();

    return (sm_json){.root = root, .failed = !root};
}

static cJSON *add(sm_json *json, cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    json->failed = true;
    return NULL;
}

cJSON *sm_json_add_object(sm_json *json, cJSON *parent, const char *key)
{
    return add(json, parent, key, cJSON_CreateObject());
}

cJSON *sm_json_add_array(sm_json *json, cJSON *parent, const char *key)
{
    return add(json, parent, key, cJSON_CreateArray());
}

void sm_json_add_string(sm_json *json, cJSON *parent, const char *key, const char *value)
{
    add(json, parent, key, cJSON_CreateString(value));
}

void sm_json_add_bool(sm_json *json, cJSON *parent, const char *key, bool value)
{
    add(json, parent, key, cJSON_CreateBool(value));
}

/* cJSON would print a large number with an exponent, which the engine refuses for an integer. */
void sm_json_add_count(sm_json *json, cJSON *parent, const char *key, uint64_t value)
{
    char digits[24];

    sm_format(digits, sizeof digits, "%" PRIu64, value);
    add(json, parent, key, cJSON_CreateRaw(digits));
}

void sm_json_add_nonzero(sm_json *json, cJSON *parent, const char *key, uint64_t value)
{
    if (value > 0)
        sm_json_add_count(json, parent, key, value);
}

void sm_json_add_strings(sm_json *json, cJSON *array, const char *const *values)
{
    for (; values && *values; values++)
        sm_json_add_string(json, array, NULL, *values);
}

char *sm_json_finish(sm_json *json)
{
    char *text = json->failed ? NULL : cJSON_PrintUnformatted(json->root);

    cJSON_Delete(json->root);
    json->root = NULL;
    return text;
}
