#include "explore/confirm.h"

#include <stdlib.h>
#include <string.h>

#include "explore/cause.h"
#include "report/words.h"
#include "result/fault_free.h"
#include "stage/stage.h"

/* A real engine's timing varies, so a finding gets a second chance. */
#define TRIES 2

typedef struct confirmer {
    rc_run_options options;
    rc_pool_end *end;
    rc_error *error;
    bool failed;
    rc_result *fault_free; /* NULL until a finding needs it */
} confirmer;

/* X(enum, its word in the report) */
#define OUTCOMES(X)                                                                                \
    X(CONFIRMED, "confirmed")                                                                      \
    X(DIFFERS, "differs")                                                                          \
    X(REFUSED, "refused")                                                                          \
    X(FAKE_ONLY, "fake-only")                                                                      \
    X(FAILS_ANYWAY, "fails-anyway")                                                                \
    X(NOT_RUN, "not-run")

typedef enum outcome {
#define X(id, key) id,
    OUTCOMES(X)
#undef X
} outcome;

static const rc_note *refusal_in(const rc_result *result)
{
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type == RC_ENTRY_NOTE && entry->note.code == RC_NOTE_GUARD_REFUSED)
            return &entry->note;
    }
    return NULL;
}

static bool has_cause(const rc_result *result, const char *key, const char *verdict)
{
    if (strcmp(rc_verdict_names[result->would_be], verdict) != 0)
        return false;
    rc_vec causes = rc_causes_of(result);
    bool found = false;
    RC_EACH (i, const rc_cause *, cause, &causes)
        found = found || strcmp(cause->key, key) == 0;
    rc_vec_free(&causes, free);
    return found;
}

/* NULL once runs have had to stop. */
static rc_result *run(confirmer *self, const rc_scenario *scenario)
{
    if (self->failed || self->end->signal)
        return NULL;
    rc_result *result =
        rc_run_once(self->end, &self->options, &(rc_job){.scenario = scenario}, self->error);
    self->failed = result ? result->error != NULL : !self->end->signal;
    if (!result || !result->error)
        return result;
    cJSON *masked = rc_report_run(result);
    rc_fail(self->error, "%s", rc_json_string(masked, "error", ""));
    cJSON_Delete(masked);
    rc_result_free(result);
    return NULL;
}

/* What the program does with no fault proves nothing about a fault. */
static const rc_result *fault_free(confirmer *self)
{
    if (self->fault_free)
        return self->fault_free;
    rc_scenario *scenario = rc_scenario_new("fault-free");
    self->fault_free = run(self, scenario);
    if (self->fault_free && rc_result_survivor(self->fault_free, RC_FATE_LEAKED)) {
        rc_result *again = run(self, scenario);
        if (again)
            rc_mark_varying_names(self->fault_free, again);
        rc_result_free(again);
        self->options.fault_free = self->fault_free;
    }
    rc_scenario_free(scenario);
    return self->fault_free;
}

static outcome refused(rc_buf *why, const rc_note *refusal)
{
    rc_buf_printf(why, "the program needs %s, which was not let through: %s", refusal->subject,
                  refusal->detail);
    return REFUSED;
}

static outcome replay(confirmer *self, rc_buf *why, cJSON *facts, const cJSON *found,
                      const rc_scenario *scenario)
{
    const char *cause = rc_json_string(rc_json_get(found, "finding"), "cause", "");
    const char *verdict = rc_json_string(found, "would_be", rc_json_string(found, "verdict", ""));
    outcome came = DIFFERS;
    for (int i = 0; i < TRIES && came == DIFFERS; i++) {
        rc_result *result = run(self, scenario);
        if (!result)
            return NOT_RUN;
        const char *real = rc_verdict_names[result->verdict];
        rc_json_set(facts, "verdict", cJSON_CreateString(real));
        rc_buf_clear(why);
        if (refusal_in(result))
            came = refused(why, refusal_in(result));
        else if (has_cause(result, cause, verdict))
            came = CONFIRMED;
        else
            rc_buf_printf(why, "its verdict there is %s%s", real,
                          strcmp(real, verdict) == 0 ? ", for another cause" : "");
        rc_result_free(result);
    }
    return came;
}

static outcome decide(confirmer *self, rc_buf *why, cJSON *facts, const cJSON *found,
                      rc_scenario *scenario)
{
    rc_error error;
    RC_JSON_EACH (rule, rc_json_get(found, "faults")) {
        if (!rc_rules_add(&scenario->rules, rc_text_of(rule), &error) ||
            !rc_rule_suits_engine(scenario->rules.items[scenario->rules.count - 1],
                                  rc_stage_engine(true)->capabilities, &error)) {
            rc_buf_printf(why, "only the fake can inject \"%s\"", rc_text_of(rule));
            return FAKE_ONLY;
        }
    }
    const rc_result *plain = fault_free(self);
    if (!plain)
        return NOT_RUN;
    const rc_program_result *program = &plain->program;
    if (!program->timed_out && !program->signal && program->exit == 0)
        return replay(self, why, facts, found, scenario);
    if (refusal_in(plain))
        return refused(why, refusal_in(plain));
    rc_buf_puts(why, "the program fails there with no fault");
    return FAILS_ANYWAY;
}

static void confirm(confirmer *self, cJSON *found)
{
#define X(id, key) key,
    static const char *const keys[] = {OUTCOMES(X)};
#undef X
    rc_scenario *scenario = rc_scenario_new(rc_json_string(found, "name", ""));
    cJSON *facts = cJSON_AddObjectToObject(cJSON_GetObjectItem(found, "finding"), "engine");
    rc_buf why = RC_BUF(64 * RC_KIB);
    const outcome came = decide(self, &why, facts, found, scenario);
    if (came == NOT_RUN) {
        rc_buf_clear(&why);
        rc_buf_puts(&why, self->failed ? "a run on the engine had an error" : "interrupted");
    }
    cJSON_AddBoolToObject(facts, "confirmed", came == CONFIRMED);
    cJSON_AddStringToObject(facts, "outcome", keys[came]);
    if (came != CONFIRMED)
        rc_json_add_text(facts, "reason", rc_buf_text(&why));
    rc_buf_free(&why);
    rc_scenario_free(scenario);
}

bool rc_confirm_findings(cJSON *report, const char *engine, const rc_run_options *options,
                         rc_console *console, rc_pool_end *end, rc_error *error)
{
    confirmer self = {.options = *options, .end = end, .error = error};
    size_t number = 0;
    cJSON *found;
    self.options.engine = engine;
    self.options.guards = true;
    self.options.jobs = 1;
    self.options.ends_at_stall = false;
    self.options.fault_free = NULL;
    self.options.faults = (rc_vec){0}; /* each finding lists them among its own */
    self.options.world = NULL;
    self.options.world_reference = self.options.assumed = NULL;
    rc_json_add_text(cJSON_GetObjectItem(report, "search"), "confirmed_on", engine);
    cJSON_ArrayForEach (found, cJSON_GetObjectItem(report, "runs")) {
        if (!rc_json_get(found, "finding"))
            continue;
        char *line = rc_format("Replaying finding %zu on the engine", ++number);
        rc_console_progress(console, line);
        free(line);
        confirm(&self, found);
    }
    rc_result_free(self.fault_free);
    return !self.failed;
}
