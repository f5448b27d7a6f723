/* Ids, and an index that finds things by id or by a prefix of it, without a scan. All zeroes is an
 * empty index. An item is a struct whose first member is its dk_id. */
#pragma once

#include "scenario/names.h"

#define DK_SHORT_ID 12
typedef char dk_id[RC_ID_LENGTH + 1];

/* Makes an id from a generator's state, which it advances. */
void dk_id_make(dk_id id, uint64_t *state);
uint64_t dk_random(uint64_t *state);

/* A trie over hexadecimal digits that branches only as deep as ids need to be told apart. */
typedef struct dk_index {
    void *slots[16];
    uint16_t branches; /* a bit for each slot that holds a dk_index, not an item */
} dk_index;

/* The item's id must not be there yet. */
void dk_index_add(dk_index *index, void *item);
/* The item must be there. An index that has been emptied holds no memory. */
void dk_index_remove(dk_index *index, const void *item);
/* The one item whose id starts so, or NULL. `ambiguous`, which may be NULL, says if several do. */
void *dk_index_find(const dk_index *index, const char *prefix, bool *ambiguous);
