/* Each callback that makes an event pauses the parser. */
#include "wire/http.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "wire/parser.h"

typedef enum state {
    IN_HEAD,
    IN_BODY,
    END_IS_DUE, /* the message has all been parsed, and RC_HTTP_END is the next event */
    ENDED,
} state;

struct rc_http {
    rc_parser parser;
    rc_http_side side;
    rc_http_head head;
    rc_buf target;
    rc_buf name;
    rc_buf value;
    bool in_value;
    state state;
    size_t head_size;
    rc_http_step step;
    bool in_request_line;
    char last_in_line;
};

static int stop_with(rc_parser *parser, rc_http_event event)
{
    rc_http *http = parser->data;
    http->step.event = event;
    return rc_parser_pause(parser);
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

static int on_target(rc_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    return rc_buf_add(&http->target, data, length) ? 0 : -1;
}

static int on_name(rc_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    if (http->in_value)
        store_header(http);
    return rc_buf_add(&http->name, data, length) ? 0 : -1;
}

static int on_value(rc_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    http->in_value = true;
    return rc_buf_add(&http->value, data, length) ? 0 : -1;
}

static bool has_body(rc_http_side side, const rc_http_head *head)
{
    if (side == RC_HTTP_REQUESTS)
        return head->chunked || head->length > 0;
    const bool never = head->status / 100 == 1 || head->status == 204 || head->status == 304;
    return side == RC_HTTP_RESPONSES && !never && (!head->has_length || head->length > 0);
}

static int on_head(rc_parser *parser)
{
    rc_http *http = parser->data;
    rc_http_head *head = &http->head;
    assert(http->state == IN_HEAD);
    store_header(http);
    head->method = rc_parser_method(parser);
    head->target = rc_buf_text(&http->target);
    head->status = (int)parser->status_code;
    head->chunked = (parser->flags & F_CHUNKED) != 0;
    head->has_length = !head->chunked && (parser->flags & RC_PARSER_HAS_LENGTH) != 0;
    head->length = head->has_length ? parser->content_length : 0;
    head->upgrade = parser->upgrade;
    head->knows_chunks = parser->http_major * 10 + parser->http_minor >= 11;
    head->keep_alive = rc_parser_keeps_alive(parser);
    http->state = has_body(http->side, head) ? IN_BODY : END_IS_DUE;
    return stop_with(parser, RC_HTTP_HEAD);
}

static int on_body(rc_parser *parser, const char *data, size_t length)
{
    rc_http *http = parser->data;
    assert(http->state == IN_BODY);
    if (length == 0) /* llhttp, when the bytes end just after a chunk's size */
        return 0;
    http->step.body = data;
    http->step.body_length = length;
    if (http->head.has_length && parser->content_length == 0)
        http->state = END_IS_DUE;
    return stop_with(parser, RC_HTTP_BODY);
}

static int on_end(rc_parser *parser)
{
    rc_http *http = parser->data;
    assert(http->state == IN_BODY);
    http->state = ENDED;
    return stop_with(parser, RC_HTTP_END);
}

static const rc_parser_settings settings = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_end,
};

static void begin_message(rc_http *http)
{
    rc_parser_init(&http->parser, &settings, http->side == RC_HTTP_REQUESTS, http);
    store_header(http);
    rc_vec_free(&http->head.headers, free);
    rc_buf_clear(&http->target);
    http->head = (rc_http_head){0};
    http->state = IN_HEAD;
    http->head_size = 0;
    http->in_request_line = http->side == RC_HTTP_REQUESTS;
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

/* Callers get whole events: the byte that the parser left is counted as used, and fed from here. */
static void finish_head(rc_http *http)
{
    const rc_http_step kept = http->step;
    size_t used;
    if (http->state == IN_BODY)
        rc_parser_run(&http->parser, &settings, "\n", 1, &used);
    http->step = kept;
    http->step.used++;
}

/* Docker takes a request line that ends in a bare line feed, or has bytes beyond ASCII in its
 * target. llhttp does not, so the parser is given the missing return, and a stand-in for those. */
static const char *feed_odd_byte(rc_http *http, char byte)
{
    const size_t before = http->target.length;
    const char *text = byte != '\n' ? "~" : http->last_in_line == '\r' ? "\n" : "\r\n";
    size_t used;
    const char *problem = rc_parser_run(&http->parser, &settings, text, strlen(text), &used);
    if (byte == '\n')
        http->in_request_line = before == 0; /* blank lines may come first */
    else if (http->target.length > before)
        http->target.data[before] = byte;
    return problem;
}

/* Returns what is wrong with the bytes, or NULL. No event falls inside a request line. */
static const char *feed_bytes(rc_http *http, const char *data, size_t length)
{
    const char *problem = NULL;
    size_t at = 0;
    size_t used = 0;
    while (http->in_request_line && at < length && !problem) {
        size_t plain = 0;
        while (at + plain < length && data[at + plain] != '\n' && isascii(data[at + plain]))
            plain++;
        problem = plain ? rc_parser_run(&http->parser, &settings, data + at, plain, &used)
                        : feed_odd_byte(http, data[at]);
        at += plain ? plain : 1;
        http->last_in_line = data[at - 1];
    }
    used = 0;
    if (at < length && !problem)
        problem = rc_parser_run(&http->parser, &settings, data + at, length - at, &used);
    http->step.used = at + used;
    return problem;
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
    const char *problem = feed_bytes(http, data, length);
    if (problem)
        return refuse(400, problem);
    if (http->step.event == RC_HTTP_HEAD && RC_PARSER_PAUSES_EARLY)
        finish_head(http);
    else if (http->step.event == RC_HTTP_BODY && http->state == END_IS_DUE)
        http->step.used = (size_t)(http->step.body - data) + http->step.body_length;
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
