#include <stdlib.h>

#include "explore/parts.h"
#include "inject/rule.h"
#include "relay/relay.h"

static const rc_fault *last_fault(const rc_plan *plan)
{
    return &plan->faults.at[plan->faults.count - 1];
}

static bool was_killed(const rc_plan *plan)
{
    for (size_t i = 0; i < plan->faults.count; i++) {
        if (plan->faults.at[i].row->mark == RC_MARK_KILL)
            return true;
    }
    return false;
}

static bool fits(const rc_search *search, const rc_plan *parent, const rc_site *site,
                 const rc_fault_row *row)
{
    return search->options.families.has[row->family] && row->fits(site->call) &&
           !(row->traits & (site->auto_remove ? RC_PLAIN_ONLY : RC_AUTO_REMOVE_ONLY)) &&
           (!site->taken || rc_row_only_signals(row)) &&
           !(rc_row_signals(row) && was_killed(parent));
}

static bool can_be_relayed(const rc_fault *fault)
{
    rc_scenario *scenario = rc_faults_scenario(&(rc_faults){1, {*fault}});
    rc_error ignored;
    const bool accepted = rc_relay_accepts(scenario->rules.items[0], &ignored);
    rc_scenario_free(scenario);
    return accepted;
}

static void add_child(rc_search *search, rc_brood *brood, const rc_faults *faults)
{
    const rc_search_options *options = &search->options;
    const bool is_last = faults->count == options->depth;
    const bool ours = rc_faults_hash(faults) % options->shards == options->shard - 1;
    if (options->relayed && !can_be_relayed(&faults->at[faults->count - 1])) {
        search->omitted[RC_OMITTED_RELAYED]++;
        return;
    }
    /* Two threads may reach the same two calls in either order. */
    rc_plan *twin = rc_search_find(search, faults);
    if (twin) {
        twin->ours = twin->ours || ours;
        return;
    }
    search->omitted[RC_OMITTED_OTHER_SHARDS] += !ours;
    if (is_last && !ours)
        return;
    rc_plan *child = rc_search_add(search, faults);
    child->ours = ours;
    rc_search_queue(search, child);
    if (!is_last) {
        child->brood = brood;
        brood->pending++;
        rc_vec_push(&brood->plans, child);
    }
}

/* `omission` is RC_OMISSION_COUNT to add the plans, or else where to count them. */
static void visit(rc_search *search, const rc_plan *parent, size_t at, rc_omission omission)
{
    const rc_site *site = &parent->course->sites[at];
    rc_brood *brood = rc_alloc(sizeof *brood);
    rc_faults faults = parent->faults;
    rc_fault *added = &faults.at[faults.count++];
    *brood = (rc_brood){.parent = parent, .site = at};
    for (size_t i = 0; i < rc_fault_row_count; i++) {
        *added = (rc_fault){&rc_fault_rows[i], site->call, site->nth};
        if (!fits(search, parent, site, added->row))
            continue;
        if (omission != RC_OMISSION_COUNT)
            search->omitted[omission]++;
        else if (search->options.prune && faults.count > 1 && added->row->traits & RC_VARIANT &&
                 !rc_kind_has(site->call, RC_CREATES))
            search->omitted[RC_OMITTED_VARIANT]++;
        else
            add_child(search, brood, &faults);
    }
    if (brood->pending > 0)
        rc_vec_push(&search->broods, brood);
    else
        free(brood);
}

/* A lasting refusal that fired once may still meet a clean-up, which reads and removes. */
static bool may_fire_again(const rc_plan *plan)
{
    const rc_fault *fault = last_fault(plan);
    const bool refuses = fault->row->family == RC_FAMILY_ERRORS;
    return fault->row->traits & RC_LASTING &&
           (plan->course->refired || (refuses && rc_kind_has(fault->call, RC_READS | RC_REMOVES)));
}

/* Whether a clean-up can tell that the call took effect. What happens inside a container goes with
 * it. */
static bool leaves_trace(rc_kind call)
{
    return !rc_kind_has(call, RC_READS | RC_CAIDO) && call != RC_CALL_EXEC_CREATE &&
           call != RC_CALL_EXEC_START;
}

/* Whether two faults at one call left the program and the engine in the same state, to all
 * appearances. Faults at different calls never count as alike: the same calls may follow from
 * different error handlers. */
static bool are_alike(const rc_plan *one, const rc_plan *other)
{
    const rc_fault *fault = last_fault(one);
    return fault->row->mark == last_fault(other)->row->mark && !may_fire_again(one) &&
           !may_fire_again(other) &&
           (one->course->applied == other->course->applied || !leaves_trace(fault->call)) &&
           rc_course_equals(one->course, other->course);
}

static bool has_like_elder(const rc_plan *plan)
{
    const rc_plan *elder;
    RC_EACH (elder, &plan->brood->plans) {
        if (elder == plan)
            break;
        if (elder->course && are_alike(elder, plan))
            return true;
    }
    return false;
}

static size_t detour_of(const rc_plan *plan)
{
    const rc_brood *brood = plan->brood;
    if (!brood || may_fire_again(plan) || last_fault(plan)->row->mark != RC_MARK_NONE)
        return plan->course->count;
    return rc_course_detour(plan->course, brood->parent->course, brood->site);
}

static void add_children(rc_search *search, const rc_plan *plan)
{
    search->expanded[plan->faults.count]++;
    if (!plan->course)
        return;
    const bool alike = plan->brood && has_like_elder(plan);
    const size_t detour = detour_of(plan);
    for (size_t at = 0; at < plan->course->count; at++) {
        rc_omission omission = RC_OMISSION_COUNT;
        if (alike)
            omission = RC_OMITTED_ALIKE;
        else if (at >= detour)
            omission = RC_OMITTED_RECOVERED;
        else if (plan->course->sites[at].repeats)
            omission = RC_OMITTED_LOOP;
        visit(search, plan, at, search->options.prune ? omission : RC_OMISSION_COUNT);
    }
}

void rc_expand(rc_search *search, rc_plan *plan)
{
    const rc_plan *each;
    if (plan->faults.count == 0) {
        add_children(search, plan);
    } else if (plan->brood && --plan->brood->pending == 0) {
        RC_EACH (each, &plan->brood->plans)
            add_children(search, each);
    }
}
