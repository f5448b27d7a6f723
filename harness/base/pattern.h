/* A guard in front of regcomp. */
#ifndef RC_BASE_PATTERN_H
#define RC_BASE_PATTERN_H

#include <stdbool.h>

/* Once an extended regular expression loops over something that can match nothing, as `(a*)+` does,
 * glibc's time to compile it doubles with each optional part. True if it has such a loop and more
 * than a few of those. It recurses once for each "(", so limit the length first. */
bool rc_pattern_explodes(const char *pattern);

#endif
