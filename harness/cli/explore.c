/* reapcheck explore */

#include "base/timer.h"
#include "cli/baseline_options.h"
#include "cli/cli.h"
#include "cli/search_options.h"
#include "explore/confirm.h"
#include "explore/progress.h"
#include "explore/save.h"
#include "explore/search.h"
#include "explore/tell.h"
#include "explore/warming.h"
#include "explore/way_in.h"
#include "report/words.h"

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
    rc_progress progress;
    rc_baseline_files baseline;
} explorer;

static bool has_time(const explorer *self)
{
    return !self->args->budget_ms ||
           rc_progress_elapsed_ms(&self->progress) < (double)self->args->budget_ms;
}

static rc_job next(void *arg)
{
    explorer *self = arg;
    if (self->is_in)
        return has_time(self) ? rc_warming_next(self->warming, self->search) : (rc_job){0};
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
    rc_progress_tell(&self->progress, self->search);
}

static bool tick(void *arg)
{
    explorer *self = arg;
    rc_progress_show(&self->progress, self->search);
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
    rc_search_options_report(args, facts);
    rc_way_in_report(self->way_in, facts);
    rc_warming_report(self->warming, facts);
    cJSON_AddNumberToObject(facts, "duration_ms", rc_progress_elapsed_ms(&self->progress));
    if (!rc_search_look(self->search).finished)
        cJSON_AddStringToObject(facts, "stopped",
                                why_stopped(self, end, !ran || status == RC_EXIT_USAGE));
    if (args->confirm &&
        !rc_confirm_findings(report, args->confirm, &args->run, &self->console, end, &error))
        status = rc_complain("--confirm: %s", error.text);
    if (end->signal)
        cJSON_AddTrueToObject(report, "interrupted");
    const bool saved = save_findings(args, report, &error);
    status = rc_baseline_mark(&self->baseline, report, ran ? status : RC_EXIT_USAGE);
    rc_tell_search(&self->console, report, args->verbose);
    status = saved ? status : rc_complain("%s", error.text);
    status = rc_baseline_conclude(&self->baseline, &self->console, report, status);
    status = rc_write_reports(args, report, status);
    cJSON_Delete(report);
    return end->signal ? 128 + end->signal : status;
}

int rc_command_explore(rc_args *args)
{
    explorer self = {.args = args, .console = rc_args_console(args)};
    rc_search_options options;
    rc_pool_end end;
    rc_error error;
    if (args->operands.count > 0)
        return rc_complain("explore takes no scenario, but got \"%s\"; a program goes after \"--\"",
                           (const char *)args->operands.items[0]);
    if (!rc_search_options_read(&options, args, &error))
        return rc_complain("%s", error.text);
    if (!rc_baseline_open(&self.baseline, args, &error) ||
        (args->save && !rc_save_prepare(args->save, &error))) {
        rc_baseline_close(&self.baseline);
        rc_search_options_free(&options);
        return rc_complain("%s", error.text);
    }
    self.progress = (rc_progress){.console = &self.console,
                                  .start_us = rc_now_us(),
                                  .budget_ms = args->budget_ms,
                                  .max_runs = args->max_runs,
                                  .owes_cost = !args->depth && !args->budget_ms && !args->max_runs};
    args->run.faults_may_miss = true;
    self.search = rc_search_new(&options);
    self.options = &options;
    self.way_in = rc_way_in_new(&args->run);
    self.warming = rc_warming_new(&args->run, args->cold, args->max_runs);
    const bool ran = rc_pool_run(&end, &args->run, &(rc_work){next, done, tick, &self}, &error);
    const int status = conclude(&self, &end, ran);
    rc_warming_free(self.warming);
    rc_search_free(self.search);
    rc_search_options_free(&options);
    rc_way_in_free(self.way_in);
    rc_baseline_close(&self.baseline);
    return ran ? status : rc_complain("%s", error.text);
}
