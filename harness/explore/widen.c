#include "explore/widen.h"

#include <stdlib.h>
#include <string.h>

/* Made-up parts may begin or end alike by chance, so a cut is made only next to one of these. None
 * of them is ever escaped in a glob. */
static bool is_separator(char c)
{
    return c && strchr("/ :=", c);
}

static cJSON *widen_glob(const char *one, const char *other)
{
    const size_t one_length = strlen(one);
    const size_t other_length = strlen(other);
    const size_t shorter = one_length < other_length ? one_length : other_length;
    size_t head = 0;
    size_t tail = 0;
    for (size_t i = 0; i < shorter && one[i] == other[i]; i++)
        head = is_separator(one[i]) ? i + 1 : head;
    for (size_t i = 1; head + i <= shorter && one[one_length - i] == other[other_length - i]; i++)
        tail = is_separator(one[one_length - i]) ? i : tail;
    char *glob = rc_format("%.*s*%s", (int)head, one, one + one_length - tail);
    cJSON *widened = cJSON_CreateString(glob);
    free(glob);
    return widened;
}

static cJSON *widen(const cJSON *one, const cJSON *other, bool is_glob)
{
    if (cJSON_Compare(one, other, true))
        return cJSON_Duplicate(one, true);
    if (is_glob && cJSON_IsString(one) && cJSON_IsString(other))
        return widen_glob(one->valuestring, other->valuestring);
    if (!other || !one->child || cJSON_GetArraySize(one) != cJSON_GetArraySize(other))
        return NULL;
    cJSON *both = cJSON_IsArray(one) ? cJSON_CreateArray() : cJSON_CreateObject();
    int index = 0;
    RC_JSON_EACH (item, one) {
        const char *key = item->string;
        cJSON *part = key ? widen(item, rc_json_get(other, key),
                                  strcmp(key, "image") == 0 || strcmp(key, "argv") == 0)
                          : widen(item, cJSON_GetArrayItem(other, index++), is_glob);
        if (!part) {
            cJSON_Delete(both);
            return NULL;
        }
        if (key)
            cJSON_AddItemToObject(both, key, part);
        else
            cJSON_AddItemToArray(both, part);
    }
    return both;
}

cJSON *rc_world_widen(const cJSON *one, const char *other)
{
    cJSON *parsed = rc_json_parse(other, strlen(other));
    cJSON *both = widen(one, parsed, false);
    cJSON_Delete(parsed);
    return both;
}
