/* Phrases that the terminal, JUnit and HTML reports share. All that is added is safe for a
 * terminal: text from outside has its control characters spelt out. */
#pragma once

#include <cJSON.h>

#include "result/result.h"

/* The ceiling of a buffer that holds the account of one run. */
#define RC_ACCOUNT_LIMIT (64 * RC_MIB)

/* ANSI attributes, as in "\033[31m". */
#define RC_PLAIN "0"
#define RC_BOLD "1"
#define RC_DIM "2"
#define RC_RED "1;31"
#define RC_GREEN "32"
#define RC_YELLOW "33"

/* Switches to an attribute if `colour` is set. */
void rc_put_ink(rc_buf *out, bool colour, const char *ink);

/* Adds a wording such as those of RC_REASONS, with the fields that it names filled in. Unlike the
 * rest here, it leaves control characters as they are. */
void rc_put_wording(rc_buf *out, const char *wording, const rc_reason *values);

/* The "verdict" of a run or of a tried plan. RC_VERDICT_COUNT if it has none that is known. */
rc_verdict rc_verdict_of(const cJSON *run);
/* A run with no known verdict fails, as does one that would have but for a gap in the fake. */
rc_standing rc_standing_of(const cJSON *run);
/* Whether it fails only as its scenario, or a baseline, says that it does. */
bool rc_is_known_failure(const cJSON *run);
/* Its standing in the exit status: a known failure passes, and one that has stopped fails. */
rc_standing rc_counts_as(const cJSON *run);
void rc_standings_add_run(rc_standings *standings, const cJSON *run);
/* What people call a call or an attempt: "#3". */
double rc_number_of(const cJSON *call);
/* Whether a string field has this value. One that is absent counts as empty. */
bool rc_field_is(const cJSON *object, const char *key, const char *value);
/* The length of an array field. */
size_t rc_count(const cJSON *object, const char *key);
/* Whether an array has this string. */
bool rc_list_has(const cJSON *list, const char *text);
/* A field that holds a count; 0 if it is absent. */
size_t rc_size_at(const cJSON *object, const char *key);
/* The text of a string node; empty for any other. */
const char *rc_text_of(const cJSON *node);
/* "s", unless the count is 1. */
const char *rc_plural(size_t count);

/* Declares `finding`, and sets it to a run's one finding, or to each of the fault-free run's. */
#define RC_EACH_FINDING(finding, run)                                                              \
    for (const cJSON *finding = rc_next_finding(run, NULL); (finding);                             \
         (finding) = rc_next_finding(run, finding))
const cJSON *rc_next_finding(const cJSON *run, const cJSON *finding);
/* The sentence of one of a run's findings. */
const char *rc_about(const cJSON *finding, const cJSON *run);

/* How many characters a text has. */
size_t rc_width_of(const char *text);
/* At most `most` characters of the text, ending in "..." if it was cut. `most` is at least 5. */
void rc_put_clipped(rc_buf *out, const char *text, size_t most);
/* The same, but cut in the middle: names often differ only at their end. */
void rc_put_abridged(rc_buf *out, const char *name, size_t most);
/* The first lines of a text, each clipped, with `indent` before all but the first. */
void rc_put_lines(rc_buf *out, const char *text, const char *indent, size_t most);
/* " ?force=1", decoded and clipped; nothing if the call or attempt has no query. */
void rc_put_query(rc_buf *out, const cJSON *call);
/* An array of strings with `between` between them. */
void rc_put_joined(rc_buf *out, const cJSON *strings, const char *between);
/* "0.4 ms", "12 ms", "1.50 s". */
void rc_put_time(rc_buf *out, double ms);
/* Of an engine's 64-digit id, the first 12 are shown; of any other, all. */
size_t rc_shown_length(const char *id);
void rc_put_id(rc_buf *out, const char *id);
/* "container web", or with its id if it has no name. */
void rc_put_resource(rc_buf *out, const cJSON *resource);
/* What came of a call or of an attempt at removal: "204", "failed with 500", "never answered". */
void rc_put_outcome(rc_buf *out, const cJSON *call);
/* "exited 1" or "died of SIGKILL". */
void rc_put_ending(rc_buf *out, const cJSON *program);
/* The scenario's name, with the rules if it has no description to tell it from others. */
void rc_put_title(rc_buf *out, const cJSON *run);
/* The sentence that decided the verdict; empty if there is none. */
const char *rc_first_reason(const cJSON *run);
/* A reason without the stack that may follow its first line. */
void rc_put_gist(rc_buf *out, const char *reason);
/* The verdict, padded to `width`, in its colour. */
void rc_put_verdict(rc_buf *out, const cJSON *run, int width, bool colour);
/* One line for each group of kinds that `runs` did not check, with how to check it. `runs` is an
 * array, or a single run. */
void rc_put_unchecked(rc_buf *out, const cJSON *runs, const char *indent);
/* Two lines at most on the guesses that `runs` relied on, if any. `runs` is as above. */
void rc_put_assumed(rc_buf *out, const cJSON *runs, const char *indent);
