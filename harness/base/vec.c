#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

void rc_vec_push(rc_vec *vec, void *item)
{
    if (vec->count == vec->capacity) {
        vec->capacity = vec->capacity ? vec->capacity * 2 : 8;
        vec->items = rc_realloc(vec->items, vec->capacity * sizeof *vec->items);
    }
    vec->items[vec->count++] = item;
}

bool rc_vec_remove(rc_vec *vec, const void *item)
{
    for (size_t i = 0; i < vec->count; i++) {
        if (vec->items[i] == item) {
            vec->count--;
            memmove(vec->items + i, vec->items + i + 1, (vec->count - i) * sizeof *vec->items);
            return true;
        }
    }
    return false;
}

void rc_vec_free(rc_vec *vec, void (*release)(void *item))
{
    for (size_t i = 0; release && i < vec->count; i++)
        release(vec->items[i]);
    free(vec->items);
    *vec = (rc_vec){0};
}
