#include "docker/common/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

#define DIGITS "0123456789"

/* Reads an optional ".123" and moves past it. */
static int64_t take_fraction(const char **text)
{
    int64_t fraction = 0;
    if (**text != '.')
        return 0;
    const char *digit = *text + 1;
    for (int64_t unit = DK_SECOND / 10; *digit >= '0' && *digit <= '9'; unit /= 10, digit++)
        fraction += (*digit - '0') * unit;
    *text = digit;
    return fraction;
}

/* Seconds as nanoseconds, kept within what a time can say. */
static int64_t from_seconds(long long seconds)
{
    const int64_t most = INT64_MAX / DK_SECOND - 1;
    if (seconds > most)
        seconds = most;
    return (seconds < -most ? -most : seconds) * DK_SECOND;
}

bool dk_timestamp_parse(int64_t *time, const char *text)
{
    char *end;
    const int64_t whole = from_seconds(strtoll(text, &end, 10));
    const char *rest = end;
    *time = whole + take_fraction(&rest);
    return end != text && !*rest;
}

static bool date_parse(int64_t *time, const char *text)
{
    struct tm parts = {0};
    struct tm zone = {0};
    int64_t fraction = 0;
    text = strptime(text, "%Y-%m-%d", &parts);
    if (text && *text == 'T') {
        text = strptime(text, "T%H:%M:%S", &parts);
        fraction = text ? take_fraction(&text) : 0;
    }
    if (text && *text)
        text = strptime(text, "%z", &zone);
    *time = from_seconds(timegm(&parts) - zone.tm_gmtoff) + fraction;
    return text && !*text;
}

static bool age_parse(int64_t *time, const char *text, int64_t now)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    double seconds = 0;
    do {
        if (!strspn(text, DIGITS "."))
            return false;
        double amount = strspn(text, DIGITS) ? (double)strtoull(text, NULL, 10) : 0;
        text += strspn(text, DIGITS);
        amount += (double)take_fraction(&text) / 1e9;
        size_t unit = 0;
        while (unit < RC_COUNT(units) && !rc_starts_with(text, units[unit].name))
            unit++;
        if (unit == RC_COUNT(units))
            return false;
        seconds += amount * units[unit].seconds;
        text += strlen(units[unit].name);
    } while (*text);
    *time = now - (int64_t)((seconds < 9e9 ? seconds : 9e9) * 1e9);
    return true;
}

bool dk_moment_parse(int64_t *time, const char *text, int64_t now)
{
    return dk_timestamp_parse(time, text) || age_parse(time, text, now) || date_parse(time, text);
}

void dk_time_format(char text[DK_TIME_SIZE], int64_t time)
{
    struct tm parts;
    gmtime_r(&(time_t){time / DK_SECOND}, &parts);
    const size_t length = strftime(text, DK_TIME_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    if (time > 0)
        snprintf(text + length, DK_TIME_SIZE - length, ".%09dZ", (int)(time % DK_SECOND));
    else
        snprintf(text, DK_TIME_SIZE, "0001-01-01T00:00:00Z");
}
