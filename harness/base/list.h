/* An intrusive, circular, doubly linked list. The head is a link that belongs to no item. */
#ifndef RC_BASE_LIST_H
#define RC_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct rc_link {
    struct rc_link *next;
    struct rc_link *previous;
} rc_link;

#define RC_OWNER(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

void rc_list_init(rc_link *head);
bool rc_list_empty(const rc_link *head);
void rc_list_append(rc_link *head, rc_link *link);
/* Safe to repeat, and safe on a link that is all zeroes. */
void rc_list_remove(rc_link *link);
/* Removes and returns the first link, or NULL. */
rc_link *rc_list_shift(rc_link *head);

#endif
