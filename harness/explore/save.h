/* Findings as scenario files. */
#pragma once

#include "run/run.h"

/* Makes the folder and those above it, and checks that it can be written to. */
bool rc_save_prepare(const char *folder, rc_error *error);

/* Writes a failed run as a scenario, and adds `saved` and `saved_replay` to the run. A file that is
 * there already and differs is left alone: the new one gets a number. */
bool rc_save_run(cJSON *run, const char *folder, const rc_run_options *options, rc_error *error);
