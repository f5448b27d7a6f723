/* A hash map from strings to pointers. All zeroes is an empty one. Keys are copied. */
#pragma once

#include <stddef.h>

typedef struct rc_map {
    struct rc_map_entry **buckets;
    size_t bucket_count;
    size_t count;
} rc_map;

void *rc_map_get(const rc_map *map, const char *key);
/* Each returns the value that the key had, or NULL. */
void *rc_map_put(rc_map *map, const char *key, void *value);
void *rc_map_remove(rc_map *map, const char *key);
/* Calls `release`, unless it is NULL, on each value, and leaves the map empty and usable. */
void rc_map_free(rc_map *map, void (*release)(void *value));
