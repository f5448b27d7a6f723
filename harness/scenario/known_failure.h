/* A scenario's `known_failure` object: the way in which its run is known to fail. */
#pragma once

#include "base/doc.h"

/* `known` may be NULL. */
bool rc_known_failure_check(const rc_doc *doc, const cJSON *known, rc_error *error);
/* Whether one that has passed that check lists this verdict. */
bool rc_known_failure_has(const cJSON *known, const char *verdict);

/* Checks an object that gives a count for kinds of survivor, as in {"container": 2}. */
bool rc_leak_counts_check(const rc_doc *doc, const cJSON *counts, rc_error *error);
