#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"

/* How many plans are taken to follow from one, until some have been seen to. */
#define FIRST_GUESS 12.0
/* The same for each call that comes after a first fault, with those that get pruned taken off. */
#define GUESS_A_SITE 3.0

typedef struct job {
    rc_plan *plan;     /* NULL for a locating run, */
    rc_lookup *lookup; /* which has this */
    rc_scenario *scenario;
    bool urgent;
} job;

static bool precedes(const rc_vec *heap, size_t one, size_t other)
{
    return rc_plans_compare_turns((void *)&heap->items[one], (void *)&heap->items[other]) < 0;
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
    search->fault_free_plan = rc_search_add(search, &(rc_faults){0});
    rc_search_queue(search, search->fault_free_plan);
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
    rc_vec_free(&search->unfiled, NULL);
    rc_vec_free(&search->news, NULL);
    rc_locator_free(&search->locator);
    rc_vec_free(&search->sibling_groups, free_siblings);
    rc_vec_free(&search->findings, rc_finding_free);
    rc_vec_free(&search->plans, rc_plan_free);
    rc_map_free(&search->by_key, NULL);
    rc_result_free(search->fault_free);
    rc_result_free(search->broken);
    rc_vec_free(&search->unsupported, free);
    free(search);
}

static rc_job start(rc_search *search, job wanted, const rc_faults *faults)
{
    job *next = memcpy(rc_alloc(sizeof wanted), &wanted, sizeof wanted);
    next->scenario = rc_faults_scenario(faults);
    rc_vec_push(&search->jobs, next);
    return (rc_job){.scenario = next->scenario,
                    .tag = next,
                    .cold = next->plan && next->plan->ran,
                    .locate = next->lookup ? next->lookup->call : (rc_call_id){0}};
}

rc_job rc_search_next(rc_search *search)
{
    if (search->broken)
        return (rc_job){0};
    rc_lookup *lookup = rc_locator_next(&search->locator);
    if (lookup) {
        search->locating++;
        return start(search, (job){.lookup = lookup}, &lookup->before);
    }
    if (search->urgent.count + search->queue.count == 0 ||
        (search->options.max_runs && search->started == search->options.max_runs))
        return (rc_job){0};
    const bool urgent = search->urgent.count > 0;
    rc_plan *plan =
        urgent ? search->urgent.items[--search->urgent.count] : take_first(&search->queue);
    search->started++;
    return start(search, (job){.plan = plan, .urgent = urgent}, &plan->faults);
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

static void read_sequence(rc_search *search, rc_plan *plan, const rc_result *result)
{
    rc_sequence *sequence = rc_sequence_read(result, plan->faults.count);
    const bool is_first = plan->faults.count == 0;
    plan->sequence = sequence;
    search->later_sites += plan->faults.count == 1 ? sequence->count : 0;
    if (!search->options.stacks)
        return;
    for (rc_site *site = sequence->sites; site < sequence->sites + sequence->count; site++) {
        if (is_first || site->removes.nth > 0)
            site->lookup = rc_locator_find(&search->locator, &plan->faults, result, site->seq);
    }
    if (is_first)
        rc_sequence_want_places(sequence, &search->locator);
}

static void record(rc_search *search, rc_plan *plan, const rc_result *result)
{
    bool all_fired = true;
    plan->ran = true;
    plan->verdict = result->would_be;
    plan->met_gap = result->verdict != result->would_be;
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors)
        plan->leaked[survivor->kind] += survivor->fate == RC_FATE_LEAKED;
    for (unsigned kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        plan->unchecked |= result->checked[kind] ? 0 : 1U << kind;
    RC_EACH (i, const rc_reason *, reason, &result->reasons) {
        if (reason->code == RC_REASON_UNSUPPORTED)
            add_unsupported(search, reason->subject);
        all_fired = all_fired && reason->code != RC_REASON_UNFIRED;
    }
    const bool failed = rc_plan_failed(plan);
    if (plan->faults.count == 0 ? all_fired && (!failed || only_leaks(result))
                                : all_fired && !failed && plan->siblings)
        read_sequence(search, plan, result);
    if (failed)
        rc_blames_read(search, plan, result);
}

static bool is_locating(const rc_search *search)
{
    RC_EACH (i, const rc_lookup *, lookup, &search->locator.wanted) {
        if (!lookup->stack)
            return true;
    }
    return search->locating > 0;
}

/* Each depth is shrunk and confirmed as it ends, so that a search cut short has done that much. */
static void review(rc_search *search)
{
    while (search->urgent_pending == 0 && !is_locating(search) &&
           search->reviewed <= search->options.depth &&
           search->ended[search->reviewed] == search->planned[search->reviewed]) {
        rc_findings_file(search, true);
        rc_findings_review(search, search->reviewed, true);
        if (search->urgent_pending == 0)
            search->reviewed++;
    }
}

/* Nothing is planned or filed until the fault-free run's stacks are known. */
static void advance(rc_search *search)
{
    if (search->expanded[0] == 0) {
        if (is_locating(search))
            return;
        rc_expand(search, search->fault_free_plan);
    }
    rc_findings_file(search, false);
    review(search);
}

static void take_run(rc_search *search, rc_plan *plan, bool urgent, const rc_result *result)
{
    if (plan->ran) {
        plan->reruns++;
        plan->reruns_alike += result->would_be == plan->verdict;
        if (plan->reruns_alike == search->options.reruns)
            rc_vec_push(&search->news, plan);
    } else {
        record(search, plan, result);
    }
    if (urgent) {
        search->urgent_pending--;
        return;
    }
    search->ended[plan->faults.count]++;
    if (plan->faults.count > 0)
        rc_expand(search, plan);
}

void rc_search_done(rc_search *search, void *tag, rc_result *result)
{
    const job ended = *(job *)tag;
    rc_vec_remove(&search->jobs, tag);
    free_job(tag);
    if (ended.lookup) {
        search->locating--;
        search->located++;
        rc_locator_done(&search->locator, ended.lookup, result);
    } else {
        search->done++;
        if (result->error) {
            rc_result_free(search->broken);
            search->broken = result;
            return;
        }
        take_run(search, ended.plan, ended.urgent, result);
    }
    if (search->fault_free)
        rc_result_free(result);
    else
        search->fault_free = result;
    advance(search);
}

cJSON *rc_search_news(rc_search *search)
{
    for (; search->news.count > 0; rc_vec_remove(&search->news, search->news.items[0])) {
        const rc_plan *plan = search->news.items[0];
        RC_EACH (i, const rc_blame *, blame, &plan->blames) {
            if (blame->finding && !blame->finding->announced) {
                blame->finding->announced = true;
                return rc_describe_finding(blame->finding, plan);
            }
        }
    }
    return NULL;
}

/* How many plans follow from each one of a depth. */
static double children_of(const rc_search *search, size_t depth)
{
    const double parents = (double)search->expanded[depth];
    if (depth == 1 && search->ended[1] > 0 && 4 * search->expanded[1] < search->planned[1])
        return GUESS_A_SITE * (double)search->later_sites / (double)search->ended[1];
    return parents > 0 ? (double)search->planned[depth + 1] / parents : FIRST_GUESS;
}

static size_t count_candidates(const rc_search *search)
{
    size_t count = 0;
    RC_EACH (i, const rc_finding *, finding, &search->findings)
        count += finding->has_candidate;
    return count;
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
        unplanned =
            (unplanned + (double)search->planned[depth] - parents) * children_of(search, depth);
    }
    return (rc_search_progress){
        .started = search->started,
        .done = search->done,
        .expected = (size_t)expected,
        .causes = count_candidates(search),
        .single = search->planned[1],
        .finished = search->reviewed > search->options.depth,
    };
}
