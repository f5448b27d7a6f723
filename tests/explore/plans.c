/* The search against a model program, whose runs can be handed back in any order. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/map.h"
#include "explore/plan.h"
#include "explore/search.h"
#include "result/judge.h"
#include "support/cmocka_all.h"

static void check_fault(rc_map *names, rc_fault fault)
{
    const rc_faults faults = {1, {fault}};
    char *spelling = rc_faults_key(&faults);
    char *name = rc_faults_name(&faults);
    rc_error error;
    rc_rule *rule = rc_rule_parse(spelling, &error);
    if (!rule)
        fail_msg("%s", error.text);
    else
        assert_string_equal(rule->spelling, spelling);
    assert_int_equal(strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-"), strlen(name));
    assert_null(rc_map_put(names, name, names));
    rc_rule_free(rule);
    free(name);
    free(spelling);
}

static void every_fault_is_a_canonical_rule_with_a_name_of_its_own(void **state)
{
    (void)state;
    rc_map names = {0};
    for (size_t i = 0; i < rc_fault_row_count; i++) {
        for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
            for (uint32_t nth = 1; nth <= 2 && rc_fault_rows[i].fits(call); nth++)
                check_fault(&names, (rc_fault){&rc_fault_rows[i], call, .nth = nth});
        }
    }
    rc_map_free(&names, NULL);
}

static void the_longest_plans_have_distinct_names_that_fit_a_file(void **state)
{
    (void)state;
    rc_faults faults = {.count = RC_MAX_DEPTH};
    for (size_t i = 0; i < RC_MAX_DEPTH; i++)
        faults.at[i] =
            (rc_fault){&rc_fault_rows[0], RC_CALL_CAIDO_CURRENT_PROJECT, .nth = 1000 + i};
    char *one = rc_faults_name(&faults);
    faults.at[RC_MAX_DEPTH - 1].nth++;
    char *other = rc_faults_name(&faults);
    assert_in_range(strlen(one), 1, 200);
    assert_string_not_equal(one, other);
    free(one);
    free(other);
}

typedef struct model {
    const rc_scenario *scenario;
    rc_result *result;
    unsigned counts[RC_CALL_TYPE_COUNT];
} model;

static rc_entry *append(const model *self, rc_entry entry)
{
    rc_entry *added = rc_entry_copy(&entry);
    rc_vec_push(&self->result->trace, added);
    added->seq = self->result->trace.count;
    return added;
}

/* False if any rule fires on the call. */
static bool call(model *self, rc_call_type type)
{
    const unsigned nth = ++self->counts[type];
    rc_entry *entry =
        append(self, (rc_entry){.type = RC_ENTRY_CALL,
                                .call = {.type = type, .nth = nth, .status = 200, .target = ""}});
    RC_EACH (i, const rc_rule *, rule, &self->scenario->rules) {
        if (!rule->calls.has[type] || nth < rule->first || nth > rule->last)
            continue;
        append(self,
               (rc_entry){.type = RC_ENTRY_STEP, .step = {RC_STEP_FAIL, entry->seq, i, "fail"}});
        entry->call.status = 500;
    }
    return entry->call.status == 200;
}

static bool retry(model *self, rc_call_type type, unsigned tries)
{
    while (tries-- > 0) {
        if (call(self, type))
            return true;
    }
    return false;
}

/* It polls a thousand times if it must. Its rollback tries the delete only once. */
static rc_result *run_model(const rc_scenario *scenario)
{
    rc_result *result = rc_result_new(scenario->name);
    model self = {.scenario = scenario, .result = result};
    const bool worked = call(&self, RC_CALL_CONTAINER_CREATE) &&
                        retry(&self, RC_CALL_CONTAINER_INSPECT, 1000) &&
                        call(&self, RC_CALL_CONTAINER_START);
    const bool removed = retry(&self, RC_CALL_CONTAINER_DELETE, worked ? 3 : 1);
    result->program.exit = !worked;
    result->had_work = true;
    if (!removed && !worked)
        rc_result_add_survivor(result, &(rc_survivor){RC_RESOURCE_CONTAINER, .id = "c"});
    rc_judge(result, &(rc_criteria){0});
    return result;
}

/* Keeps up to `jobs` runs going, and always ends the newest. */
static cJSON *search_model(unsigned depth, size_t jobs)
{
    rc_search_options options = {
        .depth = depth, .reruns = 1, .shard = 1, .shards = 1, .prune = true};
    rc_error error;
    rc_job *going = rc_alloc(jobs * sizeof *going);
    assert_true(rc_families_parse(&options.families, "errors,lost-replies", &error));
    rc_search *search = rc_search_new(&options);
    for (size_t count = 0;;) {
        while (count < jobs && (going[count] = rc_search_next(search)).scenario)
            count++;
        if (count-- == 0)
            break;
        const rc_search_progress seen = rc_search_look(search);
        assert_false(seen.finished);
        assert_true(seen.expected >= seen.started);
        rc_search_done(search, going[count].tag, run_model(going[count].scenario));
    }
    const rc_search_progress seen = rc_search_look(search);
    assert_true(seen.finished);
    assert_int_equal(seen.expected, seen.done);
    cJSON *report = rc_search_report(search);
    rc_search_free(search);
    free(going);
    return report;
}

static void the_order_in_which_runs_end_changes_nothing(void **state)
{
    (void)state;
    cJSON *in_turn = search_model(3, 1);
    cJSON *backwards = search_model(3, 64);
    assert_true(cJSON_Compare(in_turn, backwards, true));
    assert_true(cJSON_GetArraySize(rc_json_get(in_turn, "runs")) > 1);
    cJSON_Delete(in_turn);
    cJSON_Delete(backwards);
}

static void a_thousand_polls_add_no_plans(void **state)
{
    (void)state;
    cJSON *report = search_model(2, 4);
    const cJSON *left_out = rc_json_get(rc_json_get(report, "search"), "left_out");
    assert_in_range(cJSON_GetArraySize(rc_json_get(report, "tried")), 20, 100);
    assert_true(rc_json_int(left_out, "alike", 0) > 0);
    assert_true(rc_json_int(left_out, "recovered", 0) > 0);
    cJSON_Delete(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fault_is_a_canonical_rule_with_a_name_of_its_own),
        cmocka_unit_test(the_longest_plans_have_distinct_names_that_fit_a_file),
        cmocka_unit_test(the_order_in_which_runs_end_changes_nothing),
        cmocka_unit_test(a_thousand_polls_add_no_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
