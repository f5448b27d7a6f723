/* Replays the findings of a search on a real engine, behind the relay's guard. */
#pragma once

#include "report/report.h"
#include "run/run.h"

/* Adds `engine` to each `finding` of the report, and `confirmed_on` to its `search`. `options` are
 * those of the search. It stops at a signal, which `end` then has, and does no run if it has one
 * already. False if a run had an error, which may have left something on the engine. */
bool rc_confirm_findings(cJSON *report, const char *engine, const rc_run_options *options,
                         rc_console *console, rc_pool_end *end, rc_error *error);
