/* The result of a search, for people. */
#pragma once

#include "report/report.h"

/* Prints each finding with its account, what was covered and left out, and the list of causes.
 * With `verbose`, also the fault-free run's account and a line for each plan. */
void rc_tell_search(rc_console *console, const cJSON *report, bool verbose);
