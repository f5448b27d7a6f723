/* The table of causes, and the names by which users choose some. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explore/cause.h"

static const struct {
    const char *key;
    rc_grouping grouping;
    const char *fix;
} causes[] = {
#define X(id, key, grouping, fix) {key, RC_BY_##grouping, fix},
    RC_CAUSES(X)
#undef X
};

const char *rc_cause_stem(rc_cause_code code)
{
    return causes[code].key;
}

rc_grouping rc_cause_grouping(rc_cause_code code)
{
    return causes[code].grouping;
}

const char *rc_cause_fix(rc_cause_code code)
{
    return causes[code].fix;
}

static bool lies_under(const char *key, const char *name)
{
    const size_t length = strlen(name);
    return strncmp(key, name, length) == 0 && (key[length] == '\0' || key[length] == '/');
}

static bool takes_detail(rc_cause_code code)
{
    return code == RC_CAUSE_NO_CLEAN_UP || code == RC_CAUSE_LEFT_OUT || code == RC_CAUSE_SOCKET ||
           code == RC_CAUSE_HANG || code == RC_CAUSE_CRASH;
}

static bool is_known(const char *name)
{
    for (rc_cause_code code = 0; code < RC_CAUSE_COUNT; code++) {
        if (lies_under(causes[code].key, name) ||
            (takes_detail(code) && lies_under(name, causes[code].key)))
            return true;
    }
    return false;
}

/* The verdict may be left out, as in "gives-up". */
static bool add_name(rc_vec *names, const char *word, rc_error *error)
{
    char *spellings[] = {rc_strdup(word), rc_format("leak/%s", word), rc_format("wrong/%s", word)};
    const char *keys[RC_CAUSE_COUNT + 1] = {NULL};
    const size_t before = names->count;
    for (size_t i = 0; i < RC_COUNT(spellings) && names->count == before; i++) {
        if (is_known(spellings[i]))
            rc_vec_push(names, rc_strdup(spellings[i]));
    }
    for (rc_cause_code code = 0; code < RC_CAUSE_COUNT; code++)
        keys[code] = causes[code].key;
    const bool good =
        names->count > before || rc_fail(error, "unknown cause \"%.80s\"; did you mean \"%s\"?",
                                         word, rc_nearest(spellings[!strchr(word, '/')], keys));
    for (size_t i = 0; i < RC_COUNT(spellings); i++)
        free(spellings[i]);
    return good;
}

bool rc_cause_names_parse(rc_vec *names, const char *list, rc_error *error)
{
    char *words = rc_strdup(list);
    char *rest;
    const char *word = strtok_r(words, ", ", &rest);
    bool good = word || rc_fail(error, "it names no cause");
    for (; good && word; word = strtok_r(NULL, ", ", &rest))
        good = add_name(names, word, error);
    free(words);
    return good;
}

bool rc_cause_is_named(const rc_cause *cause, const rc_vec *names)
{
    RC_EACH (i, const char *, name, names) {
        if (lies_under(cause->key, name))
            return true;
    }
    return false;
}
