/* Finds the surroundings in which a program gets through its fault-free run: the other answers of
 * the fake's guesses, and whether default socket paths may be redirected. It changes the options
 * that runs are started with, and leaves the final ones in place.
 *
 *   way = rc_way_in_new(&options);
 *   do result = run with no fault; while (!(result = rc_way_in_next(way, result)));
 */
#pragma once

#include "run/run.h"

typedef struct rc_way_in rc_way_in;

/* `options` must outlive it, and is of no use afterwards but to be freed. */
rc_way_in *rc_way_in_new(rc_run_options *options);
void rc_way_in_free(rc_way_in *way);

/* Takes the result over. Gives the fault-free run that stands, or NULL if another is needed. */
rc_result *rc_way_in_next(rc_way_in *way, rc_result *result);
/* Adds `settled`, `may_have_skipped` and `redirect` to a report's `search`. */
void rc_way_in_report(const rc_way_in *way, cJSON *search);
