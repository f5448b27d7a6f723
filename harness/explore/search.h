/* The search for plans that make a program fail. It starts no process: its caller asks for
 * scenarios, runs them, and hands the runs back in any order.
 *
 *   search = rc_search_new(&options);
 *   while ((job = rc_search_next(search)).scenario) ... rc_search_done(search, job.tag, run);
 *   report = rc_search_report(search);      also with work left, or runs not handed back
 *   rc_search_free(search);
 */
#pragma once

#include "explore/faults.h"
#include "run/run.h"

typedef struct rc_search rc_search;

typedef struct rc_search_options {
    rc_families families;
    unsigned depth;  /* from 1 to 8 */
    unsigned reruns; /* to confirm a finding, from 1 */
    unsigned shard;  /* from 1 */
    unsigned shards;
    size_t max_runs;       /* 0 for no limit; locating runs do not count */
    rc_call_mask unwanted; /* calls that get no fault */
    rc_vec ignored;        /* strings, which stay the caller's: the causes that are no finding */
    bool stacks;
    bool prune;
    bool relayed; /* a real engine stands in the fake's place */
} rc_search_options;

typedef struct rc_search_progress {
    size_t started;
    size_t done;
    size_t expected; /* an estimate of all the runs, done or not */
    size_t causes;
    size_t single; /* how many plans have one fault */
    bool finished;
} rc_search_progress;

rc_search *rc_search_new(const rc_search_options *options);
void rc_search_free(rc_search *search);

/* The job's scenario is the search's, and lasts until its run is handed back. NULL if there is none
 * until another run is. */
rc_job rc_search_next(rc_search *search);
/* Takes the result over. */
void rc_search_done(rc_search *search, void *tag, rc_result *result);
/* The fault-free run, if it leaked and the search goes on beyond that. Otherwise NULL. */
const rc_result *rc_search_fault_free(const rc_search *search);

/* The run of a finding that has been confirmed since this was last asked, as in the report, for the
 * caller to delete. NULL if there is none. */
cJSON *rc_search_news(rc_search *search);

rc_search_progress rc_search_look(const rc_search *search);

/* The JSON report, with `runs`, `tried` and `search`, for the caller to delete. No run may be asked
 * for or handed back afterwards. */
cJSON *rc_search_report(rc_search *search);
/* Comes after the report. */
int rc_search_exit_status(const rc_search *search, bool strict);
