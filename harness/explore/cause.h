/* Why a run failed, as far as its record shows. Runs with the same key count as one finding. */
#ifndef RC_EXPLORE_CAUSE_H
#define RC_EXPLORE_CAUSE_H

#include <cJSON.h>

typedef struct rc_cause {
    char key[160];    /* such as "leak/no-clean-up/container.start" */
    char effect[240]; /* such as "the program leaves a container, and removes nothing" */
} rc_cause;

/* Takes a run that failed. The key holds no id, name or count, so it is the same in every run. */
rc_cause rc_cause_of(const cJSON *run);

#endif
