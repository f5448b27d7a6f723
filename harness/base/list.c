#include "base/list.h"

void rc_list_init(rc_link *head)
{
    head->next = head->previous = head;
}

bool rc_list_empty(const rc_link *head)
{
    return head->next == head;
}

void rc_list_append(rc_link *head, rc_link *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

void rc_list_remove(rc_link *link)
{
    if (!link->next)
        return;
    link->next->previous = link->previous;
    link->previous->next = link->next;
    link->next = link->previous = NULL;
}

rc_link *rc_list_shift(rc_link *head)
{
    if (rc_list_empty(head))
        return NULL;
    rc_link *first = head->next;
    rc_list_remove(first);
    return first;
}

void *rc_list_after(const rc_link *head, const rc_link *link, size_t offset)
{
    return link->next == head ? NULL : (char *)link->next - offset;
}
