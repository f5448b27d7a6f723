#include "explore/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* How many turns of a loop are tried, besides its last. A trace cannot tell a loop from steps that
 * only look alike, such as several execs or removals, so those get more. */
enum {
    TURNS_WITHOUT_FAULT = 8,
    TURNS_OF_LIFE_CYCLE = 3,
    TURNS_AFTER_FAULT = 1,
};

static unsigned turns_for(const rc_site *site, bool after_fault)
{
    if (!after_fault)
        return TURNS_WITHOUT_FAULT;
    return !site->taken && rc_call_is(site->call, RC_CREATES | RC_REMOVES) ? TURNS_OF_LIFE_CYCLE
                                                                           : TURNS_AFTER_FAULT;
}

/* A stretch ends where the program makes a kind of call that it had not made yet. Under a lasting
 * fault the last turn is like the others, and which one it is may depend on the clock. */
static void mark_repeats(rc_sequence *sequence, bool after_fault)
{
    bool known[RC_CALL_TYPE_COUNT] = {false};
    unsigned seen[RC_CALL_TYPE_COUNT] = {0};
    rc_site *latest[RC_CALL_TYPE_COUNT] = {NULL};
    for (rc_site *site = sequence->sites; site < sequence->sites + sequence->count; site++) {
        if (!known[site->call])
            memset(seen, 0, sizeof seen);
        known[site->call] = true;
        if (rc_call_is(site->call, RC_PORT))
            continue;
        const unsigned turn = ++seen[site->call];
        const unsigned turns = turns_for(site, after_fault);
        site->repeats = site->taken && turn > turns;
        if (turn > turns + 1)
            latest[site->call]->repeats = true;
        latest[site->call] = site;
    }
}

static rc_site *find_site(rc_sequence *sequence, uint64_t seq)
{
    for (size_t i = sequence->count; i > 0 && sequence->sites[i - 1].seq >= seq; i--) {
        if (sequence->sites[i - 1].seq == seq)
            return &sequence->sites[i - 1];
    }
    return NULL;
}

/* The `seq` of the first call that a rule fired on, or 0. */
static uint64_t first_fired(bool *again, const rc_result *result, size_t rule)
{
    uint64_t first = 0;
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type != RC_ENTRY_STEP || entry->step.rule != rule)
            continue;
        first = first > 0 ? first : entry->step.of;
        *again = *again || entry->step.of != first;
    }
    return first;
}

static bool is_auto_remove(const rc_result *result, const char *target)
{
    if (*target == '/')
        target++;
    RC_EACH (i, const rc_lifetime *, life, &result->lifetimes) {
        if (life->auto_remove &&
            (rc_starts_with(life->id, target) || (life->name && strcmp(life->name, target) == 0)))
            return true;
    }
    return false;
}

static void mark_lives(rc_sequence *sequence, const rc_result *result)
{
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    RC_EACH (i, const rc_lifetime *, life, &result->lifetimes) {
        const rc_entry *made = rc_result_entry(result, life->made_seq);
        const uint64_t end = life->removal_seq ? life->removal_seq : UINT64_MAX;
        rc_site *removal = find_site(sequence, life->removal_seq);
        if (made && removal)
            removal->removes = (rc_call_id){made->call.type, made->call.nth};
        first = life->made_seq < first ? life->made_seq : first;
        last = end > last ? end : last;
    }
    for (rc_site *site = sequence->sites; site < sequence->sites + sequence->count; site++)
        site->at_stake = site->seq >= first && site->seq <= last;
}

rc_sequence *rc_sequence_read(const rc_result *result, size_t rules)
{
    rc_sequence *sequence =
        rc_alloc(sizeof *sequence + result->trace.count * sizeof *sequence->sites);
    const uint64_t start = rules > 0 ? first_fired(&sequence->refired, result, rules - 1) : 0;
    sequence->ending = result->program.signal ? -result->program.signal : result->program.exit;
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        /* No rule holds for that command's calls. */
        if (entry->note.code == RC_NOTE_THEN_STARTED)
            break;
        if (entry->seq == start)
            sequence->applied = entry->call.applied;
        if (entry->seq > start && entry->type == RC_ENTRY_CALL)
            sequence->sites[sequence->count++] = (rc_site){
                .seq = entry->seq,
                .call = entry->call.type,
                .nth = (uint32_t)entry->call.nth,
                .status = entry->call.status,
                .target = rc_hash(RC_HASH_START, entry->call.target),
                .auto_remove = entry->call.type == RC_CALL_CONTAINER_START &&
                               is_auto_remove(result, entry->call.target),
            };
        const bool is_planned = entry->type == RC_ENTRY_STEP && entry->step.rule < rules;
        rc_site *site = is_planned ? find_site(sequence, entry->step.of) : NULL;
        if (site)
            site->taken = true;
    }
    mark_lives(sequence, result);
    mark_repeats(sequence, rules > 0);
    rc_sequence_place_ports(sequence, result, rules > 0);
    return sequence;
}

static bool sites_equal(const rc_site *one, const rc_site *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (one[i].call != other[i].call || one[i].status != other[i].status ||
            strcmp(one[i].where.text, other[i].where.text) != 0)
            return false;
    }
    return true;
}

bool rc_sequence_equals(const rc_sequence *one, const rc_sequence *other)
{
    return one->ending == other->ending && one->count == other->count &&
           sites_equal(one->sites, other->sites, one->count);
}

static bool any_creates(const rc_site *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (rc_call_is(sites[i].call, RC_CREATES))
            return true;
    }
    return false;
}

size_t rc_sequence_detour(const rc_sequence *sequence, const rc_sequence *parent, size_t at)
{
    const rc_site *faulted = &parent->sites[at];
    const size_t rest = parent->count - at - 1;
    if (sequence->ending != parent->ending || sequence->count < rest)
        return sequence->count;
    const size_t detour = sequence->count - rest;
    if (any_creates(faulted, 1) || any_creates(sequence->sites, detour) ||
        !sites_equal(sequence->sites + detour, faulted + 1, rest))
        return sequence->count;
    /* Without one of these signs, what looks like the normal sequence may be a rollback. */
    const bool retried = detour > 0 && sites_equal(&sequence->sites[detour - 1], faulted, 1);
    return retried || any_creates(faulted + 1, rest) ? detour : sequence->count;
}
