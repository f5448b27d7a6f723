/* Stands between a search and the pool. It has a Python program's runs forked from a warm process,
 * and holds them against cold ones, with runs of its own that the search never sees.
 *
 *   warming = rc_warming_new(&options, ...);       before the first fault-free run
 *   rc_warming_begin(warming, fault_free);         once that stands
 *   job = rc_warming_next(...), rc_warming_done(...)    in the place of the search's own
 *   rc_warming_stop(warming);                      once the pool has ended
 */
#pragma once

#include "explore/search.h"

typedef struct rc_warming rc_warming;

/* It sets `options->warm`, so `options` must outlive it. `most_runs` is 0 for no limit. */
rc_warming *rc_warming_new(rc_run_options *options, bool cold, size_t most_runs);
void rc_warming_free(rc_warming *self);

void rc_warming_begin(rc_warming *self, const rc_result *fault_free);
/* A job of its own, or else one of the search's. */
rc_job rc_warming_next(rc_warming *self, rc_search *search);
/* Takes the result over, and hands it or a better one to the search, now or later. */
void rc_warming_done(rc_warming *self, rc_search *search, void *tag, rc_result *result);
/* Once warm runs have proved wrong and none is under way, it gives a copy of the fault-free run:
 * the caller must begin a new search with that. Otherwise NULL. */
rc_result *rc_warming_restart(rc_warming *self);

/* Ends the warm process. If the search was void when the pool ended, it gives what a restart does.
 */
rc_result *rc_warming_stop(rc_warming *self);
/* Adds `warm` and `starts` to a report's `search`. */
void rc_warming_report(const rc_warming *self, cJSON *search);
/* Adds what the terminal says of those, if anything. */
void rc_warming_tell(rc_buf *out, const cJSON *search, bool verbose);
