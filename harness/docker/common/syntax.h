/* Times, as the API spells them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are nanoseconds since 1970, and 0 for never. */
#define DK_SECOND INT64_C(1000000000)
/* Seconds with an optional fraction. */
bool dk_timestamp_parse(int64_t *time, const char *text);
/* That, or an RFC 3339 date or time, or a duration before `now` such as "1h30m". */
bool dk_moment_parse(int64_t *time, const char *text, int64_t now);
#define DK_TIME_SIZE 48
/* RFC 3339 in UTC with nine decimals. */
void dk_time_format(char text[DK_TIME_SIZE], int64_t time);
