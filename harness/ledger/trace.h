/* The calls, steps and notes of one run, in order. */
#ifndef RC_LEDGER_TRACE_H
#define RC_LEDGER_TRACE_H

#include <cJSON.h>
#include <stdint.h>

#include "base/list.h"
#include "call/types.h"

#define RC_TRACE_MAX_CALLS 100000

#define RC_OUTCOMES(X)                                                                             \
    X(OPEN, "open")                                                                                \
    X(ANSWERED, "answered")                                                                        \
    X(FAILED, "failed")                                                                            \
    X(DROPPED, "dropped")                                                                          \
    X(HUNG, "hung")                                                                                \
    X(ABANDONED, "abandoned")                                                                      \
    X(ABORTED, "aborted")

typedef enum rc_outcome {
#define X(id, name) RC_OUTCOME_##id,
    RC_OUTCOMES(X)
#undef X
} rc_outcome;

typedef enum rc_entry_type {
    RC_ENTRY_CALL,
    RC_ENTRY_STEP,
    RC_ENTRY_NOTE
} rc_entry_type;

/* An entry is shared by counting references, so that it can outlive its place in the trace. */
typedef struct rc_entry {
    rc_link link;
    unsigned references;
    rc_entry_type type;
    uint64_t seq;
    uint64_t at_us;
    char *text; /* of a step or a note */
    union {
        struct {
            rc_call_type type;
            rc_outcome outcome;
            uint64_t nth;
            uint64_t connection;
            uint64_t end_us;
            int status;
            bool applied;
            bool left;
            bool barred; /* a rule with no upper count kept it from taking effect */
            const char *path;
            const char *query;
            const char *target;
        } call;
        struct {
            uint64_t of;
            size_t rule;
            const char *word;
        } step;
    };
    char method[]; /* a call's other strings follow it */
} rc_entry;

typedef struct rc_trace {
    uint64_t start_us;
    rc_link entries;
    size_t count;
    size_t calls;
    uint64_t last_seq;
    uint64_t dropped;
    uint64_t arrived[RC_CALL_TYPE_COUNT];
    uint64_t earlier[RC_CALL_TYPE_COUNT]; /* those before a reset, where they still count */
} rc_trace;

void rc_trace_init(rc_trace *trace);
void rc_trace_free(rc_trace *trace);
uint64_t rc_trace_now_us(const rc_trace *trace);

/* The entries returned are the trace's. `word` must be a constant. */
rc_entry *rc_trace_call(rc_trace *trace, rc_call_type type, const rc_request *request,
                        const char *target);
rc_entry *rc_trace_step(rc_trace *trace, uint64_t of, size_t rule, const char *word,
                        const char *text);
void rc_trace_note(rc_trace *trace, const char *text);
/* NULL if it has been dropped. */
const rc_entry *rc_trace_find(const rc_trace *trace, uint64_t seq);

rc_entry *rc_entry_ref(rc_entry *entry);
/* Takes an rc_entry, or NULL. */
void rc_entry_unref(void *entry);
/* Adds what came of a step to its text. */
void rc_entry_amend(rc_entry *entry, const char *result);

/* Adds a call's `seq`, `call`, `query`, `outcome` and `status`. */
void rc_entry_put_result(cJSON *object, const rc_entry *entry);
void rc_put_ms(cJSON *object, const char *key, uint64_t us);
cJSON *rc_trace_json(const rc_trace *trace);

#endif
