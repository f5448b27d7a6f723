/* The goroutines in the dump that Go's runtime writes when a signal ends it. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

typedef struct rc_go_frame {
    const char *function; /* with its package's path */
    const char *file;
    unsigned line;
    uint64_t argument;      /* the first, or 0 */
    uint64_t stack_pointer; /* or 0 */
} rc_go_frame;

typedef struct rc_goroutine {
    /* rc_go_frame, innermost first. After its own come the `go` statement that started it, and the
     * stacks that its ancestors had as they started one another. */
    rc_vec frames;
    size_t own_count;
} rc_goroutine;

/* Appends an rc_goroutine for each. They point into `text`, which is cut up for that. Lines that
 * are not understood are passed over. */
void rc_go_dump_parse(rc_vec *goroutines, char *text);
void rc_goroutine_free(void *goroutine);

/* The goroutine whose request is on the descriptor for which Go's poller gave epoll this data. NULL
 * if there is none. */
const rc_goroutine *rc_go_dump_find_poller(const rc_vec *goroutines, uint64_t epoll_data);
/* The one on whose stack a thread makes a system call, or NULL. */
const rc_goroutine *rc_go_dump_find_caller(const rc_vec *goroutines, uint64_t stack_pointer);
