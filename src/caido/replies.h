/* Reading Caido's replies. Each function takes any bytes at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Follows `path`, which ends with NULL, from a GraphQL reply's `data` to a string of visible ASCII,
 * and writes it to `value`.
 *
 * A call can fail under HTTP 200 in three ways: `errors`, the payload's `error`, or a null where
 * the value should be. Then this is false, and `value` says why. Words of Caido's that hold
 * `secret` (may be "") or the value itself are left out. */
bool sm_read_graphql(char *value, size_t size, const char *const *path, const char *secret,
                     const void *bytes, size_t length);

/* Whether a reply from /health says that Caido is ready. */
bool sm_read_ready(const void *bytes, size_t length);
