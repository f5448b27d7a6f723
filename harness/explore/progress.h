/* What a search prints while it runs. */
#pragma once

#include "explore/search.h"
#include "report/report.h"

typedef struct rc_progress {
    rc_console *console;
    uint64_t start_us;
    uint64_t budget_ms; /* 0 for none, as the next */
    size_t max_runs;
    bool owes_cost; /* the user has not said how far to go, and is to be told what depth 2 takes */
    uint64_t first_us; /* when the fault-free run was done */
} rc_progress;

double rc_progress_elapsed_ms(const rc_progress *progress);
/* After each run: prints the findings that it has confirmed, and once the cost of depth 2. */
void rc_progress_tell(rc_progress *progress, rc_search *search);
/* Brings a terminal's line of progress up to date. */
void rc_progress_show(const rc_progress *progress, const rc_search *search);
