/* The calls, steps and notes of a run that is under way, in order. The oldest make room for more.
 */
#pragma once

#include "result/result.h"

#define RC_TRACE_MAX_CALLS 100000

typedef struct rc_trace {
    uint64_t start_us;
    rc_link entries;
    rc_entry **by_seq; /* a ring: each entry is at its seq modulo `room` */
    size_t room;
    size_t count;
    size_t calls;
    uint64_t last_seq;
    uint64_t last_number;
    uint64_t dropped;
    uint64_t arrived[RC_CALL_TYPE_COUNT];
} rc_trace;

void rc_trace_init(rc_trace *trace);
void rc_trace_free(rc_trace *trace);
uint64_t rc_trace_now_us(const rc_trace *trace);

/* Appends a copy, with its seq, time and count filled in and long texts cut. It is the trace's. */
rc_entry *rc_trace_add(rc_trace *trace, const rc_entry *entry);
/* NULL if it has been dropped. */
const rc_entry *rc_trace_find(const rc_trace *trace, uint64_t seq);

/* A reference lets an entry outlive its place in the trace. */
rc_entry *rc_entry_ref(rc_entry *entry);
/* Takes an rc_entry, or NULL. */
void rc_entry_unref(void *entry);
/* Says what came of a step. RC_NOTE_NONE says nothing. */
void rc_entry_amend(rc_entry *entry, rc_note note);
