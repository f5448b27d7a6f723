#include "result/waiting.h"

#include <string.h>

#include "base/text.h"

/* A loop that waits for a port or a log line mostly inspects the container on each turn too. */
#define ENTRIES_IN_A_TURN 20

static uint64_t weight_of(const rc_guess *guess)
{
    return guess->waiting_seq +
           (guess->waiting == RC_REASON_WAITS_FOR_STATE ? 0 : ENTRIES_IN_A_TURN);
}

static const rc_guess *last_waited_on(const rc_result *result)
{
    const rc_guess *last = NULL;
    RC_EACH (i, const rc_guess *, guess, &result->guesses) {
        if (guess->waiting_seq && (!last || weight_of(guess) > weight_of(last)))
            last = guess;
    }
    return last;
}

/* The newest call that was still unanswered at the time limit. A subscription to events is open all
 * along, so any other call comes before it. */
static const rc_entry *last_open_call(const rc_result *result)
{
    const rc_entry *last = NULL;
    uint64_t limit_us = UINT64_MAX;
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->note.code == RC_NOTE_TIME_LIMIT_PASSED)
            limit_us = entry->at_us;
    }
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type != RC_ENTRY_CALL || limit_us == UINT64_MAX)
            continue;
        const bool open = entry->call.outcome == RC_OUTCOME_OPEN ||
                          entry->call.outcome == RC_OUTCOME_HUNG || entry->call.end_us >= limit_us;
        if (open && entry->at_us < limit_us && (!last || entry->call.type != RC_CALL_SYSTEM_EVENTS))
            last = entry;
    }
    return last;
}

/* The guess that keeps running the container whose end this call waits for, or NULL. */
static const rc_guess *guess_behind(const rc_result *result, const rc_entry *call)
{
    if (call->call.type != RC_CALL_CONTAINER_WAIT)
        return NULL;
    RC_EACH (i, const rc_guess *, guess, &result->guesses) {
        if (guess->code == RC_GUESS_MAIN_RUNS_ON &&
            (rc_starts_with(guess->container, call->call.target) ||
             strcmp(guess->subject, call->call.target) == 0))
            return guess;
    }
    return NULL;
}

static bool has_fault_after(const rc_result *result, uint64_t seq)
{
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type == RC_ENTRY_STEP && entry->seq > seq)
            return true;
    }
    return false;
}

static void add_for_guess(rc_result *result, rc_reason_code code, const rc_guess *guess)
{
    rc_result_add_reason(result, &(rc_reason){code, guess->number, .subject = guess->subject,
                                              .detail = guess->detail});
}

void rc_explain_waiting(rc_result *result)
{
    const rc_guess *guess = last_waited_on(result);
    const rc_entry *open = last_open_call(result);
    if (rc_result_reason(result, RC_REASON_GATE_SHUT))
        return;
    const bool open_is_later = open && open->call.type != RC_CALL_SYSTEM_EVENTS &&
                               (!guess || open->seq > guess->waiting_seq);
    if (guess && !open_is_later && !has_fault_after(result, guess->waiting_seq))
        add_for_guess(result, guess->waiting, guess);
    else if (open && guess_behind(result, open) && !has_fault_after(result, open->seq))
        add_for_guess(result, RC_REASON_WAITS_FOR_EXIT, guess_behind(result, open));
    else if (open)
        rc_result_add_reason(result, &(rc_reason){RC_REASON_WAITS_FOR_CALL, .seq = open->seq,
                                                  .call = open->call.type});
}
