/* Who made what, and what is left. An engine reports its changes here; the verdict reads them. */
#pragma once

#include "result/entry.h"
#include "result/guess.h"

typedef struct rc_ledger rc_ledger;
typedef struct rc_resource rc_resource;

typedef enum rc_origin {
    RC_MADE_BY_PROGRAM,
    RC_BYSTANDER, /* someone else's: it must survive untouched */
    RC_LEFTOVER,  /* there beforehand, and the program's to remove */
} rc_origin;

typedef struct rc_birth {
    rc_resource_kind kind;
    rc_origin origin;
    const char *id;      /* for a volume, its name */
    const char *name;    /* without a leading slash; may be NULL */
    const cJSON *labels; /* an object of strings; may be NULL */
    bool anonymous;      /* a volume that nobody named */
    bool auto_remove;    /* a container that goes when it stops */
    uint64_t seq;        /* rc_call_seq of the call that made it, or 0 */
} rc_birth;

/* Everything is copied. The handle is the ledger's, and good until rc_ledger_gone. */
rc_resource *rc_ledger_made(rc_ledger *ledger, const rc_birth *birth);
/* `seq` is the program's call that removed it, or 0 if it went by itself or by a step. A call that
 * removes a bystander has touched it. */
void rc_ledger_gone(rc_ledger *ledger, rc_resource *resource, uint64_t seq);
/* The program's call changed it (stopped, killed, paused, renamed, wrote into it...). Only a
 * bystander minds. `how` is a past participle, such as "stopped". */
void rc_ledger_touched(rc_ledger *ledger, rc_resource *resource, uint64_t seq, const char *how);
void rc_ledger_renamed(rc_ledger *ledger, rc_resource *resource, const char *name);
/* Paused counts as running. */
void rc_ledger_running(rc_ledger *ledger, rc_resource *container, bool running);
/* A container starts or ceases to use a network or volume. It ceases by itself when either goes.
 * Safe to repeat. */
void rc_ledger_uses(rc_ledger *ledger, rc_resource *container, rc_resource *used, bool uses);

/* Whether a running container outlives every signal but KILL. By default it does not. */
void rc_ledger_ignores_signals(rc_resource *container, bool ignores);

/* Records a guess. Those with one code and one world count as one, with the highest stake and the
 * latest wait. Its `waiting_seq` need only be nonzero for a wait, which is taken to be now. */
void rc_ledger_guess(rc_ledger *ledger, rc_guess guess);
/* The program has seen something that depends on every guess of this code. */
void rc_ledger_rely_on(rc_ledger *ledger, rc_guess_code code);

/* Whether a kind that is looked for only on request was asked for. */
bool rc_ledger_checks(const rc_ledger *ledger, rc_resource_kind kind);

/* Text that no report may hold: a credential, a token, a secret variable's value. */
void rc_ledger_secret(rc_ledger *ledger, const char *secret);
/* The harness itself failed, so the run has no verdict. The first message is kept. */
RC_PRINTF(2, 3) void rc_ledger_error(rc_ledger *ledger, const char *format, ...);
/* An error that is told even after other error, such as what had to be left on a real engine. */
RC_PRINTF(2, 3) void rc_ledger_append_error(rc_ledger *ledger, const char *format, ...);
/* Enters something that is not a call in the trace. Its texts are copied. */
void rc_ledger_note(rc_ledger *ledger, rc_note note);
