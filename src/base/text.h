/* Checking and cleaning text. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define SM_DIGITS "0123456789"
#define SM_ALNUM SM_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool sm_text_is_utf8(const char *text);
/* UTF-8 without control characters. */
bool sm_text_is_printable(const char *text);
/* NAME=VALUE in UTF-8. */
bool sm_text_is_pair(const char *text);
/* Not empty, and only of the characters in `allowed`. */
bool sm_text_is_made_of(const char *text, const char *allowed);
bool sm_text_starts_with(const char *text, const char *prefix);

/* Makes one printable line of `text`, in place. */
void sm_text_clean(char *text);
/* snprintf that says whether everything fitted. */
SM_PRINTF(3, 4) bool sm_format(char *out, size_t size, const char *format, ...);
/* Fills `out` with `size - 1` random hexadecimal digits. False, with errno, if there are none. */
bool sm_text_random(char *out, size_t size);
