/* Bring-up: what a session gives, and the rollback after each thing that can go wrong. */
#include <stdlib.h>

#include "sandman/fixture.h"

static void a_session_has_a_container_and_a_caido(void **state)
{
    fixture *f = *state;
    const char *url;
    const char *token;

    assert_ok(f, bring_up(f, SCAN));
    assert_string_equal(sandman_session_scan_id(f->session), SCAN);
    assert_int_equal(strlen(sandman_session_container_id(f->session)), 64);
    assert_ok(f, sandman_session_caido(&url, &token, f->session, NULL, &f->error));
    assert_contains(url, "http://127.");
    assert_true(strlen(token) > 8);
    assert_int_equal(calls(f, "caido.create-project"), 1);
    assert_int_equal(calls(f, "caido.select-project"), 1);
    assert_int_equal(count_containers(f), 1);

    assert_ok(f, clean_up(f, SCAN));
    assert_contains(f->log, "/graphql");
    assert_null(strstr(f->log, token));
    assert_null(strstr(f->statuses, token));
    assert_fails(f, sandman_session_caido(&url, &token, f->session, NULL, &f->error),
                 SANDMAN_E_CLOSED);
    assert_null(token);
    reapcheck_assert_clean(f->fake);
}

static void every_phase_is_told_in_order(void **state)
{
    fixture *f = *state;
    const sandman_file file = {.path = "note"};
    int phase = -1;

    fixture_reset(f, "{\"images\": [{\"name\": \"*\", \"missing\": true}]}");
    f->options.files = &file;
    f->options.file_count = 1;
    assert_ok(f, bring_up(f, SCAN));
    assert_ok(f, clean_up(f, SCAN));
    for (const char *line = f->statuses; *line; line = strchr(line, '\n') + 1) {
        assert_in_range(line[0] - '0' - phase, 0, 1);
        phase = line[0] - '0';
    }
    assert_int_equal(phase, SANDMAN_PHASE_TEARDOWN);
    assert_contains(f->statuses, ": Downloading ");
    reapcheck_assert_clean(f->fake);
}

static void only_one_tag_is_pulled(void **state)
{
    static const char *const pulls[][2] = {
        {"tool", "fromImage=tool&tag=latest:"},
        {"localhost:5000/tool", "fromImage=localhost:5000/tool&tag=latest:"},
        {"a/tool:2", "fromImage=a/tool:2:"},
    };
    fixture *f = *state;

    fixture_reset(f, "{\"images\": [{\"name\": \"*\", \"missing\": true}]}");
    for (size_t i = 0; i < COUNT(pulls); i++) {
        f->options.image = pulls[i][0];
        assert_ok(f, bring_up(f, pulls[i][0]));
        assert_contains(f->log, pulls[i][1]);
    }
}

typedef struct failure {
    const char *rule; /* or a world */
    sandman_code code;
    const char *words;
} failure;

static const failure failures[] = {
    {"system.version: fail 500 'no\x7fway'", SANDMAN_E_ENGINE, "HTTP 500 no way"},
    {"system.version: drop garbage", SANDMAN_E_ENGINE, "cannot use"},
    {"system.version: patch {\"ApiVersion\":\"1.39\"}", SANDMAN_E_ENGINE, "older than 1.40"},
    {"system.version: patch {\"ApiVersion\":7}", SANDMAN_E_ENGINE, "cannot be read"},
    {"image.inspect: fail 500", SANDMAN_E_IMAGE, "cannot inspect"},
    {"{\"images\":[{\"name\":\"*\",\"missing\":true,\"pull_error\":\"denied\"}]}", SANDMAN_E_IMAGE,
     "denied"},
    {"{\"images\":[{\"name\":\"*\",\"missing\":true,\"pull_error\":\"full\",\"pull_status\":200}]}",
     SANDMAN_E_IMAGE, "full"},
    {"container.create: fail 500 'disk'", SANDMAN_E_CREATE, "disk"},
    {"container.create: apply, fail 500", SANDMAN_E_CREATE, "HTTP 500"},
    {"container.create: apply, fail 409", SANDMAN_E_CREATE, "HTTP 409"},
    {"container.create: apply, fail 504", SANDMAN_E_CREATE, "HTTP 504"},
    {"container.create: apply, drop", SANDMAN_E_CREATE, "cannot create"},
    {"container.create: apply, drop truncate", SANDMAN_E_CREATE, "cannot create"},
    {"container.create: drop", SANDMAN_E_CREATE, "cannot create"},
    {"container.create: patch {\"Id\":\"../x\"}", SANDMAN_E_CREATE, "cannot be read"},
    {"container.archive: fail 500", SANDMAN_E_UPLOAD, "extra files"},
    {"container.start: fail 500", SANDMAN_E_START, "cannot start"},
    {"container.start: apply, drop", SANDMAN_E_START, "cannot start"},
    {"container.inspect: ports none", SANDMAN_E_PORT, "no address"},
    {"container.inspect: ports null", SANDMAN_E_PORT, "no address"},
    {"container.inspect: fail 500", SANDMAN_E_PORT, "HTTP 500"},
    {"container.inspect: container exit 3", SANDMAN_E_EXITED, "code 3"},
    {"container.inspect: container vanish", SANDMAN_E_EXITED, "gone"},
    {"exec.create: container exit 1", SANDMAN_E_EXITED, "code 1"},
    {"exec.create: fail 500", SANDMAN_E_LOGIN, "10 tries"},
    {"{\"execs\":[{\"argv\":[\"curl\",\"...\"],\"not_found\":true}]}", SANDMAN_E_LOGIN, "no curl"},
    {"caido.login: fail 503", SANDMAN_E_LOGIN, "exited with 22"},
    {"caido.login: patch {\"data\":{\"loginAsGuest\":{\"token\":null}}}", SANDMAN_E_LOGIN,
     "no token"},
    {"caido.health: patch {\"ready\":false}", SANDMAN_E_HEALTH, "not ready"},
    {"caido.health: container exit 9", SANDMAN_E_EXITED, "code 9"},
    {"caido.create-project: fail 500", SANDMAN_E_PROJECT, "HTTP 500"},
    {"caido.create-project: drop", SANDMAN_E_PROJECT, "cannot create"},
    {"caido.select-project: patch {\"errors\":[{\"message\":\"no\"}]}", SANDMAN_E_PROJECT,
     "error: no"},
};

static void a_failure_removes_the_container_and_caches_nothing(void **state)
{
    fixture *f = *state;
    const sandman_file file = {.path = "note"};

    for (const failure *each = failures; each < failures + COUNT(failures); each++) {
        const bool is_world = each->rule[0] == '{';
        print_message("%s\n", each->rule);
        fixture_reset(f, is_world ? each->rule : NULL);
        /* A run that makes nothing is `clean` only if some rule fired. */
        add_rule(f, is_world ? "image.inspect: apply" : each->rule);
        f->settings.create_settle_ms = BRIEF_MS;
        f->settings.port_timeout_ms = each->code == SANDMAN_E_PORT ? BRIEF_MS : 0;
        f->settings.health_timeout_ms = each->code == SANDMAN_E_HEALTH ? BRIEF_MS : 0;
        f->options.files = &file;
        f->options.file_count = 1;

        assert_fails(f, bring_up(f, SCAN), each->code);
        assert_contains(f->error.message, each->words);
        assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
        assert_null(f->session);
        assert_int_equal(count_containers(f), 0);

        const long so_far = calls(f, "*.*");
        assert_ok(f, clean_up(f, SCAN));
        assert_int_equal(calls(f, "*.*"), so_far);
        reapcheck_assert_clean(f->fake);
    }
}

static void passing_faults_are_outlasted(void **state)
{
    static const char *const rules[] = {
        "container.inspect@1..5: ports none", "container.inspect@1..2: drop",
        "container.inspect: ports split",     "caido.login@1..9: fail 503",
        "exec.start@1: stream flood",         "exec.start@1: stream cut",
        "exec.inspect@1..2: fail 500",        "caido.health@1..3: drop",
        "container.start: apply, fail 304",
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(rules); i++) {
        print_message("%s\n", rules[i]);
        fixture_reset(f, NULL);
        add_rule(f, rules[i]);
        assert_ok(f, bring_up(f, SCAN));
        assert_ok(f, clean_up(f, SCAN));
        reapcheck_assert_clean(f->fake);
    }
}

static void a_cancel_in_any_step_rolls_back(void **state)
{
    static const char *const rules[] = {
        "system.version: cancel, hang",
        "image.inspect: cancel, hang",
        "container.create: cancel, delay 100ms",
        "container.start: cancel, hang",
        "container.start: apply, cancel, hang",
        "container.inspect: cancel, hang",
        "container.inspect@2: cancel",
        "exec.create: cancel, hang",
        "exec.start: cancel, hang",
        "caido.login: cancel, hang",
        "exec.inspect: cancel, hang",
        "caido.health: cancel, hang",
        "caido.create-project: cancel, hang",
        "caido.select-project: cancel",
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(rules); i++) {
        print_message("%s\n", rules[i]);
        fixture_reset(f, NULL);
        add_rule(f, rules[i]);
        if (strstr(rules[i], "@2"))
            add_rule(f, "container.inspect: ports none");
        assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CANCELLED);
        assert_int_equal(calls(f, "container.delete"), calls(f, "container.create"));
        reapcheck_assert_clean(f->fake);
    }
}

static void cancel_on_failed_login(void *cancel, sandman_log_level level, const char *line)
{
    (void)level;
    if (strstr(line, "login 1 failed"))
        sandman_cancel_fire(cancel);
}

static void a_cancel_ends_a_back_off(void **state)
{
    fixture *f = *state;

    add_rule(f, "caido.login: fail 503");
    f->settings.login_backoff_ms = UINT32_MAX;
    f->settings.log = cancel_on_failed_login;
    f->settings.log_data = f->cancel;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CANCELLED);
    assert_int_equal(calls(f, "caido.login"), 1);
    reapcheck_assert_clean(f->fake);
}

static void a_fired_token_sends_nothing(void **state)
{
    fixture *f = *state;

    sandman_cancel_fire(f->cancel);
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CANCELLED);
    assert_int_equal(calls(f, "*.*"), 0);
}

static void a_create_that_lands_after_a_404_is_still_removed(void **state)
{
    fixture *f = *state;

    add_rule(f, "container.create: wait event:third-delete");
    add_rule(f, "container.delete@1: fail 409"); /* the look that follows gets a 404 too */
    add_rule(f, "container.delete@3: open event:third-delete");
    f->settings.create_timeout_ms = BRIEF_MS;
    f->settings.create_settle_ms = DEADLINE_MS;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CREATE);
    assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
    reapcheck_assert_clean(f->fake);
}

static void a_create_that_lands_very_late_is_left_to_the_next_clean_up(void **state)
{
    fixture *f = *state;

    add_rule(f, "container.create: wait event:go, apply, open event:landed");
    f->settings.create_timeout_ms = BRIEF_MS;
    f->settings.create_settle_ms = 10;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CREATE);
    assert_int_equal(f->error.cleanup_code, SANDMAN_E_SURVIVED);
    assert_contains(f->error.cleanup_message, "may yet appear");

    open_gate(f, "go");
    assert_int_equal(reapcheck_wait_event(f->fake, "landed", DEADLINE_MS, NULL), 0);
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void reuse_gives_the_same_container_until_it_dies(void **state)
{
    fixture *f = *state;
    char first[80];

    assert_ok(f, bring_up(f, SCAN));
    snprintf(first, sizeof first, "%s", sandman_session_container_id(f->session));
    add_rule(f, "container.inspect@1: fail 500");
    add_rule(f, "container.inspect@3: container exit 1");
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_ENGINE);
    assert_ok(f, bring_up(f, SCAN));
    assert_string_equal(sandman_session_container_id(f->session), first);
    assert_ok(f, bring_up(f, SCAN));
    assert_string_not_equal(sandman_session_container_id(f->session), first);
    assert_int_equal(count_containers(f), 1);
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void caido_can_be_left_out(void **state)
{
    fixture *f = *state;

    f->options.caido = SANDMAN_CAIDO_NONE;
    assert_ok(f, bring_up(f, SCAN));
    assert_fails(f, sandman_session_caido(NULL, NULL, f->session, NULL, &f->error),
                 SANDMAN_E_INVALID);
    assert_int_equal(calls(f, "caido.*") + calls(f, "exec.*"), 0);
}

static void caido_can_come_in_the_background(void **state)
{
    fixture *f = *state;
    const char *token;

    add_rule(f, "caido.login: wait event:go");
    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, SCAN));
    await_parked(f, "caido.login", 1);
    sandman_cancel_fire(f->cancel);
    assert_fails(f, sandman_session_caido(NULL, &token, f->session, f->cancel, &f->error),
                 SANDMAN_E_CANCELLED);
    open_gate(f, "go");
    assert_ok(f, sandman_session_caido(NULL, &token, f->session, NULL, &f->error));
    assert_non_null(token);
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void a_failure_in_the_background_removes_the_container(void **state)
{
    fixture *f = *state;

    add_rule(f, "caido.login: fail 503");
    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, SCAN));
    assert_fails(f, sandman_session_caido(NULL, NULL, f->session, f->cancel, &f->error),
                 SANDMAN_E_LOGIN);
    reapcheck_assert_clean(f->fake);
}

static void a_clean_up_ends_the_background(void **state)
{
    fixture *f = *state;

    add_rule(f, "caido.create-project: hang");
    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, SCAN));
    await_parked(f, "caido.create-project", 1);
    assert_ok(f, clean_up(f, SCAN));
    assert_fails(f, sandman_session_caido(NULL, NULL, f->session, NULL, &f->error),
                 SANDMAN_E_CANCELLED);
    reapcheck_assert_clean(f->fake);
}

static void the_api_version_is_one_that_the_engine_serves(void **state)
{
    static const char *const worlds[][2] = {
        {"{\"api\": {\"min\": \"1.40\", \"max\": \"1.40\"}}", "/v1.40/"},
        {"{\"api\": {\"min\": \"1.50\", \"max\": \"1.56\"}}", "/v1.50/"},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(worlds); i++) {
        fixture_reset(f, worlds[i][0]);
        assert_ok(f, bring_up(f, "one"));
        assert_ok(f, bring_up(f, "two"));
        assert_contains(f->log, worlds[i][1]);
        assert_int_equal(calls(f, "system.version"), 1);
    }
}

static void proxy_variables_divert_nothing(void **state)
{
    fixture *f = *state;

    assert_string_equal(getenv("http_proxy"), "http://127.0.0.1:0");
    assert_ok(f, bring_up(f, SCAN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_session_has_a_container_and_a_caido),
        FIXTURE_TEST(every_phase_is_told_in_order),
        FIXTURE_TEST(only_one_tag_is_pulled),
        FIXTURE_TEST(a_failure_removes_the_container_and_caches_nothing),
        FIXTURE_TEST(passing_faults_are_outlasted),
        FIXTURE_TEST(a_cancel_in_any_step_rolls_back),
        FIXTURE_TEST(a_cancel_ends_a_back_off),
        FIXTURE_TEST(a_fired_token_sends_nothing),
        FIXTURE_TEST(a_create_that_lands_after_a_404_is_still_removed),
        FIXTURE_TEST(a_create_that_lands_very_late_is_left_to_the_next_clean_up),
        FIXTURE_TEST(reuse_gives_the_same_container_until_it_dies),
        FIXTURE_TEST(caido_can_be_left_out),
        FIXTURE_TEST(caido_can_come_in_the_background),
        FIXTURE_TEST(a_failure_in_the_background_removes_the_container),
        FIXTURE_TEST(a_clean_up_ends_the_background),
        FIXTURE_TEST(the_api_version_is_one_that_the_engine_serves),
        FIXTURE_TEST(proxy_variables_divert_nothing),
    };

    /* Nothing can listen on port 0. */
    setenv("http_proxy", "http://127.0.0.1:0", 1);
    setenv("ALL_PROXY", "http://127.0.0.1:0", 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
