#include "scenario/rule.h"
#include "core/holds.h"

static rc_error error;

static void assert_spelling(const char *text, const char *expected)
{
    rc_rule *rule = rc_rule_parse(text, &error);
    if (!rule) {
        fail_msg("%s", error.text);
        return;
    }
    assert_string_equal(rule->spelling, expected);
    rc_rule_free(rule);
}

static void rules_have_one_spelling(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"container.inspect:ports none", "container.inspect: ports none"},
        {" CAIDO.Login @ 1 .. 9 : FAIL\t503 ", "caido.login@1..9: fail 503"},
        {"container.create@1..1:apply,drop RESET", "container.create@1: apply, drop"},
        {"*@1+: fail", "*: fail 500"},
        {"exec.*@2+:\xc2\xa0stream FLOOD", "exec.*@2+: stream flood"},
        {"container.delete: cancel int, cancel SIGTERM, cancel hup, kill, abandon",
         "container.delete: cancel, cancel TERM, cancel HUP, kill, abandon"},
        {"container.create: WAIT Container.Delete | Exit | 2000 ms | EVENT : Go | hangup",
         "container.create: wait container.delete|exit|2s|event:Go|hangup"},
        {"container.delete[ V = 1 ][force=No]: fail 409 'it''s, \"up\"'",
         "container.delete[force=false][v=true]: fail 409 'it''s, \"up\"'"},
        {"container.create[name=\"a ]\"]: fail \"No\"",
         "container.create[name='a ]']: fail 500 'No'"},
        {"caido.login: patch { \"a\": [1, 2] }, delay 1.5s",
         "caido.login: patch {\"a\":[1,2]}, delay 1500ms"},
        {"caido.login: patch '{\"a\":null}', fail 200",
         "caido.login: patch {\"a\":null}, fail 200"},
        {"container.create: apply, container EXIT 3, container dead",
         "container.create: apply, container exit 3, container dead"},
        {"container.start: hang, open event:x, outage 1m Restart",
         "container.start: hang, open event:x, outage 60s restart"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        assert_spelling(rows[i][0], rows[i][1]);
        assert_spelling(rows[i][1], rows[i][1]);
    }
}

static void bad_rules_are_refused_with_cause_and_column(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"", "column 1: it ends where a call"},
        {"container.delte: fail",
         "column 1: unknown call \"container.delte\"; did you mean \"container.delete\"?"},
        {"podman.*: fail", "unknown call"},
        {"container.delete", "column 17: it ends where a colon"},
        {"container.delete fail", "column 18: expected a colon"},
        {"container.delete:", "it ends where a step"},
        {"container.delete: fial", "column 19: unknown step \"fial\"; did you mean \"fail\"?"},
        {"container.delete: fail,", "it ends where a step"},
        {"container.delete: fail 500 x", "expected a comma"},
        {"container.delete: fail oops", "expected a status or a 'quoted message'"},
        {"container.delete: fail 500 \xe2\x80\x98no\xe2\x80\x99", "a curly quote"},
        {"container.delete: fail 600", "from 200 to 599"},
        {"container.delete: fail 204", "cannot apply here"},
        {"container.delete: fail 'open", "column 24: this quote is not closed"},
        {"container.delete: fail, apply",
         "column 25: \"apply\" cannot apply here: an earlier step"},
        {"container.delete[forse=true]: fail", "unknown key \"forse\"; did you mean \"force\"?"},
        {"container.delete[force=ture]: fail", "did you mean \"true\"?"},
        {"container.delete[force]: fail", "expected \"=\""},
        {"container.delete[force='1'x]: fail", "expected \"]\""},
        {"container.delete[v=1][v=0]: fail", "stands twice"},
        {"system.ping[a=b]: fail", "no query parameter"},
        {"container.delete@0: fail", "a count must be from 1"},
        {"container.delete@: fail", "expected a count"},
        {"container.delete@3..2: fail", "the last count must be from 3"},
        {"container.delete@99999999999999999999: fail", "a count must be"},
        {"container.delete: drop rest", "did you mean \"reset\"?"},
        {"container.delete: delay", "it ends where a time"},
        {"container.delete: delay 5", "\"5\" is no time"},
        {"container.delete: wait", "it ends where event:NAME"},
        {"container.delete: wait 1s|2s", "one time"},
        {"container.delete: wait hangpu", "did you mean \"hangup\"?"},
        {"container.delete: wait go", "event:NAME"},
        {"container.remove: fail", "did you mean \"container.delete\"?"},
        {"container.rm: fail", "did you mean \"container.delete\"?"},
        {"container.delete: wait container.crate", "did you mean \"container.create\"?"},
        {"container.delete: wait event", "a colon and the event's name"},
        {"container.delete: wait event:", "the event's name"},
        {"container.delete: open go", "expected event:NAME"},
        {"container.delete: cancel KILL", "unknown signal"},
        {"container.delete: container exit", "an exit code"},
        {"container.delete: container exit 256", "from 0 to 255"},
        {"container.create: container vanish", "put \"apply\" first"},
        {"network.*: container vanish", "not about one container"},
        {"container.start: ports none", "only container.inspect"},
        {"container.start: patch {}", "not one JSON value"},
        {"container.inspect: patch {a}", "not valid JSON"},
        {"container.inspect: stream cut", "only exec.start"},
        {"system.*: stream cut", "system.events, named in full"},
        {"system.events: stream flood", "can be cut or kept open"},
        {"container.start: build fail", "only image.build has steps"},
        {"image.build: apply, build fail", "the build is over"},
        {"exec.create: exec exit 1", "only exec.start runs a command"},
        {"exec.start: apply, exec exit 1", "the command has begun"},
        {"exec.start: exec exit 0", "an exit code"},
        {"container.start: outage 1s restrat", "did you mean \"restart\"?"},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        if (rc_rule_parse(rows[i][0], &error))
            fail_msg("accepted: %s", rows[i][0]);
        assert_holds(error.text, rows[i][1]);
    }
}

static bool matches(const char *text, rc_call_type type, const char *target)
{
    rc_request request;
    rc_rule *rule = rc_rule_parse(text, &error);
    rc_request_init(&request, "", target);
    const bool found = rc_rule_matches(rule, type, &request);
    rc_request_free(&request);
    rc_rule_free(rule);
    return found;
}

static void keys_match_as_the_engine_reads_them(void **state)
{
    (void)state;
    const char *unforced = "container.*[force=false]: fail";
    assert_true(matches(unforced, RC_CALL_CONTAINER_DELETE, "/"));
    assert_true(matches(unforced, RC_CALL_CONTAINER_DELETE, "/?force=False"));
    assert_true(matches(unforced, RC_CALL_CONTAINER_DELETE, "/?force=0"));
    assert_false(matches(unforced, RC_CALL_CONTAINER_DELETE, "/?force=True"));
    assert_false(matches(unforced, RC_CALL_VOLUME_DELETE, "/"));
    assert_true(matches("*[signal=9]: fail", RC_CALL_CONTAINER_KILL, "/"));
    assert_true(matches("*[signal=term]: fail", RC_CALL_CONTAINER_KILL, "/?signal=SIGTERM"));
    assert_false(matches("*[signal=KILL]: fail", RC_CALL_CONTAINER_STOP, "/"));
    assert_true(matches("*[condition=not-running]: fail", RC_CALL_CONTAINER_WAIT, "/"));
    assert_false(matches("*[condition=removed]: fail", RC_CALL_CONTAINER_WAIT, "/"));
    assert_true(matches("*[name=a b]: fail", RC_CALL_CONTAINER_CREATE, "/?name=a%20b"));
    assert_false(matches("*[name=Web]: fail", RC_CALL_CONTAINER_CREATE, "/?name=web"));
}

static bool suits(const char *text, unsigned capabilities)
{
    rc_error error;
    rc_rule *rule = rc_rule_parse(text, &error);
    assert_non_null(rule);
    const bool suited = rc_rule_suits_engine(rule, capabilities, &error);
    rc_rule_free(rule);
    return suited;
}

static void a_rule_needs_one_capability_and_no_other(void **state)
{
    static const struct {
        const char *rule;
        unsigned needs;
    } cases[] = {
        {"container.start: container exit 137", RC_CAN_KILL},
        {"container.start: container exit 1", RC_CAN_EXIT},
        {"container.start: delay 1s, container vanish", RC_CAN_VANISH},
        {"container.start: container dead, fail", RC_CAN_DEAD},
        {"container.start: container removing", RC_CAN_REMOVING},
        {"container.inspect: ports split", RC_CAN_SECOND_PORT},
        {"image.build: build fail 2", RC_CAN_FAIL_BUILD},
        {"exec.start: exec exit 3", RC_CAN_FAIL_EXEC},
        {"*: outage 1s restart", RC_CAN_RESTART},
    };
    (void)state;
    for (size_t i = 0; i < RC_COUNT(cases); i++) {
        assert_true(suits(cases[i].rule, cases[i].needs));
        assert_false(suits(cases[i].rule, ~cases[i].needs));
    }
    assert_true(suits("*: ports null, outage 1s, wait caido.login|exec.start, drop close", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_have_one_spelling),
        cmocka_unit_test(bad_rules_are_refused_with_cause_and_column),
        cmocka_unit_test(keys_match_as_the_engine_reads_them),
        cmocka_unit_test(a_rule_needs_one_capability_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
