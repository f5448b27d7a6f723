#include "explore/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "report/words.h"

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
        const unsigned turn = ++seen[site->call];
        const unsigned turns = turns_for(site, after_fault);
        site->repeats = site->taken && turn > turns;
        if (turn > turns + 1)
            latest[site->call]->repeats = true;
        latest[site->call] = site;
    }
}

static rc_site *find_site(rc_sequence *sequence, const double *seqs, double seq)
{
    for (size_t i = sequence->count; i-- > 0 && seqs[i] >= seq;) {
        if (seqs[i] == seq)
            return &sequence->sites[i];
    }
    return NULL;
}

/* The `seq` of the first call that a rule fired on, or 0. */
static double first_fired(bool *again, const cJSON *trace, int rule)
{
    double first = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, trace) {
        if (rule < 0 || rc_json_int(entry, "rule", -1) != rule)
            continue;
        const double seq = rc_json_number(entry, "of", 0);
        first = first > 0 ? first : seq;
        *again = *again || seq != first;
    }
    return first;
}

static bool is_auto_remove(const cJSON *run, const char *target)
{
    const cJSON *resource;
    target += *target == '/';
    cJSON_ArrayForEach (resource, rc_json_get(run, "resources")) {
        if (rc_json_bool(resource, "auto_remove", false) &&
            (rc_field_is(resource, "name", target) ||
             rc_starts_with(rc_json_string(resource, "id", ""), target)))
            return true;
    }
    return false;
}

rc_sequence *rc_sequence_read(const cJSON *run, size_t rules)
{
    const cJSON *trace = rc_json_get(run, "trace");
    const cJSON *program = rc_json_get(run, "program");
    const size_t most = rc_count(run, "trace");
    rc_sequence *sequence = rc_alloc(sizeof *sequence + most * sizeof *sequence->sites);
    double *seqs = rc_alloc(most * sizeof *seqs);
    const double start = first_fired(&sequence->refired, trace, (int)rules - 1);
    const cJSON *entry;
    sequence->ending = rc_json_int(program, "exit", -rc_json_int(program, "signal", 0));
    cJSON_ArrayForEach (entry, trace) {
        const double seq = rc_json_number(entry, "seq", 0);
        const rc_call_type call = rc_call_named(rc_json_string(entry, "call", ""));
        /* No rule holds for that command's calls. */
        if (rc_starts_with(rc_json_string(entry, "text", ""), "the --then command starts"))
            break;
        if (seq == start)
            sequence->applied = rc_json_bool(entry, "applied", false);
        if (seq > start && call < RC_CALL_TYPE_COUNT) {
            seqs[sequence->count] = seq;
            sequence->sites[sequence->count++] = (rc_site){
                .call = call,
                .nth = (uint32_t)rc_json_int(entry, "nth", 1),
                .status = rc_json_int(entry, "status", 0),
                .auto_remove = call == RC_CALL_CONTAINER_START &&
                               is_auto_remove(run, rc_json_string(entry, "target", "?")),
            };
        }
        rc_site *site = rc_field_is(entry, "type", "step")
                            ? find_site(sequence, seqs, rc_json_number(entry, "of", 0))
                            : NULL;
        if (site)
            site->taken = true;
    }
    free(seqs);
    mark_repeats(sequence, rules > 0);
    return sequence;
}

static bool sites_equal(const rc_site *one, const rc_site *other, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (one[i].call != other[i].call || one[i].status != other[i].status)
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
