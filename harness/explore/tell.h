/* The result of a search, for people. */
#pragma once

#include "report/report.h"

/* Prints the first findings in brief, what was covered and left out, and the list of findings.
 * With `verbose`, the whole account of each and of the fault-free run, and a line for each plan. */
void rc_tell_search(rc_console *console, const cJSON *report, bool verbose);
