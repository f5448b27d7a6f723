#include "explore/comparison.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/map.h"
#include "base/vec.h"
#include "report/words.h"
#include "result/verdict.h"

#define X(id, key, heading, count) key,
const char *const rc_change_keys[RC_CHANGE_COUNT] = {RC_CHANGES(X)};
#undef X

static const char *const lists[] = {"runs", "tried"};

enum {
    BEFORE,
    AFTER
};

/* One scenario or plan. Of several runs on one side, the worst stands for all. */
typedef struct pair {
    const cJSON *side[2];
} pair;

typedef struct comparison {
    rc_vec pairs;
    rc_map by_key;
    rc_map failed_plans; /* before: by their rules alone */
    rc_map causes;       /* before */
    bool same_search;
} comparison;

static const char *flaw_of(const cJSON *run)
{
    if (!cJSON_IsString(rc_json_get(run, "name")))
        return "has no \"name\"";
    if (rc_verdict_of(run) == RC_VERDICT_COUNT)
        return "has no \"verdict\" that this version knows";
    if (!cJSON_IsArray(rc_json_get(run, "faults")))
        return "has no list of \"faults\"";
    RC_JSON_EACH (rule, rc_json_get(run, "faults")) {
        if (!cJSON_IsString(rule))
            return "has a fault that is no string";
    }
    return NULL;
}

bool rc_comparison_check(const cJSON *report, const char *path, rc_error *error)
{
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        size_t at = 0;
        RC_JSON_EACH (run, rc_json_get(report, lists[i])) {
            if (flaw_of(run))
                return rc_fail(error, "%s: %s[%zu] %s", path, lists[i], at, flaw_of(run));
            at++;
        }
    }
    return true;
}

/* Each text goes in with its length, so that no two lists give one key. */
static char *key_of(const char *name, const cJSON *run, size_t rules)
{
    rc_buf key = RC_BUF(SIZE_MAX / 2);
    rc_buf_printf(&key, "%zu:%s", strlen(name), name);
    RC_JSON_EACH (rule, rc_json_get(run, "faults")) {
        if (rules-- == 0)
            break;
        rc_buf_printf(&key, "%zu:%s", strlen(rule->valuestring), rule->valuestring);
    }
    return rc_buf_take(&key);
}

static int badness(const cJSON *run)
{
    static const int by_standing[] = {[RC_PASSES] = 1, [RC_UNTESTED] = 2, [RC_FAILS] = 3};
    return run ? by_standing[rc_standing_of(run)] : 0;
}

static const char *cause_of(const cJSON *run)
{
    return rc_json_string(run, "cause", rc_json_string(rc_json_get(run, "finding"), "cause", ""));
}

static void take(comparison *self, const cJSON *run, int side)
{
    char *key = key_of(rc_json_string(run, "name", ""), run, SIZE_MAX);
    pair *both = rc_map_get(&self->by_key, key);
    if (!both) {
        both = rc_alloc(sizeof *both);
        rc_map_put(&self->by_key, key, both);
        rc_vec_push(&self->pairs, both);
    }
    free(key);
    if (badness(run) > badness(both->side[side]))
        both->side[side] = run;
    if (side == BEFORE && rc_standing_of(run) == RC_FAILS) {
        key = key_of("", run, SIZE_MAX);
        rc_map_put(&self->failed_plans, key, both);
        rc_map_put(&self->causes, cause_of(run), both);
        free(key);
    }
}

/* Whether the earlier search would have run any plan of the later one that it could reach. */
static bool is_same_search(const cJSON *before, const cJSON *after)
{
    static const char *const settings[] = {"depth", "kinds", "pruned", "shard"};
    for (size_t i = 0; i < RC_COUNT(settings); i++) {
        if (!cJSON_Compare(rc_json_get(before, settings[i]), rc_json_get(after, settings[i]), true))
            return false;
    }
    return rc_json_bool(before, "complete", false) && rc_field_is(before, "shard", "1/1");
}

/* A change can add a call, and with it plans that had no place before. One of them is the change's
 * fault unless its cause was known, or an earlier failure had kept the search from getting there.
 */
static bool is_new_ground(const comparison *self, const cJSON *run)
{
    bool is_new = self->same_search && !rc_map_get(&self->causes, cause_of(run));
    for (size_t rules = 0; is_new && rules < rc_count(run, "faults"); rules++) {
        char *key = key_of("", run, rules);
        is_new = !rc_map_get(&self->failed_plans, key);
        free(key);
    }
    return is_new;
}

/* A kind that leaked before, and that the later run did not look for; or NULL. */
static const char *overlooked(const pair *both)
{
    const cJSON *leaks = rc_json_get(both->side[BEFORE], "leaks");
    leaks = leaks ? leaks : rc_json_get(both->side[BEFORE], "leaked");
    RC_JSON_EACH (kind, rc_json_get(both->side[AFTER], "unchecked")) {
        RC_JSON_EACH (leak, leaks) {
            if (strcmp(rc_json_string(leak, "kind", rc_text_of(leak)), rc_text_of(kind)) == 0)
                return rc_text_of(kind);
        }
    }
    return NULL;
}

static rc_change classify(const comparison *self, const pair *both)
{
    const cJSON *before = both->side[BEFORE];
    const cJSON *after = both->side[AFTER];
    if (!after)
        return RC_CHANGE_NOT_RUN;
    if (!before && rc_standing_of(after) != RC_FAILS)
        return RC_CHANGE_NEW;
    if (!before)
        return is_new_ground(self, after) ? RC_CHANGE_BROKE : RC_CHANGE_NEW_FAILURE;
    if (rc_standing_of(after) == RC_FAILS)
        return rc_standing_of(before) == RC_FAILS ? RC_CHANGE_STILL_FAILS : RC_CHANGE_BROKE;
    if (rc_standing_of(before) == RC_UNTESTED)
        return RC_CHANGE_UNCHANGED;
    if (rc_standing_of(after) == RC_UNTESTED || overlooked(both))
        return RC_CHANGE_UNREACHED;
    return rc_standing_of(before) == RC_FAILS ? RC_CHANGE_FIXED : RC_CHANGE_UNCHANGED;
}

static void describe(cJSON *item, const pair *both)
{
    const cJSON *before = both->side[BEFORE];
    const cJSON *after = both->side[AFTER];
    const cJSON *latest = after ? after : before;
    rc_json_add_text(item, "name", rc_json_string(latest, "name", ""));
    cJSON_AddItemToObject(item, "faults", cJSON_Duplicate(rc_json_get(latest, "faults"), true));
    rc_json_add_text(item, "before", rc_json_string(before, "verdict", NULL));
    rc_json_add_text(item, "after", rc_json_string(after, "verdict", NULL));
    rc_json_add_text(item, "before_would_be", rc_json_string(before, "would_be", NULL));
    if (overlooked(both))
        rc_json_add_format(item, "why", "a %s leaked before, and that kind was not checked now",
                           overlooked(both));
    else if (*rc_first_reason(after))
        rc_json_add_text(item, "why", rc_first_reason(after));
    rc_json_add_text(item, "replay", rc_json_string(latest, "replay", NULL));
}

cJSON *rc_compare_reports(const cJSON *before, const cJSON *after)
{
    comparison self = {
        .same_search = is_same_search(rc_json_get(before, "search"), rc_json_get(after, "search"))};
    cJSON *result = cJSON_CreateObject();
    cJSON *by_change[RC_CHANGE_COUNT];
    /* Runs before plans, so that a search's findings lead each list. */
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        RC_JSON_EACH (run, rc_json_get(before, lists[i]))
            take(&self, run, BEFORE);
        RC_JSON_EACH (run, rc_json_get(after, lists[i]))
            take(&self, run, AFTER);
    }
    for (rc_change change = 0; change < RC_CHANGE_COUNT; change++)
        by_change[change] = cJSON_AddArrayToObject(result, rc_change_keys[change]);
    RC_EACH (i, const pair *, both, &self.pairs)
        describe(rc_json_append_object(by_change[classify(&self, both)]), both);
    rc_vec_free(&self.pairs, free);
    rc_map_free(&self.by_key, NULL);
    rc_map_free(&self.failed_plans, NULL);
    rc_map_free(&self.causes, NULL);
    return result;
}
