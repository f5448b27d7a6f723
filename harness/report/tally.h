/* Runs, counted by verdict. */
#ifndef RC_REPORT_TALLY_H
#define RC_REPORT_TALLY_H

#include "result/result.h"

typedef struct rc_tally {
    size_t by_verdict[RC_VERDICT_COUNT + 1]; /* the last: runs with no known verdict */
    size_t by_standing[RC_UNTESTED + 1];
    size_t total;
    double duration_ms;
} rc_tally;

/* A run with no known verdict fails. */
rc_standing rc_standing_of(const cJSON *run);
rc_tally rc_tally_of(const cJSON *runs);
/* "2 leak, 38 clean". */
void rc_put_tally(rc_buf *out, const rc_tally *tally);

/* A number that the repeats of a run share, and one that they share if they ended the same way. */
uint64_t rc_digest_plan(const cJSON *run);
uint64_t rc_digest_result(const cJSON *run);

#endif
