/* Lines for the caller's log and status callbacks. Nothing here allocates. */
#pragma once

#include <sandman/sandman.h>

#include "base/text.h"

#define SM_SCAN_ID_SIZE 129

SM_PRINTF(3, 4)
void sm_log(const sandman_manager_options *settings, sandman_log_level level, const char *format,
            ...);

/* Where one scan's progress goes. */
typedef struct sm_progress {
    sandman_status_fn *status;
    void *data;
    char scan_id[SM_SCAN_ID_SIZE];
} sm_progress;

void sm_progress_init(sm_progress *progress, const char *scan_id,
                      const sandman_session_options *options);
SM_PRINTF(3, 4)
void sm_progress_report(const sm_progress *progress, sandman_phase phase, const char *format, ...);
/* `text` is clean already. */
void sm_progress_count(const sm_progress *progress, sandman_phase phase, const char *text,
                       uint64_t done, uint64_t total);
