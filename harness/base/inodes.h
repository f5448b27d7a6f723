/* A map from a socket's inode to another number. All zeroes is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

typedef struct rc_inodes {
    rc_map map;
} rc_inodes;

void rc_inodes_put(rc_inodes *inodes, uint32_t inode, uint32_t value);
/* `value` may be NULL. */
bool rc_inodes_find(const rc_inodes *inodes, uint32_t inode, uint32_t *value);
void rc_inodes_free(rc_inodes *inodes);
