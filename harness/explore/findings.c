#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"

/* Past this, only the first run of each cause is kept. */
#define KEPT_LIMIT (128 * RC_MIB)

enum {
    /* How many plans of one cause are rerun in the hope of one that is not flaky. */
    MOST_CANDIDATES = 3,
    /* How far back a fault is looked for once the fault before it is gone. */
    MOST_SHIFT = 16,
};

void rc_finding_free(void *finding)
{
    rc_finding *each = finding;

    rc_vec_free(&each->plans, NULL);
    rc_vec_free(&each->covered, NULL);
    free(each);
}

static rc_finding *finding_for(rc_search *search, const rc_cause *cause)
{
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        if (strcmp(finding->cause.key, cause->key) == 0)
            return finding;
    }
    rc_finding *finding = rc_alloc(sizeof *finding);
    finding->cause = *cause;
    rc_vec_push(&search->findings, finding);
    return finding;
}

static void confirm(rc_search *search, rc_plan *plan)
{
    for (unsigned i = 0; !plan->rerun_asked && i < search->options.reruns; i++)
        rc_search_queue_first(search, plan);
    plan->rerun_asked = true;
}

void rc_findings_add(rc_search *search, rc_plan *plan, const rc_result *result)
{
    rc_vec causes = rc_causes_of(result);
    bool is_first = false;
    RC_EACH (i, const rc_cause *, cause, &causes) {
        rc_finding *finding = finding_for(search, cause);
        is_first = is_first || finding->plans.count == 0;
        rc_vec_push(&finding->plans, plan);
        rc_vec_push(&plan->findings, finding);
    }
    rc_vec_free(&causes, free);
    plan->kept = RC_BUF(SIZE_MAX / 2);
    if (is_first || search->kept_bytes < KEPT_LIMIT)
        rc_result_encode(&plan->kept, result);
    search->kept_bytes += plan->kept.capacity;
    /* It has nothing to shrink and is most likely to be shown, and a budget may end soon. */
    if (is_first && plan->faults.count == 1 && plan->ours)
        confirm(search, plan);
}

bool rc_plan_is_flaky(const rc_plan *plan)
{
    return plan->reruns_alike < plan->reruns;
}

static rc_faults without(const rc_faults *faults, size_t dropped)
{
    rc_faults rest = {0};
    for (size_t i = 0; i < faults->count; i++) {
        if (i != dropped)
            rest.at[rest.count++] = faults->at[i];
    }
    return rest;
}

/* A fault that is taken away takes the retries that it caused along, so the last fault may have to
 * come at an earlier call of its kind. */
static rc_plan *find_failing(const rc_search *search, rc_faults faults, rc_verdict verdict,
                             bool may_shift)
{
    uint32_t *nth = &faults.at[faults.count - 1].nth;
    for (unsigned shift = 0; *nth > 0 && shift <= (may_shift ? MOST_SHIFT : 0); shift++, --*nth) {
        rc_plan *known = rc_search_find(search, &faults);
        if (known && known->ran && known->verdict == verdict && !known->met_gap &&
            !rc_plan_is_flaky(known))
            return known;
    }
    return NULL;
}

static void shrink(rc_search *search, rc_plan *plan, bool may_run)
{
    const size_t count = plan->faults.count;
    plan->shrunk = NULL;
    for (size_t i = 0; count > 1 && i < count && !plan->shrunk; i++)
        plan->shrunk =
            find_failing(search, without(&plan->faults, i), plan->verdict, i + 1 < count);
    for (size_t i = 0; count > 1 && i < count && !plan->shrunk && may_run; i++) {
        const rc_faults rest = without(&plan->faults, i);
        if (rc_search_find(search, &rest))
            continue;
        rc_plan *smaller = rc_search_add(search, &rest);
        smaller->for_shrinking = true;
        rc_search_queue_first(search, smaller);
    }
}

/* The likeliest plan that cannot be shrunk and has not proved flaky. */
static rc_plan *choose(const rc_finding *finding)
{
    rc_plan *first = NULL;
    rc_plan *any = NULL;
    size_t flaky = 0;
    RC_EACH (i, rc_plan *, plan, &finding->plans) {
        const bool is_kept = plan->kept.length > 0;
        if (is_kept && !any)
            any = plan;
        if (!is_kept || plan->shrunk)
            continue;
        if (!rc_plan_is_flaky(plan))
            return plan;
        first = first ? first : plan;
        if (++flaky == MOST_CANDIDATES)
            break;
    }
    return first ? first : any;
}

void rc_findings_review(rc_search *search, size_t depth, bool may_run)
{
    RC_EACH (i, rc_finding *, finding, &search->findings)
        rc_vec_free(&finding->covered, NULL);
    RC_EACH (i, rc_plan *, plan, &search->plans) {
        if (plan->findings.count > 0 && plan->faults.count <= depth)
            shrink(search, plan, may_run);
    }
    if (may_run && search->urgent_pending > 0)
        return;
    RC_EACH (i, rc_plan *, plan, &search->plans) {
        const rc_plan *least = plan;
        while (least->shrunk)
            least = least->shrunk;
        if (!plan->ours || plan->faults.count > depth)
            continue;
        RC_EACH (j, rc_finding *, finding, &least->findings)
            rc_vec_push(&finding->covered, plan);
    }
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        qsort((void *)finding->plans.items, finding->plans.count, sizeof(void *), rc_plans_compare);
        finding->shown = finding->covered.count > 0 ? choose(finding) : NULL;
        if (finding->shown && may_run)
            confirm(search, finding->shown);
    }
}
