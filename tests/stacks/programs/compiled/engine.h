/* Makes containers with no library, in each of the ways that a program can wait for the reply. */
#pragma once

typedef enum waiting {
    IN_READ,
    IN_TIMED_READ,
    IN_POLL,
    IN_SELECT,
    IN_EPOLL,
    IN_SLEEP,
} waiting;

int engine_connect(void);
/* Exits if the wait is interrupted. */
void engine_create(const char *name, waiting how);
