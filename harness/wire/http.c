/* The one file that knows http-parser. Each callback that makes an event pauses the parser. */
#include "wire/http.h"

#include <assert.h>
#include <http_parser.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef enum state {
    IN_HEAD,
    IN_BODY,
    END_IS_DUE, /* the message has all been parsed, and RC_HTTP_END is the next event */
    ENDED,
} state;

struct rc_http {
    http_parser parser;
    rc_http_side side;
    rc_http_head head;
    rc_buf target;
    rc_buf name;
    rc_buf value;
    bool in_value;
    state state;
    size_t head_size;
    rc_http_step step;
};

static int stop_with(http_parser *parser, rc_http_event event)
{
    rc_http *http = parser->data;
    http->step.event = event;
    http_parser_pause(parser, 1);
    return 0;
}

static void store_header(rc_http *http)
{
    while (http->value.length > 0 && strchr(" \t", http->value.data[http->value.length - 1]))
        http->value.data[--http->value.length] = '\0';
    if (http->in_value && http->state == IN_HEAD) /* trailers are dropped */
        rc_pairs_add(&http->head.headers, rc_buf_text(&http->name), rc_buf_text(&http->value));
    rc_buf_clear(&http->name);
    rc_buf_clear(&http->value);
    http->in_value = false;
}

static int on_target(http_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    return !rc_buf_add(&http->target, data, length);
}

static int on_name(http_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    if (http->in_value)
        store_header(http);
    return !rc_buf_add(&http->name, data, length);
}

static int on_value(http_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    http->in_value = true;
    return !rc_buf_add(&http->value, data, length);
}

static bool has_body(rc_http_side side, const rc_http_head *head)
{
    if (side == RC_HTTP_REQUESTS)
        return head->chunked || head->length > 0;
    const bool never = head->status / 100 == 1 || head->status == 204 || head->status == 304;
    return side == RC_HTTP_RESPONSES && !never && (!head->has_length || head->length > 0);
}

static int on_head(http_parser *parser)
{
    rc_http *http = parser->data;
    rc_http_head *head = &http->head;
    assert(http->state == IN_HEAD);
    store_header(http);
    head->method = http_method_str((enum http_method)parser->method);
    head->target = rc_buf_text(&http->target);
    head->status = (int)parser->status_code;
    head->chunked = (parser->flags & F_CHUNKED) != 0;
    head->has_length = !head->chunked && parser->content_length != ULLONG_MAX;
    head->length = head->has_length ? parser->content_length : 0;
    head->upgrade = parser->upgrade;
    head->knows_chunks = parser->http_major * 10 + parser->http_minor >= 11;
    head->keep_alive = http_should_keep_alive(parser);
    http->state = has_body(http->side, head) ? IN_BODY : END_IS_DUE;
    return stop_with(parser, RC_HTTP_HEAD);
}

static int on_body(http_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    assert(http->state == IN_BODY);
    http->step.body = data;
    http->step.body_length = length;
    if (http->head.has_length && parser->content_length == 0)
        http->state = END_IS_DUE;
    return stop_with(parser, RC_HTTP_BODY);
}

static int on_end(http_parser *parser)
{
    rc_http *http = parser->data;
    assert(http->state == IN_BODY);
    http->state = ENDED;
    return stop_with(parser, RC_HTTP_END);
}

static const http_parser_settings settings = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_end,
};

static void begin_message(rc_http *http)
{
    http_parser_init(&http->parser, http->side == RC_HTTP_REQUESTS ? HTTP_REQUEST : HTTP_RESPONSE);
    http->parser.data = http;
    store_header(http);
    rc_vec_free(&http->head.headers, free);
    rc_buf_clear(&http->target);
    http->head = (rc_http_head){0};
    http->state = IN_HEAD;
    http->head_size = 0;
}

rc_http *rc_http_new(rc_http_side side)
{
    rc_http *http = rc_alloc(sizeof *http);
    http->side = side;
    http->target = http->name = http->value = RC_BUF(RC_HEAD_MAX);
    begin_message(http);
    return http;
}

void rc_http_free(rc_http *http)
{
    if (!http)
        return;
    rc_vec_free(&http->head.headers, free);
    rc_buf_free(&http->target);
    rc_buf_free(&http->name);
    rc_buf_free(&http->value);
    free(http);
}

static rc_http_step refuse(int status, const char *problem)
{
    return (rc_http_step){.event = RC_HTTP_ERROR, .status = status, .problem = problem};
}

/* A paused parser leaves the last byte of a head, or of a body of known length, to be fed again.
 * Callers get whole events instead: that byte is counted as used, and fed from here. */
static void feed_last_byte(rc_http *http)
{
    const rc_http_step kept = http->step;
    http_parser_pause(&http->parser, 0);
    if (http->state == IN_BODY)
        http_parser_execute(&http->parser, &settings, "\n", 1);
    http->step = kept;
}

rc_http_step rc_http_feed(rc_http *http, const char *data, size_t length)
{
    if (http->state == ENDED)
        begin_message(http);
    if (http->state == END_IS_DUE) {
        http->state = ENDED;
        return (rc_http_step){.event = RC_HTTP_END};
    }
    if (length == 0)
        return (rc_http_step){.event = RC_HTTP_MORE};
    const bool in_head = http->state == IN_HEAD;
    if (in_head && length > RC_HEAD_MAX - http->head_size)
        length = RC_HEAD_MAX - http->head_size;

    http->step = (rc_http_step){.event = RC_HTTP_MORE};
    if (HTTP_PARSER_ERRNO(&http->parser) == HPE_PAUSED)
        http_parser_pause(&http->parser, 0);
    http->step.used = http_parser_execute(&http->parser, &settings, data, length);
    const enum http_errno outcome = HTTP_PARSER_ERRNO(&http->parser);
    if (outcome != HPE_OK && outcome != HPE_PAUSED)
        return refuse(400, http_errno_description(outcome));
    if (http->step.event == RC_HTTP_HEAD) {
        http->step.used++;
        feed_last_byte(http);
    } else if (http->step.event == RC_HTTP_BODY && http->state == END_IS_DUE) {
        http->step.used = (size_t)(http->step.body - data) + http->step.body_length;
    }
    if (in_head)
        http->head_size += http->step.used;
    if (http->state == IN_HEAD && http->head_size == RC_HEAD_MAX)
        return refuse(431, "the request's headers are larger than 64 KiB");
    assert(http->step.used <= length);
    return http->step;
}

rc_http_head *rc_http_get_head(rc_http *http)
{
    return &http->head;
}

const char *rc_http_reason(int status)
{
    const char *reason = http_status_str((enum http_status)status);
    return reason[0] == '<' ? "Status" : reason;
}
