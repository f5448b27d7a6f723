/* Why a run failed, as far as its result shows. Runs with the same key count as one finding. */
#pragma once

#include "result/result.h"

typedef struct rc_cause {
    char key[160]; /* such as "leak/no-clean-up/container.start"; it holds no id, name or count */
    char effect[240]; /* for people: "the program skips its clean-up, and leaves a container" */
} rc_cause;

/* Takes a run that failed, and gives at least one rc_cause, each with a key of its own and to be
 * released with free(). */
rc_vec rc_causes_of(const rc_result *result);
