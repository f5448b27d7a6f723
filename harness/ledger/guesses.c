/* The record of what the fake has guessed. */
#include <string.h>

#include "base/text.h"
#include "ledger/internal.h"

#define MAX_GUESSES 100
/* How long the program must have changed nothing, and how much of that is past the burst of calls
 * that follows a change. */
#define STALL_US 1600000
#define POLLING_US 1000000
/* A look or two after a pause is not polling. */
#define FEWEST_POLLS 3

void rc_ledger_guess(rc_ledger *ledger, rc_guess guess)
{
    rc_vec *guesses = &ledger->seen->guesses;
    if (guess.waiting_seq)
        guess.waiting_seq = ledger->trace.last_seq;
    RC_EACH (i, rc_guess *, known, guesses) {
        if (known->code != guess.code || strcmp(known->world, guess.world) != 0)
            continue;
        if (known->stake > guess.stake)
            guess.stake = known->stake;
        if (guess.waiting_seq || !known->waiting_seq)
            rc_result_replace_guess(ledger->seen, i, &guess);
        else
            known->stake = guess.stake;
        return;
    }
    if (guess.code == RC_GUESS_EXEC_SUCCEEDS)
        ledger->new_command_us = rc_trace_now_us(&ledger->trace);
    /* Once the record is full, its last place goes to the newest guess that always counts. */
    if (guesses->count < MAX_GUESSES)
        rc_result_add_guess(ledger->seen, &guess);
    else if (guess.stake == RC_STAKE_ANY)
        rc_result_replace_guess(ledger->seen, MAX_GUESSES - 1, &guess);
}

void rc_ledger_rely_on(rc_ledger *ledger, rc_guess_code code)
{
    RC_EACH (i, rc_guess *, known, &ledger->seen->guesses) {
        if (known->code == code)
            known->stake = RC_STAKE_ANY;
    }
}

static bool only_looks(rc_call_type type)
{
    return rc_call_is(type, RC_READS) || type == RC_CALL_EXEC_CREATE || type == RC_CALL_EXEC_START;
}

/* Whether a call's answer could be another under this guess's other answer. */
static bool bears_on(const rc_guess *guess, const rc_entry *entry)
{
    const char *target = entry->call.target;
    if (entry->call.type == RC_CALL_CONTAINER_LIST)
        return guess->code == RC_GUESS_MAIN_RUNS_ON && guess->stake == RC_STAKE_ANY;
    return entry->seq == guess->waiting_seq ||
           (*target &&
            (rc_starts_with(guess->container, target) || strcmp(guess->subject, target) == 0));
}

static bool depends_on_guess(const rc_ledger *ledger, const rc_entry *entry)
{
    RC_EACH (i, const rc_guess *, guess, &ledger->seen->guesses) {
        if (RC_HAS_OTHER_ANSWER(guess->code) && bears_on(guess, entry))
            return true;
    }
    return false;
}

bool rc_ledger_is_stalled(const rc_ledger *ledger, bool blocked, bool connected)
{
    const uint64_t now_us = rc_trace_now_us(&ledger->trace);
    bool open = false;
    bool polls = false;
    size_t looks[RC_CALL_TYPE_COUNT] = {0}; /* since the last change */
    if (now_us - ledger->new_command_us < STALL_US)
        return false;
    RC_EACH (i, const rc_guess *, guess, &ledger->seen->guesses)
        open = open || (connected && guess->code == RC_GUESS_PORT_SILENT);
    RC_LIST_EACH (const rc_entry, entry, &ledger->trace.entries, link) {
        const uint64_t age_us = now_us - entry->at_us;
        const bool is_open = entry->call.outcome == RC_OUTCOME_OPEN;
        if (entry->type != RC_ENTRY_CALL)
            continue;
        if (!only_looks(entry->call.type) && (age_us < STALL_US || is_open))
            return false;
        if (!only_looks(entry->call.type)) {
            memset(looks, 0, sizeof looks);
        } else if (depends_on_guess(ledger, entry)) {
            looks[entry->call.type] += entry->at_us > ledger->new_command_us ? 1 : 0;
            polls = polls || (age_us < POLLING_US && looks[entry->call.type] >= FEWEST_POLLS);
            open = open || is_open;
        }
    }
    return (open && blocked) || polls;
}
