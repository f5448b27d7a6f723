/* An intrusive, circular, doubly linked list. The head is a link that belongs to no item. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct rc_link {
    struct rc_link *next;
    struct rc_link *previous;
} rc_link;

#define RC_OWNER(link, type, member) ((type *)(void *)(((char *)(link)) - offsetof(type, member)))

/* Declares `item`, a pointer to `type`, and sets it to each item in turn. None may leave meanwhile.
 */
#define RC_LIST_EACH(type, item, head, member)                                                     \
    for (type *item = rc_list_after(head, head, offsetof(type, member)); (item);                   \
         (item) = rc_list_after(head, &(item)->member, offsetof(type, member)))

/* The same where `item` may leave: it also declares `next`, which is read first. */
#define RC_LIST_EACH_SAFE(type, item, next, head, member)                                          \
    for (type *item = rc_list_after(head, head, offsetof(type, member)), *next;                    \
         (item) && ((next) = rc_list_after(head, &(item)->member, offsetof(type, member)), true);  \
         (item) = (next))

/* The item after `link`, whose own link is `offset` bytes into it, or NULL. */
void *rc_list_after(const rc_link *head, const rc_link *link, size_t offset);
void rc_list_init(rc_link *head);
bool rc_list_empty(const rc_link *head);
void rc_list_append(rc_link *head, rc_link *link);
/* Safe to repeat, and safe on a link that is all zeroes. */
void rc_list_remove(rc_link *link);
/* Removes and returns the first link, or NULL. */
rc_link *rc_list_shift(rc_link *head);
