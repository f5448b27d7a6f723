/* The stacks of a search's calls. A call is the same in all the runs that had the same faults
 * before it, so one locating run serves them all. */
#pragma once

#include "base/map.h"
#include "explore/plan.h"

typedef struct rc_lookup {
    rc_faults before; /* what a locating run has to inject */
    rc_call_id call;
    rc_stack *stack; /* NULL until it is known */
    bool wanted;
} rc_lookup;

/* All zeroes is an empty one. */
typedef struct rc_locator {
    rc_map lookups;
    rc_vec wanted; /* rc_lookup: no run has been started for them */
} rc_locator;

void rc_locator_free(rc_locator *locator);

/* The lookup of a call of a run that had these faults, which lasts as long as the locator. NULL if
 * the trace has no such call. */
rc_lookup *rc_locator_find(rc_locator *locator, const rc_faults *faults, const rc_result *result,
                           uint64_t seq);
/* Asks for its stack, unless that is known, and returns the lookup. Takes NULL. */
rc_lookup *rc_locator_want(rc_locator *locator, rc_lookup *lookup);
/* What to start a locating run for, or NULL. */
rc_lookup *rc_locator_next(rc_locator *locator);
/* Learns from that run. The lookup has a stack afterwards. */
void rc_locator_done(rc_locator *locator, rc_lookup *lookup, const rc_result *result);

/* Both take NULL. The stack is NULL unless it has frames. */
bool rc_lookup_is_pending(const rc_lookup *lookup);
const rc_stack *rc_lookup_stack(const rc_lookup *lookup);
