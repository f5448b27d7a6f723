#include "explore/comparison.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/map.h"
#include "base/vec.h"
#include "report/leak_counts.h"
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
    rc_leak_counts most[2];
    bool counted; /* the earlier side says how many leaked, and not only which kinds */
} pair;

typedef struct comparison {
    rc_vec pairs;
    rc_map by_key;
    rc_map failed_plans; /* before: by their rules alone */
    rc_map findings;     /* before: rc_leak_counts, by finding_of */
    bool same_search;
    bool by_fingerprint;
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
    static const int by_standing[] = {[RC_PASSES] = 1, [RC_UNTESTED] = 2, [RC_FAILS] = 4};
    return run ? by_standing[rc_standing_of(run)] - rc_is_known_failure(run) : 0;
}

/* What the plans of one finding share. The end of a fingerprint only counts places in a function,
 * which a harmless change renumbers. */
static char *finding_of(const comparison *self, const cJSON *run)
{
    const cJSON *facts = rc_json_get(run, "finding") ? rc_json_get(run, "finding") : run;
    if (!self->by_fingerprint)
        return rc_strdup(rc_json_string(facts, "cause", ""));
    const char *fingerprint = rc_json_string(facts, "fingerprint", "");
    return rc_strndup(fingerprint, strcspn(fingerprint, "-"));
}

/* A run lists its leaks, and a tried plan counts them or, in an old report, names their kinds. */
static void count_leaks(rc_leak_counts *most, const cJSON *run)
{
    rc_leak_counts_raise_to_list(most, rc_json_get(run, "leaks"));
    rc_leak_counts_raise(most, rc_json_get(run, "survivors"));
    rc_leak_counts_raise_to_list(most, rc_json_get(run, "leaked"));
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
    count_leaks(&both->most[side], run);
    if (side == AFTER || rc_standing_of(run) != RC_FAILS)
        return;
    both->counted = both->counted || rc_json_get(run, "leaks") || rc_json_get(run, "survivors");
    key = key_of("", run, SIZE_MAX);
    rc_map_put(&self->failed_plans, key, both);
    free(key);
    key = finding_of(self, run);
    if (!rc_map_get(&self->findings, key))
        rc_map_put(&self->findings, key, rc_alloc(sizeof(rc_leak_counts)));
    count_leaks(rc_map_get(&self->findings, key), run);
    free(key);
}

/* Whether the earlier search would have run any plan of the later one that it could reach. */
static bool is_same_search(const cJSON *before, const cJSON *after)
{
    static const char *const settings[] = {"depth", "kinds", "pruned", "shard",
                                           "only",  "skip",  "faults"};
    for (size_t i = 0; i < RC_COUNT(settings); i++) {
        const cJSON *one = rc_json_get(before, settings[i]);
        const cJSON *other = rc_json_get(after, settings[i]);
        /* An old report lacks the lists that it could not have filled. */
        if (one ? !cJSON_Compare(one, other, true) : cJSON_GetArraySize(other) > 0)
            return false;
    }
    return rc_json_bool(before, "complete", false) && rc_field_is(before, "shard", "1/1");
}

/* The most that may leak now without the change being to blame. What an earlier run could not see,
 * or did not count, may have been there all along. */
static rc_leak_counts leaked_before(const pair *both)
{
    const cJSON *before = both->side[BEFORE];
    rc_leak_counts most = both->most[BEFORE];
    rc_leak_counts unchecked = {0};
    rc_leak_counts_raise_to_list(&most, rc_json_get(before, "alive"));
    rc_leak_counts_raise_to_list(&unchecked, rc_json_get(before, "unchecked"));
    const bool unseen = rc_verdict_of(before) == RC_VERDICT_HANG && !rc_json_get(before, "alive");
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (unseen || unchecked.of[kind] > 0 || (most.of[kind] > 0 && !both->counted))
            most.of[kind] = INT_MAX;
    }
    return most;
}

static bool leaks_more(const pair *both)
{
    if (!both->side[BEFORE] || rc_standing_of(both->side[BEFORE]) != RC_FAILS)
        return false;
    const rc_leak_counts before = leaked_before(both);
    return rc_leak_counts_exceed(&both->most[AFTER], &before);
}

static bool fails_as_before(const pair *both)
{
    const cJSON *before = both->side[BEFORE];
    if (rc_is_known_failure(before) && rc_field_is(both->side[AFTER], "known_failure", "differs"))
        return false;
    return rc_standing_of(before) == RC_FAILS && !leaks_more(both);
}

/* A change can add a call, and with it plans that had no place before. One of them is the change's
 * fault unless its finding was known to leak as much, or an earlier failure had kept the search
 * from getting there. */
static bool is_new_ground(const comparison *self, const pair *both)
{
    const cJSON *run = both->side[AFTER];
    char *finding = finding_of(self, run);
    const rc_leak_counts *known = rc_map_get(&self->findings, finding);
    free(finding);
    bool is_new = self->same_search && (!known || rc_leak_counts_exceed(&both->most[AFTER], known));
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
        return is_new_ground(self, both) ? RC_CHANGE_BROKE : RC_CHANGE_NEW_FAILURE;
    if (rc_standing_of(after) == RC_FAILS)
        return fails_as_before(both) ? RC_CHANGE_STILL_FAILS : RC_CHANGE_BROKE;
    if (rc_standing_of(before) == RC_UNTESTED)
        return RC_CHANGE_UNCHANGED;
    if (rc_standing_of(after) == RC_UNTESTED || overlooked(both))
        return RC_CHANGE_UNREACHED;
    return rc_standing_of(before) == RC_FAILS ? RC_CHANGE_FIXED : RC_CHANGE_UNCHANGED;
}

static void add_excess(cJSON *item, const pair *both)
{
    const rc_leak_counts before = leaked_before(both);
    rc_buf text = RC_BUF(RC_KIB);
    rc_put_excess(&text, &both->most[AFTER], &before);
    rc_json_add_text(item, "worse", rc_buf_text(&text));
    rc_buf_free(&text);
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
    rc_json_add_text(item, "known_failure", rc_json_string(after, "known_failure", NULL));
    if (leaks_more(both))
        add_excess(item, both);
    if (overlooked(both))
        rc_json_add_format(item, "why", "a %s leaked before, and that kind was not checked now",
                           overlooked(both));
    else if (*rc_first_reason(after))
        rc_json_add_text(item, "why", rc_first_reason(after));
    rc_json_add_text(item, "replay", rc_json_string(latest, "replay", NULL));
}

cJSON *rc_compare_reports(const cJSON *before, const cJSON *after)
{
    const cJSON *searches[] = {rc_json_get(before, "search"), rc_json_get(after, "search")};
    comparison self = {
        .same_search = is_same_search(searches[BEFORE], searches[AFTER]),
        .by_fingerprint = rc_json_bool(searches[BEFORE], "stacks", false) &&
                          rc_json_bool(searches[AFTER], "stacks", false),
    };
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
    rc_map_free(&self.findings, free);
    return result;
}
