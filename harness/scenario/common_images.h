/* What is known of common images. Each has a world in images/, which is built in, and whose file is
 * named after the last part of the repository. Its `processes`, `execs` and `ports` hold for that
 * image alone. */
#pragma once

#include "base/json.h"

/* The world number `index`, or NULL after the last. The caller deletes it. */
cJSON *rc_common_world_at(size_t index);
/* The world of the image with this normal reference, or NULL. Its `images` has only the entry that
 * fits. No other world is parsed. The caller deletes it. */
cJSON *rc_common_world_of(const char *normal);
