/* Holds a search to a baseline: known findings pass, and new or worse ones fail. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

/* Each takes a search's report, and its exit status so far. */

/* Why the search cannot stand for all of the program's findings, as a clause; or NULL. It then
 * sets `*status` to one that does not pass. */
const char *rc_baseline_obstacle(const cJSON *report, int *status);

/* Marks each finding as known, new or worse, and adds the counts and the stale entries to the
 * report's `baseline`. Returns the exit status. */
int rc_baseline_judge(cJSON *report, const cJSON *baseline, int status, bool strict);

/* Adds `passed` and `about` to it, given the final status. `to_write` is the path of
 * --write-baseline, or NULL. */
void rc_baseline_sum_up(cJSON *report, int status, const char *to_write);
