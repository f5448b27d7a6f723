/* One finding, as the report holds it. */
#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"
#include "report/report.h"

void rc_add_counts(cJSON *object, const char *key, const unsigned *counts)
{
    cJSON *kinds = cJSON_AddObjectToObject(object, key);
    for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (counts[kind] > 0)
            cJSON_AddNumberToObject(kinds, rc_resource_names[kind], counts[kind]);
    }
}

void rc_add_calls(cJSON *object, const char *key, const bool *has)
{
    cJSON *calls = cJSON_AddArrayToObject(object, key);
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
        if (has[call])
            rc_json_add_text(calls, NULL, rc_calls[call].name);
    }
}

bool rc_finding_is_general(const rc_finding *finding)
{
    RC_EACH (i, const rc_plan *, plan, &finding->plans) {
        if (!plan->shrunk && !rc_finding_blame(finding, plan)->cause.general)
            return false;
    }
    return true;
}

static void add_about(cJSON *object, const rc_faults *faults, const rc_cause *cause)
{
    rc_buf text = RC_BUF(4 * RC_KIB);
    rc_buf_puts(&text, faults->count ? "If " : "With no fault");
    for (size_t i = 0; i < faults->count; i++) {
        rc_buf_puts(&text, i ? " and then " : "");
        rc_fault_put_clause(&text, &faults->at[i]);
    }
    rc_json_add_format(object, "about", "%s, %s.", text.data, cause->effect);
    rc_buf_free(&text);
}

static void add_once(cJSON *list, const char *word)
{
    RC_JSON_EACH (known, list) {
        if (strcmp(known->valuestring, word) == 0)
            return;
    }
    rc_json_add_text(list, NULL, word);
}

/* A program meets a lost reply or a surprise as one more error. */
static rc_family trigger_of(const rc_fault *fault)
{
    const rc_family family = fault->row->family;
    return family == RC_FAMILY_LOST_REPLIES || family == RC_FAMILY_SURPRISES ? RC_FAMILY_ERRORS
                                                                             : family;
}

/* What its plans have in common, leaving out those with a needless fault. */
static void add_extent(cJSON *facts, const rc_finding *finding)
{
    bool calls[RC_CALL_TYPE_COUNT] = {false};
    unsigned most[RC_RESOURCE_KIND_COUNT] = {0};
    cJSON *causes = cJSON_AddArrayToObject(facts, "causes");
    cJSON *on = cJSON_AddArrayToObject(facts, "on");
    RC_EACH (i, const rc_plan *, plan, &finding->plans) {
        if (plan->shrunk)
            continue;
        add_once(causes, rc_finding_blame(finding, plan)->cause.key);
        for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
            most[kind] = plan->leaked[kind] > most[kind] ? plan->leaked[kind] : most[kind];
        if (plan->faults.count == 0)
            continue;
        const rc_fault *last = &plan->faults.at[plan->faults.count - 1];
        calls[last->call] = true;
        add_once(on, rc_family_words[trigger_of(last)]);
    }
    rc_add_calls(facts, "calls", calls);
    rc_add_counts(facts, "most", most);
}

static void add_code(cJSON *facts, const rc_blame *blame, const rc_result *result)
{
    const rc_frame *at = blame->print.at;
    rc_report_add_stack(facts, "fault_at", blame->fault ? blame->fault->stack : NULL, result);
    if (!at) {
        cJSON_AddStringToObject(facts, "where", "");
        return;
    }
    rc_stack alone = {0};
    rc_vec_push(&alone.frames, (void *)at);
    rc_report_add_stack(facts, "at", &alone, result);
    rc_json_set(facts, "at", cJSON_DetachItemFromArray(cJSON_GetObjectItem(facts, "at"), 0));
    rc_json_add_format(facts, "where", "%s: %s", at->module, at->function);
    rc_vec_free(&alone.frames, NULL);
}

static cJSON *facts_of(const rc_finding *finding, const rc_plan *plan, const rc_result *result)
{
    const rc_blame *blame = rc_finding_blame(finding, plan);
    cJSON *facts = cJSON_CreateObject();
    cJSON_AddStringToObject(facts, "cause", blame->cause.key);
    cJSON_AddStringToObject(facts, "fingerprint", finding->fingerprint);
    cJSON_AddBoolToObject(facts, "general", rc_finding_is_general(finding));
    cJSON_AddStringToObject(facts, "fix",
                            blame->print.in_client ? rc_cause_fix(RC_CAUSE_UNKNOWN_OUTCOME)
                                                   : blame->cause.fix);
    if (rc_result_entry(result, blame->cause.made) && result->verdict == RC_VERDICT_LEAK)
        cJSON_AddNumberToObject(facts, "made_seq", (double)blame->cause.made);
    add_code(facts, blame, result);
    add_extent(facts, finding);
    return facts;
}

static const char *status_of(const rc_plan *plan)
{
    if (rc_plan_is_flaky(plan))
        return "flaky";
    return plan->reruns > 0 ? "confirmed" : "unconfirmed";
}

cJSON *rc_describe_finding(const rc_finding *finding, const rc_plan *plan)
{
    rc_result *result = rc_plan_result(plan);
    cJSON *run = rc_report_run(result);
    cJSON *facts = facts_of(finding, plan, result);
    add_about(run, &plan->faults, &rc_finding_blame(finding, plan)->cause);
    cJSON_AddItemToObject(run, "finding", facts);
    cJSON_AddStringToObject(facts, "status", status_of(plan));
    cJSON_AddBoolToObject(facts, "flaky", rc_plan_is_flaky(plan));
    cJSON_AddNumberToObject(facts, "reruns", plan->reruns);
    cJSON_AddNumberToObject(facts, "reruns_alike", plan->reruns_alike);
    cJSON_AddNumberToObject(facts, "plans", (double)finding->covered.count);
    rc_result_free(result);
    return run;
}

cJSON *rc_describe_fault_free(const rc_search *search)
{
    const rc_plan *plan = search->fault_free_plan;
    if (plan->blames.count == 0)
        return rc_report_run(search->fault_free);
    rc_result *result = rc_plan_result(plan);
    cJSON *run = rc_report_run(result);
    add_about(run, &plan->faults, &((const rc_blame *)plan->blames.items[0])->cause);
    cJSON *findings = cJSON_AddArrayToObject(run, "fault_free_findings");
    RC_EACH (i, const rc_finding *, finding, &search->findings) {
        if (!finding->fault_free)
            continue;
        cJSON *facts = facts_of(finding, plan, result);
        add_about(facts, &plan->faults, &rc_finding_blame(finding, plan)->cause);
        cJSON_AddItemToArray(findings, facts);
    }
    /* All that is wrong with it is ignored, so no report may count it as failed. */
    if (!findings->child && rc_search_fault_free(search))
        cJSON_AddStringToObject(run, "known_failure", "matches");
    rc_result_free(result);
    return run;
}
