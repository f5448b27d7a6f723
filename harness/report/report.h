/* Reports. A result becomes a run of the JSON report, {"format": 1, "runs": [...]}, and every other
 * report only lays that out, so that none can show what it masks. */
#pragma once

#include <cJSON.h>
#include <stdint.h>
#include <stdio.h>

#include "result/result.h"

#define RC_REPORT_FORMAT 1

/* An empty report, with "format", "version" and "runs". */
cJSON *rc_report_new(void);
/* Reads a report that an earlier command wrote. NULL on error. */
cJSON *rc_report_read(const char *path, rc_error *error);

/* A result in words, with its secrets masked. The caller deletes it. */
cJSON *rc_report_run(const rc_result *unmasked);

/* Adds a stack's frames under `key`, masked with the secrets of `result`. If there are none, it
 * also adds KEY_unknown, with `process` and `reason`. A NULL stack adds nothing. */
void rc_report_add_stack(cJSON *object, const char *key, const rc_stack *stack,
                         const rc_result *result);
/* Lays out what that added: `lead` and the innermost frame, and under it the others that matter,
 * each with its source line. At most `most` frames are shown. Nothing if the key is absent. */
void rc_report_put_stack(rc_buf *out, const cJSON *object, const char *key, const char *lead,
                         size_t most, bool colour);

/* "app.py:12", for one of those frames. */
void rc_report_put_line_of(rc_buf *out, const cJSON *frame);

/* A NULL path is a report that was not asked for. */
typedef struct rc_report_paths {
    const char *json;
    const char *junit;
    const char *html;
    const char *sarif;
} rc_report_paths;

/* Fails early, before any run, if one of the files could not be written. */
bool rc_report_check_paths(const rc_report_paths *paths, rc_error *error);
/* Writes each file whole or not at all, and tries all even if one fails. With `strict`, JUnit shows
 * an unreached run as failed, not skipped. */
bool rc_report_write(const cJSON *report, const rc_report_paths *paths, bool strict,
                     rc_error *error);

/* The account of one run for people: the calls in order, with faults and signals where they fell,
 * what survived, which call made it, the attempts to remove it, and the replay command. */
void rc_report_explain(rc_buf *out, const cJSON *run, bool colour);

/* The same without the trace, for the finding of a search that has these `facts`. */
void rc_report_brief(rc_buf *out, const cJSON *run, const cJSON *facts, bool colour);

/* What came of a search's `baseline`: stale entries, new and worse findings, and its sentence. */
void rc_put_baseline_check(rc_buf *out, const cJSON *report, bool colour);

/* A terminal, or whatever stands in its place. */
typedef struct rc_console {
    FILE *out;
    int fd;           /* behind `out` */
    bool colour;      /* a TTY, without NO_COLOR or TERM=dumb */
    bool interactive; /* a TTY, where progress is shown */
    bool progress_shown;
    uint64_t shown[32]; /* digests of the last runs shown; repeats of a run come close together */
    size_t shown_count;
} rc_console;

rc_console rc_console_open(FILE *out, int fd);
/* Prints the text in the place of any line of progress, and frees it. */
void rc_console_show(rc_console *console, rc_buf *text);
/* Shows one line that the next output replaces; only on a TTY. NULL clears it. */
void rc_console_progress(rc_console *console, const char *line);
/* One line for the run, followed by its account if it failed or `verbose` is set. Without
 * `verbose`, nothing for a repeat of a run that ended the same way. */
void rc_console_run(rc_console *console, const cJSON *run, bool verbose);
/* The counts by verdict, and what was not checked. */
void rc_console_summary(rc_console *console, const cJSON *runs, double seconds);
