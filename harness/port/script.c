#include "port/script.h"

#include <stdlib.h>

void rc_script_init(rc_script *script, const cJSON *replies, const char *one_key,
                    const char *other_key)
{
    const size_t count = (size_t)cJSON_GetArraySize(replies);
    *script = (rc_script){replies, {one_key, other_key}, rc_alloc((count + 1) * sizeof(int))};
}

void rc_script_free(rc_script *script)
{
    free(script->given);
}

static bool same_conditions(const rc_script *script, const cJSON *one, const cJSON *other)
{
    for (size_t i = 0; i < RC_COUNT(script->conditions); i++) {
        const cJSON *a = rc_json_get(one, script->conditions[i]);
        const cJSON *b = rc_json_get(other, script->conditions[i]);
        if ((a || b) && !cJSON_Compare(a, b, true))
            return false;
    }
    return true;
}

const cJSON *rc_script_next(rc_script *script, bool (*fits)(const cJSON *reply, const void *arg),
                            const void *arg)
{
    const cJSON *chosen = NULL;
    size_t index = 0;
    RC_JSON_EACH (reply, script->replies) {
        int *given = &script->given[index++];
        if (chosen ? !same_conditions(script, chosen, reply) : !fits(reply, arg))
            continue;
        chosen = reply;
        if (*given < rc_json_int(reply, "times", 1)) {
            ++*given;
            break;
        }
    }
    return chosen;
}
