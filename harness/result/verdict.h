/* The verdicts, in the order in which they are tried. */
#pragma once

#include <stdbool.h>

typedef enum rc_standing {
    RC_FAILS,
    RC_PASSES,
    RC_UNTESTED
} rc_standing;

#define RC_VERDICTS(X)                                                                             \
    X(LEAK, "leak", RC_FAILS)                                                                      \
    X(CRASH, "crash", RC_FAILS)                                                                    \
    X(HANG, "hang", RC_FAILS)                                                                      \
    X(WRONG, "wrong", RC_FAILS)                                                                    \
    X(BLOCKED, "blocked", RC_PASSES)                                                               \
    X(UNREACHED, "unreached", RC_UNTESTED)                                                         \
    X(CLEAN, "clean", RC_PASSES)

typedef enum rc_verdict {
#define X(id, name, standing) RC_VERDICT_##id,
    RC_VERDICTS(X)
#undef X
    RC_VERDICT_COUNT
} rc_verdict;

/* By verdict, and NULL-terminated. */
extern const char *const rc_verdict_names[];

rc_standing rc_verdict_standing(rc_verdict verdict);
/* RC_VERDICT_COUNT if there is none of that name. */
rc_verdict rc_verdict_named(const char *name);

enum {
    RC_EXIT_PASSED = 0,
    RC_EXIT_FAILED = 1,
    RC_EXIT_USAGE = 2, /* also: the harness itself could not do its job */
    RC_EXIT_UNTESTED = 3,
};

/* What has been seen among some runs. */
typedef struct rc_standings {
    bool seen[RC_UNTESTED + 1];
    bool error;
} rc_standings;

void rc_standings_add(rc_standings *standings, rc_verdict verdict, bool error);
int rc_exit_status(const rc_standings *standings, bool strict);
