#include "base/saved.h"

#include <ctype.h>
#include <string.h>

#include "base/doc.h"
#include "base/text.h"

#define QUOTE(number) #number
#define NUMBER_TEXT(number) QUOTE(number)

static void put_utf8(rc_buf *out, uint32_t code)
{
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
    bytes[0] = (unsigned char)(length == 1 ? code : (0xff00U >> length) | code);
    rc_buf_add(out, bytes, length);
}

/* A lone surrogate, or half a unit, comes out as bad UTF-8, which the scan then places. */
static void put_utf16(rc_buf *out, const unsigned char *bytes, size_t length, size_t high)
{
    for (size_t at = 0; at + 1 < length; at += 2) {
        uint32_t code = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (code >> 10 == 0x36 && at + 3 < length && bytes[at + 2 + high] >> 2 == 0x37) {
            at += 2;
            code = 0x10000 +
                   ((code & 0x3ff) << 10 | (bytes[at + high] & 3U) << 8 | bytes[at + 1 - high]);
        }
        put_utf8(out, code);
    }
    if (length % 2)
        rc_buf_puts(out, "\xff");
}

static void decode(rc_buf *out, const char *bytes, size_t length)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    if (length >= 2 && ((raw[0] == 0xfe && raw[1] == 0xff) || (raw[0] == 0 && raw[1] != 0)))
        put_utf16(out, raw, length, 0);
    else if (length >= 2 && ((raw[0] == 0xff && raw[1] == 0xfe) || (raw[0] != 0 && raw[1] == 0)))
        put_utf16(out, raw, length, 1);
    else
        rc_buf_add(out, bytes, length);
    if (rc_starts_with(rc_buf_text(out), "\xef\xbb\xbf"))
        rc_buf_consume(out, 3);
}

static bool ends_line(const char *at)
{
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static void check_encoding(rc_saved *saved)
{
    const char *end = saved->text.data + saved->text.length;
    for (const char *at = saved->text.data; at < end && !saved->problem;) {
        const size_t length = *at ? rc_utf8_length(at, (size_t)(end - at)) : 0;
        if (length == 0)
            saved->problem = "this is neither UTF-8 nor UTF-16 text; save the file as UTF-8";
        saved->line += ends_line(at);
        at += length;
    }
}

/* Each skip takes the first character of its token and returns the one after it. */
static char *skip_string(rc_saved *saved, char *at)
{
    for (at++; *at != '"'; at++) {
        if (rc_starts_with(at, "\\u0000"))
            saved->problem = "a string cannot hold \\u0000";
        at += at[0] == '\\' && at[1];
        if (!*at || *at == '\n' || *at == '\r') {
            saved->problem = "a string is not closed on its line";
            return at;
        }
    }
    return at + 1;
}

static char *skip_comment(rc_saved *saved, char *at)
{
    const char *end = at + strcspn(at, "\r\n");
    if (rc_starts_with(at, "/*")) {
        end = strstr(at + 2, "*/");
        if (!end) {
            saved->problem = "a comment is not closed";
            return at;
        }
        end += 2;
    }
    for (; at < end; at++) {
        saved->line += ends_line(at);
        if (*at != '\n' && *at != '\r')
            *at = ' ';
    }
    return at;
}

static void scan(rc_saved *saved)
{
    char *comma = NULL; /* the last token, if it is a comma after a value */
    char last = '[';    /* the last token's first character */
    int depth = 0;
    for (char *at = saved->text.data; *at && !saved->problem;) {
        const char first = *at;
        if (isspace((unsigned char)first)) {
            saved->line += ends_line(at++);
            continue;
        }
        if (first == '#' || (first == '/' && (at[1] == '/' || at[1] == '*'))) {
            at = skip_comment(saved, at);
            continue;
        }
        if (!strchr("}],:", first) && last != ':')
            rc_buf_add(&saved->lines, &saved->line, sizeof saved->line);
        if (first == '}' || first == ']') {
            depth--;
            if (comma)
                *comma = ' ';
        } else if ((first == '{' || first == '[') && ++depth > RC_DOC_MAX_DEPTH) {
            saved->problem = "it is nested more than " NUMBER_TEXT(RC_DOC_MAX_DEPTH) " deep";
        }
        comma = first == ',' && !strchr("{[,:", last) ? at : NULL;
        last = first;
        if (first == '"')
            at = skip_string(saved, at);
        else
            at += strchr("{}[],:", first) ? 1 : 1 + strcspn(at + 1, "{}[],:\"/# \t\r\n");
    }
}

rc_saved rc_saved_read(const char *bytes, size_t length)
{
    rc_saved saved = {
        .text = RC_BUF(2 * length + 4),
        .lines = RC_BUF((2 * length + 4) * sizeof(unsigned)),
        .line = 1,
    };
    rc_buf_puts(&saved.text, "");
    decode(&saved.text, bytes, length);
    check_encoding(&saved);
    if (!saved.problem) {
        saved.line = 1;
        scan(&saved);
    }
    return saved;
}
