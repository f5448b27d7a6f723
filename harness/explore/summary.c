#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"
#include "report/report.h"

/* What is particular to the program comes first, and of that a Ctrl-C in the clean-up last. */
static int standing_of(const rc_finding *finding)
{
    const rc_cause_code code = rc_finding_blame(finding, finding->shown)->cause.code;
    return 4 * rc_finding_is_general(finding) + 2 * rc_plan_is_flaky(finding->shown) +
           (code == RC_CAUSE_INTERRUPTED);
}

static int compare_findings(const void *one, const void *other)
{
    const rc_finding *left = *(rc_finding *const *)one;
    const rc_finding *right = *(rc_finding *const *)other;
    int order = standing_of(left) - standing_of(right);
    order =
        order ? order : rc_plans_compare((const void *)&left->shown, (const void *)&right->shown);
    return order ? order : strcmp(left->fingerprint, right->fingerprint);
}

static void add_runs(cJSON *runs, rc_search *search)
{
    rc_vec shown = {0};
    if (search->fault_free)
        cJSON_AddItemToArray(runs, rc_describe_fault_free(search));
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        if (finding->shown && !finding->fault_free)
            rc_vec_push(&shown, finding);
    }
    if (shown.count > 0)
        qsort((void *)shown.items, shown.count, sizeof(void *), compare_findings);
    RC_EACH (i, rc_finding *, finding, &shown)
        cJSON_AddItemToArray(runs, rc_describe_finding(finding, finding->shown));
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

static void add_failure(cJSON *item, const rc_plan *plan)
{
    const rc_plan *least = rc_plan_least(plan);
    const rc_blame *first = least->blames.items[0];
    RC_EACH (i, const rc_blame *, blame, &least->blames)
        first = first->ignored ? blame : first;
    rc_json_add_text(item, "cause", first->cause.key);
    if (first->ignored)
        cJSON_AddTrueToObject(item, "ignored");
    else
        rc_json_add_text(item, "fingerprint", first->finding->fingerprint);
}

static void add_tried(cJSON *tried, const rc_plan *plan)
{
    cJSON *item = rc_json_append_object(tried);
    char *name = rc_faults_name(&plan->faults);
    const rc_fault *last = &plan->faults.at[plan->faults.count - 1];
    unsigned leaked = 0;
    cJSON_AddStringToObject(item, "name", name);
    free(name);
    cJSON_AddItemToObject(item, "faults", rc_faults_json(&plan->faults));
    cJSON_AddStringToObject(item, "verdict",
                            rc_verdict_names[plan->met_gap ? RC_VERDICT_UNREACHED : plan->verdict]);
    if (plan->met_gap)
        cJSON_AddStringToObject(item, "would_be", rc_verdict_names[plan->verdict]);
    cJSON_AddStringToObject(item, "call", rc_calls[last->call].name);
    cJSON_AddStringToObject(item, "kind", rc_family_words[last->row->family]);
    if (plan->blames.count > 0)
        add_failure(item, plan);
    for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        leaked |= plan->leaked[kind] ? 1U << kind : 0;
    add_kinds(item, "leaked", leaked);
    if (leaked)
        rc_add_counts(item, "survivors", plan->leaked);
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
    cJSON_AddBoolToObject(facts, "stacks", options->stacks);
    cJSON *ignored = cJSON_AddArrayToObject(facts, "ignored");
    RC_EACH (i, const char *, cause, &options->ignored)
        rc_json_add_text(ignored, NULL, cause);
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
    rc_findings_file(search, true);
    rc_findings_review(search, search->options.depth, false);
    qsort((void *)search->plans.items, search->plans.count, sizeof(void *), rc_plans_compare_turns);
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
    cJSON_AddNumberToObject(facts, "locating_runs", (double)search->located);
    rc_add_calls(facts, "calls", calls);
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
        /* A fault-free failure that leaves nothing to search cannot be ignored. */
        const bool ignored =
            rc_plan_is_ignored(rc_plan_least(plan)) && (plan->faults.count > 0 || plan->sequence);
        rc_standings_add(plan->faults.count > 0 ? &tried : &fault_free,
                         ignored ? RC_VERDICT_CLEAN : plan->verdict, false);
    }
    const int status = rc_exit_status(&fault_free, strict);
    if (status != RC_EXIT_USAGE && tried.seen[RC_FAILS])
        return RC_EXIT_FAILED;
    const bool others_have_all = !any_tried && rc_search_look(search).finished &&
                                 search->omitted[RC_OMITTED_OTHER_SHARDS] > 0;
    return status != RC_EXIT_PASSED || others_have_all ? status : rc_exit_status(&tried, strict);
}
