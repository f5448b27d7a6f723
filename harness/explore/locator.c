#include "explore/locator.h"

#include <inttypes.h>
#include <stdlib.h>

static void free_lookup(void *each)
{
    rc_stack_free(((rc_lookup *)each)->stack);
    free(each);
}

void rc_locator_free(rc_locator *locator)
{
    rc_vec_free(&locator->wanted, NULL);
    rc_map_free(&locator->lookups, free_lookup);
}

/* Takes the key over. */
static rc_lookup *lookup_for(rc_locator *locator, char *key)
{
    rc_lookup *lookup = rc_map_get(&locator->lookups, key);
    if (!lookup) {
        lookup = rc_alloc(sizeof *lookup);
        rc_map_put(&locator->lookups, key, lookup);
    }
    free(key);
    return lookup;
}

/* Threads may race for a call's count, so a run's own stack is kept by what it holds. */
static rc_lookup *keep(rc_locator *locator, const rc_stack *stack)
{
    rc_buf key = RC_BUF(SIZE_MAX / 2);
    rc_buf_printf(&key, "\n%d %s", stack->lack, stack->process ? stack->process : "");
    RC_EACH (i, const rc_frame *, frame, &stack->frames)
        rc_buf_printf(&key, "\n%s:%u %s", frame->file, frame->line, frame->function);
    rc_lookup *lookup = lookup_for(locator, rc_buf_take(&key));
    if (!lookup->stack)
        lookup->stack = rc_stack_copy(stack);
    /* A run that passed has not read its source lines. */
    RC_EACH (i, rc_frame *, frame, &lookup->stack->frames) {
        if (!frame->source)
            frame->source = rc_strdup_maybe(((const rc_frame *)stack->frames.items[i])->source);
    }
    return lookup;
}

static rc_faults fired_before(const rc_faults *faults, const rc_result *result, uint64_t seq)
{
    bool fired[RC_MAX_DEPTH] = {false};
    rc_faults before = {0};
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type == RC_ENTRY_STEP && entry->step.of < seq &&
            entry->step.rule < faults->count)
            fired[entry->step.rule] = true;
    }
    for (size_t i = 0; i < faults->count; i++) {
        if (fired[i] || result->trace_dropped > 0)
            before.at[before.count++] = faults->at[i];
    }
    return before;
}

static rc_lookup *shared(rc_locator *locator, const rc_faults *faults, const rc_result *result,
                         const rc_entry *call)
{
    const rc_faults before = fired_before(faults, result, call->seq);
    char *rules = rc_faults_key(&before);
    rc_lookup *lookup =
        lookup_for(locator, rc_format("%s@%" PRIu64 " %s", rc_calls[call->call.type].name,
                                      call->call.nth, rules));
    lookup->before = before;
    lookup->call = (rc_call_id){call->call.type, call->call.nth};
    free(rules);
    return lookup;
}

rc_lookup *rc_locator_find(rc_locator *locator, const rc_faults *faults, const rc_result *result,
                           uint64_t seq)
{
    const rc_entry *call = rc_result_entry(result, seq);
    const rc_stack *own = rc_result_stack(result, seq);
    if (own)
        return keep(locator, own);
    return call && call->type == RC_ENTRY_CALL ? shared(locator, faults, result, call) : NULL;
}

rc_lookup *rc_locator_want(rc_locator *locator, rc_lookup *lookup)
{
    if (lookup && !lookup->stack && !lookup->wanted) {
        lookup->wanted = true;
        rc_vec_push(&locator->wanted, lookup);
    }
    return lookup;
}

/* The last comes first, since its run may also tell of the calls before it. */
rc_lookup *rc_locator_next(rc_locator *locator)
{
    while (locator->wanted.count > 0) {
        rc_lookup *lookup = locator->wanted.items[--locator->wanted.count];
        if (!lookup->stack)
            return lookup;
    }
    return NULL;
}

void rc_locator_done(rc_locator *locator, rc_lookup *lookup, const rc_result *result)
{
    const rc_faults faults = lookup->before;
    RC_EACH (i, const rc_stack *, stack, &result->stacks) {
        const rc_entry *call = rc_result_entry(result, stack->seq);
        if (!call)
            continue;
        const bool is_it =
            call->call.type == lookup->call.type && call->call.nth == lookup->call.nth;
        rc_lookup *known = is_it ? lookup : shared(locator, &faults, result, call);
        if (!known->stack)
            known->stack = rc_stack_copy(stack);
    }
    if (!lookup->stack)
        lookup->stack = rc_stack_copy(&(rc_stack){.lack = RC_STACK_LACK_NOT_REPEATED});
}

bool rc_lookup_is_pending(const rc_lookup *lookup)
{
    return lookup && lookup->wanted && !lookup->stack;
}

const rc_stack *rc_lookup_stack(const rc_lookup *lookup)
{
    return lookup && lookup->stack && lookup->stack->frames.count > 0 ? lookup->stack : NULL;
}
