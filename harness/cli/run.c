/* reapcheck run */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/timer.h"
#include "cli/cli.h"
#include "report/words.h"
#include "run/reruns.h"
#include "stage/stage.h"

typedef struct batch {
    const rc_args *args;
    rc_console console;
    rc_vec scenarios;
    size_t left_out;
    cJSON **runs; /* this shard's, in order; NULL until each is done */
    size_t count;
    size_t started;
    size_t done;
    size_t failed;
    rc_standings standings;
} batch;

static bool suits_engine(const rc_scenario *scenario, rc_error *error)
{
    const unsigned capabilities = rc_stage_engine(true)->capabilities;
    if (scenario->world && !(capabilities & RC_CAN_WORLD))
        return rc_fail(error, "%s: its world describes the fake, so it cannot go with --engine",
                       scenario->reference);
    RC_EACH (i, const rc_rule *, rule, &scenario->rules) {
        if (!rc_rule_suits_engine(rule, capabilities, error))
            return rc_fail(error, "%s: %s", scenario->reference, error->text);
    }
    return true;
}

/* Whether a scenario of a class or folder means anything for this program. */
static bool suits(const rc_args *args, const rc_scenario *scenario)
{
    const bool shipped = strcmp(scenario->name, scenario->reference) == 0;
    rc_error ignored;
    if (args->run.engine && !suits_engine(scenario, &ignored))
        return false;
    return !args->run.argv || (scenario->subject != RC_DRIVER_REQUIRED &&
                               (args->caido || !shipped || !rc_scenario_needs_caido(scenario)));
}

static bool gather(batch *self, const char *operand, rc_error *error)
{
    rc_vec found = {0};
    bool is_group;
    const bool good = rc_catalogue_find(&found, &is_group, operand, self->args->catalogue, error);
    RC_EACH (i, rc_scenario *, scenario, &found) {
        if (!is_group || suits(self->args, scenario)) {
            rc_vec_push(&self->scenarios, scenario);
        } else {
            self->left_out++;
            rc_scenario_free(scenario);
        }
    }
    rc_vec_free(&found, NULL);
    if (!good && operand && !is_group && !self->args->run.argv && !rc_ends_with(operand, ".json"))
        return rc_fail(error, "%s (A program and its arguments go after \"--\".)", error->text);
    return good;
}

bool rc_check_scenario(const rc_args *args, const rc_scenario *scenario, rc_error *error)
{
    if (scenario->rules.count + args->run.faults.count > RC_MAX_RULES)
        return rc_fail(error, "%s: with --fault there are more than %d rules", scenario->reference,
                       RC_MAX_RULES);
    return !args->run.engine || suits_engine(scenario, error);
}

static bool check_subject(const rc_args *args, const rc_scenario *scenario, rc_error *error)
{
    if (scenario->subject == RC_PROGRAM_REQUIRED && !args->run.argv)
        return rc_fail(error, "%s requires a program: name it after \"--\"", scenario->reference);
    if (scenario->subject == RC_DRIVER_REQUIRED && args->run.argv)
        return rc_fail(error, "%s is for the built-in driver alone: name no program",
                       scenario->reference);
    return true;
}

static bool choose(batch *self, rc_error *error)
{
    const rc_args *args = self->args;
    if (args->operands.count == 0 && (args->run.argv || args->run.faults.count > 0))
        rc_vec_push(&self->scenarios,
                    rc_scenario_new(args->run.faults.count ? "command-line" : "fault-free"));
    else if (args->operands.count == 0 && !gather(self, NULL, error))
        return false;
    RC_EACH (i, const char *, operand, &args->operands) {
        if (!gather(self, operand, error))
            return false;
    }
    RC_EACH (i, const rc_scenario *, scenario, &self->scenarios) {
        if (!check_subject(args, scenario, error) || !rc_check_scenario(args, scenario, error))
            return false;
    }
    return true;
}

static const rc_scenario *scenario_of(const batch *self, size_t run)
{
    const rc_args *args = self->args;
    return self->scenarios.items[(run * args->shards + args->shard - 1) / args->repeat];
}

static rc_job next(void *arg)
{
    batch *self = arg;
    if (self->started == self->count)
        return (rc_job){0};
    void *tag = (void *)&self->runs[self->started];
    return (rc_job){.scenario = scenario_of(self, self->started++), .tag = tag};
}

static void done(void *arg, void *tag, rc_result *result)
{
    batch *self = arg;
    cJSON *run = rc_report_run(result);
    cJSON **place = tag;
    rc_json_add_text(run, "scenario", scenario_of(self, (size_t)(place - self->runs))->reference);
    *place = run;
    self->done++;
    self->failed += rc_counts_as(run) == RC_FAILS;
    rc_standings_add_run(&self->standings, run);
    rc_console_run(&self->console, run, self->args->verbose);
    rc_result_free(result);
}

static bool tick(void *arg)
{
    batch *self = arg;
    char *line = rc_format("%zu of %zu done, %zu failed", self->done, self->count, self->failed);
    rc_console_progress(&self->console, line);
    free(line);
    return true;
}

static int conclude(batch *self, const rc_pool_end *end, double seconds)
{
    const rc_args *args = self->args;
    cJSON *report = rc_report_new();
    cJSON *runs = cJSON_GetObjectItem(report, "runs");
    for (size_t i = 0; i < self->count; i++)
        cJSON_AddItemToArray(runs, self->runs[i]);
    rc_console_summary(&self->console, runs, seconds);
    int status = rc_exit_status(&self->standings, args->strict);
    if (self->left_out > 0)
        fprintf(self->console.out, "Left out %zu that need%s the built-in driver, or %s.\n",
                self->left_out, self->left_out == 1 ? "s" : "",
                args->run.engine ? "the fakes" : "Caido (see --caido)");
    if (self->count == 0 && self->scenarios.count > 0) {
        fprintf(self->console.out, "The other shards have all the runs.\n");
        status = RC_EXIT_PASSED;
    }
    if (end->signal) {
        fprintf(self->console.out, "Interrupted after %zu of %zu runs.\n", self->done, self->count);
        cJSON_AddTrueToObject(report, "interrupted");
    }
    if (self->done < self->count)
        cJSON_AddNumberToObject(report, "not_run", (double)(self->count - self->done));
    status = rc_write_reports(args, report, status);
    cJSON_Delete(report);
    return end->signal ? 128 + end->signal : status;
}

int rc_command_run(rc_args *args)
{
    const uint64_t start_us = rc_now_us();
    batch self = {.args = args, .console = rc_args_console(args)};
    rc_pool_end end;
    rc_error error;
    int status;
    if (choose(&self, &error)) {
        self.count =
            (self.scenarios.count * args->repeat + args->shards - args->shard) / args->shards;
        self.runs = rc_alloc(self.count * sizeof *self.runs);
        const bool ran =
            rc_pool_run_with_reruns(&end, &args->run, &(rc_work){next, done, tick, &self}, &error);
        status = conclude(&self, &end, (double)(rc_now_us() - start_us) / 1e6);
        status = ran ? status : rc_complain("%s", error.text);
    } else {
        status = rc_complain("%s", error.text);
    }
    free((void *)self.runs);
    rc_vec_free(&self.scenarios, rc_scenario_free);
    return status;
}
