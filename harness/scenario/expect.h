/* A scenario's `expect` object. */
#pragma once

#include <stdint.h>

#include "base/doc.h"

/* `expect` may be NULL. */
bool rc_expect_check(const rc_doc *doc, const cJSON *expect, rc_error *error);

/* The rest take the parts of one that has passed that check. */

/* The first of a value that may be one item or a list of them, and the others. */
const cJSON *rc_expect_first(const cJSON *value);
const cJSON *rc_expect_next(const cJSON *value, const cJSON *item);

bool rc_expect_takes_exit(const cJSON *exit, int status);
bool rc_expect_takes_output(const cJSON *pattern, const char *output);
bool rc_expect_takes_count(const cJSON *range, uint64_t count);

/* The sum of `counts`, which is by type, over the calls that a CALL names. -1 if it names none. */
long rc_count_calls(const uint64_t *counts, const char *call);
