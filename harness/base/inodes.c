#include "base/inodes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

void rc_inodes_put(rc_inodes *inodes, uint32_t inode, uint32_t value)
{
    char key[16];
    uint32_t *copy = rc_alloc(sizeof *copy);
    *copy = value;
    snprintf(key, sizeof key, "%" PRIu32, inode);
    free(rc_map_put(&inodes->map, key, copy));
}

bool rc_inodes_find(const rc_inodes *inodes, uint32_t inode, uint32_t *value)
{
    char key[16];
    snprintf(key, sizeof key, "%" PRIu32, inode);
    const uint32_t *found = rc_map_get(&inodes->map, key);
    if (found && value)
        *value = *found;
    return found != NULL;
}

void rc_inodes_free(rc_inodes *inodes)
{
    rc_map_free(&inodes->map, free);
}
