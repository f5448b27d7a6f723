#include "scenario/scenario.h"
#include "core/holds.h"
#include "scenario/rule.h"

static rc_error error;

static rc_scenario *read_text(const char *text)
{
    rc_doc *doc = rc_doc_parse("dir/s.json", text, strlen(text), &error);
    rc_scenario *scenario = doc ? rc_scenario_from_doc(doc, NULL, &error) : NULL;
    rc_doc_free(doc);
    return scenario;
}

static void every_key_is_kept(void **state)
{
    (void)state;
    rc_scenario *scenario = read_text(
        "{\"format\": 1, \"about\": \"a\", \"source\": \"s\", \"faults\": [\"*: hang\"],"
        " \"world\": {}, \"driver\": {}, \"allow\": [\"volume:x*\"], \"best_effort\": true,"
        " \"program\": \"required\", \"expect\": {\"exit\": [0, 1], \"output\": [\"a+\"],"
        " \"calls\": {\"exec.*\": \"1..2\"}, \"verdict\": \"clean\"}}");
    assert_non_null(scenario);
    assert_string_equal(scenario->name, "s");
    assert_string_equal(scenario->about, "a");
    assert_string_equal(scenario->source, "s");
    assert_int_equal(scenario->rules.count, 1);
    assert_int_equal(scenario->allow.count, 1);
    assert_true(scenario->world && scenario->driver && scenario->expect && scenario->best_effort);
    assert_int_equal(scenario->subject, RC_PROGRAM_REQUIRED);
    rc_scenario_free(scenario);
}

static void mistakes_are_placed(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"\"falts\": []", "unknown key \"falts\"; did you mean \"faults\"?"},
        {"\"faults\": \"*: hang\"", "must be a list of strings"},
        {"\"faults\": [\"*: hnag\"]", "did you mean \"hang\"?"},
        {"\"allow\": [\"volumes\"]", "did you mean \"volume\"?"},
        {"\"allow\": [\"volume:\"]", "must follow the colon"},
        {"\"program\": \"require\"", "did you mean \"required\"?"},
        {"\"world\": \"absent.json\"", "cannot read dir/absent.json"},
        {"\"world\": {\"imgaes\": []}", "did you mean \"images\"?"},
        {"\"driver\": {\"expect\": {\"exti\": 1}}", "did you mean \"exit\"?"},
        {"\"expect\": {\"exit\": 256}", "from 0 to 255"},
        {"\"expect\": {\"exit\": []}", "lists no status"},
        {"\"expect\": {\"exit\": \"non-zero\"}", "did you mean \"nonzero\"?"},
        {"\"expect\": {\"output\": \"(\"}", "no extended regular expression"},
        {"\"expect\": {\"calls\": {\"exec.strat\": 1}}", "did you mean \"exec.start\"?"},
        {"\"expect\": {\"calls\": {\"*\": \"3..2\"}}", "a count of calls"},
        {"\"expect\": {\"calls\": {\"*\": -1}}", "a count of calls"},
        {"\"expect\": {\"verdict\": \"leak\"}", "unknown value"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        rc_buf text = RC_BUF(RC_KIB);
        rc_buf_printf(&text, "{\n\"format\": 1,\n%s\n}", rows[i][0]);
        assert_null(read_text(text.data));
        assert_holds(error.text, "dir/s.json:3: ");
        assert_holds(error.text, rows[i][1]);
        rc_buf_free(&text);
    }
    assert_null(read_text("{\"new\": 1, \"format\": 2}"));
    assert_holds(error.text, "this version reads format 1");
}

static void a_scenario_may_have_1000_rules(void **state)
{
    (void)state;
    rc_scenario *scenario = rc_scenario_new("s");
    for (int i = 0; i < 1000; i++)
        assert_true(rc_rules_add(&scenario->rules, "system.ping: hang", &error));
    assert_false(rc_rules_add(&scenario->rules, "system.ping: hang", &error));
    assert_holds(error.text, "more than 1000 rules");
    rc_scenario_free(scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_kept),
        cmocka_unit_test(mistakes_are_placed),
        cmocka_unit_test(a_scenario_may_have_1000_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
