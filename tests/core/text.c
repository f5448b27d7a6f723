#include <stdlib.h>

#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "core/holds.h"

static void durations_are_read(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t ms;
    } good[] = {{"0ms", 0},     {"200ms", 200}, {"1.5s", 1500},   {"2 S", 2000},
                {".5m", 30000}, {"0.1ms", 1},   {"24h", 86400000}};
    static const char *const bad[] = {
        "", "5", "s", ".s", "-1s", "1.2.3s", "25h", "1d", "9999999999999s"};
    uint64_t ms;
    for (size_t i = 0; i < RC_COUNT(good); i++) {
        assert_true(rc_parse_duration(&ms, good[i].text));
        assert_int_equal(ms, good[i].ms);
    }
    for (size_t i = 0; i < RC_COUNT(bad); i++)
        assert_false(rc_parse_duration(&ms, bad[i]));
}

static void numbers_stop_at_their_limit(void **state)
{
    (void)state;
    uint64_t number;
    assert_true(rc_parse_number(&number, "255", 255));
    assert_int_equal(number, 255);
    assert_false(rc_parse_number(&number, "256", 255));
    assert_false(rc_parse_number(&number, "18446744073709551616", UINT64_MAX));
    assert_false(rc_parse_number(&number, "+1", 9));
    assert_false(rc_parse_number(&number, "", 9));
}

static void the_nearest_word_is_found(void **state)
{
    (void)state;
    static const char *const words[] = {"fail", "kill", "wait", NULL};
    assert_string_equal(rc_nearest("fial", words), "fail");
    assert_string_equal(rc_nearest("WIAT", words), "wait");
    assert_null(rc_nearest("x", words + 3));
}

static void bad_utf8_is_replaced(void **state)
{
    (void)state;
    static const char bytes[] = "a\0\xc3\xa9\xc0\x80\xed\xa0\x80\xf0\x9f\x90\xb3\xe2\x82";
#define BAD "\xef\xbf\xbd"
    char *copy = rc_utf8_copy(bytes, sizeof bytes - 1);
    assert_string_equal(copy, "a" BAD "\xc3\xa9" BAD BAD BAD BAD BAD "\xf0\x9f\x90\xb3" BAD BAD);
    free(copy);
}

static void control_characters_stay_text(void **state)
{
    (void)state;
    rc_buf out = RC_BUF(RC_KIB);
    rc_put_printable(&out, "\x1b[2J\n\xc2\x9b\xc3\xa9\xff");
    assert_string_equal(out.data, "\\x1b[2J\\x0a\\xc2\\x9b\xc3\xa9\\xff");
    rc_buf_clear(&out);
    rc_put_shell_word(&out, "a-b/c");
    rc_put_shell_word(&out, "");
    rc_put_shell_word(&out, "it's $x\n");
    assert_string_equal(out.data, "a-b/c'''it'\\''s $x'$'\\012'''");
    rc_buf_free(&out);
}

static void a_buffer_keeps_its_ceiling(void **state)
{
    (void)state;
    rc_buf out = RC_BUF(4);
    assert_true(rc_buf_puts(&out, "1234"));
    assert_false(rc_buf_puts(&out, "5"));
    assert_true(out.overflowed);
    assert_string_equal(out.data, "1234");
    rc_buf_free(&out);
}

static void a_map_keeps_its_keys_as_it_grows(void **state)
{
    (void)state;
    rc_map map = {0};
    for (int i = 0; i < 1000; i++) {
        char *key = rc_format("%d", i);
        assert_null(rc_map_put(&map, key, key));
    }
    assert_string_equal(rc_map_get(&map, "617"), "617");
    free(rc_map_remove(&map, "617"));
    assert_null(rc_map_get(&map, "617"));
    assert_int_equal(map.count, 999);
    rc_map_free(&map, free);
}

static void a_merge_patch_adds_replaces_and_removes(void **state)
{
    (void)state;
    cJSON *patch = cJSON_Parse("{\"a\":null,\"b\":{\"c\":[2],\"e\":{\"f\":null}}}");
    cJSON *result = rc_json_merge_patch(cJSON_Parse("{\"a\":1,\"b\":{\"c\":[1],\"d\":3}}"), patch);
    cJSON *expected = cJSON_Parse("{\"b\":{\"c\":[2],\"d\":3,\"e\":{}}}");
    assert_true(cJSON_Compare(result, expected, true));
    assert_null(rc_json_parse("{} x", 4));
    cJSON_Delete(patch);
    cJSON_Delete(result);
    cJSON_Delete(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read),
        cmocka_unit_test(numbers_stop_at_their_limit),
        cmocka_unit_test(the_nearest_word_is_found),
        cmocka_unit_test(bad_utf8_is_replaced),
        cmocka_unit_test(control_characters_stay_text),
        cmocka_unit_test(a_buffer_keeps_its_ceiling),
        cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
        cmocka_unit_test(a_merge_patch_adds_replaces_and_removes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
