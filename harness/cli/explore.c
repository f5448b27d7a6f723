/* reapcheck explore */

#include "base/timer.h"
#include "cli/cli.h"
#include "explore/confirm.h"
#include "explore/save.h"
#include "explore/search.h"
#include "explore/tell.h"
#include "explore/warming.h"
#include "explore/way_in.h"
#include "report/words.h"

enum {
    /* A few runs say little of the pace. */
    RUNS_BEFORE_ESTIMATE = 10,
    LONGEST_IN_SECONDS = 120,
};

typedef struct explorer {
    rc_args *args;
    rc_way_in *way_in;
    /* The search's fault-free run, while the way in is being looked for. */
    rc_job fault_free;
    bool is_in;
    bool running;
    rc_console console;
    rc_search *search;
    const rc_search_options *options;
    rc_warming *warming;
    uint64_t start_us;
} explorer;

static double elapsed_ms(const explorer *self)
{
    return (double)(rc_now_us() - self->start_us) / 1000;
}

static bool has_time(const explorer *self)
{
    return !self->args->budget_ms || elapsed_ms(self) < (double)self->args->budget_ms;
}

static bool has_runs(const explorer *self)
{
    return !self->args->max_runs || rc_search_look(self->search).started < self->args->max_runs;
}

static rc_job next(void *arg)
{
    explorer *self = arg;
    if (self->is_in)
        return has_time(self) ? rc_warming_next(self->warming, self->search, has_runs(self))
                              : (rc_job){0};
    if (self->running || !has_time(self))
        return (rc_job){0};
    if (!self->fault_free.scenario)
        self->fault_free = rc_search_next(self->search);
    self->running = true;
    return self->fault_free;
}

/* Throws the search away if there is a fault-free run to begin another with. */
static void search_again(explorer *self, rc_result *fault_free)
{
    if (!fault_free)
        return;
    rc_search_free(self->search);
    self->search = rc_search_new(self->options);
    rc_search_done(self->search, rc_search_next(self->search).tag, fault_free);
}

static void done(void *arg, void *tag, rc_result *result)
{
    explorer *self = arg;
    if (self->is_in) {
        rc_warming_done(self->warming, self->search, tag, result);
        search_again(self, rc_warming_restart(self->warming));
    } else {
        self->running = false;
        result = rc_way_in_next(self->way_in, result);
        self->is_in = result != NULL;
        if (result) {
            rc_warming_begin(self->warming, result);
            rc_search_done(self->search, tag, result);
        }
    }
    self->args->run.fault_free = rc_search_fault_free(self->search);
}

static void put_time_left(rc_buf *line, const explorer *self, const rc_search_progress *seen)
{
    const double spent = elapsed_ms(self);
    const double budget = (double)self->args->budget_ms;
    double left = spent * (double)(seen->expected - seen->done) / (double)seen->done;
    if (budget > 0 && left > budget - spent)
        left = budget > spent ? budget - spent : 0;
    const unsigned long seconds = (unsigned long)(left / 1000) + 1;
    if (seconds > LONGEST_IN_SECONDS)
        rc_buf_printf(line, ", about %lu min left", (seconds + 30) / 60);
    else
        rc_buf_printf(line, ", about %lu s left", seconds);
}

static bool tick(void *arg)
{
    explorer *self = arg;
    rc_search_progress seen = rc_search_look(self->search);
    rc_buf line = RC_BUF(RC_KIB);
    if (self->args->max_runs && seen.expected > self->args->max_runs)
        seen.expected = self->args->max_runs;
    if (seen.done == 0)
        rc_buf_puts(&line, "Running the program with no fault");
    else
        rc_buf_printf(&line, "%zu of about %zu runs, %zu finding%s", seen.done, seen.expected,
                      seen.causes, rc_plural(seen.causes));
    if (seen.done >= RUNS_BEFORE_ESTIMATE)
        put_time_left(&line, self, &seen);
    rc_console_progress(&self->console, rc_buf_text(&line));
    rc_buf_free(&line);
    return has_time(self);
}

static const char *why_stopped(const explorer *self, const rc_pool_end *end, bool erred)
{
    if (end->signal)
        return "interrupted";
    if (erred)
        return "error";
    return has_time(self) ? "--max-runs" : "--budget";
}

static bool save_findings(const rc_args *args, cJSON *report, rc_error *error)
{
    bool saved = true;
    cJSON *run;
    cJSON_ArrayForEach (run, cJSON_GetObjectItem(report, "runs")) {
        if (args->save && rc_standing_of(run) == RC_FAILS)
            saved = rc_save_run(run, args->save, &args->run, error) && saved;
    }
    return saved;
}

static int conclude(explorer *self, rc_pool_end *end, bool ran)
{
    const rc_args *args = self->args;
    search_again(self, rc_warming_stop(self->warming));
    cJSON *report = rc_search_report(self->search);
    cJSON *facts = cJSON_GetObjectItem(report, "search");
    int status = rc_search_exit_status(self->search, args->strict);
    rc_error error;
    rc_way_in_report(self->way_in, facts);
    rc_warming_report(self->warming, facts);
    cJSON_AddNumberToObject(facts, "duration_ms", elapsed_ms(self));
    if (!rc_search_look(self->search).finished)
        cJSON_AddStringToObject(facts, "stopped",
                                why_stopped(self, end, !ran || status == RC_EXIT_USAGE));
    if (args->confirm &&
        !rc_confirm_findings(report, args->confirm, &args->run, &self->console, end, &error))
        status = rc_complain("--confirm: %s", error.text);
    if (end->signal)
        cJSON_AddTrueToObject(report, "interrupted");
    const bool saved = save_findings(args, report, &error);
    rc_tell_search(&self->console, report, args->verbose);
    status = rc_write_reports(args, report, saved ? status : rc_complain("%s", error.text));
    cJSON_Delete(report);
    return end->signal ? 128 + end->signal : status;
}

int rc_command_explore(rc_args *args)
{
    explorer self = {.args = args, .console = rc_args_console(args), .start_us = rc_now_us()};
    rc_search_options options = {
        .depth = args->depth,
        .reruns = args->repeat,
        .shard = args->shard,
        .shards = args->shards,
        .prune = !args->no_prune,
        .relayed = args->run.engine != NULL,
    };
    rc_pool_end end;
    rc_error error;
    if (args->operands.count > 0)
        return rc_complain("explore takes no scenario, but got \"%s\"; a program goes after \"--\"",
                           (const char *)args->operands.items[0]);
    if (!rc_families_parse(&options.families, args->kinds, &error) ||
        (args->save && !rc_save_prepare(args->save, &error)))
        return rc_complain("%s", error.text);
    self.search = rc_search_new(&options);
    self.options = &options;
    self.way_in = rc_way_in_new(&args->run);
    self.warming = rc_warming_new(&args->run, args->cold, args->max_runs);
    const bool ran = rc_pool_run(&end, &args->run, &(rc_work){next, done, tick, &self}, &error);
    const int status = conclude(&self, &end, ran);
    rc_warming_free(self.warming);
    rc_search_free(self.search);
    rc_way_in_free(self.way_in);
    return ran ? status : rc_complain("%s", error.text);
}
