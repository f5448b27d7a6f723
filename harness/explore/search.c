#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"

/* How many plans are taken to follow from one, until some have been seen to. */
#define FIRST_GUESS 12.0

typedef struct job {
    rc_plan *plan;
    rc_scenario *scenario;
    bool urgent;
} job;

static bool precedes(const rc_vec *heap, size_t one, size_t other)
{
    return rc_plans_compare((void *)&heap->items[one], (void *)&heap->items[other]) < 0;
}

static void swap(rc_vec *heap, size_t one, size_t other)
{
    void *first = heap->items[one];
    heap->items[one] = heap->items[other];
    heap->items[other] = first;
}

void rc_search_queue(rc_search *search, rc_plan *plan)
{
    rc_vec *heap = &search->queue;
    search->planned[plan->faults.count]++;
    rc_vec_push(heap, plan);
    for (size_t at = heap->count - 1; at > 0 && precedes(heap, at, (at - 1) / 2); at = (at - 1) / 2)
        swap(heap, at, (at - 1) / 2);
}

static rc_plan *take_first(rc_vec *heap)
{
    rc_plan *first = heap->items[0];
    heap->items[0] = heap->items[--heap->count];
    for (size_t at = 0, child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && precedes(heap, child + 1, child))
            child++;
        if (!precedes(heap, child, at))
            break;
        swap(heap, at, child);
    }
    return first;
}

void rc_search_queue_first(rc_search *search, rc_plan *plan)
{
    search->urgent_pending++;
    rc_vec_push(&search->urgent, plan);
}

rc_plan *rc_search_find(const rc_search *search, const rc_faults *faults)
{
    char *key = rc_faults_key(faults);
    rc_plan *plan = rc_map_get(&search->by_key, key);
    free(key);
    return plan;
}

rc_plan *rc_search_add(rc_search *search, const rc_faults *faults)
{
    rc_plan *plan = rc_alloc(sizeof *plan);
    char *key = rc_faults_key(faults);
    plan->faults = *faults;
    plan->ours = true;
    rc_map_put(&search->by_key, key, plan);
    rc_vec_push(&search->plans, plan);
    free(key);
    return plan;
}

rc_search *rc_search_new(const rc_search_options *options)
{
    rc_search *search = rc_alloc(sizeof *search);
    search->options = *options;

    rc_search_queue(search, rc_search_add(search, &(rc_faults){0}));
    return search;
}

static void free_job(void *each)
{
    rc_scenario_free(((job *)each)->scenario);
    free(each);
}

static void free_siblings(void *siblings)
{
    rc_vec_free(&((rc_siblings *)siblings)->plans, NULL);
    free(siblings);
}

void rc_search_free(rc_search *search)
{
    rc_vec_free(&search->jobs, free_job);
    rc_vec_free(&search->queue, NULL);
    rc_vec_free(&search->urgent, NULL);
    rc_vec_free(&search->sibling_groups, free_siblings);
    rc_vec_free(&search->findings, rc_finding_free);
    rc_vec_free(&search->plans, rc_plan_free);
    rc_map_free(&search->by_key, NULL);
    rc_result_free(search->fault_free);
    rc_result_free(search->broken);
    rc_vec_free(&search->unsupported, free);
    free(search);
}

rc_job rc_search_next(rc_search *search)
{
    if (search->broken || search->urgent.count + search->queue.count == 0)
        return (rc_job){0};
    job *next = rc_alloc(sizeof *next);
    next->urgent = search->urgent.count > 0;
    next->plan =
        next->urgent ? search->urgent.items[--search->urgent.count] : take_first(&search->queue);
    next->scenario = rc_faults_scenario(&next->plan->faults);
    rc_vec_push(&search->jobs, next);
    search->started++;
    return (rc_job){.scenario = next->scenario, .tag = next, .cold = next->plan->ran};
}

static void add_unsupported(rc_search *search, const char *what)
{
    RC_EACH (i, const char *, known, &search->unsupported) {
        if (strcmp(known, what) == 0)
            return;
    }
    rc_vec_push(&search->unsupported, rc_strdup(what));
}

/* Its leaks are all that is wrong with it. */
static bool only_leaks(const rc_result *result)
{
    const rc_program_result *program = &result->program;
    return result->verdict == RC_VERDICT_LEAK && !program->timed_out && !program->signal &&
           program->exit == 0 && !rc_result_reason(result, RC_REASON_TOUCHED) &&
           !rc_result_reason(result, RC_REASON_VALGRIND_ERROR);
}

const rc_result *rc_search_fault_free(const rc_search *search)
{
    return search->fault_free && only_leaks(search->fault_free) ? search->fault_free : NULL;
}

static void record(rc_search *search, rc_plan *plan, const rc_result *result)
{
    const size_t count = plan->faults.count;
    bool all_fired = true;
    plan->ran = true;
    plan->verdict = result->would_be;
    plan->met_gap = result->verdict != result->would_be;
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors)
        plan->leaked |= survivor->fate == RC_FATE_LEAKED ? 1U << survivor->kind : 0;
    for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        plan->unchecked |= result->checked[kind] ? 0 : 1U << kind;
    RC_EACH (i, const rc_reason *, reason, &result->reasons) {
        if (reason->code == RC_REASON_UNSUPPORTED)
            add_unsupported(search, reason->subject);
        all_fired = all_fired && reason->code != RC_REASON_UNFIRED;
    }
    if (rc_plan_failed(plan) && count > 0)
        rc_findings_add(search, plan, result);
    else if (count == 0 ? !rc_plan_failed(plan) || only_leaks(result) : plan->siblings && all_fired)
        plan->sequence = rc_sequence_read(result, count);
}

/* Each depth is shrunk and confirmed as it ends, so that a search cut short has done that much. */
static void review(rc_search *search)
{
    while (search->urgent_pending == 0 && search->reviewed <= search->options.depth &&
           search->ended[search->reviewed] == search->planned[search->reviewed]) {
        rc_findings_review(search, search->reviewed, true);
        if (search->urgent_pending == 0)
            search->reviewed++;
    }
}

void rc_search_done(rc_search *search, void *tag, rc_result *result)
{
    const job ended = *(job *)tag;
    rc_plan *plan = ended.plan;
    rc_vec_remove(&search->jobs, tag);
    free_job(tag);
    search->done++;
    if (result->error) {
        rc_result_free(search->broken);
        search->broken = result;
        return;
    }
    if (plan->ran) {
        plan->reruns++;
        if (result->would_be == plan->verdict)
            plan->reruns_alike++;
    } else {
        record(search, plan, result);
    }
    if (ended.urgent) {
        search->urgent_pending--;
    } else {
        search->ended[plan->faults.count]++;
        rc_expand(search, plan);
    }
    if (search->fault_free)
        rc_result_free(result);
    else
        search->fault_free = result;
    review(search);
}

rc_search_progress rc_search_look(const rc_search *search)
{
    double unplanned = 0;
    double expected = (double)(search->done + search->urgent_pending);
    for (size_t depth = 0; depth <= search->options.depth; depth++) {
        expected += unplanned + (double)(search->planned[depth] - search->ended[depth]);
        if (depth == search->options.depth)
            break;
        const double parents = (double)search->expanded[depth];
        const double each =
            parents > 0 ? (double)search->planned[depth + 1] / parents : FIRST_GUESS;
        unplanned = (unplanned + (double)search->planned[depth] - parents) * each;
    }
    return (rc_search_progress){
        .started = search->started,
        .done = search->done,
        .expected = (size_t)expected,
        .causes = search->findings.count,
        .finished = search->reviewed > search->options.depth,
    };
}
