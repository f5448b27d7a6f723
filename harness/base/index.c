#include "base/index.h"

#include <stdlib.h>

#include "base/text.h"

/* A digit's value, or -1. */
static int slot_of(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static unsigned slot_at(const void *item, size_t depth)
{
    return (unsigned)slot_of(((const char *)item)[depth]) & 15;
}

static bool is_branch(const rc_index *index, unsigned slot)
{
    return (index->branches >> slot) & 1;
}

void rc_index_add(rc_index *index, void *item)
{
    for (size_t depth = 0;; depth++) {
        const unsigned slot = slot_at(item, depth);
        void *occupant = index->slots[slot];
        if (!occupant) {
            index->slots[slot] = item;
            return;
        }
        if (!is_branch(index, slot)) {
            rc_index *branch = rc_alloc(sizeof *branch);
            branch->slots[slot_at(occupant, depth + 1)] = occupant;
            index->slots[slot] = branch;
            index->branches |= (uint16_t)(1U << slot);
        }
        index = index->slots[slot];
    }
}

static void remove_at(rc_index *index, const void *item, size_t depth)
{
    const unsigned slot = slot_at(item, depth);
    if (!is_branch(index, slot)) {
        index->slots[slot] = NULL;
        return;
    }
    rc_index *branch = index->slots[slot];
    remove_at(branch, item, depth + 1);
    if (branch->branches)
        return;
    void *only = NULL;
    for (size_t i = 0; i < RC_COUNT(branch->slots); i++) {
        if (only && branch->slots[i])
            return;
        only = only ? only : branch->slots[i];
    }
    index->slots[slot] = only;
    index->branches &= (uint16_t)(~(1U << slot));
    free(branch);
}

void rc_index_remove(rc_index *index, const void *item)
{
    remove_at(index, item, 0);
}

void *rc_index_find(const rc_index *index, const char *prefix, bool *ambiguous)
{
    if (ambiguous)
        *ambiguous = false;
    for (const char *digit = prefix; *digit; digit++) {
        const int slot = slot_of(*digit);
        if (slot < 0)
            return NULL;
        void *occupant = index->slots[slot];
        if (!is_branch(index, (unsigned)slot))
            return occupant && rc_starts_with(occupant, prefix) ? occupant : NULL;
        index = occupant;
    }
    /* A branch always has two items or more below it. */
    if (ambiguous)
        *ambiguous = *prefix != '\0';
    return NULL;
}
