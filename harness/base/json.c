#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const cJSON *rc_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *rc_json_string(const cJSON *object, const char *key, const char *otherwise)
{
    const cJSON *value = rc_json_get(object, key);
    return cJSON_IsString(value) ? value->valuestring : otherwise;
}

double rc_json_number(const cJSON *object, const char *key, double otherwise)
{
    const cJSON *value = rc_json_get(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : otherwise;
}

int rc_json_int(const cJSON *object, const char *key, int otherwise)
{
    const cJSON *value = rc_json_get(object, key);
    return cJSON_IsNumber(value) ? value->valueint : otherwise;
}

bool rc_json_bool(const cJSON *object, const char *key, bool otherwise)
{
    const cJSON *value = rc_json_get(object, key);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : otherwise;
}

void rc_json_add_text(cJSON *parent, const char *key, const char *text)
{
    if (!text)
        return;
    char *valid = rc_utf8_copy(text, strlen(text));
    if (key)
        cJSON_AddStringToObject(parent, key, valid);
    else
        cJSON_AddItemToArray(parent, cJSON_CreateString(valid));
    free(valid);
}

void rc_json_add_format(cJSON *parent, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    rc_json_add_text(parent, key, text);
    free(text);
}

void rc_json_set(cJSON *object, const char *key, cJSON *value)
{
    if (!rc_json_get(object, key)) {
        if (!cJSON_AddItemToObject(object, key, value))
            cJSON_Delete(value);
    } else if (value) {
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
        if (!value->string) /* cJSON may report success without having copied the key */
            rc_out_of_memory();
    }
}

cJSON *rc_json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

/* From here on cJSON prints a number with an exponent, and soon after a double loses digits. */
#define LONG_NUMBER 1e15

static bool has_long_number(const cJSON *json)
{
    if (!json)
        return false;
    if (cJSON_IsNumber(json))
        return json->valuedouble >= LONG_NUMBER || json->valuedouble <= -LONG_NUMBER;
    for (const cJSON *item = json->child; item; item = item->next) {
        if (has_long_number(item))
            return true;
    }
    return false;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Moves past the next number outside a string, and returns its start. */
static const char *next_number(const char **at, const char *end)
{
    const char *start = *at;
    for (bool quoted = false; start < end && (quoted || !(*start == '-' || is_digit(*start)));
         start++) {
        if (*start == '"')
            quoted = !quoted;
        else if (*start == '\\' && start + 1 < end)
            start++;
    }
    for (*at = start; *at < end && **at && (is_digit(**at) || strchr("+-.eE", **at));)
        ++*at;
    return start;
}

static void keep_digits(cJSON *json, const char **at, const char *end)
{
    for (cJSON *item = json->child; item; item = item->next)
        keep_digits(item, at, end);
    if (!cJSON_IsNumber(json))
        return;
    const char *start = next_number(at, end);
    const char *digit = start + (start < end && *start == '-');
    if (!has_long_number(json) || digit >= *at || *digit == '0')
        return;
    while (digit < *at && is_digit(*digit))
        digit++;
    if (digit < *at)
        return;
    const size_t length = (size_t)(*at - start);
    json->valuestring = cJSON_malloc(length + 1);
    if (!json->valuestring)
        rc_out_of_memory();
    memcpy(json->valuestring, start, length);
    json->valuestring[length] = '\0';
}

void rc_json_keep_digits(cJSON *json, const char *text, size_t length)
{
    if (has_long_number(json))
        keep_digits(json, &text, text + length);
}

static void make_digits_raw(cJSON *json)
{
    if (cJSON_IsNumber(json) && json->valuestring)
        json->type ^= cJSON_Number | cJSON_Raw;
    for (cJSON *item = json->child; item; item = item->next)
        make_digits_raw(item);
}

/* A test that links the library may have given cJSON an allocator of its own. */
char *rc_json_print(const cJSON *json, bool laid_out)
{
    cJSON *exact = has_long_number(json) ? cJSON_Duplicate(json, true) : NULL;
    if (exact) {
        make_digits_raw(exact);
        json = exact;
    }
    char *text = laid_out ? cJSON_Print(json) : cJSON_PrintUnformatted(json);
    cJSON_Delete(exact);
    char *copy = rc_strdup(text ? text : "null");
    cJSON_free(text);
    return copy;
}

cJSON *rc_json_parse(const char *text, size_t length)
{
    const char *end = NULL;
    cJSON *value = cJSON_ParseWithLengthOpts(text, length, &end, false);
    for (; value && end < text + length; end++) {
        if (*end != ' ' && *end != '\t' && *end != '\r' && *end != '\n') {
            cJSON_Delete(value);
            return NULL;
        }
    }
    rc_json_keep_digits(value, text, length);
    return value;
}

static cJSON *merge(cJSON *target, const cJSON *patch, bool null_removes)
{
    if (!cJSON_IsObject(patch) || !cJSON_IsObject(target)) {
        cJSON_Delete(target);
        if (!cJSON_IsObject(patch))
            return cJSON_Duplicate(patch, true);
        target = cJSON_CreateObject();
    }
    RC_JSON_EACH (change, patch) {
        cJSON *old = cJSON_DetachItemFromObjectCaseSensitive(target, change->string);
        if (null_removes && cJSON_IsNull(change))
            cJSON_Delete(old);
        else
            rc_json_set(target, change->string, merge(old, change, null_removes));
    }
    return target;
}

cJSON *rc_json_merge_patch(cJSON *target, const cJSON *patch)
{
    return merge(target, patch, true);
}

cJSON *rc_json_overlay(cJSON *target, const cJSON *patch)
{
    return merge(target, patch, false);
}
