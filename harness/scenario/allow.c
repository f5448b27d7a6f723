#include "scenario/allow.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

const char *const rc_resource_names[] = {
#define X(id, name) name,
    RC_RESOURCE_KINDS(X)
#undef X
        NULL};

static bool is_for(const char *allowance, const char *kind)
{
    const size_t length = strcspn(allowance, ":");
    return length == strlen(kind) && strncasecmp(allowance, kind, length) == 0;
}

bool rc_allow_check(const char *allowance, rc_error *error)
{
    const char *rest = allowance + strcspn(allowance, ":");
    if (rest[0] == ':' && (rest[1] == '\0' || rest[1] == '='))
        return rc_fail(error, "in \"%.200s\", a name pattern or LABEL=VALUE must follow the colon",
                       allowance);
    for (const char *const *kind = rc_resource_names; *kind; kind++) {
        if (is_for(allowance, *kind))
            return true;
    }
    char *kind = rc_strndup(allowance, (size_t)(rest - allowance));
    rc_fail(error, "unknown kind \"%.80s\"; did you mean \"%s\"?", kind,
            rc_nearest(kind, rc_resource_names));
    free(kind);
    return false;
}

static bool has_label(const cJSON *labels, const char *pair)
{
    const size_t length = strcspn(pair, "=");
    char *key = rc_strndup(pair, length);
    const char *value = rc_json_string(labels, key, NULL);
    free(key);
    return value && strcmp(value, pair + length + 1) == 0;
}

static bool fits(const char *allowance, const char *name, const cJSON *labels)
{
    const char *colon = strchr(allowance, ':');
    if (!colon)
        return true;
    return strchr(colon, '=') ? has_label(labels, colon + 1) : fnmatch(colon + 1, name, 0) == 0;
}

bool rc_allows(const rc_vec *allowances, rc_resource_kind kind, const char *name,
               const cJSON *labels)
{
    RC_EACH (i, const char *, allowance, allowances) {
        if (is_for(allowance, rc_resource_names[kind]) && fits(allowance, name, labels))
            return true;
    }
    return false;
}
