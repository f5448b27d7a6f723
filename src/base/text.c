#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

/* The length of the character that `text` starts with, or 0 if it is not UTF-8. */
static size_t decode(uint32_t *point, const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    size_t length = 2;
    if (bytes[0] >= 0xe0)
        length = bytes[0] >= 0xf0 ? 4 : 3;
    *point &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    const bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

static bool is_control(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point < 0xa0);
}

static bool is_text(const char *text, bool controls_allowed)
{
    while (*text) {
        uint32_t point;
        const size_t length = decode(&point, text);
        if (length == 0 || (!controls_allowed && is_control(point)))
            return false;
        text += length;
    }
    return true;
}

bool sm_text_is_utf8(const char *text)
{
    return is_text(text, true);
}

bool sm_text_is_printable(const char *text)
{
    return is_text(text, false);
}

bool sm_text_is_pair(const char *text)
{
    return text[0] != '=' && strchr(text, '=') && sm_text_is_utf8(text);
}

bool sm_text_is_made_of(const char *text, const char *allowed)
{
    return text[0] != '\0' && text[strspn(text, allowed)] == '\0';
}

bool sm_text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void sm_text_clean(char *text)
{
    char *at = text;

    while (*at) {
        uint32_t point;
        const size_t length = decode(&point, at);
        if (length == 0)
            *at = '?';
        else if (is_control(point))
            memset(at, ' ', length);
        at += length ? length : 1;
    }
    while (at > text && at[-1] == ' ')
        *--at = '\0';
}

bool sm_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(out, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}

bool sm_text_random(char *out, size_t size)
{
    for (size_t filled = 0; filled < size - 1;) {
        const ssize_t got = getrandom(out + filled, size - 1 - filled, 0);
        if (got < 0 && errno != EINTR)
            return false;
        filled += got > 0 ? (size_t)got : 0;
    }
    for (size_t i = 0; i < size - 1; i++)
        out[i] = "0123456789abcdef"[out[i] & 0xf];
    out[size - 1] = '\0';
    return true;
}
