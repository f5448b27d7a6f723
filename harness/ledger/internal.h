/* The ledger's insides, for those who keep it and those who judge by it. */
#pragma once

#include "base/index.h"
#include "base/map.h"
#include "ledger/ledger.h"
#include "ledger/trace.h"
#include "scenario/names.h"

struct rc_resource {
    char key[RC_ID_LENGTH + 1]; /* its id if it is in `by_id`, or else empty */
    rc_link link;               /* among those alive, or those gone */
    unsigned references;
    rc_resource_kind kind;
    rc_origin origin;
    char *id;
    char *name;
    cJSON *labels;
    bool anonymous;
    bool auto_remove;
    bool running;
    bool ignores_signals;
    bool gone;
    bool touched;
    uint64_t ordinal;
    uint64_t made_seq;
    rc_call_type made_by;
    uint64_t made_us;
    uint64_t gone_us;
    uint64_t removal_seq;  /* of the last attempt */
    rc_vec attempts;       /* rc_entry */
    size_t early_attempts; /* how many of the first came before it existed */
    rc_vec uses;           /* rc_resource */
};

typedef struct rc_secret {
    rc_link link;
    char text[];
} rc_secret;

struct rc_ledger {
    rc_trace trace;
    rc_link alive;
    rc_link gone;
    size_t gone_count;
    uint64_t made_count[RC_RESOURCE_KIND_COUNT];
    rc_index by_id[RC_RESOURCE_KIND_COUNT];
    rc_map by_name[RC_RESOURCE_KIND_COUNT];
    rc_vec misses;   /* rc_entry: the latest attempts that named nothing */
    rc_result *seen; /* the guesses, and as reasons the bystanders touched and the calls that are
                        lacking */
    rc_vec prunes;   /* rc_entry: the latest */
    uint64_t new_command_us; /* when an exec last ran what none had run before */
    size_t touches;
    rc_map unsupported;
    rc_map secret_set;
    rc_link secrets;
    size_t secret_bytes;
    unsigned checks; /* RC_CHECK bits */
    rc_link tags;
    rc_map tags_by_name;
    rc_link execs;
    rc_map execs_by_id;
    char *error;
    bool had_work; /* the program made something, or had something to remove */
};

rc_ledger *rc_ledger_new(void);
void rc_ledger_free(rc_ledger *ledger);

/* Enters a call that has just arrived, as rc_trace_add does. */
rc_entry *rc_ledger_call(rc_ledger *ledger, const rc_entry *call);
void rc_ledger_unsupported(rc_ledger *ledger, const char *what);

void rc_resource_add_attempt(rc_resource *resource, rc_entry *entry);

/* tags.c: enters an image.delete as a try at the names that it could remove. */
void rc_tags_record_attempt(const rc_ledger *ledger, rc_entry *entry);
void rc_tags_free(rc_ledger *ledger);

/* execs.c: the result must have its containers. One that leaked stands for the execs in it.
 * `stoppable` is whether the rules leave any way to end a process in a container. */
void rc_execs_list_survivors(rc_result *result, const rc_ledger *ledger, bool hung, bool stoppable);
void rc_execs_free(rc_ledger *ledger);

/* guesses.c: whether the program has long done nothing but wait or poll, with a guess in force that
 * has another answer. `blocked` says that it sleeps, and `connected` that it holds a container's
 * port.
 */
bool rc_ledger_is_stalled(const rc_ledger *ledger, bool blocked, bool connected);

/* Whether the rules, as they stand, keep every such request from taking effect. */
typedef bool (*rc_is_barred)(void *arg, rc_call_type type, const char *query);

/* Adds to a result what survived, with its fate. With `hung`, that is no leak. */
void rc_ledger_list_survivors(rc_result *result, const rc_ledger *ledger, const rc_vec *allowances,
                              bool hung, rc_is_barred is_barred, void *arg);
/* Adds all else that the ledger knows. */
void rc_ledger_copy_history(rc_result *result, const rc_ledger *ledger);
