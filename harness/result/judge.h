/* The one place where a verdict is reached. */
#pragma once

#include "result/result.h"

/* What the user asks of a run. Any pointer may be NULL. */
typedef struct rc_criteria {
    const rc_vec *allowances;
    const cJSON *expect[2];      /* a scenario's, and its driver's */
    const rc_result *fault_free; /* what leaked in it is allowed, once each */
    const cJSON *known_failure;  /* a scenario's */
    bool best_effort;
} rc_criteria;

/* Adds the reasons that follow from the result's facts, puts all its reasons in order, and sets its
 * verdict. Once for each result. */
void rc_judge(rc_result *result, const rc_criteria *criteria);
/* A failure of the harness that came after the verdict, which then cannot pass. Takes NULL. */
void rc_judge_late_error(rc_result *result, const char *error);
