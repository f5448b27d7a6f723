/* Makes a guess's other answer fit a command that holds something made up anew in each run, such as
 * a temporary folder. */
#pragma once

#include "base/json.h"

/* A world like both `one` and the JSON text `other`, with a `*` for the part of each image or
 * argument in which they differ. NULL if they differ in anything else. The caller deletes it. */
cJSON *rc_world_widen(const cJSON *one, const char *other);
