#include "explore/baseline_check.h"

#include "explore/baseline.h"
#include "report/words.h"

static bool includes(const cJSON *search, const cJSON *other, const char *key)
{
    RC_JSON_EACH (item, rc_json_get(other, key)) {
        if (!rc_list_has(rc_json_get(search, key), rc_text_of(item)))
            return false;
    }
    return true;
}

/* Lists the options by which `search` may miss what `other` finds. */
static cJSON *shortfalls(const cJSON *search, const cJSON *other)
{
    const bool only_some = rc_count(search, "only") > 0;
    const struct {
        const char *option;
        bool falls_short;
    } settings[] = {
        {"--depth", rc_json_int(search, "depth", 0) < rc_json_int(other, "depth", 0)},
        {"--kinds", !includes(search, other, "kinds")},
        {"--check", !includes(search, other, "checked")},
        {"--only", only_some && (!rc_count(other, "only") || !includes(search, other, "only"))},
        {"--skip", !includes(other, search, "skip")},
        {"--ignore", !includes(other, search, "ignored")},
        {"--fault", !includes(search, other, "faults") || !includes(other, search, "faults")},
        {"--no-prune",
         rc_json_bool(search, "pruned", true) && !rc_json_bool(other, "pruned", true)},
        {"--no-stacks",
         rc_json_bool(search, "stacks", true) != rc_json_bool(other, "stacks", true)},
    };
    cJSON *options = cJSON_CreateArray();
    for (size_t i = 0; i < RC_COUNT(settings); i++) {
        if (settings[i].falls_short)
            rc_json_add_text(options, NULL, settings[i].option);
    }
    return options;
}

static size_t left_out(const cJSON *report, const char *why)
{
    return (size_t)rc_json_number(rc_json_get(rc_json_get(report, "search"), "left_out"), why, 0);
}

static rc_standings standings_of_plans(const cJSON *report)
{
    rc_standings standings = {0};
    RC_JSON_EACH (plan, rc_json_get(report, "tried"))
        rc_standings_add_run(&standings, plan);
    return standings;
}

static bool explored_nothing(const cJSON *report)
{
    const cJSON *fault_free = rc_json_get(report, "runs")->child;
    return fault_free && rc_standing_of(fault_free) == RC_FAILS &&
           !rc_json_bool(rc_json_get(report, "search"), "beyond_fault_free", false);
}

const char *rc_baseline_obstacle(const cJSON *report, int *status)
{
    const rc_standings plans = standings_of_plans(report);
    const bool others_have_all = !rc_count(report, "tried") && left_out(report, "other_shards") > 0;
    const char *obstacle = NULL;
    if (*status == RC_EXIT_USAGE)
        return "reapcheck met an error";
    if (explored_nothing(report)) {
        *status = RC_EXIT_FAILED;
        return "the program fails with no fault, so nothing was explored";
    }
    if (!rc_json_bool(rc_json_get(report, "search"), "complete", false) ||
        rc_json_bool(report, "interrupted", false))
        obstacle = "the search was cut short";
    else if (rc_standing_of(rc_json_get(report, "runs")->child) == RC_UNTESTED)
        obstacle = "the fault-free run tested nothing";
    else if (!plans.seen[RC_PASSES] && !plans.seen[RC_FAILS] && !others_have_all)
        obstacle = "no fault was tested";
    if (obstacle)
        *status = RC_EXIT_UNTESTED;
    return obstacle;
}

static void count(cJSON *check, const char *key)
{
    rc_json_set(check, key, cJSON_CreateNumber(rc_json_number(check, key, 0) + 1));
}

static const char *mark(cJSON *finding, const cJSON *entry, const cJSON *known, const cJSON *report,
                        const cJSON *baseline)
{
    rc_buf how = RC_BUF(RC_MIB);
    const bool is_worse = known && (rc_baseline_exceeds(&how, entry, known) ||
                                    rc_baseline_has_spread(&how, entry, report, baseline));
    const char *state = !known ? "new" : is_worse ? "worse" : "known";
    cJSON_AddStringToObject(finding, "baseline", state);
    if (how.length > 0)
        rc_json_add_text(finding, "worse", how.data);
    if (!rc_field_is(known, "reason", ""))
        rc_json_add_text(finding, "reason", rc_json_string(known, "reason", ""));
    rc_buf_free(&how);
    return state;
}

static void mark_runs(cJSON *check, cJSON *report, const cJSON *found, const cJSON *baseline,
                      const rc_vec *matches)
{
    const cJSON *entry = rc_json_get(found, "findings")->child;
    size_t at = 0;
    cJSON *run;
    cJSON_ArrayForEach (run, cJSON_GetObjectItem(report, "runs")) {
        bool all_known = rc_standing_of(run) == RC_FAILS && !explored_nothing(report);
        RC_EACH_FINDING (finding, run) {
            count(check, mark((cJSON *)finding, entry, matches->items[at++], report, baseline));
            all_known = all_known && rc_field_is(finding, "baseline", "known");
            entry = entry->next;
        }
        if (all_known)
            rc_json_set(run, "known_failure", cJSON_CreateString("matches"));
    }
}

/* Only for a search that could have found all that the baseline has. */
static void add_gains(cJSON *check, const cJSON *found, const cJSON *baseline,
                      const rc_vec *matches)
{
    const cJSON *entry = rc_json_get(found, "findings")->child;
    RC_EACH (i, const cJSON *, known, matches) {
        if (known && !rc_json_bool(known, "flaky", false) &&
            rc_baseline_exceeds(NULL, known, entry) && !rc_baseline_exceeds(NULL, entry, known))
            count(check, "better");
        entry = entry->next;
    }
    RC_JSON_EACH (known, rc_json_get(baseline, "findings")) {
        if (!rc_baseline_is_used(matches, known) && !rc_json_bool(known, "flaky", false))
            cJSON_AddItemToArray(cJSON_GetObjectItem(check, "stale"), cJSON_Duplicate(known, true));
    }
}

static void add_settings(cJSON *check, const cJSON *report, const cJSON *found,
                         const cJSON *baseline)
{
    cJSON *narrower = shortfalls(rc_json_get(found, "search"), rc_json_get(baseline, "search"));
    if (!rc_field_is(rc_json_get(report, "search"), "shard", "1/1"))
        rc_json_add_text(narrower, NULL, "--shard");
    if (left_out(report, "fake_only") > 0)
        rc_json_add_text(narrower, NULL, "--engine");
    cJSON_AddItemToObject(check, "narrower", narrower);
    cJSON_AddItemToObject(
        check, "wider", shortfalls(rc_json_get(baseline, "search"), rc_json_get(found, "search")));
}

int rc_baseline_judge(cJSON *report, const cJSON *baseline, int status, bool strict)
{
    static const char *const counts[] = {"known", "new", "worse", "better"};
    const bool is_whole = !rc_baseline_obstacle(report, &status);
    cJSON *check = cJSON_GetObjectItem(report, "baseline");
    cJSON *found = rc_baseline_of(report);
    for (size_t i = 0; i < RC_COUNT(counts); i++)
        cJSON_AddNumberToObject(check, counts[i], 0);
    cJSON_AddArrayToObject(check, "stale");
    add_settings(check, report, found, baseline);
    const bool sees_all = rc_count(check, "narrower") == 0;
    rc_vec matches = rc_baseline_match(found, baseline, sees_all);
    mark_runs(check, report, found, baseline, &matches);
    if (is_whole && sees_all)
        add_gains(check, found, baseline, &matches);
    rc_vec_free(&matches, NULL);
    cJSON_Delete(found);
    if (!is_whole)
        return status;
    if (rc_json_number(check, "new", 0) + rc_json_number(check, "worse", 0) > 0)
        return RC_EXIT_FAILED;
    return strict && standings_of_plans(report).seen[RC_UNTESTED] ? RC_EXIT_UNTESTED
                                                                  : RC_EXIT_PASSED;
}

static void put_verdict(rc_buf *out, const cJSON *check, int status, const char *obstacle)
{
    rc_buf_puts(out, status == RC_EXIT_PASSED ? "The baseline check passed"
                                              : "The baseline check failed");
    if (obstacle) {
        rc_buf_printf(out, ": %s.", obstacle);
        return;
    }
    if (status == RC_EXIT_UNTESTED)
        rc_buf_puts(out, ", since with --strict no plan may be unreached");
    rc_buf_printf(out, ": %d new, %d worse, %d known", rc_json_int(check, "new", 0),
                  rc_json_int(check, "worse", 0), rc_json_int(check, "known", 0));
    if (rc_count(check, "stale") > 0)
        rc_buf_printf(out, ", %zu stale", rc_count(check, "stale"));
    rc_buf_puts(out, ".");
}

void rc_baseline_sum_up(cJSON *report, int status, const char *to_write)
{
    cJSON *check = cJSON_GetObjectItem(report, "baseline");
    const char *obstacle = rc_baseline_obstacle(report, &status);
    const bool checked = rc_json_get(check, "file") || (!obstacle && status != RC_EXIT_PASSED);
    const size_t findings =
        (size_t)(rc_json_number(check, "known", 0) + rc_json_number(check, "new", 0) +
                 rc_json_number(check, "worse", 0));
    rc_buf about = RC_BUF(RC_MIB);
    if (checked)
        put_verdict(&about, check, status, obstacle);
    rc_buf_puts(&about, checked && to_write ? " " : "");
    if (rc_json_get(check, "written"))
        rc_buf_printf(&about, "Wrote %zu finding%s to %s.", findings, rc_plural(findings),
                      to_write);
    else if (to_write)
        rc_buf_printf(&about, "%s was not written%s%s.", to_write, checked ? "" : ": ",
                      checked || !obstacle ? "" : obstacle);
    cJSON_AddBoolToObject(check, "passed", status == RC_EXIT_PASSED);
    rc_json_add_text(check, "about", rc_buf_text(&about));
    rc_buf_free(&about);
}
