/* The pass-through proxy: when it takes Caido's place, and what the caller is told. */
#include "sandman/fixture.h"

#define SCRIPT(upstream, behaviour)                                                                \
    "{\"execs\": [{\"argv\": [\"sh\", \"-c\", \"*\", \"sandman-pass-through\", \"" upstream        \
    "\"], " behaviour "}]}"

static void prepare(fixture *f, const char *world, const char *rule)
{
    fixture_reset(f, world);
    add_rule(f, rule);
    f->settings.login_tries = 1;
    f->options.pass_through = true;
}

static void it_follows_each_failed_step_in_either_mode(void **state)
{
    static const char *const failures[][2] = {
        {"caido.login: fail 503", "cannot log in"},
        {"caido.health: fail 503", "not ready"},
        {"caido.select-project: fail 500", "cannot select the project"}};
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};
    fixture *f = *state;

    for (size_t i = 0; i < 2 * COUNT(failures); i++) {
        const char *url = "";
        const char *token = "";

        prepare(f, NULL, failures[i / 2][0]);
        f->settings.health_timeout_ms = i / 2 == 1 ? BRIEF_MS : 0;
        f->options.caido = i % 2 ? SANDMAN_CAIDO_BACKGROUND : SANDMAN_CAIDO_WAIT;
        assert_ok(f, bring_up(f, SCAN));
        assert_fails(f, sandman_session_caido(&url, &token, f->session, NULL, &f->error),
                     SANDMAN_E_PASS_THROUGH);
        assert_true(!url && !token);
        assert_contains(f->error.message, failures[i / 2][1]);
        assert_contains(f->log, f->error.message);
        assert_contains(f->statuses, "10 replacing Caido");
        assert_ok(f, sandman_session_exec(NULL, f->session, &exec, NULL, &f->error));
        assert_ok(f, clean_up(f, SCAN));
        assert_fails(f, sandman_session_caido(NULL, NULL, f->session, NULL, &f->error),
                     SANDMAN_E_CLOSED);
        reapcheck_assert_clean(f->fake);
    }
}

static void it_is_not_started_unless_caido_itself_failed(void **state)
{
    static const struct {
        const char *rule;
        sandman_code code;
    } cases[] = {{"caido.health: delay 1ms", SANDMAN_OK},
                 {"caido.health: cancel, hang", SANDMAN_E_CANCELLED},
                 {"exec.create: container exit 1", SANDMAN_E_EXITED}};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, NULL, cases[i].rule);
        assert_fails(f, bring_up(f, SCAN), cases[i].code);
        assert_null(strstr(f->statuses, "pass-through"));
    }
}

static void if_it_fails_the_sandbox_goes_and_the_error_is_caidos(void **state)
{
    static const char *const cases[][3] = {
        {SCRIPT("", "\"exit\": 70"), NULL, "no mitmdump or ncat"},
        {SCRIPT("proxy:3128", "\"exit\": 70"), "proxy:3128", "has no ncat"},
        {SCRIPT("", "\"exit\": 71"), NULL, "still in use"},
        {SCRIPT("", "\"exit\": 72"), NULL, "ended before it listened"},
        {SCRIPT("", "\"not_found\": true"), NULL, "exited with 126"}};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, cases[i][0], "caido.create-project: fail 500");
        f->options.pass_through_upstream = cases[i][1];
        assert_fails(f, bring_up(f, SCAN), SANDMAN_E_PROJECT);
        assert_contains(f->log, cases[i][2]);
        reapcheck_assert_clean(f->fake);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(it_follows_each_failed_step_in_either_mode),
        FIXTURE_TEST(it_is_not_started_unless_caido_itself_failed),
        FIXTURE_TEST(if_it_fails_the_sandbox_goes_and_the_error_is_caidos),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
