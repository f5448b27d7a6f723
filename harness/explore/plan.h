/* A plan: the faults of one run, and what came of it. */
#pragma once

#include "explore/faults.h"
#include "explore/sequence.h"
#include "result/verdict.h"
#include "scenario/scenario.h"

#define RC_MAX_DEPTH 8

typedef struct rc_faults {
    size_t count;
    rc_fault at[RC_MAX_DEPTH]; /* in the order in which the program meets them */
} rc_faults;

typedef struct rc_plan {
    rc_faults faults;
    struct rc_siblings *siblings; /* NULL unless the search may go on from it */
    bool ours;                    /* this shard answers for it */
    bool for_shrinking;           /* it was made by taking a fault from another */

    /* When it is tried: by its round, and within that the kinds of fault take turns. */
    unsigned round;
    unsigned turn;

    bool ran;
    rc_verdict verdict; /* what it would be but for a gap in the fake */
    bool met_gap;
    unsigned leaked[RC_RESOURCE_KIND_COUNT];
    unsigned unchecked;    /* bits by rc_resource_kind */
    rc_sequence *sequence; /* NULL unless the search may go on from it */

    /* Of one that failed. */
    rc_vec blames;          /* rc_blame: one for each of its causes */
    rc_vec located;         /* rc_located: the calls whose stacks its report shows */
    rc_buf kept;            /* its result, encoded; empty if there was no room */
    struct rc_plan *shrunk; /* a plan of fewer faults that fails alike, or NULL */
    unsigned reruns;        /* those that have ended */
    unsigned reruns_alike;  /* those that got the same verdict */
    bool rerun_asked;
} rc_plan;

/* Takes an rc_plan. */
void rc_plan_free(void *plan);
bool rc_plan_failed(const rc_plan *plan);
/* The plan that it shrinks to, or itself. */
const rc_plan *rc_plan_least(const rc_plan *plan);
/* For qsort on an array of pointers: fewer faults first, then the likelier. A total order. */
int rc_plans_compare(const void *one, const void *other);
/* The same, in the order in which they are tried. */
int rc_plans_compare_turns(const void *one, const void *other);

rc_faults rc_faults_without(const rc_faults *faults, size_t dropped);

/* The caller frees each result. The key is the same for the same faults in any order. The name
 * serves as a file's name too. */
char *rc_faults_key(const rc_faults *faults);
char *rc_faults_name(const rc_faults *faults);
cJSON *rc_faults_json(const rc_faults *faults);
rc_scenario *rc_faults_scenario(const rc_faults *faults);

/* A number that is the same on every machine, and for plans that the search may take for one
 * another: it leaves out which faults came before the last, though not where. */
uint32_t rc_faults_hash(const rc_faults *faults);
