/* An index that finds things by id or by a prefix of it, without a scan. All zeroes is an empty
 * one. An item starts with its id: lower-case hexadecimal digits, as many in each, and a NUL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A trie over hexadecimal digits that branches only as deep as ids need to be told apart. */
typedef struct rc_index {
    void *slots[16];
    uint16_t branches; /* a bit for each slot that holds a rc_index, not an item */
} rc_index;

/* The item's id must not be there yet. */
void rc_index_add(rc_index *index, void *item);
/* The item must be there. An index that has been emptied holds no memory. */
void rc_index_remove(rc_index *index, const void *item);
/* The one item whose id starts so, or NULL. `ambiguous`, which may be NULL, says if several do. */
void *rc_index_find(const rc_index *index, const char *prefix, bool *ambiguous);
