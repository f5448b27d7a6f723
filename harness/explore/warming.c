/* A run is summed up in a number, its outcome. When a warm and a cold run of one plan differ, both
 * are repeated, and they are taken to be two programs only if no warm outcome is also a cold one.
 */
#include "explore/warming.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "run/warm.h"

enum {
    /* Getting warm takes about three cold runs. */
    FEWEST_RUNS = 8,
    /* From this length of a run, those three are too long for the plans to wait. */
    SLOW_RUN_US = 2 * 1000 * 1000,
    /* Which of the plans that pass warm are run cold too. */
    FIRST_SAMPLE = 2,
    SECOND_SAMPLE = 16,
    SAMPLE_EVERY = 64,
    MOST_TRIES = 3,
};

typedef enum phase {
    LOOKING,
    WAITING, /* for the search to have work */
    LEARNING,
    CHECKING, /* the fault-free run */
    WARM,
    DRAINING, /* they differ, and the search is void */
    COLD,
} phase;

typedef struct outcomes {
    size_t count;
    uint64_t of[MOST_TRIES];
} outcomes;

/* A job, which may take several runs. */
typedef struct trial {
    rc_job job;
    bool runs_cold;
    outcomes warm;
    outcomes cold;
    rc_result *result; /* the first cold one, or else the first warm one */
} trial;

struct rc_warming {
    rc_run_options *options;
    rc_warm *warm;
    size_t most_runs;
    phase phase;
    rc_buf fault_free; /* encoded */
    trial first;       /* the fault-free plan */
    bool first_is_due;
    bool is_slow;
    rc_scenario *no_fault;
    rc_vec trials; /* the search's */
    rc_vec ready;  /* those of them that wait for their next run */
    size_t running;
    rc_map seen; /* uint64_t: the outcome of each plan that has failed warm, by name */
    size_t passed;
    size_t forked;
    size_t cold;
    size_t checked;
    size_t spoiled;
    cJSON *report; /* the warm process's */
    const char *why_cold;
    char *detail;
};

static void end_process(rc_warming *self)
{
    rc_warm_free(self->warm);
    self->options->warm = self->warm = NULL;
}

static void go_cold(rc_warming *self, const char *why, const char *detail)
{
    self->phase = self->phase == WARM ? DRAINING : COLD;
    self->why_cold = why;
    self->detail = detail && *detail ? rc_strdup(detail) : NULL;
    if (self->phase == COLD)
        end_process(self);
}

rc_warming *rc_warming_new(rc_run_options *options, bool cold, size_t most_runs)
{
    rc_warming *self = rc_alloc(sizeof *self);
    self->options = options;
    self->most_runs = most_runs ? most_runs : SIZE_MAX;
    self->fault_free = RC_BUF(SIZE_MAX / 2);
    self->first.job.scenario = self->no_fault = rc_scenario_new("no fault");
    if (cold || options->valgrind || !options->argv)
        go_cold(self, cold ? "asked" : options->argv ? "valgrind" : "not_python", NULL);
    else if (!(options->warm = self->warm = rc_warm_new()))
        go_cold(self, "failed", NULL);
    return self;
}

static void free_trial(void *each)
{
    rc_result_free(((trial *)each)->result);
    free(each);
}

void rc_warming_free(rc_warming *self)
{
    end_process(self);
    rc_buf_free(&self->fault_free);
    rc_result_free(self->first.result);
    rc_scenario_free(self->no_fault);
    rc_vec_free(&self->trials, free_trial);
    rc_vec_free(&self->ready, NULL);
    rc_map_free(&self->seen, free);
    cJSON_Delete(self->report);
    free(self->detail);
    free(self);
}

static uint64_t mix(uint64_t sum, uint64_t value)
{
    return (sum ^ value) * 0x100000001b3U;
}

/* How it ended, what it left, and which calls it made: not their order or their number. A verdict
 * with no fault depends on whether the search had a fault-free run yet. */
static uint64_t outcome_of(const rc_result *result, bool has_faults)
{
    uint64_t sum = mix(RC_HASH_START, has_faults ? result->would_be : 0);
    uint64_t left[RC_RESOURCE_KIND_COUNT] = {0};
    sum = mix(mix(sum, (uint64_t)result->program.exit), (uint64_t)result->program.signal);
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors)
        left[survivor->kind]++;
    for (size_t kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        sum = mix(mix(sum, left[kind]), result->checked[kind]);
    for (size_t call = 0; call < RC_CALL_TYPE_COUNT; call++)
        sum = mix(sum, result->calls[call] > 0);
    return sum;
}

void rc_warming_begin(rc_warming *self, const rc_result *fault_free)
{
    if (self->phase != LOOKING)
        return;
    self->phase = WAITING;
    self->cold++;
    self->is_slow = fault_free->duration_us >= SLOW_RUN_US;
    rc_result_encode(&self->fault_free, fault_free);
    self->first.cold = (outcomes){1, {outcome_of(fault_free, false)}};
    if (!rc_warm_learn(self->warm, self->options->argv[0]))
        go_cold(self, "not_python", NULL);
    /* The warm process is not redirected, so its launcher could reach a real engine. */
    else if (self->warm->launched && fault_free->used_redirect)
        go_cold(self, "launcher", NULL);
}

static void queue(rc_warming *self, trial *again, bool cold)
{
    again->runs_cold = cold;
    if (again == &self->first)
        self->first_is_due = true;
    else
        rc_vec_push(&self->ready, again);
}

static void take_job(rc_warming *self, rc_search *search)
{
    const rc_job job = rc_search_next(search);
    if (!job.scenario)
        return;
    trial *fresh = rc_alloc(sizeof *fresh);
    const uint64_t *seen = job.locate.nth ? NULL : rc_map_get(&self->seen, job.scenario->name);
    fresh->job = job;
    if (seen && job.cold)
        fresh->warm = (outcomes){1, {*seen}};
    rc_vec_push(&self->trials, fresh);
    if (self->phase == WAITING &&
        (self->most_runs < FEWEST_RUNS || rc_search_look(search).expected < FEWEST_RUNS))
        go_cold(self, "few_runs", NULL);
    if (self->phase == WAITING) {
        self->phase = LEARNING;
        queue(self, &self->first, false);
    }
    queue(self, fresh, job.cold);
}

/* NULL if none may start now. Until the process is warm, plans either wait or run cold. */
static trial *take_ready(rc_warming *self)
{
    const bool too_soon = self->phase == LEARNING || self->phase == CHECKING;
    if (self->first_is_due && self->trials.count > 0) {
        self->first_is_due = false;
        return &self->first;
    }
    if (self->ready.count == 0 || (too_soon && !self->is_slow))
        return NULL;
    trial *next = self->ready.items[0];
    rc_vec_remove(&self->ready, next);
    next->runs_cold = next->runs_cold || too_soon;
    return next;
}

rc_job rc_warming_next(rc_warming *self, rc_search *search)
{
    if (self->ready.count == 0 && self->phase != DRAINING)
        take_job(self, search);
    trial *next = take_ready(self);
    if (!next)
        return (rc_job){0};
    rc_job job = next->job;
    job.tag = next;
    job.cold = next->runs_cold;
    self->running++;
    return job;
}

static bool agree(const trial *both)
{
    for (size_t i = 0; i < both->warm.count; i++) {
        for (size_t j = 0; j < both->cold.count; j++) {
            if (both->warm.of[i] == both->cold.of[j])
                return true;
        }
    }
    return false;
}

/* Whether the plan's warm and cold runs agree. If not, it has queued another or gone cold. */
static bool settle(rc_warming *self, trial *both)
{
    if (agree(both)) {
        self->checked++;
        return true;
    }
    if (both->warm.count < MOST_TRIES || both->cold.count < MOST_TRIES)
        queue(self, both, both->cold.count < both->warm.count);
    else
        go_cold(self, "differs", both == &self->first ? NULL : both->job.scenario->name);
    return false;
}

static void take_result(trial *own, rc_result *result, bool has_faults)
{
    outcomes *side = own->runs_cold ? &own->cold : &own->warm;
    const bool kept = !own->result || (own->runs_cold && side->count == 0);
    side->of[side->count++] = outcome_of(result, has_faults);
    rc_result_free(kept ? own->result : result);
    if (kept)
        own->result = result;
}

static void check_first(rc_warming *self, rc_result *result)
{
    static const char *const refusals[] = {"launcher", "few_imports", "trap"};
    const bool ran = self->first.runs_cold || result->start == RC_START_WARM;
    if (!self->report)
        self->report = rc_warm_report(self->warm);
    take_result(&self->first, result, false);
    if (ran) {
        if (settle(self, &self->first))
            self->phase = WARM;
        return;
    }
    const char *why = rc_json_get(self->report, "modules") ? "spoiled" : "failed";
    if (self->warm->launched)
        why = "launcher";
    for (size_t i = 0; i < RC_COUNT(refusals); i++) {
        if (strcmp(rc_json_string(self->report, "declined", ""), refusals[i]) == 0)
            why = refusals[i];
    }
    go_cold(self, why, rc_json_string(self->report, "module", NULL));
}

/* Whether the search may have the trial's result now. */
static bool check(rc_warming *self, trial *own, rc_result *result)
{
    const bool is_new = !own->runs_cold && own->warm.count == 0;
    const bool passed = result->would_be == RC_VERDICT_CLEAN;
    if (result->start == RC_START_SPOILED) {
        self->spoiled++;
        rc_result_free(result);
        own->warm.count = 0;
        if (own->cold.count > 0)
            return true;
        queue(self, own, true);
        return false;
    }
    if (result->error || own->job.locate.nth || (is_new && result->start != RC_START_WARM)) {
        rc_result_free(own->result);
        own->result = result;
        return true;
    }
    take_result(own, result, true);
    if (is_new && !passed) {
        uint64_t *seen = rc_alloc(sizeof *seen);
        *seen = own->warm.of[0];
        free(rc_map_put(&self->seen, own->job.scenario->name, seen));
    }
    self->passed += is_new && passed;
    if (is_new &&
        (!passed || (self->passed != FIRST_SAMPLE && self->passed % SAMPLE_EVERY != SECOND_SAMPLE)))
        return true;
    return own->warm.count == 0 || settle(self, own);
}

void rc_warming_done(rc_warming *self, rc_search *search, void *tag, rc_result *result)
{
    trial *own = tag;
    self->running--;
    self->forked += result->start == RC_START_WARM;
    self->cold += result->start == RC_START_COLD;
    if (own == &self->first && self->phase == LEARNING) {
        rc_result_free(result);
        self->phase = CHECKING;
        if (rc_warm_start(self->warm, self->options))
            queue(self, own, false);
        else
            go_cold(self, "failed", NULL);
    } else if (own == &self->first) {
        check_first(self, result);
    } else if (self->phase == DRAINING) {
        rc_result_free(result);
    } else if (self->phase == COLD || check(self, own, result)) {
        rc_search_done(search, own->job.tag, self->phase == COLD ? result : own->result);
        rc_vec_remove(&self->trials, own);
        free(own);
    }
    if (self->phase == DRAINING)
        self->ready.count = 0;
}

rc_result *rc_warming_restart(rc_warming *self)
{
    if (self->phase != DRAINING || self->running > 0)
        return NULL;
    self->phase = COLD;
    end_process(self);
    rc_vec_free(&self->trials, free_trial);
    return rc_result_decode(self->fault_free.data, self->fault_free.length);
}

rc_result *rc_warming_stop(rc_warming *self)
{
    self->running = 0;
    end_process(self);
    return rc_warming_restart(self);
}

void rc_warming_report(const rc_warming *self, cJSON *search)
{
    const bool warm = self->phase == WARM;
    cJSON_AddBoolToObject(search, "warm", warm);
    cJSON *starts = cJSON_AddObjectToObject(search, "starts");
    if (!warm)
        cJSON_AddStringToObject(starts, "why_cold", self->why_cold ? self->why_cold : "few_runs");
    rc_json_add_text(starts, "detail", self->detail);
    if (!rc_json_get(self->report, "left"))
        return;
    cJSON_AddNumberToObject(starts, "modules", rc_json_number(self->report, "modules", 0));
    cJSON_AddItemToObject(starts, "left", cJSON_Duplicate(rc_json_get(self->report, "left"), true));
    cJSON_AddNumberToObject(starts, "forked", (double)self->forked);
    cJSON_AddNumberToObject(starts, "cold", (double)self->cold);
    cJSON_AddNumberToObject(starts, "checked_cold", (double)self->checked);
    cJSON_AddNumberToObject(starts, "spoiled", (double)self->spoiled);
}
