/* Ids. A struct whose first member is its dk_id can go in an rc_index. */
#pragma once

#include "base/index.h"
#include "scenario/names.h"

#define DK_SHORT_ID 12
typedef char dk_id[RC_ID_LENGTH + 1];

/* Makes an id from a generator's state, which it advances. */
void dk_id_make(dk_id id, uint64_t *state);
uint64_t dk_random(uint64_t *state);
