#include "port/framing.h"

#include <ctype.h>
#include <string.h>

#include "wire/request.h"

#define MOST_DIGITS 9
#define LONGEST_METHOD 15

static size_t read_line(rc_buf *message, const char *data, size_t length)
{
    const char *end = memchr(data, '\n', length);
    if (!end)
        return 0;
    const size_t size = (size_t)(end - data);
    rc_buf_add(message, data, size > 0 && end[-1] == '\r' ? size - 1 : size);
    return size + 1;
}

/* Reads `mark`, a number and CRLF at `*at`. */
static bool read_count(size_t *count, char mark, const char *data, size_t length, size_t *at)
{
    size_t end = *at + 1;
    if (*at >= length || data[*at] != mark)
        return false;
    for (*count = 0; end < length && end - *at <= MOST_DIGITS && isdigit((unsigned char)data[end]);
         end++)
        *count = *count * 10 + (size_t)(data[end] - '0');
    if (length - end < 2 || memcmp(data + end, "\r\n", 2) != 0)
        return false;
    *at = end + 2;
    return true;
}

static size_t read_command(rc_buf *message, const char *data, size_t length)
{
    size_t at = 0;
    size_t words;
    if (!read_count(&words, '*', data, length, &at))
        return 0;
    for (size_t i = 0; i < words; i++) {
        size_t size;
        if (!read_count(&size, '$', data, length, &at) || length - at < size + 2)
            return 0;
        rc_buf_puts(message, i > 0 ? " " : "");
        rc_buf_add(message, data + at, size);
        at += size + 2;
    }
    return at;
}

size_t rc_frame_read(rc_buf *message, const char *framing, const char *data, size_t length)
{
    if (length == 0)
        return 0;
    if (strcmp(framing, "none") == 0) {
        rc_buf_add(message, data, length);
        return length;
    }
    return strcmp(framing, "redis") == 0 && *data == '*' ? read_command(message, data, length)
                                                         : read_line(message, data, length);
}

rc_sniff rc_sniff_request(const char *data, size_t length)
{
    static const char version[] = " HTTP/1.";
    size_t at = 0;
    while (at < length && at < LONGEST_METHOD &&
           (isupper((unsigned char)data[at]) || (at > 0 && data[at] == '-')))
        at++;
    if (at < length && (at == 0 || data[at++] != ' '))
        return RC_SNIFF_OTHER;
    while (at < length && at < RC_HEAD_MAX && (unsigned char)data[at] > ' ')
        at++;
    for (const char *wanted = version; *wanted; wanted++, at++) {
        if (at == length)
            return RC_SNIFF_MORE;
        if (data[at] != *wanted)
            return RC_SNIFF_OTHER;
    }
    return RC_SNIFF_HTTP;
}
