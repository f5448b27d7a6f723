/* What came of one run, as data. Its text is the program's own: nothing is worded or masked.
 *
 *   rc_result_new -> the stage and its caller add what they saw -> rc_judge -> rc_report_run
 *
 * A result owns all that it points to. A new text or list in one of these structs needs a row in
 * result.c, which frees and copies it and carries it between processes. */
#pragma once

#include "result/entry.h"
#include "result/guess.h"
#include "result/stack.h"
#include "result/verdict.h"

/* X(enum, its list in a report) */
#define RC_FATES(X)                                                                                \
    X(LEAKED, "leaks") X(BLOCKED, "blocked") X(ALLOWED, "allowed") X(ALIVE_AT_HANG, "alive")

typedef enum rc_fate {
#define X(id, key) RC_FATE_##id,
    RC_FATES(X)
#undef X
} rc_fate;

typedef struct rc_survivor {
    rc_resource_kind kind;
    rc_fate fate;
    const char *id;
    const char *name;   /* may be NULL */
    const char *detail; /* a command line or a stack; may be NULL */
    bool running;       /* a container */
    bool anonymous;     /* a volume */
    bool in_use;        /* a network or volume, by a container that leaked */
    bool name_varies;   /* another run of the program named it otherwise */
    bool peer_closed;   /* a socket */
    bool gone_later;    /* a checkpoint found it, and it has gone since */
    uint64_t made_seq;  /* 0 if no call made it */
    rc_call_type made_by;
    uint64_t ordinal;      /* on the engine: its place among all of its kind that the run has had */
    rc_vec attempts;       /* rc_entry: the tries at removing it */
    size_t early_attempts; /* how many of the first came before it existed */
} rc_survivor;

/* A container, network or volume, whether or not it survived. */
typedef struct rc_lifetime {
    rc_resource_kind kind;
    const char *id;
    const char *name; /* may be NULL */
    bool auto_remove;
    bool gone;
    uint64_t made_us;
    uint64_t gone_us;
    uint64_t made_seq;    /* 0 if no call made it */
    uint64_t removal_seq; /* of the last try at removing it, or 0 */
} rc_lifetime;

typedef struct rc_rule_result {
    const char *spelling;
    uint64_t matches;
    bool fired;
    bool required; /* the run is unreached unless it fired */
} rc_rule_result;

typedef struct rc_program_result {
    rc_vec argv; /* strings; empty if there was no such program */
    int exit;
    int signal;      /* 0 if it exited */
    bool we_sent_it; /* that signal, or another cancel */
    bool timed_out;
    char *output;
    uint64_t output_dropped;
} rc_program_result;

/* The command that repeats a run. */
typedef struct rc_replay {
    char *options; /* shell words, from "reapcheck run" on; NULL if there is no such command */
    char *then;    /* may be NULL */
    rc_vec argv;   /* strings: the program, as it was given */
} rc_replay;

typedef enum rc_start {
    RC_START_COLD,
    RC_START_WARM,
    RC_START_SPOILED, /* it was to be warm, but could not be the same program: it means nothing */
} rc_start;

typedef struct rc_result {
    char *name;
    char *about; /* this and the next two may be NULL */
    char *source;
    char *error; /* reapcheck could not do its job */
    rc_replay replay;
    rc_verdict verdict;
    rc_verdict would_be; /* the same, or the failure that a gap in the fake has made `unreached` */
    rc_vec guesses;      /* rc_guess */
    rc_vec
        reasons; /* rc_reason: once judged, those that explain and then the deciding ones first */
    rc_vec survivors; /* rc_survivor: containers first */
    bool checked[RC_RESOURCE_KIND_COUNT];
    rc_note sockets_shortfall; /* why sockets are unchecked, if more is known than that */
    rc_vec rules;              /* rc_rule_result */
    rc_vec lifetimes;          /* rc_lifetime */
    rc_vec trace;              /* rc_entry, by seq */
    rc_vec stacks;             /* rc_stack: of those calls for which one was looked for */
    uint64_t trace_dropped;
    uint64_t calls[RC_CALL_TYPE_COUNT]; /* how many arrived */
    rc_vec secrets;                     /* strings that no report may hold */
    char *recorded_world;  /* the text of its file, masked; NULL unless one was recorded */
    rc_vec record_remarks; /* strings: what it cannot replay */
    rc_program_result program;
    rc_program_result then;
    rc_start start;
    uint64_t duration_us;
    uint64_t timeout_ms;
    bool fired;         /* some rule did */
    bool had_work;      /* the program made something, or had something to remove */
    bool used_redirect; /* it connected by a default socket path */
    bool stalled;       /* it was ended early, as stuck on a guess */
    bool port_taken;    /* a host port that it asked for was another process's */
} rc_result;

rc_result *rc_result_new(const char *name);
/* Takes NULL. */
void rc_result_free(rc_result *result);

/* Each adds a deep copy. */
void rc_result_add_reason(rc_result *result, const rc_reason *reason);
void rc_result_add_survivor(rc_result *result, const rc_survivor *survivor);
void rc_result_add_lifetime(rc_result *result, const rc_lifetime *lifetime);
void rc_result_add_guess(rc_result *result, const rc_guess *guess);
void rc_result_add_stack(rc_result *result, const rc_stack *stack);
void rc_result_add_rule(rc_result *result, const rc_rule_result *rule);

/* A deep copy, and the freeing of an rc_entry. */
rc_entry *rc_entry_copy(const rc_entry *entry);
void rc_entry_free(void *entry);
/* The same for an rc_stack. */
rc_stack *rc_stack_copy(const rc_stack *stack);
void rc_stack_free(void *stack);
/* Puts a deep copy in the place of one of the result's guesses. */
void rc_result_replace_guess(rc_result *result, size_t at, const rc_guess *guess);

/* A deep copy, in which each text from outside is what `change` allocates for it, unless that is
 * NULL. */
rc_result *rc_result_rewrite(const rc_result *result,
                             char *(*change)(const void *arg, const char *text), const void *arg);

/* The entry of the trace with this seq, or NULL. */
const rc_entry *rc_result_entry(const rc_result *result, uint64_t seq);
/* The stack of the call with this seq. NULL if only a locating run can tell: see rc_job. */
const rc_stack *rc_result_stack(const rc_result *result, uint64_t seq);
/* The first reason with this code, or NULL. */
const rc_reason *rc_result_reason(const rc_result *result, rc_reason_code code);
/* The first survivor with this fate, or NULL. */
const rc_survivor *rc_result_survivor(const rc_result *result, rc_fate fate);

/* The result as bytes that only this same program can read back. Decoding gives NULL if they were
 * cut short. */
void rc_result_encode(rc_buf *out, const rc_result *result);
rc_result *rc_result_decode(const char *bytes, size_t length);
