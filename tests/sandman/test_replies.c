/* Reading replies, from bytes alone. */
#include "caido/replies.h"
#include "docker/frames.h"
#include "docker/pull.h"
#include "docker/replies.h"
#include "sandman/fixture.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define UPGRADED "HTTP/1.1 101 UPGRADED\r\nUpgrade: tcp\r\n\r\n"

/* JSON is written here with ' for ". */
static const char *json(const char *text)
{
    static char out[1024];

    snprintf(out, sizeof out, "%s", text);
    for (char *quote = out; (quote = strchr(quote, '\''));)
        *quote = '"';
    return out;
}

#define JSON(text) json(text), strlen(text)

static void frames_are_read_however_they_are_split(void **state)
{
    static const char stream[] = UPGRADED "\1\0\0\0\0\0\0\3out"
                                          "\1\0\0\0\0\0\0\0"
                                          "\2\0\0\0\0\0\0\3err"
                                          "\1\0\0\0\0\0\0\3put";
    const size_t length = sizeof stream - 1;

    (void)state;
    for (size_t piece = 1; piece <= length; piece++) {
        output out = {0};
        sm_frames frames = {.output = keep_output, .output_data = &out};
        for (size_t at = 0; at < length; at += piece)
            assert_true(
                sm_frames_feed(&frames, stream + at, piece < length - at ? piece : length - at));
        assert_true(sm_frames_complete(&frames));
        assert_string_equal(out.text[SANDMAN_STDOUT], "output");
        assert_string_equal(out.text[SANDMAN_STDERR], "err");
    }
}

static sm_frames_state state_after(const char *bytes, size_t length)
{
    sm_frames frames = {0};

    sm_frames_feed(&frames, bytes, length);
    assert_false(sm_frames_complete(&frames));
    return frames.state;
}

static void a_stream_that_is_cut_or_wrong_is_not_complete(void **state)
{
    static const char endless_head[5000];

    (void)state;
    assert_int_equal(state_after(BYTES("HTTP/1.1 101")), SM_FRAMES_HEAD);
    assert_int_equal(state_after(BYTES(UPGRADED "\1\0\0")), SM_FRAMES_OUTPUT);
    assert_int_equal(state_after(BYTES(UPGRADED "\1\0\0\0\xff\xff\xff\xffx")), SM_FRAMES_OUTPUT);
    assert_int_equal(state_after(BYTES(UPGRADED "plain text")), SM_FRAMES_MALFORMED);
    assert_int_equal(state_after(BYTES("SSH-2.0\r\n\r\n")), SM_FRAMES_MALFORMED);
    assert_int_equal(state_after(BYTES(endless_head)), SM_FRAMES_MALFORMED);
    assert_int_equal(state_after(BYTES("HTTP/1.1 500 No\r\n\r\n")), SM_FRAMES_REFUSED);
    assert_int_equal(state_after(BYTES("HTTP/1.1 409 No\r\ncontent-length: -1\r\n\r\nwhy")),
                     SM_FRAMES_REFUSAL);
}

static void keep_status(void *text, const sandman_status *status)
{
    const size_t used = strlen(text);

    snprintf((char *)text + used, 256 - used, "%s %d/%d;", status->text, (int)status->done,
             (int)status->total);
}

static void a_pull_is_read_however_it_is_split(void **state)
{
    const char *stream =
        json("{'status':'Down\\u001b','id':'a1','progressDetail':{'current':5,'total':9}}\r\n"
             "not JSON\n{'status':'Done','progressDetail':{'current':-1,'total':1e99}}\n"
             "{'error':'no space'}");
    const size_t length = strlen(stream);

    (void)state;
    for (size_t piece = 1; piece <= length; piece++) {
        char seen[256] = "";
        const sm_progress progress = {.status = keep_status, .data = seen};
        sm_pull pull = sm_pull_begin(&progress);
        for (size_t at = 0; at < length; at += piece)
            sm_pull_feed(&pull, stream + at, piece < length - at ? piece : length - at);
        sm_pull_end(&pull);
        assert_string_equal(seen, "a1: Down 5/9;Done 0/0;");
        assert_string_equal(pull.error.message, "no space");
    }
}

static void the_address_and_the_port_come_from_one_binding(void **state)
{
    static const char *const cases[][2] = {
        {"[{'HostIp':'::','HostPort':'6'},{'HostIp':'0.0.0.0','HostPort':'4'}]", "127.0.0.1:4"},
        {"[{'HostIp':'::','HostPort':'6'},{'HostIp':'0.0.0.0','HostPort':''}]", "[::1]:6"},
        {"[{'HostIp':'127.0.0.2','HostPort':'65535'}]", "127.0.0.2:65535"},
        {"[{'HostIp':'127.0.0.1','HostPort':'65536'}]", ""},
        {"[{'HostIp':'name.test/','HostPort':'80'}]", ""},
        {"[null, 3]", ""},
        {"null", ""},
    };
    sm_container_state container;
    char reply[512];

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        snprintf(reply, sizeof reply,
                 "{'State':{'Running':true},'NetworkSettings':{'Ports':{'48080/tcp':%s}}}",
                 cases[i][0]);
        assert_true(sm_read_container(&container, "", JSON(reply)));
        assert_string_equal(container.address, cases[i][1]);
    }
    assert_true(sm_read_container(&container, "0a1b",
                                  JSON("{'State':{'Running':true},'NetworkSettings':{'Networks':{"
                                       "'lab':{'IPAddress':'','GlobalIPv6Address':'::1'}}}}")));
    assert_string_equal(container.address, "[::1]:48080");
    assert_false(sm_read_container(&container, "", JSON("{'State':{}}")));
    assert_false(sm_read_container(&container, "", JSON("{'State':{'Running':true},")));
}

static void a_message_is_one_printable_line(void **state)
{
    char message[16];

    (void)state;
    sm_read_message(message, sizeof message, JSON("{'message':'a\\nb\\u009b\\u00e9'}"));
    assert_string_equal(message, "a b  \xc3\xa9");
    sm_read_message(message, sizeof message, BYTES("page not found\xe2\x82\xac"));
    assert_string_equal(message, "page not found?");
    sm_read_message(message, sizeof message, NULL, 0);
    assert_string_equal(message, "");
}

static void a_graphql_call_fails_in_three_ways_and_shows_no_token(void **state)
{
    static const char *const cases[][2] = {
        {"{'errors':[{'message':'bad'}]}", "Caido answered with an error: bad"},
        {"{'data':{'call':{'error':{'__typename':'Other'}}}}", "Caido refused: Other"},
        {"{'data':{'call':{'value':null}}}", "call gave nothing usable"},
        {"{'data':{'call':{'value':'a\\r\\nHeader: b'}}}", "call gave nothing usable"},
        {"{'errors':[{'message':'bad SECRET'}]}", "Caido answered with an error: (withheld)"},
        {"{'errors':[{'message':'bad NEW'}],'data':{'call':{'value':'NEW'}}}",
         "Caido answered with an error: (withheld)"},
        {"<html>", "the reply cannot be read"},
    };
    const char *const *path = LIST("call", "value");
    char value[64];

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_false(sm_read_graphql(value, sizeof value, path, "SECRET", JSON(cases[i][0])));
        assert_string_equal(value, cases[i][1]);
    }
    assert_true(sm_read_graphql(value, sizeof value, path, "",
                                JSON("{'errors':[],'data':{'call':{'error':null,'value':'v'}}}")));
    assert_string_equal(value, "v");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_read_however_they_are_split),
        cmocka_unit_test(a_stream_that_is_cut_or_wrong_is_not_complete),
        cmocka_unit_test(a_pull_is_read_however_it_is_split),
        cmocka_unit_test(the_address_and_the_port_come_from_one_binding),
        cmocka_unit_test(a_message_is_one_printable_line),
        cmocka_unit_test(a_graphql_call_fails_in_three_ways_and_shows_no_token),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
