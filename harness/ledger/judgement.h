/* Gathers findings, and makes a run of the JSON report from them.
 *
 * Each finding is a reason for one verdict. The first verdict that has a reason stands. */
#ifndef RC_LEDGER_JUDGEMENT_H
#define RC_LEDGER_JUDGEMENT_H

#include "base/vec.h"
#include "call/types.h"
#include "ledger/ledger.h"
#include "ledger/verdict.h"

typedef struct rc_judgement {
    cJSON *run;
    const rc_vec *allowances;
    cJSON *reasons[RC_VERDICT_COUNT];
    bool checked[RC_RESOURCE_KIND_COUNT];
    bool fired;  /* some rule did */
    bool tested; /* the program had something to clean up */
} rc_judgement;

typedef enum rc_fate {
    RC_LEAKED,
    RC_BLOCKED,
    RC_ALLOWED,
    RC_STILL_ALIVE /* when the program was killed for hanging */
} rc_fate;

/* `allowances` must outlive it. */
void rc_judgement_init(rc_judgement *judgement, const char *name, const rc_vec *allowances);
RC_PRINTF(3, 4)
void rc_judgement_reason(rc_judgement *judgement, rc_verdict verdict, const char *format, ...);

/* A survivor with no attempts. `name` and `detail` may be NULL. */
cJSON *rc_survivor_new(rc_resource_kind kind, const char *id, const char *name, const char *detail);
void rc_survivor_set_maker(cJSON *survivor, uint64_t seq, const char *call);
/* Takes the survivor over. An allowance that fits overrides `fate`. */
void rc_judgement_survivor(rc_judgement *judgement, cJSON *survivor, rc_fate fate);
size_t rc_judgement_count(const rc_judgement *judgement, rc_fate fate);

/* Whether the rules, as they stand, keep every such request from taking effect. */
typedef bool (*rc_is_barred)(void *arg, rc_call_type type, const char *query);

/* Adds all that the ledger knows. With `hung`, what survived is no leak. */
void rc_judge_ledger(rc_judgement *judgement, const rc_ledger *ledger, bool hung,
                     rc_is_barred is_barred, void *arg);

rc_verdict rc_judgement_verdict(const rc_judgement *judgement);
/* Ends the judgement. The run still holds its "secrets". */
cJSON *rc_judgement_finish(rc_judgement *judgement);

#endif
