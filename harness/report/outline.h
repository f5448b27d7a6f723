/* A run's trace, cut down to what a person can read: repeats are folded, and of a trace that is
 * still long, the start, the end and the entries that explain the verdict are kept. */
#ifndef RC_REPORT_OUTLINE_H
#define RC_REPORT_OUTLINE_H

#include <cJSON.h>
#include <stddef.h>

/* How many survivors of one list a report for people describes. */
#define RC_SURVIVORS_SHOWN 10

typedef struct rc_row {
    const cJSON *entry; /* of the trace; NULL for a gap */
    const cJSON *call;  /* for a step: the entry of its call, if the trace still has it */
    const cJSON *made;  /* a survivor that this call made, or NULL */
    size_t skipped;     /* for a gap: how many entries it stands for */
    size_t period;      /* for a gap that only repeats the rows above it: how many of them */
} rc_row;

typedef struct rc_outline {
    rc_row *rows;
    size_t count;
} rc_outline;

/* The rows point into `run`. The caller frees `rows`. */
rc_outline rc_outline_of(const cJSON *run);

#endif
