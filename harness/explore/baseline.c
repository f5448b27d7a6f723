/* Makes a baseline of a search, and tells which entries of two baselines are the same finding. */
#include "explore/baseline.h"

#include <stdlib.h>
#include <string.h>

#include "explore/faults.h"
#include "report/leak_counts.h"
#include "report/words.h"

static const cJSON *entries_of(const cJSON *baseline)
{
    return rc_json_get(baseline, "findings");
}

static bool is_flaky(const cJSON *entry)
{
    return rc_json_bool(entry, "flaky", false);
}

static void copy(cJSON *to, const cJSON *from, const char *key)
{
    if (rc_json_get(from, key))
        rc_json_set(to, key, cJSON_Duplicate(rc_json_get(from, key), true));
}

/* Sets the entry's `on` and `most` to take in both of these. `other` may be NULL. */
static void set_extent(cJSON *entry, const cJSON *one, const cJSON *other)
{
    rc_leak_counts most = {0};
    cJSON *on = cJSON_CreateArray();
    for (const char *const *trigger = rc_baseline_triggers; *trigger; trigger++) {
        if (rc_list_has(rc_json_get(one, "on"), *trigger) ||
            rc_list_has(rc_json_get(other, "on"), *trigger))
            rc_json_add_text(on, NULL, *trigger);
    }
    rc_leak_counts_raise(&most, rc_json_get(one, "most"));
    rc_leak_counts_raise(&most, rc_json_get(other, "most"));
    rc_json_set(entry, "on", on);
    rc_json_set(entry, "most", rc_leak_counts_json(&most));
}

static void add_entry(cJSON *entries, const cJSON *run, const cJSON *finding)
{
    const bool fault_free = finding != rc_json_get(run, "finding");
    cJSON *entry = rc_json_append_object(entries);
    copy(entry, finding, "fingerprint");
    copy(entry, finding, "where");
    copy(entry, finding, "cause");
    copy(entry, fault_free ? finding : run, "about");
    if (fault_free)
        cJSON_AddTrueToObject(entry, "fault_free");
    if (is_flaky(finding))
        cJSON_AddTrueToObject(entry, "flaky");
    set_extent(entry, finding, NULL);
    cJSON_AddStringToObject(entry, "reason", "");
}

static bool is_refusal_of(const cJSON *plan, const char *call)
{
    return rc_count(plan, "faults") == 1 && rc_field_is(plan, "call", call) &&
           rc_field_is(plan, "kind", rc_family_words[RC_FAMILY_ERRORS]);
}

static bool is_handled(const cJSON *report, const char *call)
{
    bool any = false;
    RC_JSON_EACH (plan, rc_json_get(report, "tried")) {
        if (is_refusal_of(plan, call) && rc_standing_of(plan) == RC_FAILS)
            return false;
        any = any || (is_refusal_of(plan, call) && rc_standing_of(plan) == RC_PASSES);
    }
    return any;
}

/* Reads are left out, since one may be added anywhere and do no harm. */
static void add_handled(cJSON *search, const cJSON *report)
{
    cJSON *handled = cJSON_AddArrayToObject(search, "handled");
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
        if (!rc_call_is(call, RC_READS) && is_handled(report, rc_calls[call].name))
            rc_json_add_text(handled, NULL, rc_calls[call].name);
    }
}

bool rc_baseline_has_spread(rc_buf *how, const cJSON *entry, const cJSON *report,
                            const cJSON *baseline)
{
    const char *fingerprint = rc_json_string(entry, "fingerprint", "");
    RC_JSON_EACH (call, rc_json_get(rc_json_get(baseline, "search"), "handled")) {
        RC_JSON_EACH (plan, rc_json_get(report, "tried")) {
            if (is_refusal_of(plan, call->valuestring) &&
                rc_field_is(plan, "fingerprint", fingerprint)) {
                rc_buf_printf(how, "now also if %s is refused", call->valuestring);
                return true;
            }
        }
    }
    return false;
}

cJSON *rc_baseline_of(const cJSON *report)
{
    static const char *const settings[] = {"depth", "kinds", "pruned", "stacks"};
    static const char *const lists[] = {"only", "skip", "faults", "ignored"};
    const cJSON *runs = rc_json_get(report, "runs");
    const cJSON *facts = rc_json_get(report, "search");
    cJSON *baseline = cJSON_CreateObject();
    cJSON *search = cJSON_AddObjectToObject(baseline, "search");
    cJSON *entries = cJSON_AddArrayToObject(baseline, "findings");
    copy(search, runs->child, "checked");
    for (size_t i = 0; i < RC_COUNT(settings); i++)
        copy(search, facts, settings[i]);
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        if (rc_count(facts, lists[i]) > 0)
            copy(search, facts, lists[i]);
    }
    add_handled(search, report);
    RC_JSON_EACH (run, runs) {
        RC_EACH_FINDING (finding, run)
            add_entry(entries, run, finding);
    }
    return baseline;
}

/* A fingerprint is HEX, or HEX-N for the Nth of several places that are otherwise alike. */
static const char *fingerprint_of(const cJSON *entry)
{
    return rc_json_string(entry, "fingerprint", "");
}

static bool are_alike(const cJSON *one, const cJSON *other)
{
    const size_t length = strcspn(fingerprint_of(one), "-");
    return rc_json_bool(one, "fault_free", false) == rc_json_bool(other, "fault_free", false) &&
           strcspn(fingerprint_of(other), "-") == length &&
           strncmp(fingerprint_of(one), fingerprint_of(other), length) == 0;
}

/* How many entries that are alike stand before this one in the source; with NULL, in all. */
static size_t count_alike(const cJSON *baseline, const cJSON *like, const cJSON *before)
{
    size_t count = 0;
    RC_JSON_EACH (entry, entries_of(baseline))
        count += are_alike(entry, like) &&
                 (!before || strverscmp(fingerprint_of(entry), fingerprint_of(before)) < 0);
    return count;
}

static const cJSON *find_exact(const cJSON *baseline, const cJSON *wanted)
{
    RC_JSON_EACH (entry, entries_of(baseline)) {
        if (rc_field_is(entry, "fingerprint", fingerprint_of(wanted)) && are_alike(entry, wanted))
            return entry;
    }
    return NULL;
}

/* With as many alike on each side, they have kept their order. A flaky entry may just not have
 * shown, and so says nothing of its number. */
static const cJSON *find_by_order(const cJSON *found, const cJSON *known, const cJSON *wanted)
{
    const size_t place = count_alike(found, wanted, wanted);
    const cJSON *same_place = NULL;
    if (count_alike(found, wanted, NULL) != count_alike(known, wanted, NULL))
        return NULL;
    RC_JSON_EACH (entry, entries_of(known)) {
        if (!are_alike(entry, wanted))
            continue;
        if (is_flaky(entry))
            return NULL;
        if (count_alike(known, wanted, entry) == place)
            same_place = entry;
    }
    return same_place;
}

static const cJSON *find_unused(const cJSON *known, const rc_vec *matches, const cJSON *wanted)
{
    const cJSON *best = NULL;
    RC_JSON_EACH (entry, entries_of(known)) {
        if (are_alike(entry, wanted) && !is_flaky(entry) && !rc_baseline_is_used(matches, entry) &&
            (!best || rc_baseline_exceeds(NULL, wanted, best)))
            best = entry;
    }
    return best;
}

rc_vec rc_baseline_match(const cJSON *found, const cJSON *known, bool may_renumber)
{
    rc_vec matches = {0};
    RC_JSON_EACH (entry, entries_of(found)) {
        const cJSON *match = may_renumber ? find_by_order(found, known, entry) : NULL;
        rc_vec_push(&matches, (void *)(match ? match : find_exact(known, entry)));
    }
    for (size_t at = 0; may_renumber && at < matches.count; at++) {
        if (!matches.items[at])
            matches.items[at] = (void *)find_unused(known, &matches,
                                                    cJSON_GetArrayItem(entries_of(found), (int)at));
    }
    return matches;
}

bool rc_baseline_is_used(const rc_vec *matches, const cJSON *entry)
{
    RC_EACH (i, const cJSON *, match, matches) {
        if (match == entry)
            return true;
    }
    return false;
}

bool rc_baseline_exceeds(rc_buf *how, const cJSON *entry, const cJSON *other)
{
    rc_leak_counts most[2] = {0};
    rc_leak_counts_raise(&most[0], rc_json_get(entry, "most"));
    rc_leak_counts_raise(&most[1], rc_json_get(other, "most"));
    bool exceeds = rc_leak_counts_exceed(&most[0], &most[1]);
    if (how)
        rc_put_excess(how, &most[0], &most[1]);
    RC_JSON_EACH (trigger, rc_json_get(entry, "on")) {
        if (rc_list_has(rc_json_get(other, "on"), trigger->valuestring))
            continue;
        if (how)
            rc_buf_printf(how, "%snow also on %s", exceeds ? "; " : "", trigger->valuestring);
        exceeds = true;
    }
    return exceeds;
}

cJSON *rc_baseline_inherit(cJSON *fresh, const cJSON *old)
{
    rc_vec matches = rc_baseline_match(fresh, old, true);
    cJSON *entries = cJSON_GetObjectItem(fresh, "findings");
    cJSON *dropped = cJSON_CreateArray();
    cJSON *entry = entries->child;
    RC_EACH (i, const cJSON *, match, &matches) {
        if (rc_field_is(entry, "reason", ""))
            copy(entry, match, "reason");
        /* One search sees only a part of what a flaky finding can do. */
        if (is_flaky(match)) {
            copy(entry, match, "flaky");
            set_extent(entry, entry, match);
        }
        entry = entry->next;
    }
    RC_JSON_EACH (unseen, entries_of(old)) {
        if (!rc_baseline_is_used(&matches, unseen))
            cJSON_AddItemToArray(is_flaky(unseen) ? entries : dropped,
                                 cJSON_Duplicate(unseen, true));
    }
    rc_vec_free(&matches, NULL);
    return dropped;
}
