#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 64,
    DAY_MS = 24 * 60 * 60 * 1000
};

/* Edits between the first LONGEST_WORD letters of each. A swap of neighbours counts as one. */
static size_t distance(const char *a, const char *b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    const size_t rows = strnlen(a, LONGEST_WORD);
    const size_t columns = strnlen(b, LONGEST_WORD);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const size_t change = strncasecmp(a + i - 1, b + j - 1, 1) == 0 ? 0 : 1;
            const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            const size_t by_length = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(cost[i - 1][j - 1] + change, by_length);
            if (swapped)
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *rc_nearest(const char *word, const char *const *words)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *words; words++) {
        const size_t edits = distance(word, *words);
        if (edits < least) {
            least = edits;
            nearest = *words;
        }
    }
    return nearest;
}

bool rc_parse_duration(uint64_t *ms, const char *text)
{
    static const struct {
        const char *name;
        uint64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
    uint64_t digits = 0;
    uint64_t scale = 1;
    size_t count = 0;
    bool fraction = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        if (++count > 12)
            return false;
        digits = digits * 10 + (uint64_t)(*text - '0');
        scale *= fraction ? 10 : 1;
    }
    text += strspn(text, " \t");
    for (size_t i = 0; count > 0 && i < RC_COUNT(units); i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            *ms = (digits * units[i].ms + scale - 1) / scale;
            return *ms <= DAY_MS;
        }
    }
    return false;
}

void rc_put_duration(rc_buf *out, uint64_t ms)
{
    if (ms > 0 && ms % 1000 == 0)
        rc_buf_printf(out, "%" PRIu64 "s", ms / 1000);
    else
        rc_buf_printf(out, "%" PRIu64 "ms", ms);
}

bool rc_parse_number(uint64_t *number, const char *text, uint64_t max)
{
    uint64_t value = 0;
    if (!*text)
        return false;
    for (; *text; text++) {
        const uint64_t digit = (uint64_t)(*text - '0');
        if (!isdigit((unsigned char)*text) || digit > max || value > (max - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *number = value;
    return true;
}

bool rc_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool rc_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

size_t rc_utf8_length(const char *text, size_t available)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (available == 0)
        return 0;
    if (bytes[0] < 0x80)
        return 1;
    size_t length = 2;
    if (bytes[0] >= 0xe0)
        length = bytes[0] >= 0xf0 ? 4 : 3;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

char *rc_utf8_copy(const char *data, size_t length)
{
    rc_buf out = RC_BUF(3 * length);
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        const size_t step = data[at] ? rc_utf8_length(data + at, length - at) : 0;
        if (step == 0) {
            rc_buf_add(&out, data + copied, at - copied);
            rc_buf_puts(&out, "\xef\xbf\xbd");
            copied = at + 1;
        }
        at += step ? step : 1;
    }
    if (length > copied)
        rc_buf_add(&out, data + copied, length - copied);
    return rc_buf_take(&out);
}

/* The length of the character at `text` if a terminal only shows it, or else 0. */
static size_t printable_length(const char *text, size_t available)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = rc_utf8_length(text, available);
    const bool control =
        bytes[0] < 0x20 || bytes[0] == 0x7f || (length == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0);
    const bool reorders = length == 3 && bytes[0] == 0xe2 &&
                          ((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] <= 0xae) ||
                           (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
    return control || reorders ? 0 : length;
}

void rc_put_printable(rc_buf *out, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        const size_t length = printable_length(text, (size_t)(end - text));
        if (length > 0)
            rc_buf_add(out, text, length);
        else
            rc_buf_printf(out, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
}

void rc_put_shell_word(rc_buf *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        rc_buf_puts(out, word);
        return;
    }
    rc_buf_puts(out, "'");
    for (const char *end = word + strlen(word); word < end;) {
        const size_t length = printable_length(word, (size_t)(end - word));
        if (*word == '\'')
            rc_buf_puts(out, "'\\''");
        else if (length > 0)
            rc_buf_add(out, word, length);
        else /* This keeps the line one line, and safe to show. */
            rc_buf_printf(out, "'$'\\%03o''", (unsigned char)*word);
        word += length ? length : 1;
    }
    rc_buf_puts(out, "'");
}

/* Linux's numbers, from 1. */
static const char *const signal_names[] = {
    "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
    "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
    "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "IO",   "PWR",  "SYS"};

const char *rc_signal_name(int number)
{
    return number > 0 && (size_t)number <= RC_COUNT(signal_names) ? signal_names[number - 1] : NULL;
}

int rc_signal_parse(const char *text)
{
    enum {
        REAL_TIME_FIRST = 34,
        REAL_TIME_LAST = 64
    };
    uint64_t number = 0;
    if (rc_parse_number(&number, text, REAL_TIME_LAST))
        return (int)number;
    if (strncasecmp(text, "SIG", 3) == 0)
        text += 3;
    for (size_t i = 0; i < RC_COUNT(signal_names); i++) {
        if (strcasecmp(text, signal_names[i]) == 0)
            return (int)i + 1;
    }
    const bool from_first = strncasecmp(text, "RTMIN", 5) == 0;
    if (!from_first && strncasecmp(text, "RTMAX", 5) != 0)
        return 0;
    number = 0;
    if (text[5] && (text[5] != (from_first ? '+' : '-') || !rc_parse_number(&number, text + 6, 15)))
        return 0;
    return from_first ? REAL_TIME_FIRST + (int)number : REAL_TIME_LAST - (int)number;
}

uint64_t rc_hash(uint64_t sum, const char *text)
{
    for (; *text; text++)
        sum = (sum ^ (unsigned char)*text) * 0x100000001b3U;
    return sum;
}
