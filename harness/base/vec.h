/* A growing array of pointers. All zeroes is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct rc_vec {
    void **items;
    size_t count;
    size_t capacity;
} rc_vec;

/* Declares a size_t `index` and a `type` `item`, and sets them to each item in turn. The outer loop
 * runs once. */
#define RC_EACH(index, type, item, vec)                                                            \
    for (size_t index = 0; (index) == 0; (index) = 1)                                              \
        for (type item; (index) < (vec)->count && ((item) = (vec)->items[index], true); (index)++)

void rc_vec_push(rc_vec *vec, void *item);
/* Removes the first occurrence, keeping the order. False if there is none. */
bool rc_vec_remove(rc_vec *vec, const void *item);
/* Calls `release`, unless it is NULL, on each item, and leaves the array empty and usable. */
void rc_vec_free(rc_vec *vec, void (*release)(void *item));
