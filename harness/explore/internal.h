/* What the files of the search share.
 *
 *   search.c    the queue, and taking a run's result
 *   expand.c    the plans that follow from one that passed, and those that are pruned
 *   blame.c     the causes of a plan that failed, with their stacks
 *   findings.c  grouping, shrinking and confirming those plans
 *   describe.c  one finding in the report
 *   summary.c   the rest of the report
 *
 * What is pruned never depends on the order in which runs end. Every shard runs all the plans that
 * have children, and so comes to the same plans of the last depth, of which it runs its share. */
#pragma once

#include "base/map.h"
#include "explore/fingerprint.h"
#include "explore/locator.h"
#include "explore/plan.h"
#include "explore/search.h"

/* Past this, only the first run of each finding is kept. */
#define RC_KEPT_LIMIT (128 * RC_MIB)

/* The plans that add a fault at one site of one parent. They are expanded together. */
typedef struct rc_siblings {
    const rc_plan *parent;
    size_t site;
    rc_vec plans;
    size_t pending;
} rc_siblings;

typedef struct rc_finding {
    char fingerprint[sizeof(rc_fingerprint){0}.text];
    rc_vec plans;       /* all that failed in this way */
    rc_plan *shown;     /* set by rc_findings_review; NULL if it is not to be reported */
    rc_vec covered;     /* this shard's plans that fail in this way once they are shrunk */
    bool fault_free;    /* it is the fault-free run's */
    bool has_candidate; /* a plan that was not known to shrink when it was filed */
    bool announced;
} rc_finding;

/* One cause of a plan's failure. */
typedef struct rc_blame {
    rc_cause cause;
    bool ignored;
    /* Each may be NULL. The first four are as in rc_evidence. */
    rc_lookup *made;
    rc_lookup *remade;
    rc_lookup *escape;
    rc_lookup *removal;
    rc_lookup *fault;
    /* Once the plan is filed. */
    rc_fingerprint print;
    rc_finding *finding; /* NULL if it is ignored */
} rc_blame;

typedef struct rc_located {
    uint64_t seq;
    const rc_lookup *lookup;
} rc_located;

/* X(enum, key in the report): why plans were left out. */
#define RC_OMISSIONS(X)                                                                            \
    X(LOOP, "loops")                                                                               \
    X(SAME_PLACE, "same_place")                                                                    \
    X(ALIKE, "alike")                                                                              \
    X(RECOVERED, "recovered")                                                                      \
    X(VARIANT, "variants")                                                                         \
    X(UNWANTED, "skipped")                                                                         \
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
    rc_vec plans; /* all */
    rc_plan *fault_free_plan;
    rc_map by_key;
    rc_vec sibling_groups;
    rc_vec queue;  /* a heap of plans, by rc_plans_compare_turns */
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

    rc_locator locator;
    size_t locating;    /* runs that are under way */
    size_t located;     /* and those that have ended */
    size_t later_sites; /* over the plans of one fault that have ended: the sites after it */

    rc_vec unfiled; /* plans that failed, and wait for their stacks */
    rc_vec news;    /* plans whose reruns have all failed alike */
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

/* Reads the causes of a plan that has just failed, asks for their stacks, and leaves it unfiled. */
void rc_blames_read(rc_search *search, rc_plan *plan, const rc_result *result);
/* Whether a stack that would place it has yet to come, or was missed in a program whose others can
 * be read. */
bool rc_blame_is_unsure(const rc_blame *blame);
/* Gives it its fingerprint, from the stacks that are known. */
void rc_blame_resolve(const rc_search *search, rc_blame *blame);
bool rc_plan_is_located(const rc_plan *plan);
/* Whether it failed only for causes that are ignored. */
bool rc_plan_is_ignored(const rc_plan *plan);
/* Its kept result with those stacks, for the caller to free. */
rc_result *rc_plan_result(const rc_plan *plan);

/* Files the plans whose stacks are known, or `at_once` all. */
void rc_findings_file(rc_search *search, bool at_once);
/* The plan's first cause that belongs to the finding, or NULL. */
const rc_blame *rc_finding_blame(const rc_finding *finding, const rc_plan *plan);
/* Shrinks the failed plans of up to `depth` faults, and chooses one to show for each finding. With
 * `may_run`, it queues the runs that this needs, and is to be called again when they have ended. */
void rc_findings_review(rc_search *search, size_t depth, bool may_run);
bool rc_plan_is_flaky(const rc_plan *plan);
/* Takes an rc_finding. */
void rc_finding_free(void *finding);

/* A run of the report, for one of a finding's plans. */
cJSON *rc_describe_finding(const rc_finding *finding, const rc_plan *plan);
cJSON *rc_describe_fault_free(const rc_search *search);
bool rc_finding_is_general(const rc_finding *finding);
/* Adds an object of the counts that are not 0, by rc_resource_kind. */
void rc_add_counts(cJSON *object, const char *key, const unsigned *counts);
void rc_add_calls(cJSON *object, const char *key, const bool *has);
