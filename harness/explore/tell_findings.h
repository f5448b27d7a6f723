/* A search's findings, for people. `runs` are those of its report. */
#pragma once

#include <cJSON.h>

#include "base/buf.h"

/* One line for a finding that has just been confirmed. */
void rc_put_news(rc_buf *out, const cJSON *run, bool colour);
/* The accounts. Without `verbose` they are brief, and are of the first few findings that are
 * particular to the program and not in the baseline. */
void rc_put_findings(rc_buf *out, const cJSON *report, bool colour, bool verbose);
/* A line for each finding. */
void rc_put_finding_list(rc_buf *out, const cJSON *runs, bool colour);
