#include <stdlib.h>

#include "core/holds.h"
#include "report/report.h"
#include "report/words.h"
#include "result/judge.h"

static rc_result *leak_with_an_attempt(void)
{
    rc_result *result = rc_result_new("run");
    rc_entry attempt = {
        .seq = 2,
        .call = {RC_CALL_CONTAINER_DELETE, RC_OUTCOME_FAILED, .status = 409, .query = "v=1"}};
    const rc_vec attempts = {.items = (void *[]){&attempt}, .count = 1};
    rc_vec_push(&result->trace, rc_entry_copy(&attempt));
    rc_vec_push(&result->secrets, rc_strdup("survived"));
    rc_vec_push(&result->program.argv, rc_strdup(""));
    result->program.output = rc_strdup("it survived\n");
    rc_result_add_rule(result, &(rc_rule_result){"container.delete: fail 409", .fired = true});
    rc_result_add_survivor(result,
                           &(rc_survivor){RC_RESOURCE_CONTAINER, .id = "c", .attempts = attempts});
    rc_judge(result, &(rc_criteria){0});
    return result;
}

static void a_result_crosses_as_data_and_is_masked_only_on_the_way_out(void **state)
{
    (void)state;
    rc_result *sent = leak_with_an_attempt();
    rc_buf bytes = RC_BUF(RC_MIB);
    rc_result_encode(&bytes, sent);
    rc_result *received = rc_result_decode(bytes.data, bytes.length);
    cJSON *before = rc_report_run(sent);
    rc_result_free(sent);
    cJSON *after = rc_report_run(received);
    assert_true(cJSON_Compare(before, after, true));
    assert_string_equal(rc_first_reason(after), "1 container survived, though removal was tried");
    assert_string_equal(rc_json_string(rc_json_get(after, "program"), "output", ""),
                        "it [redacted]\n");
    assert_string_equal(received->program.output, "it survived\n");
    assert_int_equal(((rc_reason *)received->reasons.items[0])->code, RC_REASON_LEAKED_TRIED);
    for (size_t length = 0; length < bytes.length; length++)
        assert_null(rc_result_decode(bytes.data, length));
    cJSON_Delete(before);
    cJSON_Delete(after);
    rc_result_free(received);
    rc_buf_free(&bytes);
}

static void every_field_that_a_wording_names_is_filled_in(void **state)
{
    (void)state;
#define REASON(id, verdict, wording) wording,
#define NOTE(id, wording) wording,
    static const char *const wordings[] = {RC_REASONS(REASON) RC_NOTES(NOTE) RC_GUESSES(NOTE)};
    const rc_reason values = {.number = 2, .seq = 3, .subject = "s", .detail = "d"};
    for (size_t i = 0; i < RC_COUNT(wordings); i++) {
        for (const char *at = wordings[i]; (at = strchr(at, '{')); at++) {
            char *field = rc_strndup(at, strcspn(at, "}") + 1);
            rc_buf text = RC_BUF(RC_KIB);
            rc_put_wording(&text, field, &values);
            if (text.length == 0)
                fail_msg("%s is no field, in: %s", field, wordings[i]);
            rc_buf_free(&text);
            free(field);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_crosses_as_data_and_is_masked_only_on_the_way_out),
        cmocka_unit_test(every_field_that_a_wording_names_is_filled_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
