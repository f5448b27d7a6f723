/* The calls of a run that came after its last fault, and how the program ended. It is
 * all that a search keeps of a run that passed. */
#pragma once

#include "explore/faults.h"
#include "result/result.h"

struct rc_locator;

/* What a read has in common with the earlier calls of its kind. */
typedef enum rc_place {
    RC_PLACE_NEW,
    RC_PLACE_SAME_LINE,     /* one was sent by the same line, perhaps for another caller */
    RC_PLACE_SAME_QUESTION, /* it asks about the engine itself, as one has */
    RC_PLACE_SAME_POLL,     /* one had the same stack, target and status, with no change between */
    RC_PLACE_MID_POLL,      /* and so has a later one */
} rc_place;

typedef struct rc_site {
    uint64_t seq;
    rc_call_type call;
    uint32_t nth;
    rc_where where;
    int status;
    uint64_t target;          /* a hash of what it is about */
    rc_call_id removes;       /* the call that made what this is the last try at removing */
    struct rc_lookup *lookup; /* its stack; NULL if that cannot matter */
    rc_place place;
    bool at_stake;    /* something that the program made may be there */
    bool taken;       /* a rule fires on it already */
    bool auto_remove; /* it starts an AutoRemove container */
    bool repeats;     /* it is in the middle of a loop */
} rc_site;

typedef struct rc_sequence {
    int ending;   /* an exit status, or minus a signal */
    bool applied; /* the last fault's call took effect */
    bool refired; /* the last fault's rule fired more than once */
    size_t count;
    rc_site sites[];
} rc_sequence;

/* Reads a run whose plan had this many faults. Release with free(). */
rc_sequence *rc_sequence_read(const rc_result *result, size_t rules);

/* Gives the sites at ports their conditions and their counts, and marks the turns of polls. */
void rc_sequence_place_ports(rc_sequence *sequence, const rc_result *result, bool after_fault);

/* Asks for the stacks that tell the sites of one kind apart. Once they are known, the second gives
 * each site its `place`. */
void rc_sequence_want_places(const rc_sequence *sequence, struct rc_locator *locator);
void rc_sequence_mark_places(rc_sequence *sequence);

/* Whether both made the same calls, got the same statuses and ended alike. */
bool rc_sequence_equals(const rc_sequence *one, const rc_sequence *other);

/* If the program got over a fault at `parent`'s site `at`, made nothing on the way, and then did
 * just what `parent` did: how many of its sites lie before the two join. Otherwise all of them. */
size_t rc_sequence_detour(const rc_sequence *sequence, const rc_sequence *parent, size_t at);
