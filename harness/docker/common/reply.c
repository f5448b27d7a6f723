#include "docker/common/reply.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "docker/common/core.h"

static void put_escaped(rc_buf *out, const char *text)
{
    const char *end = text + strlen(text);
    while (text < end) {
        const char *plain = text;
        while ((unsigned char)(*text - ' ') < 95 && *text != '"' && *text != '\\')
            text++;
        rc_buf_add(out, plain, (size_t)(text - plain));
        if (text == end)
            return;
        const size_t length = rc_utf8_length(text, (size_t)(end - text));
        if (length > 1)
            rc_buf_add(out, text, length);
        else if (*text == '"' || *text == '\\' || *text == '\n')
            rc_buf_add(out, (char[]){'\\', (char)(*text == '\n' ? 'n' : *text)}, 2);
        else
            rc_buf_printf(out, "\\u%04x", length ? (unsigned)*text : 0xfffdU);
        text += length ? length : 1;
    }
}

static void put_quoted(rc_buf *out, const char *text)
{
    rc_buf_add(out, "\"", 1);
    put_escaped(out, text ? text : "");
    rc_buf_add(out, "\"", 1);
}

/* Whole numbers never get an exponent, which Go's clients would refuse. */
static void put_number(rc_buf *out, const cJSON *value)
{
    const double number = value->valuedouble;
    if (!value->valuestring && number > -9e18 && number < 9e18 &&
        (double)(int64_t)number == number) {
        rc_buf_printf(out, "%" PRId64, (int64_t)number);
        return;
    }
    char *text = rc_json_print(value, false);
    rc_buf_puts(out, text);
    free(text);
}

static void put_json(rc_buf *out, const cJSON *value)
{
    const bool object = cJSON_IsObject(value);
    if (object || cJSON_IsArray(value)) {
        rc_buf_add(out, object ? "{" : "[", 1);
        for (const cJSON *item = value->child; item; item = item->next) {
            if (item != value->child)
                rc_buf_add(out, ",", 1);
            if (object) {
                put_quoted(out, item->string);
                rc_buf_add(out, ":", 1);
            }
            put_json(out, item);
        }
        rc_buf_add(out, object ? "}" : "]", 1);
    } else if (cJSON_IsString(value)) {
        put_quoted(out, value->valuestring);
    } else if (cJSON_IsNumber(value)) {
        put_number(out, value);
    } else if (cJSON_IsBool(value)) {
        rc_buf_puts(out, cJSON_IsTrue(value) ? "true" : "false");
    } else {
        rc_buf_puts(out, "null");
    }
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the analyser loses track of va_start
static void put_argument(rc_buf *out, char directive, va_list *args)
{
    char time[DK_TIME_SIZE];
    const cJSON *json;
    switch (directive) {
    case 'q':
        put_quoted(out, va_arg(*args, const char *));
        break;
    case 'e':
        put_escaped(out, va_arg(*args, const char *));
        break;
    case 's':
        rc_buf_puts(out, va_arg(*args, const char *));
        break;
    case 'd':
        rc_buf_printf(out, "%d", va_arg(*args, int));
        break;
    case 'l':
        rc_buf_printf(out, "%" PRId64, va_arg(*args, int64_t));
        break;
    case 'b':
        rc_buf_puts(out, va_arg(*args, int) ? "true" : "false");
        break;
    case 't':
        dk_time_format(time, va_arg(*args, int64_t));
        put_quoted(out, time);
        break;
    case 'j':
    case 'o':
        json = va_arg(*args, const cJSON *);
        if (json)
            put_json(out, json);
        else
            rc_buf_puts(out, directive == 'o' ? "{}" : "null");
        break;
    default:
        assert(directive == ',');
        if (out->length > 0 && !strchr("[{", out->data[out->length - 1]))
            rc_buf_add(out, ",", 1);
    }
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

static void put_literal(rc_buf *out, const char *text, size_t length)
{
    rc_buf_add(out, text, length);
    for (char *at = out->data + out->length - length; (at = strchr(at, '\''));)
        *at = '"';
}

void dk_vput(rc_buf *out, const char *format, va_list *args)
{
    while (*format) {
        const size_t length = (size_t)(strchrnul(format, '%') - format);
        put_literal(out, format, length);
        format += length;
        if (*format) {
            put_argument(out, format[1], args);
            format += 2;
        }
    }
    assert(!out->overflowed);
}

void dk_put(rc_buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    dk_vput(out, format, &args);
    va_end(args);
}

void dk_send(rc_call *call, int status, rc_buf *out)
{
    rc_buf_add(out, "\n", 1);
    rc_call_reply(call, status, "application/json", out->data, out->length);
    rc_buf_free(out);
}

void dk_reply(rc_call *call, int status, const char *format, ...)
{
    rc_buf out = DK_TEXT;
    va_list args;
    va_start(args, format);
    dk_vput(&out, format, &args);
    va_end(args);
    dk_send(call, status, &out);
}

void dk_send_empty(rc_call *call, int status)
{
    rc_call_reply(call, status, NULL, NULL, 0);
}

void dk_stream(rc_call *call, rc_buf *out)
{
    if (out->length > 0)
        rc_call_write(call, out->data, out->length);
    rc_buf_free(out);
}

bool dk_refuse(rc_call *call, int status, const char *format, ...)
{
    if (!call)
        return false;
    va_list args;
    va_start(args, format);
    char *message = rc_vformat(format, args);
    va_end(args);
    const dk_core *core = rc_call_server(call);
    dk_refuse_exactly(call, core ? dk_refusal_status(core, call, status) : status, message);
    free(message);
    return false;
}

bool dk_refuse_exactly(rc_call *call, int status, const char *message)
{
    if (call)
        dk_reply(call, status, "{'message':%q}", message);
    return false;
}

void dk_unsupported(rc_call *call, const char *what)
{
    rc_call_unsupported(call, what);
    dk_reply(call, 501, "{'message':'%e does not support %e'}", "reapcheck's fake engine", what);
}

void dk_note_lack(rc_call *call, const char *format, ...)
{
    if (!call)
        return;
    va_list args;
    va_start(args, format);
    char *what = rc_vformat(format, args);
    va_end(args);
    rc_call_unsupported(call, what);
    free(what);
}

void dk_stream_lines(rc_call *call, rc_buf *out)
{
    for (const char *line = rc_buf_text(out), *end; *line; line = end) {
        end = strchr(line, '\n') + 1;
        rc_call_write(call, line, (size_t)(end - line));
    }
    rc_buf_free(out);
}

void dk_send_messages(rc_call *call, rc_buf *out)
{
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    dk_stream_lines(call, out);
    rc_call_end(call);
}
