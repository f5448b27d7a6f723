/* What changed between two reports. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

/* X(enum, key in the JSON, heading, how it is counted) */
#define RC_CHANGES(X)                                                                              \
    X(BROKE, "broke", "Broke", "broke")                                                            \
    X(FIXED, "fixed", "Fixed", "fixed")                                                            \
    X(STILL_FAILS, "still_fails", "Still fails", "still failing")                                  \
    X(NEW_FAILURE, "new_failures", "Fails, and was not run before", "new and failing")             \
    X(UNREACHED, "no_longer_reached", "No longer reached", "no longer reached")                    \
    X(NOT_RUN, "not_run", "Not run", "not run")                                                    \
    X(NEW, "new", "New", "new")                                                                    \
    X(UNCHANGED, "unchanged", "Unchanged", "unchanged")

typedef enum rc_change {
#define X(id, key, heading, count) RC_CHANGE_##id,
    RC_CHANGES(X)
#undef X
    RC_CHANGE_COUNT
} rc_change;

extern const char *const rc_change_keys[RC_CHANGE_COUNT];

/* Checks that each run and plan of a report can be compared. */
bool rc_comparison_check(const cJSON *report, const char *path, rc_error *error);

/* Takes two reports that have passed that check. The result, for the caller to delete, has a list
 * for each change; an item has `name`, `faults`, and the verdicts `before` and `after`. */
cJSON *rc_compare_reports(const cJSON *before, const cJSON *after);
