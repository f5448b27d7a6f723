#include "base/buf.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool rc_buf_add(rc_buf *buf, const void *data, size_t length)
{
    if (length > buf->limit - buf->length) {
        buf->overflowed = true;
        return false;
    }
    const size_t needed = buf->length + length + 1;
    if (!buf->data || needed > buf->capacity) {
        const size_t doubled = buf->capacity < 64 ? 128 : buf->capacity * 2;
        buf->capacity = needed > doubled ? needed : doubled;
        buf->data = rc_realloc(buf->data, buf->capacity);
    }
    if (length > 0)
        memcpy(buf->data + buf->length, data, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
    return true;
}

bool rc_buf_puts(rc_buf *buf, const char *text)
{
    return rc_buf_add(buf, text, strlen(text));
}

bool rc_buf_printf(rc_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = rc_vformat(format, args);
    va_end(args);
    const bool added = rc_buf_puts(buf, text);
    free(text);
    return added;
}

const char *rc_buf_text(const rc_buf *buf)
{
    return buf->data ? buf->data : "";
}

void rc_buf_consume(rc_buf *buf, size_t length)
{
    assert(length <= buf->length);
    if (length == 0)
        return;
    buf->length -= length;
    memmove(buf->data, buf->data + length, buf->length + 1);
}

void rc_buf_clear(rc_buf *buf)
{
    rc_buf_consume(buf, buf->length);
    buf->overflowed = false;
}

char *rc_buf_take(rc_buf *buf)
{
    char *text = buf->data ? buf->data : rc_strdup("");
    *buf = RC_BUF(buf->limit);
    return text;
}

void rc_buf_free(rc_buf *buf)
{
    free(buf->data);
    *buf = RC_BUF(buf->limit);
}
