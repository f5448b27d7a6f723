/* A list of replies from a world, and how often each has been given. */
#pragma once

#include "base/json.h"

typedef struct rc_script {
    const cJSON *replies;
    const char *conditions[2]; /* the keys that say what a reply answers */
    int *given;
} rc_script;

void rc_script_init(rc_script *script, const cJSON *replies, const char *one_key,
                    const char *other_key);
void rc_script_free(rc_script *script);
/* The first reply that fits, or NULL. Those with the same conditions are a sequence: each is given
 * its `times`, and the last for ever. */
const cJSON *rc_script_next(rc_script *script, bool (*fits)(const cJSON *reply, const void *arg),
                            const void *arg);
