/* The causes of a plan that failed, and the stacks that place each in the code. */
#include <stdlib.h>

#include "explore/internal.h"

/* Of more survivors than this, only those with a cause of their own get a stack. */
#define MOST_SURVIVORS 16

static rc_lookup *want(rc_search *search, rc_plan *plan, const rc_result *result, uint64_t seq)
{
    rc_lookup *lookup = search->options.stacks
                            ? rc_locator_find(&search->locator, &plan->faults, result, seq)
                            : NULL;
    if (!lookup)
        return NULL;
    rc_located *call = rc_alloc(sizeof *call);
    *call = (rc_located){seq, lookup};
    rc_vec_push(&plan->located, call);
    return rc_locator_want(&search->locator, lookup);
}

/* What the program does when the plan's last fault does not come. May be NULL. */
static const rc_sequence *usual_sequence(const rc_search *search, const rc_plan *plan)
{
    if (plan->faults.count == 0)
        return NULL;
    const rc_faults earlier = rc_faults_without(&plan->faults, plan->faults.count - 1);
    const rc_plan *parent = rc_search_find(search, &earlier);
    return parent ? parent->sequence : NULL;
}

static rc_lookup *want_removal(rc_search *search, const rc_sequence *usual, const rc_entry *made)
{
    for (size_t i = 0; made && usual && i < usual->count; i++) {
        const rc_site *site = &usual->sites[i];
        if (site->removes.type == made->call.type && site->removes.nth == made->call.nth)
            return rc_locator_want(&search->locator, site->lookup);
    }
    return NULL;
}

static rc_lookup *want_next(rc_search *search, const rc_sequence *usual, const rc_entry *made)
{
    for (size_t i = 0; made && usual && i + 1 < usual->count; i++) {
        if (usual->sites[i].call == made->call.type && usual->sites[i].nth == made->call.nth)
            return rc_locator_want(&search->locator, usual->sites[i + 1].lookup);
    }
    return NULL;
}

static void add_blame(rc_search *search, rc_plan *plan, const rc_result *result,
                      const rc_cause *cause)
{
    const rc_grouping grouping = cause->grouping;
    const rc_sequence *usual = usual_sequence(search, plan);
    const rc_entry *made = rc_result_entry(result, cause->made);
    rc_blame *blame = rc_alloc(sizeof *blame);
    blame->cause = *cause;
    blame->ignored = rc_cause_is_named(cause, &search->options.ignored);
    rc_vec_push(&plan->blames, blame);
    if (blame->ignored)
        return;
    blame->made = want(search, plan, result, cause->made);
    if (grouping == RC_BY_REMOVER || (grouping == RC_BY_ESCAPE && !cause->fault))
        blame->removal = want(search, plan, result, cause->removal);
    else if (grouping == RC_BY_ESCAPE || grouping == RC_BY_MAKER)
        blame->removal = want_removal(search, usual, made);
    blame->fault = want(search, plan, result, cause->fault);
    if (grouping == RC_BY_ESCAPE)
        blame->remade = want(search, plan, result, cause->remade);
    /* A cancel that the program notices only after the create is like a failure of its next step.
     */
    if (grouping == RC_BY_ESCAPE && cause->fault > 0 && cause->fault <= cause->made)
        blame->escape = want_next(search, usual, made);
    blame->escape = blame->escape ? blame->escape : blame->fault;
}

void rc_blames_read(rc_search *search, rc_plan *plan, const rc_result *result)
{
    rc_vec causes = rc_causes_of(result);
    RC_EACH (i, const rc_cause *, cause, &causes)
        add_blame(search, plan, result, cause);
    rc_vec_free(&causes, free);
    if (!rc_plan_is_ignored(plan)) {
        RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
            if (i < MOST_SURVIVORS && survivor->fate != RC_FATE_ALLOWED)
                want(search, plan, result, survivor->made_seq);
        }
    }
    plan->kept = RC_BUF(SIZE_MAX / 2);
    rc_result_encode(&plan->kept, result);
    search->kept_bytes += plan->kept.capacity;
    rc_vec_push(&search->unfiled, plan);
}

static bool is_pending(const rc_blame *blame)
{
    const rc_lookup *const all[] = {blame->made, blame->remade, blame->escape, blame->removal,
                                    blame->fault};
    for (size_t i = 0; i < RC_COUNT(all); i++) {
        if (rc_lookup_is_pending(all[i]))
            return true;
    }
    return false;
}

static bool is_lost(const rc_lookup *lookup)
{
    return lookup && !rc_lookup_stack(lookup);
}

bool rc_blame_is_unsure(const rc_blame *blame)
{
    const rc_grouping grouping = blame->cause.grouping;
    const bool is_readable = rc_lookup_stack(blame->made) || rc_lookup_stack(blame->fault);
    const bool needs_maker = grouping == RC_BY_ESCAPE || grouping == RC_BY_MAKER;
    const bool needs_fault = grouping == RC_BY_ESCAPE || grouping == RC_BY_CALLER;
    return is_pending(blame) ||
           (is_readable && !blame->cause.sudden &&
            ((needs_maker && is_lost(blame->made)) || (needs_fault && is_lost(blame->escape)) ||
             (grouping == RC_BY_REMOVER && is_lost(blame->removal))));
}

bool rc_plan_is_located(const rc_plan *plan)
{
    RC_EACH (i, const rc_blame *, blame, &plan->blames) {
        if (rc_blame_is_unsure(blame))
            return false;
    }
    return true;
}

bool rc_plan_is_ignored(const rc_plan *plan)
{
    RC_EACH (i, const rc_blame *, blame, &plan->blames) {
        if (!blame->ignored)
            return false;
    }
    return plan->blames.count > 0;
}

void rc_blame_resolve(const rc_search *search, rc_blame *blame)
{
    const rc_sequence *usual = search->fault_free_plan->sequence;
    const rc_evidence evidence = {rc_lookup_stack(blame->made), rc_lookup_stack(blame->remade),
                                  rc_lookup_stack(blame->escape), rc_lookup_stack(blame->removal)};
    rc_vec creates = {0};
    for (size_t i = 0; usual && i < usual->count; i++) {
        const rc_site *site = &usual->sites[i];
        if (site->call == blame->cause.made_by && rc_lookup_stack(site->lookup))
            rc_vec_push(&creates, site->lookup->stack);
    }
    blame->print = rc_fingerprint_of(&blame->cause, &evidence, &creates);
    rc_vec_free(&creates, NULL);
}

rc_result *rc_plan_result(const rc_plan *plan)
{
    rc_result *result = rc_result_decode(plan->kept.data, plan->kept.length);
    RC_EACH (i, const rc_located *, call, &plan->located) {
        if (!call->lookup->stack || rc_result_stack(result, call->seq))
            continue;
        rc_stack stack = *call->lookup->stack;
        stack.seq = call->seq;
        rc_result_add_stack(result, &stack);
    }
    return result;
}
