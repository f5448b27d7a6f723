#include "base/map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct rc_map_entry {
    struct rc_map_entry *next;
    void *value;
    uint64_t hash;
    char key[];
} entry;

static uint64_t hash_of(const char *key)
{
    const uint64_t hash = rc_hash(RC_HASH_START, key);
    return hash ^ (hash >> 32);
}

/* The pointer to the key's entry, or to the NULL at the end of its chain. */
static entry **place_of(const rc_map *map, const char *key, uint64_t hash)
{
    entry **place = &map->buckets[hash & (map->bucket_count - 1)];
    while (*place && ((*place)->hash != hash || strcmp((*place)->key, key) != 0))
        place = &(*place)->next;
    return place;
}

static void grow(rc_map *map)
{
    const size_t count = map->bucket_count ? map->bucket_count * 2 : 16;
    entry **buckets = rc_alloc(count * sizeof *buckets);
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (entry *item = map->buckets[i], *next; item; item = next) {
            next = item->next;
            item->next = buckets[item->hash & (count - 1)];
            buckets[item->hash & (count - 1)] = item;
        }
    }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
}

void *rc_map_get(const rc_map *map, const char *key)
{
    const entry *item = map->count ? *place_of(map, key, hash_of(key)) : NULL;
    return item ? item->value : NULL;
}

void *rc_map_put(rc_map *map, const char *key, void *value)
{
    if (map->count >= map->bucket_count)
        grow(map);
    const uint64_t hash = hash_of(key);
    entry **place = place_of(map, key, hash);
    if (!*place) {
        const size_t size = strlen(key) + 1;
        *place = rc_alloc(sizeof(entry) + size);
        (*place)->hash = hash;
        memcpy((*place)->key, key, size);
        map->count++;
    }
    void *old = (*place)->value;
    (*place)->value = value;
    return old;
}

void *rc_map_remove(rc_map *map, const char *key)
{
    entry **place = map->count ? place_of(map, key, hash_of(key)) : NULL;
    if (!place || !*place)
        return NULL;
    entry *item = *place;
    void *value = item->value;
    *place = item->next;
    free(item);
    map->count--;
    return value;
}

void rc_map_free(rc_map *map, void (*release)(void *value))
{
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (entry *item = map->buckets[i], *next; item; item = next) {
            next = item->next;
            if (release)
                release(item->value);
            free(item);
        }
    }
    free(map->buckets);
    *map = (rc_map){0};
}
