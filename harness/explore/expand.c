#include <assert.h>
#include <stdlib.h>

#include "explore/internal.h"
#include "stage/stage.h"

enum {
    IDLE_ROUNDS = 3, /* how much later a fault comes where nothing can be left behind */
    ROUNDS = 10,
};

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
    const bool accepted = rc_rule_suits_engine(scenario->rules.items[0],
                                               rc_stage_engine(true)->capabilities, &ignored);
    rc_scenario_free(scenario);
    return accepted;
}

/* The plans that follow from one, while they are being made. */
typedef struct expansion {
    rc_search *search;
    const rc_plan *parent;
    unsigned turns[ROUNDS][RC_FAMILY_COUNT]; /* how many each has had */
} expansion;

static bool makes_or_removes(const rc_site *site)
{
    return rc_call_is(site->call, RC_CREATES) || rc_call_tears_down(site->call);
}

/* Most leaks come at the calls that make and remove things, and none before or after all those. */
static unsigned round_of(const rc_site *site, const rc_fault_row *row)
{
    if (makes_or_removes(site))
        return row->round[0];
    /* A clean-up often begins with the same ping as all else, and an error there ends it. */
    const bool is_repeat = site->place != RC_PLACE_NEW && row->family != RC_FAMILY_ERRORS;
    return row->round[1] + is_repeat + (site->at_stake ? 0 : IDLE_ROUNDS);
}

static void add_child(expansion *self, rc_siblings *siblings, const rc_faults *faults)
{
    rc_search *search = self->search;
    const rc_search_options *options = &search->options;
    const rc_fault *fault = &faults->at[faults->count - 1];
    const bool is_last = faults->count == options->depth;
    const bool ours = rc_faults_hash(faults) % options->shards == options->shard - 1;
    const unsigned round = round_of(&self->parent->sequence->sites[siblings->site], fault->row);
    assert(round < ROUNDS);
    if (options->relayed && !can_be_relayed(fault)) {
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
    child->round = self->parent->round + round;
    child->turn = self->turns[round][fault->row->family]++;
    rc_search_queue(search, child);
    if (!is_last) {
        child->siblings = siblings;
        siblings->pending++;
        rc_vec_push(&siblings->plans, child);
    }
}

/* RC_OMISSION_COUNT if the row is to be tried at the site. */
static rc_omission prune_row(const rc_plan *parent, const rc_site *site, const rc_fault_row *row)
{
    const unsigned needless =
        RC_ONCE_A_PLACE | (site->place == RC_PLACE_SAME_QUESTION ? RC_LASTING : 0);
    if (site->place == RC_PLACE_MID_POLL || (site->place != RC_PLACE_NEW && row->traits & needless))
        return RC_OMITTED_SAME_PLACE;
    if (parent->faults.count > 0 && row->traits & RC_VARIANT && !rc_call_is(site->call, RC_CREATES))
        return RC_OMITTED_VARIANT;
    return RC_OMISSION_COUNT;
}

/* `omission` is RC_OMISSION_COUNT to add the plans, or else where to count them. */
static void visit(expansion *self, size_t at, rc_omission omission)
{
    rc_search *search = self->search;
    const rc_site *site = &self->parent->sequence->sites[at];
    rc_siblings *siblings = rc_alloc(sizeof *siblings);
    rc_faults faults = self->parent->faults;
    rc_fault *added = &faults.at[faults.count++];
    *siblings = (rc_siblings){.parent = self->parent, .site = at};
    for (size_t i = 0; i < rc_fault_row_count; i++) {
        *added = (rc_fault){&rc_fault_rows[i], site->call, site->nth, site->where};
        if (!fits(search, self->parent, site, added->row))
            continue;
        const rc_omission why = omission == RC_OMISSION_COUNT && search->options.prune
                                    ? prune_row(self->parent, site, added->row)
                                    : omission;
        if (why == RC_OMISSION_COUNT)
            add_child(self, siblings, &faults);
        else
            search->omitted[why]++;
    }
    if (siblings->pending > 0)
        rc_vec_push(&search->sibling_groups, siblings);
    else
        free(siblings);
}

/* A lasting refusal that fired once may still meet a clean-up, which reads and removes. */
static bool may_fire_again(const rc_plan *plan)
{
    const rc_fault *fault = last_fault(plan);
    const bool refuses = fault->row->family == RC_FAMILY_ERRORS;
    return fault->row->traits & RC_LASTING &&
           (plan->sequence->refired || (refuses && rc_call_is(fault->call, RC_READS | RC_REMOVES)));
}

/* Whether a clean-up can tell that the call took effect. What happens inside a container goes with
 * it. */
static bool leaves_trace(rc_call_type call)
{
    return !rc_call_is(call, RC_READS | RC_CAIDO) && call != RC_CALL_EXEC_CREATE &&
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
           (one->sequence->applied == other->sequence->applied || !leaves_trace(fault->call)) &&
           rc_sequence_equals(one->sequence, other->sequence);
}

static bool has_like_earlier_sibling(const rc_plan *plan)
{
    RC_EACH (i, const rc_plan *, earlier, &plan->siblings->plans) {
        if (earlier == plan)
            break;
        if (earlier->sequence && are_alike(earlier, plan))
            return true;
    }
    return false;
}

static size_t detour_of(const rc_plan *plan)
{
    const rc_siblings *siblings = plan->siblings;
    if (!siblings || may_fire_again(plan) || last_fault(plan)->row->mark != RC_MARK_NONE)
        return plan->sequence->count;
    return rc_sequence_detour(plan->sequence, siblings->parent->sequence, siblings->site);
}

/* RC_OMISSION_COUNT if the site is to get its faults. */
static rc_omission prune_site(const rc_search *search, const rc_site *site, bool alike,
                              bool recovered)
{
    if (search->options.unwanted.has[site->call])
        return RC_OMITTED_UNWANTED;
    if (!search->options.prune)
        return RC_OMISSION_COUNT;
    if (alike)
        return RC_OMITTED_ALIKE;
    if (recovered)
        return RC_OMITTED_RECOVERED;
    return site->repeats ? RC_OMITTED_LOOP : RC_OMISSION_COUNT;
}

static void add_children(rc_search *search, const rc_plan *plan)
{
    search->expanded[plan->faults.count]++;
    if (!plan->sequence)
        return;
    const bool alike = plan->siblings && has_like_earlier_sibling(plan);
    const size_t detour = detour_of(plan);
    expansion self = {.search = search, .parent = plan};
    rc_sequence_mark_places(plan->sequence);
    /* Creates and removals get the first turns of each round. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t at = 0; at < plan->sequence->count; at++) {
            const rc_site *site = &plan->sequence->sites[at];
            if (makes_or_removes(site) == (pass == 0))
                visit(&self, at, prune_site(search, site, alike, at >= detour));
        }
    }
}

void rc_expand(rc_search *search, rc_plan *plan)
{
    if (plan->faults.count == 0) {
        add_children(search, plan);
    } else if (plan->siblings && --plan->siblings->pending == 0) {
        RC_EACH (i, const rc_plan *, each, &plan->siblings->plans)
            add_children(search, each);
    }
}
