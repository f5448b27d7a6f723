/* Go's regular expressions, in which name filters are written, matched with PCRE2. */
#pragma once

#include <stdbool.h>

typedef struct dk_regex dk_regex;

dk_regex *dk_regex_new(const char *pattern);
/* Whether it matches somewhere in the text. One that Go refuses matches nothing. */
bool dk_regex_search(dk_regex *regex, const char *text);
/* Whether a search could not tell: PCRE2 cannot take the pattern, or has hit a limit. */
bool dk_regex_undecided(const dk_regex *regex);
/* Takes NULL. */
void dk_regex_free(dk_regex *regex);
