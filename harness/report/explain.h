/* The parts of a run's account. */
#ifndef RC_REPORT_EXPLAIN_H
#define RC_REPORT_EXPLAIN_H

#include <cJSON.h>

#include "base/buf.h"

/* The account without its first line. */
void rc_put_account(rc_buf *out, const cJSON *run, bool colour);
/* The first line: verdict, title and duration. */
void rc_put_headline(rc_buf *out, const cJSON *run, bool colour);
/* The calls in order, with faults and signals where they fell. */
void rc_put_calls(rc_buf *out, const cJSON *run, bool colour);
/* Each survivor: what it is, which call made it, and the attempts to remove it. */
void rc_put_survivors(rc_buf *out, const cJSON *survivors, bool colour);

#endif
