/* A scenario's `expect` object. */
#ifndef RC_SCENARIO_EXPECT_H
#define RC_SCENARIO_EXPECT_H

#include "base/doc.h"
#include "ledger/judgement.h"
#include "ledger/trace.h"
#include "scenario/rule.h"

/* `expect` may be NULL in both. */
bool rc_expect_check(const rc_doc *doc, const cJSON *expect, rc_error *error);
/* Adds a reason for `wrong` for each expectation that fails. It comes after all other findings.
 * Those on `exit` and `output` are passed over if the run has no "program". */
void rc_expect_judge(const cJSON *expect, const rc_trace *trace, rc_judgement *judgement);

/* How many of these calls have arrived. */
uint64_t rc_count_calls(const rc_trace *trace, const rc_call_mask *calls);

#endif
