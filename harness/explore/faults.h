/* The faults that a search injects: rows of one table, each of which fits some calls. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "call/types.h"

/* X(enum, word, whether it is on by default): what --kinds chooses from. */
#define RC_FAMILIES(X)                                                                             \
    X(ERRORS, "errors", true)                                                                      \
    X(LOST_REPLIES, "lost-replies", true)                                                          \
    X(CANCELS, "cancels", true)                                                                    \
    X(SURPRISES, "surprises", true)                                                                \
    X(HANGS, "hangs", false)                                                                       \
    X(KILLS, "kills", false)

typedef enum rc_family {
#define X(id, word, usual) RC_FAMILY_##id,
    RC_FAMILIES(X)
#undef X
    RC_FAMILY_COUNT
} rc_family;

extern const char *const rc_family_choices[]; /* what --kinds takes; it ends with NULL */
extern const char *const rc_family_words[RC_FAMILY_COUNT];

typedef struct rc_families {
    bool has[RC_FAMILY_COUNT];
} rc_families;

/* Reads the value of --kinds. NULL gives the default. */
bool rc_families_parse(rc_families *families, const char *list, rc_error *error);

/* What a fault leaves behind it, besides the reply that the program got. */
typedef enum rc_mark {
    RC_MARK_NONE,
    RC_MARK_INT,
    RC_MARK_TERM,
    RC_MARK_KILL,
    RC_MARK_VANISHED,
    RC_MARK_EXITED,
    RC_MARK_REMOVING,
} rc_mark;

enum {
    RC_LASTING = 1 << 0, /* it fires on every later call of the kind too */
    RC_VARIANT = 1 << 1, /* it is close to another row: pruned as a later fault, but at a create */
    /* An engine that cannot start an AutoRemove container removes it, and clients count on that. */
    RC_AUTO_REMOVE_ONLY = 1 << 2, /* only at such a start */
    RC_PLAIN_ONLY = 1 << 3,       /* not at such a start */
    RC_ONCE_A_PLACE = 1 << 4,     /* pruned at a read from the same place as an earlier one */
    RC_THRICE = 1 << 5,           /* it sends its signal three times */
};

typedef struct rc_fault_row {
    bool (*fits)(rc_call_type call);
    const char *steps;
    rc_family family;
    unsigned traits;
    rc_mark mark;
    unsigned rarity; /* how unlikely it is, from 1 */
    /* In which round of a search it is tried, from 0: at a call that makes or removes something,
     * and at any other. */
    unsigned round[2];
    const char *before; /* a clause that says it: these words, the call, and `after` */
    const char *after;
} rc_fault_row;

extern const rc_fault_row rc_fault_rows[];
extern const size_t rc_fault_row_count;

bool rc_row_signals(const rc_fault_row *row);
/* For a row that sends a signal three times, the one that sends it once. Otherwise NULL. */
const rc_fault_row *rc_row_sending_once(const rc_fault_row *row);
/* Whether it has one step, a signal, which can follow another rule's steps on the same call. */
bool rc_row_only_signals(const rc_fault_row *row);

/* The conditions that tell a port's calls apart, in canonical spelling. Empty for other calls. */
typedef struct rc_where {
    char text[88];
} rc_where;

/* A row at the nth call of a kind, among those that meet its conditions. */
typedef struct rc_fault {
    const rc_fault_row *row;
    rc_call_type call;
    uint32_t nth;
    rc_where where;
} rc_fault;

int rc_fault_compare(const rc_fault *one, const rc_fault *other);
/* Adds its rule, in canonical spelling. */
void rc_fault_put_rule(rc_buf *out, const rc_fault *fault);
/* Adds a clause such as "container.start is refused". */
void rc_fault_put_clause(rc_buf *out, const rc_fault *fault);
