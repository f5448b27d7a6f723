#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"
#include "report/report.h"

/* The run of a failed plan, told with one of its causes: that of this key, or with NULL the first.
 */
static cJSON *failure_json(const rc_result *result, const rc_faults *faults, const char *key)
{
    cJSON *run = rc_report_run(result);
    rc_vec causes = rc_causes_of(result);
    rc_buf text = RC_BUF(4 * RC_KIB);
    rc_buf_puts(&text, faults->count ? "If " : "With no fault");
    for (size_t i = 0; i < faults->count; i++) {
        rc_buf_puts(&text, i ? " and then " : "");
        rc_fault_put_clause(&text, &faults->at[i]);
    }
    RC_EACH (i, const rc_cause *, cause, &causes) {
        if (!key || strcmp(cause->key, key) == 0) {
            rc_json_add_format(run, "about", "%s, %s.", text.data, cause->effect);
            break;
        }
    }
    rc_vec_free(&causes, free);
    rc_buf_free(&text);
    return run;
}

static const char *status_of(const rc_plan *plan)
{
    if (rc_plan_is_flaky(plan))
        return "flaky";
    return plan->reruns > 0 ? "confirmed" : "unconfirmed";
}

static void add_calls(cJSON *object, const bool *has)
{
    cJSON *calls = cJSON_AddArrayToObject(object, "calls");
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
        if (has[call])
            rc_json_add_text(calls, NULL, rc_calls[call].name);
    }
}

static cJSON *finding_json(const rc_finding *finding)
{
    const rc_plan *shown = finding->shown;
    bool calls[RC_CALL_TYPE_COUNT] = {false};
    rc_result *result = rc_result_decode(shown->kept.data, shown->kept.length);
    cJSON *run = failure_json(result, &shown->faults, finding->cause.key);
    rc_result_free(result);
    cJSON *facts = cJSON_AddObjectToObject(run, "finding");
    cJSON_AddStringToObject(facts, "cause", finding->cause.key);
    cJSON_AddStringToObject(facts, "status", status_of(shown));
    cJSON_AddBoolToObject(facts, "flaky", rc_plan_is_flaky(shown));
    cJSON_AddNumberToObject(facts, "reruns", shown->reruns);
    cJSON_AddNumberToObject(facts, "reruns_alike", shown->reruns_alike);
    cJSON_AddNumberToObject(facts, "plans", (double)finding->covered.count);
    RC_EACH (i, const rc_plan *, plan, &finding->plans)
        calls[plan->faults.at[plan->faults.count - 1].call] |= !plan->shrunk;
    add_calls(facts, calls);
    return run;
}

static int compare_findings(const void *one, const void *other)
{
    const rc_finding *left = *(rc_finding *const *)one;
    const rc_finding *right = *(rc_finding *const *)other;
    const int order = rc_plan_is_flaky(left->shown) - rc_plan_is_flaky(right->shown);
    if (order == 0 && left->shown == right->shown)
        return strcmp(left->cause.key, right->cause.key);
    return order ? order
                 : rc_plans_compare((const void *)&left->shown, (const void *)&right->shown);
}

static void add_runs(cJSON *runs, rc_search *search)
{
    rc_vec shown = {0};
    if (rc_plan_failed(search->plans.items[0]))
        cJSON_AddItemToArray(runs, failure_json(search->fault_free, &(rc_faults){0}, NULL));
    else if (search->fault_free)
        cJSON_AddItemToArray(runs, rc_report_run(search->fault_free));
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        if (finding->shown)
            rc_vec_push(&shown, finding);
    }
    if (shown.count > 0)
        qsort((void *)shown.items, shown.count, sizeof(void *), compare_findings);
    RC_EACH (i, rc_finding *, finding, &shown)
        cJSON_AddItemToArray(runs, finding_json(finding));
    if (search->broken)
        cJSON_AddItemToArray(runs, rc_report_run(search->broken));
    rc_vec_free(&shown, NULL);
}

static void add_kinds(cJSON *object, const char *key, unsigned bits)
{
    cJSON *kinds = bits ? cJSON_AddArrayToObject(object, key) : NULL;
    for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (bits & 1U << kind)
            rc_json_add_text(kinds, NULL, rc_resource_names[kind]);
    }
}

static void add_tried(cJSON *tried, const rc_plan *plan)
{
    cJSON *item = rc_json_append_object(tried);
    char *name = rc_faults_name(&plan->faults);
    const rc_plan *least = plan;
    cJSON_AddStringToObject(item, "name", name);
    free(name);
    cJSON_AddItemToObject(item, "faults", rc_faults_json(&plan->faults));
    cJSON_AddStringToObject(item, "verdict",
                            rc_verdict_names[plan->met_gap ? RC_VERDICT_UNREACHED : plan->verdict]);
    if (plan->met_gap)
        cJSON_AddStringToObject(item, "would_be", rc_verdict_names[plan->verdict]);
    while (least->shrunk)
        least = least->shrunk;
    if (least->findings.count > 0)
        rc_json_add_text(item, "cause", ((const rc_finding *)least->findings.items[0])->cause.key);
    add_kinds(item, "leaked", plan->leaked);
    add_kinds(item, "unchecked", plan->unchecked);
    if (plan->for_shrinking)
        cJSON_AddTrueToObject(item, "shrinking");
}

static void add_settings(cJSON *facts, const rc_search_options *options)
{
    cJSON_AddNumberToObject(facts, "depth", options->depth);
    cJSON *kinds = cJSON_AddArrayToObject(facts, "kinds");
    for (rc_family family = 0; family < RC_FAMILY_COUNT; family++) {
        if (options->families.has[family])
            rc_json_add_text(kinds, NULL, rc_family_words[family]);
    }
    cJSON_AddBoolToObject(facts, "pruned", options->prune);
    rc_json_add_format(facts, "shard", "%u/%u", options->shard, options->shards);
}

static void add_omissions(cJSON *facts, const rc_search *search, size_t not_run)
{
#define X(id, key) key,
    static const char *const keys[] = {RC_OMISSIONS(X)};
#undef X
    cJSON *left_out = cJSON_AddObjectToObject(facts, "left_out");
    for (rc_omission omission = 0; omission < RC_OMISSION_COUNT; omission++)
        cJSON_AddNumberToObject(left_out, keys[omission], (double)search->omitted[omission]);
    cJSON_AddNumberToObject(left_out, "not_run", (double)not_run);
    cJSON *unsupported = cJSON_AddArrayToObject(facts, "unsupported");
    RC_EACH (i, const char *, call, &search->unsupported)
        rc_json_add_text(unsupported, NULL, call);
}

cJSON *rc_search_report(rc_search *search)
{
    cJSON *report = rc_report_new();
    cJSON *facts = cJSON_AddObjectToObject(report, "search");
    cJSON *tried = cJSON_AddArrayToObject(report, "tried");
    bool calls[RC_CALL_TYPE_COUNT] = {false};
    size_t not_run = 0;
    rc_findings_review(search, search->options.depth, false);
    qsort((void *)search->plans.items, search->plans.count, sizeof(void *), rc_plans_compare);
    RC_EACH (i, const rc_plan *, plan, &search->plans) {
        if (!plan->ours || plan->faults.count == 0)
            continue;
        not_run += !plan->ran;
        calls[plan->faults.at[plan->faults.count - 1].call] |= plan->ran;
        if (plan->ran)
            add_tried(tried, plan);
    }
    add_settings(facts, &search->options);
    cJSON_AddBoolToObject(facts, "complete", rc_search_look(search).finished);
    cJSON_AddBoolToObject(facts, "beyond_fault_free", rc_search_fault_free(search) != NULL);
    cJSON_AddNumberToObject(facts, "runs", (double)search->done);
    add_calls(facts, calls);
    add_omissions(facts, search, not_run);
    add_runs(cJSON_GetObjectItem(report, "runs"), search);
    return report;
}

/* The fault-free run alone does not pass a search: some plan must, unless other shards have all. */
int rc_search_exit_status(const rc_search *search, bool strict)
{
    rc_standings fault_free = {.error = search->broken != NULL};
    rc_standings tried = {0};
    bool any_tried = false;
    RC_EACH (i, const rc_plan *, plan, &search->plans) {
        if (!plan->ran || !plan->ours)
            continue;
        any_tried = any_tried || plan->faults.count > 0;
        rc_standings_add(plan->faults.count > 0 ? &tried : &fault_free, plan->verdict, false);
    }
    const int status = rc_exit_status(&fault_free, strict);
    if (status != RC_EXIT_USAGE && tried.seen[RC_FAILS])
        return RC_EXIT_FAILED;
    const bool others_have_all = !any_tried && rc_search_look(search).finished &&
                                 search->omitted[RC_OMITTED_OTHER_SHARDS] > 0;
    return status != RC_EXIT_PASSED || others_have_all ? status : rc_exit_status(&tried, strict);
}
