/* What the files of the search share.
 *
 *   search.c    the queue, and taking a run's result
 *   expand.c    the plans that follow from one that passed, and those that are pruned
 *   findings.c  shrinking, grouping and confirming the plans that failed
 *   summary.c   the report
 *
 * What is pruned never depends on the order in which runs end. Every shard runs all the plans that
 * have children, and so comes to the same plans of the last depth, of which it runs its share. */
#pragma once

#include "base/map.h"
#include "explore/cause.h"
#include "explore/plan.h"
#include "explore/search.h"

/* The plans that add a fault at one site of one parent. They are expanded together. */
typedef struct rc_siblings {
    const rc_plan *parent;
    size_t site;
    rc_vec plans;
    size_t pending;
} rc_siblings;

typedef struct rc_finding {
    rc_cause cause;
    rc_vec plans;   /* all that failed with this cause */
    rc_plan *shown; /* set by rc_findings_review; NULL if the cause is not to be reported */
    rc_vec covered; /* this shard's plans that have this cause once they are shrunk */
} rc_finding;

/* X(enum, key in the report): why plans were left out. */
#define RC_OMISSIONS(X)                                                                            \
    X(LOOP, "loops")                                                                               \
    X(ALIKE, "alike")                                                                              \
    X(RECOVERED, "recovered")                                                                      \
    X(VARIANT, "variants")                                                                         \
    X(RELAYED, "fake_only")                                                                        \
    X(OTHER_SHARDS, "other_shards")

typedef enum rc_omission {
#define X(id, key) RC_OMITTED_##id,
    RC_OMISSIONS(X)
#undef X
    RC_OMISSION_COUNT
} rc_omission;

struct rc_search {
    rc_search_options options;
    rc_vec plans; /* all; the first has no fault */
    rc_map by_key;
    rc_vec sibling_groups;
    rc_vec queue;  /* a heap of plans, by rc_plans_compare */
    rc_vec urgent; /* plans to run for shrinking or confirming, ahead of the queue */
    rc_vec jobs;   /* runs that are under way */

    /* By number of faults, and leaving out what is urgent. */
    size_t planned[RC_MAX_DEPTH + 1];
    size_t ended[RC_MAX_DEPTH + 1];
    size_t expanded[RC_MAX_DEPTH + 1];
    size_t urgent_pending;
    size_t reviewed; /* plans with fewer faults than this are shrunk and confirmed */
    size_t started;
    size_t done;
    size_t omitted[RC_OMISSION_COUNT];

    rc_vec findings;
    size_t kept_bytes;
    rc_result *fault_free;
    rc_result *broken;  /* a run in which reapcheck could not do its job; it ends the search */
    rc_vec unsupported; /* strings: the calls that the fake lacked */
};

/* NULL if there is no such plan yet. */
rc_plan *rc_search_find(const rc_search *search, const rc_faults *faults);
/* Makes a plan, for one of the next two to queue. */
rc_plan *rc_search_add(rc_search *search, const rc_faults *faults);
void rc_search_queue(rc_search *search, rc_plan *plan);
void rc_search_queue_first(rc_search *search, rc_plan *plan);

/* Queues what follows from a plan that has just run. */
void rc_expand(rc_search *search, rc_plan *plan);

/* Files a plan that has just failed under each of its causes. */
void rc_findings_add(rc_search *search, rc_plan *plan, const rc_result *result);
/* Shrinks the failed plans of up to `depth` faults, and chooses one to show for each cause. With
 * `may_run`, it queues the runs that this needs, and is to be called again when they have ended. */
void rc_findings_review(rc_search *search, size_t depth, bool may_run);
bool rc_plan_is_flaky(const rc_plan *plan);
/* Takes an rc_finding. */
void rc_finding_free(void *finding);
