/* The record of what the fake has guessed. */
#include <string.h>

#include "ledger/internal.h"

#define MAX_GUESSES 100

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
