#include "result/judge.h"

#include <stdlib.h>

#include "scenario/expect.h"

static rc_verdict verdict_for(const rc_reason *reason)
{
#define X(id, verdict, wording) RC_VERDICT_##verdict,
    static const rc_verdict verdicts[] = {RC_REASONS(X)};
#undef X
    return verdicts[reason->code];
}

/* Puts the reasons in the order of their verdicts, and gives the first verdict that has one. */
static rc_verdict weigh(rc_result *result)
{
    rc_vec sorted = {0};
    for (rc_verdict verdict = 0; verdict < RC_VERDICT_COUNT; verdict++) {
        RC_EACH (i, rc_reason *, reason, &result->reasons) {
            if (verdict_for(reason) == verdict)
                rc_vec_push(&sorted, reason);
        }
    }
    rc_vec_free(&result->reasons, NULL);
    result->reasons = sorted;
    if (result->error)
        return RC_VERDICT_UNREACHED;
    return sorted.count > 0 ? verdict_for(sorted.items[0]) : RC_VERDICT_CLEAN;
}

static void apply_allowances(const rc_result *result, const rc_vec *allowances)
{
    RC_EACH (i, rc_survivor *, survivor, &result->survivors) {
        if (rc_allows(allowances, survivor->kind, survivor->name ? survivor->name : survivor->id,
                      NULL))
            survivor->fate = RC_FATE_ALLOWED;
    }
}

static void judge_survivors(rc_result *result, rc_resource_kind kind)
{
    rc_reason leaked = {kind < RC_ENGINE_KINDS ? RC_REASON_LEAKED_UNTRIED : RC_REASON_LEAKED,
                        .kind = kind};
    rc_reason blocked = {RC_REASON_BLOCKED, .kind = kind};
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        if (survivor->kind == kind && survivor->fate == RC_FATE_BLOCKED)
            blocked.number++;
        if (survivor->kind != kind || survivor->fate != RC_FATE_LEAKED)
            continue;
        leaked.number++;
        if (survivor->attempts.count > 0)
            leaked.code = RC_REASON_LEAKED_TRIED;
    }
    if (leaked.number > 0)
        rc_result_add_reason(result, &leaked);
    if (blocked.number > 0)
        rc_result_add_reason(result, &blocked);
}

static void add(rc_result *result, rc_reason_code code, uint64_t number)
{
    rc_result_add_reason(result, &(rc_reason){code, .number = number});
}

static void judge_ending(rc_result *result, const rc_criteria *criteria)
{
    const rc_program_result *program = &result->program;
    const bool foreseen =
        rc_json_get(criteria->expect[0], "exit") || rc_json_get(criteria->expect[1], "exit");
    if (result->then.timed_out)
        add(result, RC_REASON_THEN_TIMED_OUT, result->timeout_ms);
    if (program->timed_out) {
        add(result, RC_REASON_PROGRAM_TIMED_OUT, result->timeout_ms);
    } else if (program->signal) {
        if (!program->we_sent_it)
            add(result, RC_REASON_DIED, (uint64_t)program->signal);
    } else if (program->exit != 0) {
        if (!result->fired && !foreseen)
            add(result, RC_REASON_FAILED_BY_ITSELF, (uint64_t)program->exit);
    } else if (rc_result_survivor(result, RC_FATE_BLOCKED) && !criteria->best_effort) {
        add(result, RC_REASON_FAILURE_UNREPORTED, 0);
    }
}

static void judge_reach(rc_result *result)
{
    RC_EACH (i, const rc_rule_result *, rule, &result->rules) {
        if (rule->required && !rule->fired)
            rc_result_add_reason(result, &(rc_reason){RC_REASON_UNFIRED, .number = rule->matches,
                                                      .subject = rule->spelling});
    }
    if (result->had_work || result->fired || result->error)
        return;
    bool called = false;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        called = called || result->calls[type] > 0;
    add(result, called ? RC_REASON_NOTHING_MADE : RC_REASON_NO_CALLS, 0);
}

static void add_unexpected(rc_result *result, rc_reason_code code, uint64_t found,
                           const cJSON *expected)
{
    char *text = rc_json_print(expected, false);
    rc_result_add_reason(
        result, &(rc_reason){code, .number = found, .subject = expected->string, .detail = text});
    free(text);
}

static void judge_expected_ending(rc_result *result, const cJSON *expect)
{
    const rc_program_result *program = &result->program;
    const int status = program->signal ? 128 + program->signal : program->exit;
    const cJSON *exit = rc_json_get(expect, "exit");
    const cJSON *output = rc_json_get(expect, "output");
    if (exit && !rc_expect_takes_exit(exit, status))
        add_unexpected(result, RC_REASON_UNEXPECTED_EXIT, (uint64_t)status, exit);
    for (const cJSON *item = rc_expect_first(output); item; item = rc_expect_next(output, item)) {
        if (!rc_expect_takes_output(item, program->output))
            rc_result_add_reason(
                result, &(rc_reason){RC_REASON_UNEXPECTED_OUTPUT, .detail = item->valuestring});
    }
}

static void judge_expectations(rc_result *result, const cJSON *expect)
{
    if (result->program.argv.count > 0)
        judge_expected_ending(result, expect);
    RC_JSON_EACH (range, rc_json_get(expect, "calls")) {
        const uint64_t count = (uint64_t)rc_count_calls(result->calls, range->string);
        if (!rc_expect_takes_count(range, count))
            add_unexpected(result, RC_REASON_UNEXPECTED_CALLS, count, range);
    }
    const char *expected = rc_json_string(expect, "verdict", NULL);
    const rc_verdict found = weigh(result);
    if (expected && found != rc_verdict_named(expected) && rc_verdict_standing(found) == RC_PASSES)
        rc_result_add_reason(result,
                             &(rc_reason){RC_REASON_UNEXPECTED_VERDICT,
                                          .subject = rc_verdict_names[found], .detail = expected});
}

void rc_judge(rc_result *result, const rc_criteria *criteria)
{
    if (criteria->allowances)
        apply_allowances(result, criteria->allowances);
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        judge_survivors(result, kind);
    if (result->program.argv.count > 0)
        judge_ending(result, criteria);
    judge_reach(result);
    for (size_t i = 0; i < RC_COUNT(criteria->expect); i++)
        judge_expectations(result, criteria->expect[i]);
    result->verdict = weigh(result);
}

void rc_judge_late_error(rc_result *result, const char *error)
{
    if (!error)
        return;
    free(result->error);
    result->error = rc_strdup(error);
    if (rc_verdict_standing(result->verdict) == RC_PASSES)
        result->verdict = RC_VERDICT_UNREACHED;
}
