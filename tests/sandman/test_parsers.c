/* The edges of what the engine's replies may hold: limits, odd values, and each field's check. */
#include <limits.h>

#include "docker/frames.h"
#include "docker/pull.h"
#include "orphans/reap.h"
#include "sandman/fixture.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define TEXT(text) text, strlen(text)
#define JSON(...) BYTES(#__VA_ARGS__)
#define UPGRADED "HTTP/1.1 101 UPGRADED\r\n\r\n"
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static sm_frames frames_after(const char *bytes, size_t length)
{
    sm_frames frames = {0};
    const bool goes_on = sm_frames_feed(&frames, bytes, length);

    assert_int_equal(goes_on, frames.state <= SM_FRAMES_OUTPUT);
    return frames;
}

static void each_byte_of_a_head_and_of_a_frames_header_is_checked(void **state)
{
    (void)state;
    assert_int_equal(frames_after(BYTES("HTTP/1.0 200 OK\r\n\r\n")).state, SM_FRAMES_OUTPUT);
    assert_int_equal(frames_after(BYTES("HTTP/2.0 200 OK\r\n\r\n")).state, SM_FRAMES_MALFORMED);
    assert_int_equal(frames_after(BYTES("HTTP/1.1 20 OK\r\n\r\n")).state, SM_FRAMES_MALFORMED);
    assert_int_equal(frames_after(BYTES("\r\n\r\n")).state, SM_FRAMES_MALFORMED);
    for (size_t i = 0; i < 4; i++) {
        char stream[] = UPGRADED "\1\0\0\0\0\0\0\0";
        stream[strlen(UPGRADED) + i] = 3;
        assert_int_equal(frames_after(BYTES(stream)).state, SM_FRAMES_MALFORMED);
    }
}

static void a_refusal_is_kept_up_to_its_length_however_it_is_split(void **state)
{
    static const char stream[] = "HTTP/1.1 409 No\r\nContent-Length: 6\r\n\r\nreason and more";
    sm_frames frames = {0};

    (void)state;
    for (size_t at = 0; sm_frames_feed(&frames, stream + at, 1);)
        assert_true(++at < strlen(stream));

    const sm_frames ways[] = {frames, frames_after(BYTES(stream))};
    for (size_t i = 0; i < COUNT(ways); i++) {
        assert_int_equal(ways[i].state, SM_FRAMES_REFUSED);
        assert_int_equal(ways[i].status, 409);
        assert_int_equal(ways[i].text_length, 6);
        assert_memory_equal(ways[i].text, "reason", 6);
    }
}

static void count_status(void *count, const sandman_status *status)
{
    (void)status;
    ++*(int *)count;
}

static void a_pull_ends_at_its_first_error_and_prefers_the_detail(void **state)
{
    static const char stream[] = "{\"errorDetail\": {\"message\": \"detail\"}, \"error\": \"x\"}\n"
                                 "{\"status\": \"too late\"}\n";
    int count = 0;
    const sm_progress progress = {.status = count_status, .data = &count};
    sm_pull pull = sm_pull_begin(&progress);

    (void)state;
    assert_true(sm_pull_feed(&pull, BYTES("{\"status\": \"in time\"}\n{}\n")));
    assert_false(sm_pull_feed(&pull, BYTES(stream)));
    sm_pull_end(&pull);
    assert_string_equal(pull.error.message, "detail");
    assert_int_equal(count, 1);
}

static void versions_and_ids_have_one_form(void **state)
{
    char id[SM_ID_SIZE] = "unchanged";
    int oldest = -1;
    int newest;

    (void)state;
    assert_true(sm_read_version(&oldest, &newest, JSON({"ApiVersion" : "1.9999"})));
    assert_true(oldest == 0 && newest == 9999);
    assert_false(sm_read_version(&oldest, &newest, JSON({"ApiVersion" : "1.10000"})));
    assert_false(sm_read_version(&oldest, &newest, JSON({"ApiVersion" : "2.44"})));
    assert_false(sm_read_version(&oldest, &newest, JSON({"ApiVersion" : "1.44-rc"})));

    assert_false(sm_read_id(id, BYTES("{\"Id\": \"" ID "0\"}")));
    assert_string_equal(id, "unchanged");
    assert_true(sm_read_id(id, BYTES("{\"Id\": \"" ID "\"}")));
    id[5] = '/';
    assert_false(sm_is_id(id));
}

static void a_message_that_is_no_json_ends_with_its_bytes(void **state)
{
    char message[32];

    (void)state;
    sm_read_message(message, sizeof message, "plain and beyond", 5);
    assert_string_equal(message, "plain");
}

static void an_exec_is_unstarted_running_or_ended(void **state)
{
    static const struct {
        const char *reply;
        sm_exec_state state;
    } cases[] = {
        {"{\"Running\": false, \"ExitCode\": null}", {.phase = SM_EXEC_UNSTARTED, .exit_code = -1}},
        {"{\"Running\": true, \"ExitCode\": 0}", {.phase = SM_EXEC_RUNNING}},
#define STOPPED(rest) "{\"Running\": false, " rest "}"
        {STOPPED("\"ExitCode\": 0, \"Pid\": 0, \"CanRemove\": false"),
         {.phase = SM_EXEC_UNSTARTED}},
        {STOPPED("\"ExitCode\": 0, \"Pid\": 0, \"CanRemove\": true"), {.phase = SM_EXEC_ENDED}},
        {STOPPED("\"ExitCode\": 0, \"Pid\": 9, \"CanRemove\": false"), {.phase = SM_EXEC_ENDED}},
        {STOPPED("\"ExitCode\": 127, \"Pid\": 0, \"CanRemove\": false"),
         {.phase = SM_EXEC_ENDED, .exit_code = 127}},
        {"{\"Running\": false, \"ExitCode\": 2147483647}",
         {.phase = SM_EXEC_ENDED, .exit_code = INT_MAX}},
        {"{\"Running\": false, \"ExitCode\": 4294967296}",
         {.phase = SM_EXEC_ENDED, .exit_code = -1}},
    };
    sm_exec_state found;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        memset(&found, 1, sizeof found);
        assert_true(sm_read_exec(&found, TEXT(cases[i].reply)));
        assert_int_equal(found.phase, cases[i].state.phase);
        assert_int_equal(found.exit_code, cases[i].state.exit_code);
    }
    assert_false(sm_read_exec(&found, BYTES("{}")));
}

static const char *address_in(const char *network, const char *settings)
{
    static sm_container_state container;
    char reply[512];

    snprintf(reply, sizeof reply, "{\"State\": {\"Running\": true}, \"NetworkSettings\": %s}",
             settings);
    assert_true(sm_read_container(&container, network, TEXT(reply)));
    return container.address;
}

static void an_address_is_on_the_named_network_or_else_on_loopback(void **state)
{
    static const char networks[] = "{\"Networks\": {\"first\": {\"IPAddress\": \"127.0.0.2\"},"
                                   "\"second\": {\"IPAddress\": \"127.0.0.3\"}, \"none\": {}}}";

    (void)state;
    assert_string_equal(address_in("second", networks), "127.0.0.3:48080");
    assert_string_equal(address_in("none", networks), "");
    assert_string_equal(address_in("", "{\"Ports\": {\"48080/tcp\": [{\"HostPort\": \"4\"}]}}"),
                        "127.0.0.1:4");
    assert_string_equal(
        address_in("",
                   "{\"Ports\": {\"48080/tcp\": [{\"HostPort\": \"4\"}, {\"HostPort\": \"5\"}]}}"),
        "127.0.0.1:4");
}

static void add_name(void *text, const sandman_container *container)
{
    snprintf((char *)text + strlen(text), 32, "<%s>", container->name);
}

static void a_listing_gives_only_labelled_containers_by_their_own_names(void **state)
{
#define LABELS "\"Labels\": {\"" SM_LABEL_VERSION "\": \"1\"}"
    static const char listing[] =
        "[{\"Id\": \"" ID "\", \"Names\": [7, \"bare\", \"/other/alias\", \"/own\"], " LABELS "},"
        " {\"Id\": \"" ID "\", \"Names\": [\"/unlabelled\"]},"
        " {\"Id\": \"../images/x\", \"Names\": [\"/bad-id\"], " LABELS "},"
        " {\"Id\": \"" ID "\", " LABELS "}]";
    const sm_owner self = {0};
    char names[256] = "";

    (void)state;
    assert_true(sm_read_listing(&self, add_name, names, BYTES(listing)));
    assert_false(sm_read_listing(&self, add_name, names,
                                 BYTES("{\"key\": {\"Id\": \"" ID "\", " LABELS "}}")));
    assert_string_equal(names, "<own><>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_byte_of_a_head_and_of_a_frames_header_is_checked),
        cmocka_unit_test(a_refusal_is_kept_up_to_its_length_however_it_is_split),
        cmocka_unit_test(a_pull_ends_at_its_first_error_and_prefers_the_detail),
        cmocka_unit_test(versions_and_ids_have_one_form),
        cmocka_unit_test(a_message_that_is_no_json_ends_with_its_bytes),
        cmocka_unit_test(an_exec_is_unstarted_running_or_ended),
        cmocka_unit_test(an_address_is_on_the_named_network_or_else_on_loopback),
        cmocka_unit_test(a_listing_gives_only_labelled_containers_by_their_own_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
