#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LINE_SIZE = 2 * SANDMAN_MESSAGE_SIZE
};

void sm_log(const sandman_manager_options *settings, sandman_log_level level, const char *format,
            ...)
{
    char line[LINE_SIZE];
    va_list arguments;

    if (!settings->log)
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    sm_text_clean(line);
    settings->log(settings->log_data, level, line);
}

void sm_progress_init(sm_progress *progress, const char *scan_id,
                      const sandman_session_options *options)
{
    progress->status = options->status;
    progress->data = options->status_data;
    sm_format(progress->scan_id, sizeof progress->scan_id, "%s", scan_id);
}

void sm_progress_report(const sm_progress *progress, sandman_phase phase, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    sm_text_clean(line);
    sm_progress_count(progress, phase, line, 0, 0);
}

void sm_progress_count(const sm_progress *progress, sandman_phase phase, const char *text,
                       uint64_t done, uint64_t total)
{
    const sandman_status status = {
        .scan_id = progress->scan_id, .phase = phase, .text = text, .done = done, .total = total};

    if (progress->status)
        progress->status(progress->data, &status);
}
