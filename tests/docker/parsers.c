/* The fake engine's parsers and its index, with no engine around them. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/common/index.h"
#include "docker/common/regex.h"
#include "docker/common/reply.h"
#include "docker/process/curl.h"
#include "docker/process/process.h"
#include "scenario/names.h"
#include "support/cmocka_all.h"

#define DIGEST "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static cJSON *parse(const char *text)
{
    cJSON *json = rc_json_parse(text, strlen(text));
    assert_non_null(json);
    return json;
}

/* Frees the text. */
static void assert_made(char *text, const char *expected)
{
    assert_string_equal(text ? text : "(refused)", expected ? expected : "(refused)");
    free(text);
}

static void references_get_their_short_form(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"alpine", "alpine:latest"},
        {"docker.io/library/alpine:3", "alpine:3"},
        {"index.docker.io/a/b", "a/b:latest"},
        {"library/a/b", "library/a/b:latest"},
        {"Host.test:5000/a__b/c--d.e", "Host.test:5000/a__b/c--d.e:latest"},
        {"a:V1.x" DIGEST, "a" DIGEST},
        {"", NULL},
        {"Alpine", NULL},
        {"a:", NULL},
        {"a:.x", NULL},
        {"a//b", NULL},
        {"a-", NULL},
        {"a b", NULL},
        {"a___b", NULL},
        {"a@sha256:12", NULL},
        {"-h.test/a", NULL},
        {"a/", NULL}};
    for (size_t i = 0; i < RC_COUNT(rows); i++)
        assert_made(rc_reference_normal(rows[i][0]), rows[i][1]);
    assert_true(rc_reference_fits("docker.io/library/alpine", "alpine:3"));
    assert_true(rc_reference_fits("*", "host.test:5000/a/b:1"));
    assert_true(rc_reference_fits("alpine:3.*", "alpine:3.20"));
    assert_false(rc_reference_fits("alpine:3.*", "alpine:latest"));
    assert_false(rc_reference_fits("alp", "alpine:3"));
}

static void paths_are_cleaned(void **state)
{
    (void)state;
    static const char *const rows[][2] = {{"", "/"},
                                          {"a//b/", "/a/b"},
                                          {"/a/./b/../c", "/a/c"},
                                          {"/../..", "/"},
                                          {"/a/.../..b", "/a/.../..b"}};
    for (size_t i = 0; i < RC_COUNT(rows); i++)
        assert_made(rc_path_clean(rows[i][0]), rows[i][1]);
    assert_true(rc_path_within("/a", "/"));
    assert_true(rc_path_within("/a/b", "/a"));
    assert_false(rc_path_within("/ab", "/a"));
}

static void ports_and_signals_are_read(void **state)
{
    (void)state;
    int first;
    int last;
    assert_true(rc_port_range_parse(&first, &last, "8000-8010"));
    assert_int_equal(first, 8000);
    assert_int_equal(last, 8010);
    static const char *const bad[] = {"-1", "9-8", "1-", "65536", "1x", "123456"};
    for (size_t i = 0; i < RC_COUNT(bad); i++)
        assert_false(rc_port_range_parse(&first, &last, bad[i]));
    rc_port_key port;
    assert_true(rc_port_parse(&port, "53/UDP"));
    assert_string_equal(port.protocol, "udp");
    assert_false(rc_port_parse(&port, "53/icmp"));
    assert_int_equal(rc_signal_parse("sigwinch"), 28);
    assert_int_equal(rc_signal_parse("SYS"), 31);
    assert_int_equal(rc_signal_parse("RTMIN+3"), 37);
    assert_int_equal(rc_signal_parse("SIGRTMAX-1"), 63);
    assert_int_equal(rc_signal_parse("RTMAX+1"), 0);
    assert_int_equal(rc_signal_parse("65"), 0);
}

static void times_are_read_and_written(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"1700000000.25", "2023-11-14T22:13:20.250000000Z"},
        {"2024-02-29", "2024-02-29T00:00:00.000000000Z"},
        {"2024-02-29T10:00:00.5+02:00", "2024-02-29T08:00:00.500000000Z"},
        {"2024-02-29T10:00:00Z", "2024-02-29T10:00:00.000000000Z"},
        {"99999999999999999999", "2262-04-11T23:47:15.000000000Z"},
        {"0", "0001-01-01T00:00:00Z"}};
    int64_t time;
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        char text[DK_TIME_SIZE];
        assert_true(dk_moment_parse(&time, rows[i][0], 0));
        dk_time_format(text, time);
        assert_string_equal(text, rows[i][1]);
    }
    const int64_t now = 1700000000 * DK_SECOND;
    assert_true(dk_moment_parse(&time, "1h0.5m", now));
    assert_int_equal(time + 3630 * DK_SECOND, now);
    assert_false(dk_moment_parse(&time, "3 days", now));
    assert_false(dk_moment_parse(&time, "2024-02-29Tnoon", now));
    uint64_t ms;
    assert_true(dk_seconds_parse(&ms, ".5m"));
    assert_int_equal(ms, 30000);
    assert_false(dk_seconds_parse(&ms, "1ms"));
    assert_false(dk_seconds_parse(&ms, "1.2.3"));
}

static void the_index_agrees_with_a_scan(void **state)
{
    (void)state;
    enum {
        COUNT = 600
    };
    static dk_id ids[COUNT];
    rc_index index = {0};
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        dk_id_make(ids[i], &seed);
        if (i % 100 == 1)
            memcpy(ids[i], ids[i - 1], RC_ID_LENGTH - 2);
        rc_index_add(&index, ids[i]);
    }
    for (int gone = 0; gone < COUNT; rc_index_remove(&index, ids[gone++])) {
        static const size_t lengths[] = {1, 2, 3, 12, 62, 64};
        for (size_t i = 0; i < 2 * RC_COUNT(lengths); i++) {
            dk_id prefix = "";
            memcpy(prefix, ids[i % 2 ? gone : gone / 2], lengths[i / 2]);
            int fits = 0;
            const char *last = NULL;
            for (int other = gone; other < COUNT; other++) {
                if (strncmp(ids[other], prefix, strlen(prefix)) == 0) {
                    last = ids[other];
                    fits++;
                }
            }
            bool ambiguous;
            assert_ptr_equal(rc_index_find(&index, prefix, &ambiguous), fits == 1 ? last : NULL);
            assert_int_equal(ambiguous, fits > 1);
        }
    }
    assert_int_equal(index.branches, 0);
}

static void any_text_stays_a_json_string(void **state)
{
    (void)state;
    cJSON *json = parse("{\"a\":[1e15,0.5,null,true,\"'\"]}");
    rc_buf out = DK_TEXT;
    dk_put(&out, "[%,%q%,%d,%j,%o]", "'\"\\\n\x01\x7f\xff\xc3\xa9%s", -12, json, NULL);
    assert_made(rc_buf_take(&out), "[\"'\\\"\\\\\\n\\u0001\\u007f\\ufffd\xc3\xa9%s\",-12,"
                                   "{\"a\":[1000000000000000,0.5,null,true,\"'\"]},{}]");
    cJSON_Delete(json);
}

static void the_shell_owns_up_to_what_it_does_not_know(void **state)
{
    (void)state;
    static const char *const unknown[] = {"a | b",
                                          "a &",
                                          "a > f",
                                          "a >> /dev/null",
                                          "a >/dev/nullx",
                                          "a < f",
                                          "(a)",
                                          "$(a)",
                                          "`a`",
                                          "\"`a`\"",
                                          "a $1",
                                          "a \"$@\"",
                                          "a ${B:-c}",
                                          "a 'b",
                                          "a \"b",
                                          "a &&",
                                          "A=1 b",
                                          "if a; then b; fi",
                                          "true; while :; do b; done",
                                          "! a",
                                          "{ a; }"};
    for (size_t i = 0; i < RC_COUNT(unknown); i++) {
        if (dk_shell_knows(unknown[i]))
            fail_msg("it claims to know: %s", unknown[i]);
    }
    assert_true(dk_shell_knows(""));
    assert_true(dk_shell_knows("a 'b | c' \"$D\" e=f 2>&1 &&\n g; # (h)\n"));
}

static void an_expansion_is_bounded(void **state)
{
    (void)state;
    char *variable = rc_format("A=%0100000d", 0);
    cJSON *env = cJSON_CreateStringArray((const char *[]){variable}, 1);
    rc_buf line = DK_TEXT;
    for (int words = 1; words <= 21; words++) {
        rc_buf_puts(&line, " $A");
        dk_command command;
        const bool known = dk_shell_next(&command, &(const char *){line.data}, env, 0);
        assert_int_equal(known, words <= 20);
        if (known)
            cJSON_Delete(command.argv);
    }
    rc_buf_free(&line);
    cJSON_Delete(env);
    free(variable);
}

static void curl_is_read(void **state)
{
    (void)state;
    cJSON *args = parse("[\"-fsSXPUT\", \"--noproxy\", \"*\", \"-H\", \"A:  b\", \"-d\", \"x\","
                        "\"--data-raw\", \"y\", \"--max-time\", \"1.5\", \"--compressed\","
                        "\"--url\", \"localhost:48080/p?q=1\"]");
    dk_curl curl;
    rc_request request;
    assert_true(dk_curl_parse(&curl, &request, args->child));
    assert_true(curl.fail && curl.fail_hides && !curl.silent);
    assert_int_equal(curl.max_ms, 1500);
    assert_string_equal(request.method, "PUT");
    assert_string_equal(request.path, "/p");
    assert_string_equal(request.body.data, "x&y");
    assert_string_equal(rc_headers_get(&request.headers, "a"), "b");
    rc_request_free(&request);
    cJSON_Delete(args);

    static const char *const elsewhere[] = {
        "[]", "[\"-d\", \"x\", \"http://127.0.0.1:480800/\"]", "[\"https://127.0.0.1:48080\"]",
        "[\"-x\", \"http://127.0.0.1:48080\", \"http://example.test\"]"};
    for (size_t i = 0; i < RC_COUNT(elsewhere); i++) {
        args = parse(elsewhere[i]);
        assert_false(dk_curl_parse(&curl, &request, args->child));
        cJSON_Delete(args);
    }
}

static void arguments_are_put_into_text(void **state)
{
    (void)state;
    cJSON *argv = parse("[\"a\", \"b\", \"{{0}}\"]");
    assert_made(dk_expand_arguments("{{0}}{{1}} {{-1}} <{{3}}{{-4}}> {{x}} {{1}", argv->child),
                "ab {{0}} <> {{x}} {{1}");
    cJSON_Delete(argv);
}

static void a_pattern_matches_or_fails_or_is_undecided(void **state)
{
    (void)state;
    char deep[1001] = "";
    memset(deep, '(', 500);
    memset(deep + 500, ')', 500);
    const struct {
        const char *pattern;
        const char *text;
        bool matches;
        bool undecided;
    } rows[] = {{"y{1,9}\\.", "yy.", true, false},
                {"y{1,9}\\.", "yyy", false, false},
                {"y{999}|y", "y", true, false},
                {"y$", "y\n", false, false},
                {"((x{99}){99}){99}|y", "y", false, false},
                {"(y)\\1", "yy", false, false},
                {"y\\x6?", "y", false, false},
                {"^(y+)+$", "yyyyyyyyyyyyyyyyyyyyyyyyyyyyyy-", false, true},
                {"(?i)\\p{Lu}", "y", false, true},
                {"[:y:]", "y", false, true},
                {deep, "y", false, true}};
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        dk_regex *regex = dk_regex_new(rows[i].pattern);
        if (dk_regex_search(regex, rows[i].text) != rows[i].matches ||
            dk_regex_undecided(regex) != rows[i].undecided)
            fail_msg("%s on %s", rows[i].pattern, rows[i].text);
        dk_regex_free(regex);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_get_their_short_form),
        cmocka_unit_test(paths_are_cleaned),
        cmocka_unit_test(ports_and_signals_are_read),
        cmocka_unit_test(times_are_read_and_written),
        cmocka_unit_test(the_index_agrees_with_a_scan),
        cmocka_unit_test(any_text_stays_a_json_string),
        cmocka_unit_test(the_shell_owns_up_to_what_it_does_not_know),
        cmocka_unit_test(an_expansion_is_bounded),
        cmocka_unit_test(curl_is_read),
        cmocka_unit_test(arguments_are_put_into_text),
        cmocka_unit_test(a_pattern_matches_or_fails_or_is_undecided),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
