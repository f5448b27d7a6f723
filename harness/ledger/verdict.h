/* The verdicts, in the order in which they are tried. */
#ifndef RC_LEDGER_VERDICT_H
#define RC_LEDGER_VERDICT_H

#include <cJSON.h>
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
/* The "verdict" of a run or of a tried plan. RC_VERDICT_COUNT if it has none that is known. */
rc_verdict rc_verdict_of(const cJSON *run);
/* Sets the "error" of a run that has been judged, which then cannot pass. Takes NULL error. */
void rc_run_add_error(cJSON *run, const char *error);

enum {
    RC_EXIT_PASSED = 0,
    RC_EXIT_FAILED = 1,
    RC_EXIT_USAGE = 2, /* also: the harness itself could not do its job */
    RC_EXIT_UNTESTED = 3,
};

/* The exit status for an array of runs. */
int rc_exit_status(const cJSON *runs, bool strict);

#endif
