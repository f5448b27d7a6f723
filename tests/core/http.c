#include <stdlib.h>

#include "call/types.h"
#include "core/holds.h"
#include "wire/http.h"

static void describe_step(rc_buf *out, rc_http *http, const rc_http_step *step)
{
    const rc_http_head *head = rc_http_get_head(http);
    const char *mark = rc_headers_get(&head->headers, "x-mark");
    if (step->event == RC_HTTP_HEAD && head->status)
        rc_buf_printf(out, "<%d>", head->status);
    else if (step->event == RC_HTTP_HEAD)
        rc_buf_printf(out, "<%s %.20s|%s>", head->method, head->target, mark ? mark : "");
    else if (step->event == RC_HTTP_BODY)
        rc_buf_add(out, step->body, step->body_length);
    else if (step->event == RC_HTTP_END)
        rc_buf_puts(out, ";");
    else if (step->event == RC_HTTP_ERROR)
        rc_buf_printf(out, "!%d", step->status);
}

/* The events of `text`, fed in pieces of one size. */
static char *describe(rc_http_side side, const char *text, size_t piece)
{
    rc_http *http = rc_http_new(side);
    rc_buf out = RC_BUF(RC_KIB);
    rc_http_step step = {.event = RC_HTTP_MORE};
    for (size_t left = strlen(text); left > 0 && step.event != RC_HTTP_ERROR;) {
        size_t length = piece < left ? piece : left;
        left -= length;
        do {
            step = rc_http_feed(http, text, length);
            describe_step(&out, http, &step);
            text += step.used;
            length -= step.used;
        } while (step.event != RC_HTTP_MORE && step.event != RC_HTTP_ERROR);
    }
    rc_http_free(http);
    return rc_buf_take(&out);
}

static void assert_events(rc_http_side side, const char *text, const char *expected)
{
    const size_t length = strlen(text);
    for (size_t piece = 1; piece <= length; piece = piece < 300 ? piece + 1 : piece * 2) {
        char *events = describe(side, text, piece);
        assert_string_equal(events, expected);
        free(events);
    }
}

static void requests_parse_however_they_are_split(void **state)
{
    (void)state;
    assert_events(RC_HTTP_REQUESTS,
                  "GET /a HTTP/1.1\r\nEmpty:\r\nX-Mark:  one \r\n\r\n"
                  "POST /b HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"
                  "PUT /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                  "2\r\nde\r\n1\r\nf\r\n0\r\nX-Mark: trailer\r\n\r\n"
                  "POST /d HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n"
                  "Content-Length: 2\r\n\r\n{}"
                  "DELETE /e HTTP/1.0\n\n",
                  "<GET /a|one>;<POST /b|>abc;<PUT /c|>def;<POST /d|>{};<DELETE /e|>;");
    assert_events(RC_HTTP_REQUESTS, "\x16\x03\x01 hello", "!400");
    assert_events(RC_HTTP_REQUESTS, "GET / HTTP/1.1\r\nContent-Length: x\r\n\r\n", "!400");
}

/* Docker takes each of these, and so must both of the libraries that the parser may be built on. */
static void loose_spellings_are_taken(void **state)
{
    (void)state;
    assert_events(RC_HTTP_REQUESTS, "\r\nGET /a HTTP/1.2\nX-Mark: \xc3\xa9\n\n",
                  "<GET /a|\xc3\xa9>;");
    assert_events(RC_HTTP_REQUESTS, "GET /a?f={\"b\":[1]}|^ HTTP/1.1\r\n\r\n",
                  "<GET /a?f={\"b\":[1]}|^|>;");
    assert_events(RC_HTTP_REQUESTS, "GET /\xc3\xa9?\xc3\xa9 HTTP/1.1\r\n\r\n",
                  "<GET /\xc3\xa9?\xc3\xa9|>;");
    assert_events(RC_HTTP_REQUESTS,
                  "PUT /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
                  "1 \r\na\r\n1;b=c\r\nd\r\n0\r\n\r\n",
                  "<PUT /c|>ad;");
    assert_events(RC_HTTP_RESPONSES, "HTTP/1.1 299\r\nContent-Length: 0\r\n\r\n", "<299>;");
    assert_events(RC_HTTP_RESPONSES, "HTTP/1.1 200 OK\nContent-Length: 1\n\na", "<200>a;");
    assert_events(RC_HTTP_REQUESTS, "G\xc3T / HTTP/1.1\r\n\r\n", "!400");
    assert_events(RC_HTTP_REQUESTS, "GET / HTTP/1.\xc3\r\n\r\n", "!400");
}

static void any_status_has_words(void **state)
{
    (void)state;
    assert_string_equal(rc_http_reason(404), "Not Found");
    assert_string_equal(rc_http_reason(499), "Status");
    assert_string_equal(rc_http_reason(599), "Status");
}

static void responses_end_as_their_heads_say(void **state)
{
    (void)state;
    assert_events(RC_HTTP_RESPONSES,
                  "HTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\na"
                  "HTTP/1.1 200 OK\r\n\r\nto the end",
                  "<204>;<200>a;<200>to the end");
    assert_events(RC_HTTP_RESPONSES, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab", "<200>ab");
    assert_events(RC_HTTP_HEAD_RESPONSES, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "<200>;");
}

static void a_head_may_have_64_kib(void **state)
{
    (void)state;
    static const char frame[] = "GET / HTTP/1.1\r\nA: \r\n\r\n";
    for (int extra = 0; extra <= 1; extra++) {
        char *text = rc_format("GET / HTTP/1.1\r\nA: %0*d\r\n\r\n",
                               (int)(RC_HEAD_MAX - strlen(frame)) + extra, 0);
        char *events = describe(RC_HTTP_REQUESTS, text, 5000);
        assert_string_equal(events, extra ? "!431" : "<GET /|>;");
        free(events);
        free(text);
    }
}

static void a_query_is_read_as_the_engine_does(void **state)
{
    (void)state;
    rc_request request;
    rc_request_init(&request, "GET", "http://d/a%2Fb+c%00?x=1+%32&&bare&force=False&v=yes&x=%z%4");
    assert_string_equal(request.path, "/a/b+c%00");
    assert_string_equal(rc_request_param(&request, "x"), "1 2");
    assert_string_equal(rc_request_param(&request, "bare"), "");
    assert_false(rc_request_flag(&request, "force"));
    assert_false(rc_request_flag(&request, "absent"));
    assert_true(rc_request_flag(&request, "v"));
    rc_request_free(&request);
}

static void requests_get_their_names(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"HEAD", "/_ping", "system.ping  "},
        {"POST", "/v1.41/containers/create?name=a", "container.create  1.41"},
        {"GET", "/containers/json", "container.list  "},
        {"GET", "/containers/json/json", "container.inspect json "},
        {"DELETE", "/v1.56/containers//web", "container.delete /web 1.56"},
        {"DELETE", "/containers/a/b", "system.other  "},
        {"DELETE", "/containers/", "system.other  "},
        {"GET", "/images/example.org:5000/a/b:1/json", "image.inspect example.org:5000/a/b:1 "},
        {"GET", "/networks/", "network.list  "},
        {"GET", "/volumes/data", "volume.inspect data "},
        {"PATCH", "/version", "system.other  "},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        rc_request request;
        rc_request_init(&request, rows[i][0], rows[i][1]);
        const rc_route route = rc_route_request(&request);
        char *found = rc_format("%s %s %s", rc_calls[route.type].name,
                                route.target ? route.target : "", route.version);
        assert_string_equal(found, rows[i][2]);
        free(found);
        free(route.target);
        rc_request_free(&request);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_parse_however_they_are_split),
        cmocka_unit_test(loose_spellings_are_taken),
        cmocka_unit_test(any_status_has_words),
        cmocka_unit_test(responses_end_as_their_heads_say),
        cmocka_unit_test(a_head_may_have_64_kib),
        cmocka_unit_test(a_query_is_read_as_the_engine_does),
        cmocka_unit_test(requests_get_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
