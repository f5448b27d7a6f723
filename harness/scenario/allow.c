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

const char *const rc_check_words[] = {"sockets", "images", "execs", "files", "all", NULL};
static const rc_resource_kind check_kinds[] = {RC_RESOURCE_SOCKET, RC_RESOURCE_IMAGE,
                                               RC_RESOURCE_EXEC, RC_RESOURCE_FILE};

static unsigned checks_named(const char *word)
{
    unsigned checks = 0;
    for (size_t i = 0; i < RC_COUNT(check_kinds); i++) {
        if (strcasecmp(word, rc_check_words[i]) == 0 || strcasecmp(word, "all") == 0)
            checks |= RC_CHECK(check_kinds[i]);
    }
    return checks;
}

bool rc_checks_parse(unsigned *checks, const char *list, rc_error *error)
{
    char *words = rc_strdup(list);
    char *rest;
    const char *word = strtok_r(words, ", ", &rest);
    bool good = word || rc_fail(error, "it names nothing to check");
    for (; good && word; word = strtok_r(NULL, ", ", &rest)) {
        *checks |= checks_named(word);
        if (!checks_named(word))
            good = rc_fail(error, "unknown check \"%.80s\"; did you mean \"%s\"?", word,
                           rc_nearest(word, rc_check_words));
    }
    free(words);
    return good;
}

void rc_put_checks(rc_buf *out, unsigned checks)
{
    const char *comma = "";
    for (size_t i = 0; i < RC_COUNT(check_kinds); i++) {
        if (checks & RC_CHECK(check_kinds[i])) {
            rc_buf_printf(out, "%s%s", comma, rc_check_words[i]);
            comma = ",";
        }
    }
}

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
