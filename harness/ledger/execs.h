/* The execs that run on after their clients have given them up. */
#pragma once

#include "ledger/ledger.h"

typedef struct rc_exec_description {
    const char *id;
    const char *container; /* its id */
    const char *command;
    uint64_t seq; /* of its start */
} rc_exec_description;

/* Everything is copied. Both are safe to repeat, and do nothing unless execs are checked. */
void rc_ledger_exec_given_up(rc_ledger *ledger, const rc_exec_description *description);
void rc_ledger_exec_ended(rc_ledger *ledger, const char *id);

/* Those that run now have survived, even if they end later. */
void rc_ledger_checkpoint_execs(rc_ledger *ledger);
