#include "caido/replies.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

static bool is_visible_ascii(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at <= ' ' || *at > '~')
            return false;
    }
    return text[0] != '\0';
}

static const char *redact(const char *words, const char *secret, const char *found)
{
    const bool holds = (secret[0] && strstr(words, secret)) || (found[0] && strstr(words, found));

    return holds ? "(withheld)" : words;
}

static const char *follow(const cJSON *node, const char *const *path)
{
    for (; path[1]; path++)
        node = sm_json_get(node, path[0]);
    return sm_json_string(node, path[0]);
}

bool sm_read_graphql(char *value, size_t size, const char *const *path, const char *secret,
                     const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const cJSON *data = sm_json_get(reply, "data");
    const cJSON *problem = cJSON_GetArrayItem(sm_json_get(reply, "errors"), 0);
    const cJSON *refusal = sm_json_get(sm_json_get(data, path[0]), "error");
    const char *found = follow(data, path);
    bool valid = false;

    if (!reply)
        sm_format(value, size, "the reply cannot be read");
    else if (problem)
        sm_format(value, size, "Caido answered with an error: %s",
                  redact(sm_json_string(problem, "message"), secret, found));
    else if (refusal && !cJSON_IsNull(refusal))
        sm_format(value, size, "Caido refused: %s",
                  redact(sm_json_string(refusal, "__typename"), secret, found));
    else if (!is_visible_ascii(found) || strlen(found) >= size)
        sm_format(value, size, "%s gave nothing usable", path[0]);
    else
        valid = sm_format(value, size, "%s", found);
    sm_text_clean(value);
    cJSON_Delete(reply);
    return valid;
}

bool sm_read_ready(const void *bytes, size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const bool ready = cJSON_IsTrue(sm_json_get(reply, "ready"));

    cJSON_Delete(reply);
    return ready;
}
