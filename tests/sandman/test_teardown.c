/* Teardown: through cancels, refusals, and other callers. */
#include <semaphore.h>

#include "sandman/fixture.h"

static void cancel_a_gated_rollback(fixture *f, int cancels)
{
    job up;

    add_rule(f, "caido.login: fail 503");
    add_rule(f, "container.delete: wait event:go, abandon");
    start_job(&up, f, do_bring_up, SCAN, f->cancel);
    await_parked(f, "container.delete", 1);
    for (int i = 0; i < cancels; i++) {
        sandman_cancel_fire(f->cancel);
        assert_int_equal(count_containers(f), 1); /* a round trip, in which it could give up */
    }
    assert_false(up.done);
    open_gate(f, "go");
    join_job(&up);

    assert_code(&up.error, SANDMAN_E_LOGIN);
    assert_contains(up.error.message, "10 tries");
    assert_int_equal(up.error.cleanup_code, SANDMAN_OK);
    assert_int_equal(calls(f, "container.delete"), 1);
    reapcheck_assert_clean(f->fake);
}

static void a_cancel_does_not_interrupt_the_rollback(void **state)
{
    cancel_a_gated_rollback(*state, 1);
}

static void nor_do_a_hundred(void **state)
{
    cancel_a_gated_rollback(*state, 100);
}

static sem_t running;

static bool post_running(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    (void)data, (void)stream;
    if (memchr(bytes, '\n', length))
        sem_post(&running);
    return true;
}

static void do_long_exec(job *self)
{
    sandman_exec_options exec = SANDMAN_EXEC_OPTIONS_INIT;

    exec.argv = LIST("sh", "-c", "echo running; sleep 600");
    exec.output = post_running;
    sandman_session_exec(NULL, self->session, &exec, NULL, &self->error);
}

static void clean_up_ends_25_execs_in_flight(void **state)
{
    fixture *f = *state;
    struct timespec deadline;
    job execs[25];

    assert_ok(f, bring_up(f, SCAN));
    sem_init(&running, 0, 0);
    for (size_t i = 0; i < COUNT(execs); i++)
        start_job(&execs[i], f, do_long_exec, NULL, NULL);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += DEADLINE_MS / 1000;
    for (size_t i = 0; i < COUNT(execs); i++)
        assert_int_equal(sem_timedwait(&running, &deadline), 0);

    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
    for (size_t i = 0; i < COUNT(execs); i++) {
        join_job(&execs[i]);
        assert_code(&execs[i].error, SANDMAN_E_CANCELLED);
        assert_int_equal(execs[i].error.cleanup_code, SANDMAN_OK);
    }
    assert_int_equal(calls(f, "exec.create"), 1 + COUNT(execs));
    sem_destroy(&running);
}

static void a_delete_is_forced_and_retried(void **state)
{
    static const char *const rules[] = {
        "container.delete@1..5: fail 409",
        "container.delete@1..5: fail 500",
        "container.delete@1..5: drop",
        "container.delete@1: apply, drop",
        "container.delete@1: container dead",
        "container.delete@1: container vanish",
        "container.delete@1: container removing",
        "container.delete@1: outage 20ms restart",
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(rules); i++) {
        print_message("%s\n", rules[i]);
        fixture_reset(f, "{\"images\": [{\"name\": \"*\", \"volumes\": [\"/data\"]}]}");
        if (strstr(rules[i], "outage"))
            f->settings.delete_tries = 10000;
        add_rule(f, rules[i]);
        assert_ok(f, bring_up(f, SCAN));
        assert_ok(f, clean_up(f, SCAN));
        reapcheck_assert_clean(f->fake);
    }
}

static void a_delete_that_stalls_is_tried_again(void **state)
{
    fixture *f = *state;

    f->settings.delete_timeout_ms = BRIEF_MS;
    f->settings.delete_tries = 300;
    add_rule(f, "container.delete@1: hang");
    add_rule(f, "container.delete@2: fail 409 'removal is already in progress'");
    assert_ok(f, bring_up(f, SCAN));
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void note_survivor(void *text, const char *scan_id, const char *container)
{
    snprintf(text, 256, "%s %s", scan_id, container);
}

static void a_survivor_is_named_never_reused_and_tried_again(void **state)
{
    fixture *f = *state;
    char survivor[256];
    char id[80];

    add_rule(f, "container.delete: fail 500 'device busy'");
    assert_ok(f, bring_up(f, SCAN));
    snprintf(id, sizeof id, "%s", sandman_session_container_id(f->session));
    assert_fails(f, clean_up(f, SCAN), SANDMAN_E_SURVIVED);
    assert_contains(f->error.message, id);
    assert_contains(f->error.message, "device busy");
    assert_int_equal(calls(f, "container.delete"), 6);
    assert_int_equal(sandman_survivors(manager(f), note_survivor, survivor), 1);
    assert_contains(survivor, SCAN " ");
    assert_contains(survivor, id);
    reapcheck_assert_verdict(f->fake, "blocked");

    assert_ok(f, clean_up(f, "another"));
    assert_ok(f, bring_up(f, SCAN));
    assert_string_not_equal(sandman_session_container_id(f->session), id);
    assert_fails(f, clean_up(f, SCAN), SANDMAN_E_SURVIVED);
    assert_contains(f->error.message, "2 sandboxes");
    assert_int_equal(sandman_survivors(manager(f), NULL, NULL), 2);

    reapcheck_clear_rules(f->fake);
    assert_ok(f, clean_up(f, SCAN));
    assert_int_equal(sandman_survivors(manager(f), NULL, NULL), 0);
    reapcheck_assert_clean(f->fake);
}

static void a_failed_rollback_is_told_beside_the_first_error(void **state)
{
    fixture *f = *state;

    add_rule(f, "container.start: fail 500");
    add_rule(f, "container.delete: drop");
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_START);
    assert_int_equal(f->error.cleanup_code, SANDMAN_E_SURVIVED);
    assert_fails(f, sandman_shutdown(manager(f), &f->error), SANDMAN_E_SURVIVED);
    reapcheck_assert_verdict(f->fake, "blocked");
}

static void callers_with_one_scan_id_get_one_container(void **state)
{
    fixture *f = *state;
    job callers[8];

    add_rule(f, "container.start: wait event:go");
    for (size_t i = 0; i < COUNT(callers); i++)
        start_job(&callers[i], f, do_bring_up, SCAN, i % 2 ? f->cancel : NULL);
    await_parked(f, "container.start", 1);
    open_gate(f, "go");
    for (size_t i = 0; i < COUNT(callers); i++) {
        join_job(&callers[i]);
        assert_code(&callers[i].error, SANDMAN_OK);
        assert_ptr_equal(callers[i].session, callers[0].session);
        sandman_session_release(callers[i].session);
    }
    assert_int_equal(calls(f, "container.create"), 1);
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void a_caller_that_waits_its_turn_can_be_cancelled_alone(void **state)
{
    fixture *f = *state;
    job first;
    job second;

    add_rule(f, "container.start: wait event:go");
    start_job(&first, f, do_bring_up, SCAN, NULL);
    await_parked(f, "container.start", 1);
    start_job(&second, f, do_bring_up, SCAN, f->cancel);
    assert_int_equal(count_containers(f), 1);
    sandman_cancel_fire(f->cancel);
    join_job(&second);
    assert_code(&second.error, SANDMAN_E_CANCELLED);
    open_gate(f, "go");
    join_job(&first);
    assert_code(&first.error, SANDMAN_OK);
    sandman_session_release(first.session);
}

static void clean_up_cancels_a_bring_up_and_waits_for_it(void **state)
{
    fixture *f = *state;
    job up;
    job down;

    add_rule(f, "caido.login: hang");
    add_rule(f, "container.delete: wait event:go, abandon");
    start_job(&up, f, do_bring_up, SCAN, NULL);
    await_parked(f, "caido.login", 1);
    start_job(&down, f, do_clean_up, SCAN, NULL);
    await_parked(f, "container.delete", 1);
    assert_false(down.done);
    open_gate(f, "go");
    join_job(&down);
    assert_code(&down.error, SANDMAN_OK);
    reapcheck_assert_clean(f->fake);
    join_job(&up);
    assert_code(&up.error, SANDMAN_E_CANCELLED);
}

static void one_teardown_holds_no_other_scan_up(void **state)
{
    fixture *f = *state;
    job down;

    add_rule(f, "container.delete@1: wait event:go, abandon");
    assert_ok(f, bring_up(f, "slow"));
    start_job(&down, f, do_clean_up, "slow", NULL);
    await_parked(f, "container.delete", 1);
    assert_ok(f, bring_up(f, "slow-too"));
    assert_ok(f, clean_up(f, "slow-too"));
    assert_int_equal(count_containers(f), 1);
    open_gate(f, "go");
    join_job(&down);
    reapcheck_assert_clean(f->fake);
}

static void shutdown_tears_all_down_side_by_side(void **state)
{
    static const char *const scans[] = {"a", "b", "c", "d", "e"};
    fixture *f = *state;
    job down;

    add_rule(f, "container.delete: wait event:go, abandon");
    for (size_t i = 0; i < COUNT(scans); i++)
        assert_ok(f, bring_up(f, scans[i]));
    start_job(&down, f, do_shut_down, NULL, NULL);
    await_parked(f, "container.delete", COUNT(scans));
    assert_fails(f, bring_up(f, "late"), SANDMAN_E_CLOSED);
    open_gate(f, "go");
    join_job(&down);
    assert_code(&down.error, SANDMAN_OK);
    assert_ok(f, sandman_shutdown(manager(f), &f->error));
    reapcheck_assert_clean(f->fake);
}

static void a_session_may_outlive_its_manager(void **state)
{
    fixture *f = *state;
    sandman_exec_options exec = SANDMAN_EXEC_OPTIONS_INIT;

    assert_ok(f, bring_up(f, SCAN));
    sandman_manager_free(f->manager);
    f->manager = NULL;
    reapcheck_assert_clean(f->fake);
    exec.argv = LIST("true");
    assert_fails(f, sandman_session_exec(NULL, f->session, &exec, NULL, &f->error),
                 SANDMAN_E_CLOSED);
    assert_string_equal(sandman_session_scan_id(f->session), SCAN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_cancel_does_not_interrupt_the_rollback),
        FIXTURE_TEST(nor_do_a_hundred),
        FIXTURE_TEST(clean_up_ends_25_execs_in_flight),
        FIXTURE_TEST(a_delete_is_forced_and_retried),
        FIXTURE_TEST(a_delete_that_stalls_is_tried_again),
        FIXTURE_TEST(a_survivor_is_named_never_reused_and_tried_again),
        FIXTURE_TEST(a_failed_rollback_is_told_beside_the_first_error),
        FIXTURE_TEST(callers_with_one_scan_id_get_one_container),
        FIXTURE_TEST(a_caller_that_waits_its_turn_can_be_cancelled_alone),
        FIXTURE_TEST(clean_up_cancels_a_bring_up_and_waits_for_it),
        FIXTURE_TEST(one_teardown_holds_no_other_scan_up),
        FIXTURE_TEST(shutdown_tears_all_down_side_by_side),
        FIXTURE_TEST(a_session_may_outlive_its_manager),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
