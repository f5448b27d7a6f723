/* Files each failed plan under its findings, shrinks it, and chooses what to confirm and show. */
#include <stdlib.h>
#include <string.h>

#include "explore/internal.h"

enum {
    /* How many plans of one finding are rerun in the hope of one that is not flaky. */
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

const rc_blame *rc_finding_blame(const rc_finding *finding, const rc_plan *plan)
{
    RC_EACH (i, const rc_blame *, blame, &plan->blames) {
        if (blame->finding == finding)
            return blame;
    }
    return NULL;
}

static void confirm(rc_search *search, rc_plan *plan)
{
    for (unsigned i = 0; !plan->rerun_asked && i < search->options.reruns; i++)
        rc_search_queue_first(search, plan);
    plan->rerun_asked = true;
}

static bool has_cause(const rc_finding *finding, const char *key)
{
    RC_EACH (i, const rc_plan *, plan, &finding->plans) {
        RC_EACH (j, const rc_blame *, blame, &plan->blames) {
            if (blame->finding == finding && strcmp(blame->cause.key, key) == 0)
                return true;
        }
    }
    return false;
}

/* A search that stops early leaves some stacks unknown, and a rerun may miss one in a race. Those
 * failures are filed last, and join a finding of their cause if there is one. */
static rc_finding *finding_for(rc_search *search, const rc_plan *plan, const rc_blame *blame)
{
    const bool fault_free = plan->faults.count == 0;
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        if (finding->fault_free != fault_free)
            continue;
        if (strcmp(finding->fingerprint, blame->print.text) == 0 ||
            (rc_blame_is_unsure(blame) && has_cause(finding, blame->cause.key)))
            return finding;
    }
    rc_finding *finding = rc_alloc(sizeof *finding);
    memcpy(finding->fingerprint, blame->print.text, sizeof finding->fingerprint);
    finding->fault_free = fault_free;
    rc_vec_push(&search->findings, finding);
    return finding;
}

static bool fails_alike(const rc_plan *known, const rc_plan *plan)
{
    return known && known->ran && known->verdict == plan->verdict && !known->met_gap &&
           !rc_plan_is_flaky(known);
}

/* The same faults with the last one's signal sent once. False if it is not sent three times. */
static bool calm(rc_faults *faults, const rc_plan *plan)
{
    *faults = plan->faults;
    if (faults->count == 0)
        return false;
    const rc_fault_row **row = &faults->at[faults->count - 1].row;
    *row = rc_row_sending_once(*row);
    return *row != NULL;
}

static rc_plan *find_calmer(const rc_search *search, const rc_plan *plan)
{
    rc_faults faults;
    rc_plan *known = calm(&faults, plan) ? rc_search_find(search, &faults) : NULL;
    return fails_alike(known, plan) ? known : NULL;
}

static void file(rc_search *search, rc_plan *plan)
{
    bool is_first = false;
    plan->shrunk = find_calmer(search, plan);
    RC_EACH (i, rc_blame *, blame, &plan->blames) {
        rc_blame_resolve(search, blame);
        if (blame->ignored)
            continue;
        rc_finding *finding = finding_for(search, plan, blame);
        is_first = is_first || (!finding->has_candidate && !plan->shrunk);
        finding->has_candidate |= !plan->shrunk;
        if (!rc_finding_blame(finding, plan))
            rc_vec_push(&finding->plans, plan);
        blame->finding = finding;
    }
    if (!is_first && search->kept_bytes > RC_KEPT_LIMIT) {
        search->kept_bytes -= plan->kept.capacity;
        rc_buf_free(&plan->kept);
    }
    /* It has nothing to shrink and is likely to be shown, and a budget may end soon. */
    if (is_first && plan->faults.count == 1 && plan->ours &&
        !(plan->faults.at[0].row->traits & RC_THRICE))
        confirm(search, plan);
}

void rc_findings_file(rc_search *search, bool at_once)
{
    size_t waiting = 0;
    RC_EACH (i, rc_plan *, plan, &search->unfiled) {
        if (rc_plan_is_located(plan))
            file(search, plan);
        else
            search->unfiled.items[waiting++] = plan;
    }
    search->unfiled.count = at_once ? 0 : waiting;
    for (size_t i = 0; at_once && i < waiting; i++)
        file(search, search->unfiled.items[i]);
}

bool rc_plan_is_flaky(const rc_plan *plan)
{
    return plan->reruns_alike < plan->reruns;
}

static bool same_function(const rc_frame *one, const rc_frame *other)
{
    return strcmp(one->function, other->function) == 0 && strcmp(one->file, other->file) == 0;
}

/* A fault that is needless for the verdict may still have led the program to another bug. */
static bool stands_for(const rc_plan *smaller, const rc_plan *plan)
{
    RC_EACH (i, const rc_blame *, blame, &plan->blames) {
        bool is_known = !blame->print.at;
        RC_EACH (j, const rc_blame *, other, &smaller->blames)
            is_known =
                is_known || (other->print.at && same_function(other->print.at, blame->print.at));
        if (!is_known && !blame->ignored)
            return false;
    }
    return true;
}

/* A fault that is taken away takes the retries that it caused along, so the last fault may have to
 * come at an earlier call of its kind. */
static rc_plan *find_failing(const rc_search *search, const rc_plan *plan, size_t dropped)
{
    rc_faults faults = rc_faults_without(&plan->faults, dropped);
    const unsigned most = dropped + 1 < plan->faults.count ? MOST_SHIFT : 0;
    uint32_t *nth = &faults.at[faults.count - 1].nth;
    for (unsigned shift = 0; *nth > 0 && shift <= most; shift++, --*nth) {
        rc_plan *known = rc_search_find(search, &faults);
        if (fails_alike(known, plan) && stands_for(known, plan))
            return known;
    }
    return NULL;
}

static void try_smaller(rc_search *search, const rc_faults *faults)
{
    if (rc_search_find(search, faults))
        return;
    rc_plan *smaller = rc_search_add(search, faults);
    smaller->for_shrinking = true;
    rc_search_queue_first(search, smaller);
}

static void shrink(rc_search *search, rc_plan *plan, bool may_run)
{
    const size_t count = plan->faults.count;
    rc_faults faults;
    plan->shrunk = find_calmer(search, plan);
    for (size_t i = 0; count > 1 && i < count && !plan->shrunk; i++)
        plan->shrunk = find_failing(search, plan, i);
    if (plan->shrunk || !may_run)
        return;
    if (calm(&faults, plan))
        try_smaller(search, &faults);
    for (size_t i = 0; count > 1 && i < count; i++) {
        faults = rc_faults_without(&plan->faults, i);
        try_smaller(search, &faults);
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

static void cover(rc_plan *plan)
{
    const rc_plan *least = rc_plan_least(plan);
    RC_EACH (i, const rc_blame *, blame, &least->blames) {
        if (blame->finding && rc_finding_blame(blame->finding, least) == blame)
            rc_vec_push(&blame->finding->covered, plan);
    }
}

void rc_findings_review(rc_search *search, size_t depth, bool may_run)
{
    RC_EACH (i, rc_finding *, finding, &search->findings)
        rc_vec_free(&finding->covered, NULL);
    RC_EACH (i, rc_plan *, plan, &search->plans) {
        if (plan->blames.count > 0 && plan->faults.count <= depth && !rc_plan_is_ignored(plan))
            shrink(search, plan, may_run);
    }
    if (may_run && search->urgent_pending > 0)
        return;
    RC_EACH (i, rc_plan *, plan, &search->plans) {
        if (plan->ours && plan->faults.count <= depth)
            cover(plan);
    }
    RC_EACH (i, rc_finding *, finding, &search->findings) {
        qsort((void *)finding->plans.items, finding->plans.count, sizeof(void *), rc_plans_compare);
        finding->shown = finding->covered.count > 0 ? choose(finding) : NULL;
        if (finding->shown && may_run && !finding->fault_free)
            confirm(search, finding->shown);
    }
}
