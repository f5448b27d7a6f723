/* cJSON reports a failed allocation only by its result, and an unchecked one loses a key. The
 * linker sends the harness's calls here (--wrap), which leaves cJSON's hooks to a test that links
 * us. */
#include <errno.h>

#include "base/json.h"

/* `no_memory` says whether a failure can only have been for lack of memory. */
#define CHECKED(type, name, parameters, arguments, no_memory)                                      \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        const int kept = errno;                                                                    \
        errno = 0;                                                                                 \
        type result = __real_##name arguments;                                                     \
        if (!result && (no_memory))                                                                \
            rc_out_of_memory();                                                                    \
        errno = kept;                                                                              \
        return result;                                                                             \
    }

/* clang-format off */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
CHECKED(void *, cJSON_malloc, (size_t size), (size), true)
CHECKED(cJSON *, cJSON_CreateObject, (void), (), true)
CHECKED(cJSON *, cJSON_CreateArray, (void), (), true)
CHECKED(cJSON *, cJSON_CreateNull, (void), (), true)
CHECKED(cJSON *, cJSON_CreateNumber, (double number), (number), true)
CHECKED(cJSON *, cJSON_CreateString, (const char *text), (text), text)
CHECKED(cJSON *, cJSON_CreateStringArray, (const char *const *texts, int count), (texts, count), texts)
CHECKED(cJSON *, cJSON_CreateRaw, (const char *text), (text), text)
CHECKED(cJSON *, cJSON_CreateStringReference, (const char *text), (text), true)
CHECKED(cJSON *, cJSON_CreateObjectReference, (const cJSON *child), (child), true)
CHECKED(cJSON *, cJSON_CreateArrayReference, (const cJSON *child), (child), true)
CHECKED(cJSON *, cJSON_Duplicate, (const cJSON *item, cJSON_bool deep), (item, deep), item)
CHECKED(cJSON *, cJSON_AddObjectToObject, (cJSON *to, const char *key), (to, key), to && key)
CHECKED(cJSON *, cJSON_AddArrayToObject, (cJSON *to, const char *key), (to, key), to && key)
CHECKED(cJSON *, cJSON_AddNullToObject, (cJSON *to, const char *key), (to, key), to && key)
CHECKED(cJSON *, cJSON_AddTrueToObject, (cJSON *to, const char *key), (to, key), to && key)
CHECKED(cJSON *, cJSON_AddFalseToObject, (cJSON *to, const char *key), (to, key), to && key)
CHECKED(cJSON *, cJSON_AddBoolToObject, (cJSON *to, const char *key, cJSON_bool value), (to, key, value), to && key)
CHECKED(cJSON *, cJSON_AddNumberToObject, (cJSON *to, const char *key, double value), (to, key, value), to && key)
CHECKED(cJSON *, cJSON_AddStringToObject, (cJSON *to, const char *key, const char *text), (to, key, text), to && key && text)
CHECKED(cJSON_bool, cJSON_AddItemToObject, (cJSON *to, const char *key, cJSON *item), (to, key, item), to && key && item)
CHECKED(char *, cJSON_SetValuestring, (cJSON *item, const char *text), (item, text), errno == ENOMEM)
CHECKED(char *, cJSON_Print, (const cJSON *item), (item), item)
CHECKED(char *, cJSON_PrintUnformatted, (const cJSON *item), (item), item)
CHECKED(cJSON *, cJSON_ParseWithOpts, (const char *text, const char **end, cJSON_bool whole), (text, end, whole), errno == ENOMEM)
CHECKED(cJSON *, cJSON_ParseWithLengthOpts, (const char *text, size_t length, const char **end, cJSON_bool whole), (text, length, end, whole), errno == ENOMEM)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
