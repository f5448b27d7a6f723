#include "result/judge.h"

#include <stdlib.h>
#include <string.h>

#include "result/fault_free.h"
#include "result/waiting.h"
#include "scenario/expect.h"
#include "scenario/known_failure.h"

/* Delays that add up to less cannot have used up a time-out of the program's. */
#define NOTICEABLE_MS 100

static rc_verdict verdict_for(const rc_reason *reason)
{
#define X(id, verdict, wording) RC_VERDICT_##verdict,
    static const rc_verdict verdicts[] = {RC_REASONS(X)};
#undef X
    return verdicts[reason->code];
}

static rc_verdict weigh(const rc_result *result)
{
    rc_verdict first = RC_VERDICT_CLEAN;
    RC_EACH (i, const rc_reason *, reason, &result->reasons) {
        if (verdict_for(reason) < first)
            first = verdict_for(reason);
    }
    return result->error ? RC_VERDICT_UNREACHED : first;
}

/* A gap in the fake comes first, then what explains, and then the rest by their verdicts. */
static unsigned place_of(const rc_reason *reason)
{
    if (reason->code == RC_REASON_UNSUPPORTED)
        return 0;
    return verdict_for(reason) == RC_VERDICT_COUNT ? 1 : 2 + verdict_for(reason);
}

static void sort_reasons(rc_result *result)
{
    rc_vec sorted = {0};
    for (unsigned place = 0; place < 2 + RC_VERDICT_COUNT; place++) {
        RC_EACH (i, rc_reason *, reason, &result->reasons) {
            if (place_of(reason) == place)
                rc_vec_push(&sorted, reason);
        }
    }
    rc_vec_free(&result->reasons, NULL);
    result->reasons = sorted;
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
    const bool has_removal = kind < RC_ENGINE_KINDS || kind == RC_RESOURCE_IMAGE;
    rc_reason leaked = {has_removal ? RC_REASON_LEAKED_UNTRIED : RC_REASON_LEAKED, .kind = kind};
    rc_reason blocked = {RC_REASON_BLOCKED, .kind = kind};
    rc_reason late = {RC_REASON_LEAKED_AT_CHECKPOINT, .kind = kind};
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        if (survivor->kind == kind && survivor->fate == RC_FATE_BLOCKED)
            blocked.number++;
        if (survivor->kind != kind || survivor->fate != RC_FATE_LEAKED)
            continue;
        if (survivor->gone_later) {
            late.number++;
            continue;
        }
        leaked.number++;
        if (survivor->attempts.count > 0)
            leaked.code = RC_REASON_LEAKED_TRIED;
    }
    if (leaked.number > 0)
        rc_result_add_reason(result, &leaked);
    if (late.number > 0)
        rc_result_add_reason(result, &late);
    if (blocked.number > 0)
        rc_result_add_reason(result, &blocked);
}

static void add(rc_result *result, rc_reason_code code, uint64_t number)
{
    rc_result_add_reason(result, &(rc_reason){code, .number = number});
}

static bool only_takes_time(const rc_entry *step)
{
    const rc_step_type type = step->step.type;
    const rc_note_code note = step->note.code;
    return type == RC_STEP_DELAY || type == RC_STEP_WAIT || type == RC_STEP_OPEN ||
           type == RC_STEP_APPLY || note == RC_NOTE_ABANDON_CLIENT_STAYED ||
           note == RC_NOTE_SIGNAL_TOO_LATE;
}

/* Whether the steps that ran could be why the program failed. A hold-up that it sat out can be so
 * only through a time-out or a race, in work that it had begun. */
static bool faults_explain_failure(const rc_result *result)
{
    uint64_t held_up_ms = 0;
    bool any_step = false;
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type != RC_ENTRY_STEP)
            continue;
        const rc_entry *call = rc_result_entry(result, entry->step.of);
        if (!only_takes_time(entry) || !call || call->call.left)
            return true;
        any_step = true;
        held_up_ms += entry->step.type == RC_STEP_WAIT ? NOTICEABLE_MS : entry->step.ms;
    }
    /* The steps may have been dropped from the trace, or wiped by a reset. */
    return !any_step || result->trace_dropped > 0 ||
           (result->had_work && held_up_ms >= NOTICEABLE_MS);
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
        else if (!foreseen && !faults_explain_failure(result))
            add(result, RC_REASON_FAILED_UNDISTURBED, (uint64_t)program->exit);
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
    if (expected && !rc_result_reason(result, RC_REASON_UNSUPPORTED) &&
        found != rc_verdict_named(expected) && rc_verdict_standing(found) == RC_PASSES)
        rc_result_add_reason(result,
                             &(rc_reason){RC_REASON_UNEXPECTED_VERDICT,
                                          .subject = rc_verdict_names[found], .detail = expected});
}

/* Every reason counts, so that a known leak cannot hide a new crash behind its verdict. */
static void judge_known_failure(rc_result *result, const cJSON *known)
{
    const size_t count = result->reasons.count;
    bool found[RC_VERDICT_COUNT + 1] = {false};
    int leaked[RC_RESOURCE_KIND_COUNT] = {0};
    RC_EACH (i, const rc_reason *, reason, &result->reasons)
        found[verdict_for(reason)] = true;
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors)
        leaked[survivor->kind] += survivor->fate == RC_FATE_LEAKED;
    for (rc_verdict verdict = 0; verdict < RC_VERDICT_COUNT; verdict++) {
        const char *name = rc_verdict_names[verdict];
        if (found[verdict] && rc_verdict_standing(verdict) == RC_FAILS &&
            !rc_known_failure_has(known, name))
            rc_result_add_reason(result,
                                 &(rc_reason){RC_REASON_KNOWN_FAILURE_OTHER, .subject = name});
    }
    const cJSON *most = rc_json_get(known, "most");
    for (rc_resource_kind kind = 0; most && kind < RC_RESOURCE_KIND_COUNT; kind++) {
        const int limit = rc_json_int(most, rc_resource_names[kind], 0);
        if (leaked[kind] > limit)
            rc_result_add_reason(result, &(rc_reason){RC_REASON_KNOWN_FAILURE_WORSE,
                                                      .number = (uint64_t)limit, .kind = kind});
    }
    const char *why = rc_json_string(known, "reason", "");
    if (result->reasons.count == count)
        rc_result_add_reason(result, &(rc_reason){RC_REASON_KNOWN_FAILURE,
                                                  .detail = *why ? why : "no reason is given"});
}

/* A leak that was not looked for has not been fixed. */
static bool could_have_failed(const rc_result *result, const cJSON *known)
{
    const cJSON *most = rc_json_get(known, "most");
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++) {
        if (!result->checked[kind] && rc_json_int(most, rc_resource_names[kind], 0) > 0)
            return false;
    }
    return true;
}

static bool is_stuck(const rc_result *result)
{
    return result->program.timed_out || result->then.timed_out ||
           rc_result_reason(result, RC_REASON_FAILED_BY_ITSELF) ||
           rc_result_reason(result, RC_REASON_FAILED_UNDISTURBED) ||
           rc_result_reason(result, RC_REASON_UNEXPECTED_EXIT);
}

static int compare_guesses(const void *one, const void *other)
{
    const rc_guess *left = *(rc_guess *const *)one;
    const rc_guess *right = *(rc_guess *const *)other;
    return left->code != right->code ? (int)left->code - (int)right->code
                                     : strcmp(left->world, right->world);
}

static void judge_guesses(rc_result *result)
{
    if (result->guesses.count > 0)
        qsort((void *)result->guesses.items, result->guesses.count, sizeof(void *),
              compare_guesses);
    const bool stuck = is_stuck(result);
    const bool passes = rc_verdict_standing(result->verdict) == RC_PASSES;
    RC_EACH (i, rc_guess *, guess, &result->guesses)
        guess->counts =
            guess->stake == RC_STAKE_ANY || (guess->stake == RC_STAKE_PASS ? passes : stuck);
    if (stuck && (result->verdict == RC_VERDICT_HANG || result->verdict == RC_VERDICT_WRONG))
        rc_explain_waiting(result);
}

void rc_judge(rc_result *result, const rc_criteria *criteria)
{
    if (criteria->allowances)
        apply_allowances(result, criteria->allowances);
    if (criteria->fault_free)
        rc_allow_fault_free(result, criteria->fault_free);
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        judge_survivors(result, kind);
    if (result->program.argv.count > 0)
        judge_ending(result, criteria);
    judge_reach(result);
    for (size_t i = 0; i < RC_COUNT(criteria->expect); i++)
        judge_expectations(result, criteria->expect[i]);
    result->verdict = result->would_be = weigh(result);
    /* What a program does after a call that the fake lacks says little of the program. */
    if (rc_result_reason(result, RC_REASON_UNSUPPORTED))
        result->verdict = RC_VERDICT_UNREACHED;
    if (rc_verdict_standing(result->would_be) != RC_FAILS)
        result->would_be = result->verdict;
    const rc_standing standing = rc_verdict_standing(result->would_be);
    if (criteria->known_failure && standing == RC_FAILS)
        judge_known_failure(result, criteria->known_failure);
    else if (criteria->known_failure && standing == RC_PASSES &&
             could_have_failed(result, criteria->known_failure))
        add(result, RC_REASON_KNOWN_FAILURE_FIXED, 0);
    judge_guesses(result);
    sort_reasons(result);
}

void rc_judge_late_error(rc_result *result, const char *error)
{
    if (!error)
        return;
    free(result->error);
    result->error = rc_strdup(error);
    if (rc_verdict_standing(result->verdict) == RC_PASSES)
        result->verdict = result->would_be = RC_VERDICT_UNREACHED;
}
