/* Words, times, and text from outside made safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"

/* The word of a NULL-terminated list that is fewest edits away, ignoring case. NULL if it is
 * empty. */
const char *rc_nearest(const char *word, const char *const *words);

/* "200ms", "1.5s", "2m", "1h": up to a day. */
bool rc_parse_duration(uint64_t *ms, const char *text);
/* Adds the canonical spelling: whole seconds as "2s", anything else as "1500ms". */
void rc_put_duration(rc_buf *out, uint64_t ms);
/* Decimal digits and nothing else, at most `max`. */
bool rc_parse_number(uint64_t *number, const char *text, uint64_t max);

/* "TERM", "sigterm" or "15". 0 if it is none. */
int rc_signal_parse(const char *text);
/* "TERM", or NULL if it has no such name. */
const char *rc_signal_name(int number);

/* FNV-1a, which goes on from `sum`. */
#define RC_HASH_START 0xcbf29ce484222325U
uint64_t rc_hash(uint64_t sum, const char *text);

bool rc_starts_with(const char *text, const char *prefix);
bool rc_ends_with(const char *text, const char *suffix);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t rc_utf8_length(const char *text, size_t available);
/* A copy that JSON can hold: NUL and bytes that are not UTF-8 become U+FFFD. */
RC_NEVER_NULL char *rc_utf8_copy(const char *data, size_t length);
/* Adds text for a terminal: control characters (newline too) and stray bytes become \xNN. */
void rc_put_printable(rc_buf *out, const char *text);
/* Adds one shell word, quoted if it needs to be. */
void rc_put_shell_word(rc_buf *out, const char *word);
