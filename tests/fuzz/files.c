/* What people and tools write: rules, scenarios, baselines, Dockerfiles and Valgrind's log. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/build/shape.h"
#include "docker/common/body.h"
#include "explore/baseline.h"
#include "fuzz.h"
#include "run/valgrind.h"
#include "scenario/rule.h"
#include "scenario/scenario.h"
#include "stack/bash.h"
#include "stack/journal.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void require_same_step(const rc_step *a, const rc_step *b)
{
    REQUIRE(a->type == b->type && a->variant == b->variant && a->number == b->number);
    REQUIRE(a->ms == b->ms && same_text(a->text, b->text));
    REQUIRE(!a->patch == !b->patch && !a->gate == !b->gate);
    if (a->gate) {
        REQUIRE(a->gate->events.count == b->gate->events.count);
        REQUIRE(memcmp(&a->gate->calls, &b->gate->calls, sizeof a->gate->calls) == 0);
        REQUIRE(a->gate->on_hangup == b->gate->on_hangup && a->gate->on_exit == b->gate->on_exit &&
                a->gate->on_time == b->gate->on_time);
    }
}

/* A report's replay command holds the canonical spelling, so that must mean the same rule. */
static void require_round_trip(const rc_rule *rule)
{
    rc_error error;
    rc_rule *again = rc_rule_parse(rule->spelling, &error);

    REQUIRE(again && strcmp(again->spelling, rule->spelling) == 0);
    REQUIRE(memcmp(&again->calls, &rule->calls, sizeof rule->calls) == 0);
    REQUIRE(again->first == rule->first && again->last == rule->last);
    REQUIRE(again->conditions.count == rule->conditions.count);
    REQUIRE(again->steps.count == rule->steps.count);
    RC_EACH (i, const rc_condition *, condition, &rule->conditions) {
        const rc_condition *other = again->conditions.items[i];
        REQUIRE(same_text(condition->key, other->key) && same_text(condition->value, other->value));
    }
    RC_EACH (i, const rc_step *, step, &rule->steps)
        require_same_step(step, again->steps.items[i]);
    rc_rule_free(again);
}

bool fuzz_rule(const input *in)
{
    rc_error error = {""};
    rc_rule *rule = rc_rule_parse(in->text, &error);

    if (!rule) {
        REQUIRE(error.text[0]);
        return false;
    }
    require_round_trip(rule);
    rc_rule_free(rule);
    return true;
}

/* glibc's regcomp takes time and memory that multiply with counts and with optional parts. The
 * fuzzer would find only that, so it gets no count and few operators. */
static bool has_costly_pattern(const cJSON *output)
{
    RC_JSON_EACH (item, output) {
        if (has_costly_pattern(item))
            return true;
    }
    int operators = 0;
    const char *pattern = cJSON_IsString(output) ? output->valuestring : "";
    for (const char *at = pattern; *at; at++) {
        if (strchr("*+?|^$\\", *at))
            operators++;
    }
    return operators > 4 || strchr(pattern, '{');
}

bool fuzz_scenario(const input *in)
{
    rc_error error = {""};
    rc_doc *doc = rc_doc_parse("input.json", in->bytes, in->length, &error);
    const cJSON *root = doc ? rc_doc_root(doc) : NULL;
    rc_scenario *scenario = NULL;

    /* A world given as a path would have the fuzzer open files of its own choosing. */
    if (cJSON_IsString(rc_json_get(root, "world")) ||
        has_costly_pattern(rc_json_get(rc_json_get(root, "expect"), "output"))) {
        rc_doc_free(doc);
        return false;
    }
    if (doc)
        scenario = rc_scenario_from_doc(doc, NULL, &error);
    rc_doc_free(doc);
    if (!scenario) {
        REQUIRE(strncmp(error.text, "input.json:", strlen("input.json:")) == 0);
        return false;
    }
    RC_EACH (i, const rc_rule *, rule, &scenario->rules)
        require_round_trip(rule);
    rc_scenario_free(scenario);
    return true;
}

static cJSON *parse_baseline(const char *bytes, size_t length)
{
    rc_error error = {""};
    rc_doc *doc = rc_doc_parse("input.json", bytes, length, &error);
    cJSON *baseline = doc ? rc_baseline_from_doc(doc, &error) : NULL;

    REQUIRE(baseline || strncmp(error.text, "input.json:", strlen("input.json:")) == 0);
    rc_doc_free(doc);
    return baseline;
}

/* Written out and read again, each entry is known as itself, and a rewrite drops none. */
bool fuzz_baseline(const input *in)
{
    rc_buf text = RC_BUF(RC_DOC_MAX_SIZE);
    cJSON *baseline = parse_baseline(in->bytes, in->length);

    if (!baseline)
        return false;
    rc_baseline_print(&text, baseline);
    cJSON *again = parse_baseline(text.data, text.length);
    REQUIRE(again);
    rc_vec matches = rc_baseline_match(again, baseline, true);
    size_t at = 0;
    RC_JSON_EACH (entry, rc_json_get(again, "findings"))
        REQUIRE(cJSON_Compare(entry, matches.items[at++], true));
    cJSON *dropped = rc_baseline_inherit(again, baseline);
    REQUIRE(cJSON_GetArraySize(dropped) == 0);
    cJSON_Delete(dropped);
    rc_vec_free(&matches, NULL);
    cJSON_Delete(again);
    cJSON_Delete(baseline);
    rc_buf_free(&text);
    return true;
}

/* Whatever the instructions make of a configuration, it keeps the types of one. */
bool fuzz_dockerfile(const input *in)
{
    rc_error error = {""};
    rc_vec instructions = {0};
    dk_shape shape = {.config = cJSON_CreateObject()};
    bool taken = dk_dockerfile_parse(&instructions, in->text, &error);

    RC_EACH (i, const dk_instruction *, each, &instructions)
        taken = taken && dk_shape_apply(&shape, each, &error);
    REQUIRE(taken || *error.text);
    REQUIRE(dk_fields_check(NULL, shape.config, dk_create_fields));
    cJSON_Delete(shape.config);
    rc_vec_free(&instructions, dk_instruction_free);
    return taken;
}

bool fuzz_valgrind(const input *in)
{
    rc_result *result = rc_result_new("input");

    rc_valgrind_read(result, in->text, true);
    const bool read_heap = result->checked[RC_RESOURCE_MEMORY];
    REQUIRE(!read_heap || strstr(in->text, "HEAP SUMMARY"));
    rc_result_free(result);
    return read_heap;
}

/* What the hooks in a program write: a journal, and bash's variable. */
bool fuzz_journal(const input *in)
{
    const size_t piece = fuzz_piece_size(in);
    rc_journal *journal = rc_journal_new("");
    rc_map modules = {0};
    rc_stack_builder out = {rc_alloc(sizeof *out.stack), &modules};
    rc_request request;

    for (size_t at = 0; at < in->length; at += piece)
        rc_journal_feed(journal, in->bytes + at, in->length - at < piece ? in->length - at : piece);
    rc_request_init(&request, "GET", "/");
    char *const found[] = {rc_journal_take_call(journal, &(rc_client_end){1, 2, 0}, &request),
                           rc_journal_take_call(journal, &(rc_client_end){0, 0, 80}, NULL),
                           rc_journal_find_spawn(journal, 1, 3)};
    for (size_t i = 0; i < RC_COUNT(found); i++) {
        rc_journal_add_frames(&out, found[i] ? found[i] : "", rc_script_foldings);
        free(found[i]);
    }
    rc_bash_add_value(&out, &(rc_process){.pid = 1}, in->text);
    RC_EACH (i, const rc_frame *, frame, &out.stack->frames)
        REQUIRE(*frame->file && frame->module && frame->function);
    const bool taken = out.stack->frames.count > 0;
    rc_request_free(&request);
    rc_stack_free(out.stack);
    rc_map_free(&modules, free);
    rc_journal_free(journal);
    return taken;
}
