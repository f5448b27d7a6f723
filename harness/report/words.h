/* Phrases that the terminal, JUnit and HTML reports share. All that is added is safe for a
 * terminal: text from outside has its control characters spelt out. */
#ifndef RC_REPORT_WORDS_H
#define RC_REPORT_WORDS_H

#include <cJSON.h>

#include "base/buf.h"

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

/* Whether a string field has this value. One that is absent counts as empty. */
bool rc_field_is(const cJSON *object, const char *key, const char *value);
/* The length of an array field. */
size_t rc_count(const cJSON *object, const char *key);
/* The text of a string node; empty for any other. */
const char *rc_text_of(const cJSON *node);
/* "s", unless the count is 1. */
const char *rc_plural(size_t count);

/* At most `most` characters of the text, ending in "..." if it was cut. Returns how many. */
size_t rc_put_clipped(rc_buf *out, const char *text, size_t most);
/* An array of strings with `between` between them. */
void rc_put_joined(rc_buf *out, const cJSON *strings, const char *between);
/* "0.4 ms", "12 ms", "1.50 s". */
void rc_put_time(rc_buf *out, double ms);
/* An engine's 64-digit id as its first 12; any other as it is. */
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
/* The verdict, padded to `width`, in its colour. */
void rc_put_verdict(rc_buf *out, const cJSON *run, int width, bool colour);
/* One line for each group of kinds that `runs` did not check, with how to check it. `runs` is an
 * array, or a single run. */
void rc_put_unchecked(rc_buf *out, const cJSON *runs, const char *indent);

#endif
