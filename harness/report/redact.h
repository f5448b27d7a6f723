/* Takes secrets out of text from outside, before that is put into our own words. */
#pragma once

#include "base/json.h"
#include "result/result.h"

#define RC_MASK "[redacted]"

typedef struct rc_masker rc_masker;

/* It knows the result's secrets, and keeps no pointer into the result. */
rc_masker *rc_masker_new(const rc_result *result);
void rc_masker_free(rc_masker *masker);

/* Where the first secret at or after `from` starts, or NULL. Secrets that overlap count as one. */
const char *rc_masker_find(const rc_masker *masker, const char *text, const char *from,
                           size_t *length);
/* The guess's world, for the caller to delete, with `*` for each secret in a command's arguments,
 * so that it still fits the command. */
cJSON *rc_masker_world(const rc_masker *masker, const rc_guess *guess);
/* A masked copy, for the caller to free, or NULL if there is no secret. */
rc_result *rc_masker_apply(const rc_masker *masker, const rc_result *result);
