/* What the files of this folder share. */
#pragma once

#include "report/redact.h"
#include "report/report.h"
#include "report/words.h"
#include "result/result.h"

/* Runs, counted by verdict. */
typedef struct rc_tally {
    size_t by_verdict[RC_VERDICT_COUNT + 1]; /* the last: runs with no known verdict */
    size_t by_standing[RC_UNTESTED + 1];     /* as the exit status counts them */
    size_t known;                            /* known failures, which count as passing */
    size_t fixed; /* known failures that have stopped, which count as failing */
    size_t total;
    double duration_ms;
} rc_tally;

rc_tally rc_tally_of(const cJSON *runs);
/* "2 leak, 38 clean". */
void rc_put_tally(rc_buf *out, const rc_tally *tally);

/* A number that the repeats of a run share, and one that they share if they ended the same way. */
uint64_t rc_digest_plan(const cJSON *run);
uint64_t rc_digest_result(const cJSON *run);

/* A run's trace, cut down to what a person can read: repeats are folded, and of a trace that is
 * still long, the start, the end and the entries that explain the verdict are kept. */

/* How many survivors of one list a report for people describes. */
#define RC_SURVIVORS_SHOWN 10

typedef struct rc_row {
    const cJSON *entry; /* of the trace; NULL for a gap */
    const cJSON *call;  /* for a step: the entry of its call, if the trace still has it */
    const cJSON *made;  /* a survivor that this call made, or NULL */
    bool made_is_alive; /* it was only there when the program was killed */
    size_t skipped;     /* for a gap: how many entries it stands for */
    size_t period;      /* for a gap that only repeats the rows above it: how many of them */
} rc_row;

typedef struct rc_outline {
    rc_row *rows;
    size_t count;
} rc_outline;

/* The rows point into `run`. The caller frees `rows`. */
rc_outline rc_outline_of(const cJSON *run);

/* rc_report_add_stack, for a stack that has been masked. */
void rc_add_masked_stack(cJSON *object, const char *key, const rc_stack *stack);

/* Adds `replay`, and the keys that go with it, to a run. */
void rc_add_replay(cJSON *run, const rc_replay *replay, const rc_masker *masker);

/* The parts of a run's account. */

/* A line with this lead, unless the text is empty; and one for each of several. */
void rc_put_field(rc_buf *out, const char *lead, const char *text);
void rc_put_fields(rc_buf *out, const char *lead, const cJSON *strings);
/* What --confirm made of a finding, if it was asked. */
void rc_put_engine(rc_buf *out, const cJSON *finding);
/* The account without its first line. */
void rc_put_account(rc_buf *out, const cJSON *run, bool colour);
/* The first line: verdict, title and duration. */
void rc_put_headline(rc_buf *out, const cJSON *run, bool colour);
/* The calls in order, with faults and signals where they fell. */
void rc_put_calls(rc_buf *out, const cJSON *run, bool colour);
/* A line that says so, if the replay command had a secret in it. */
void rc_put_replay_secrets(rc_buf *out, const cJSON *run);
/* A program's output with the frames of runtimes and HTTP libraries folded out of its tracebacks.
 */
void rc_put_folded_output(rc_buf *out, const char *output);
/* Each survivor: what it is, which call made it, and the attempts to remove it. */
void rc_put_survivors(rc_buf *out, const cJSON *survivors, bool colour);

/* The XML and HTML reports. */

/* Adds any bytes as the content of an element or a quoted attribute, in XML 1.0 or HTML. Newlines
 * stay; other control characters and stray bytes become \xNN. */
void rc_put_markup(rc_buf *out, const char *text);
/* The same for a phrase that was gathered in `phrase`, which it empties. */
void rc_flush_markup(rc_buf *out, rc_buf *phrase);

/* Adds a sentence if the command left work undone. Returns RC_FAILS if that was not asked for,
 * RC_UNTESTED if a search reached a limit that it was given, and RC_PASSES if it finished. */
rc_standing rc_put_unfinished(rc_buf *out, const cJSON *report);

/* The lines of rc_put_baseline_check on how a search differs from its baseline, if it has one. */
void rc_put_baseline_changes(rc_buf *out, const cJSON *report, bool colour);

/* With `strict`, an unreached run is a failure. */
void rc_put_junit(rc_buf *out, const cJSON *report, bool strict);
void rc_put_html(rc_buf *out, const cJSON *report, bool strict);
void rc_put_sarif(rc_buf *out, const cJSON *report, bool strict);
/* A search's calls against its kinds of fault, for the HTML page. */
void rc_put_grid(rc_buf *out, const cJSON *report);
/* One run's lanes and life bars, for the HTML page. */
void rc_put_timeline(rc_buf *out, const cJSON *run);
/* The HTML page's style sheet. */
extern const char rc_page_style[];
