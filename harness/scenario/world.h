/* A world says what exists beforehand and how containers behave. It is kept as checked JSON. */
#pragma once

#include "base/doc.h"

/* `node` is a world file's root, or a world inside a scenario. */
bool rc_world_check(const rc_doc *doc, const cJSON *node, rc_error *error);
/* A new world with all of both, in which `over` wins where they differ. Either may be NULL; the
 * result is NULL if both are. */
cJSON *rc_world_merge(const cJSON *base, const cJSON *over);
