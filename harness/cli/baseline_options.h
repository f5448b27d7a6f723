/* explore's --baseline and --write-baseline.
 *
 *   rc_baseline_open -> the search -> rc_baseline_mark -> the search is told ->
 * rc_baseline_conclude
 *                -> rc_baseline_close
 *
 * Without those options, each does nothing. The two that take an exit status return the new one. */
#pragma once

#include "cli/cli.h"

typedef struct rc_baseline_files {
    const rc_args *args;
    cJSON *baseline; /* of --baseline */
    cJSON *replaced; /* what the file of --write-baseline holds, if anything */
} rc_baseline_files;

/* Reads and checks both files. Close it even if that fails. */
bool rc_baseline_open(rc_baseline_files *files, const rc_args *args, rc_error *error);
/* Marks the report's findings as known, new or worse. */
int rc_baseline_mark(const rc_baseline_files *files, cJSON *report, int status);
/* Writes the baseline, if the search allows it, and says what came of it all. */
int rc_baseline_conclude(const rc_baseline_files *files, const rc_console *console, cJSON *report,
                         int status);
void rc_baseline_close(rc_baseline_files *files);
