/* Calls that meet in the manager, each held at the worst moment by the gated backend. */
#include "sandman/gated.h"

static void do_exec(job *self)
{
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};

    sandman_session_exec(NULL, self->session, &exec, self->cancel, &self->error);
}

static void do_start(job *self)
{
    sandman_session_start(self->session, self->cancel, &self->error);
}

static void do_await_caido(job *self)
{
    sandman_session_caido(NULL, NULL, self->session, self->cancel, &self->error);
}

/* Starts a job, and returns once the backend holds its call. */
static void start_held(job *self, fixture *f, void (*work)(job *), const char *scan_id,
                       gated_call call)
{
    hold(call);
    start_job(self, f, work, scan_id, f->cancel);
    await_count(&gates[call].begun, gates[call].held_from);
}

static void finish(job *self, sandman_code code)
{
    join_job(self);
    if (self->work == do_bring_up)
        sandman_session_release(self->session);
    assert_code(&self->error, code);
}

static void a_start_that_succeeds_after_its_clean_up_began_is_rolled_back(void **state)
{
    job up;
    job down;

    start_held(&up, *state, do_bring_up, SCAN, GATED_START);
    start_job(&down, *state, do_clean_up, SCAN, NULL);
    await_count(&gates[GATED_START].cancelled, 1);
    linger();
    assert_false(down.done);
    let_go(GATED_START);
    finish(&up, SANDMAN_E_CANCELLED);
    finish(&down, SANDMAN_OK);
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
}

static void a_start_that_succeeds_after_a_cancel_is_rolled_back(void **state)
{
    fixture *f = *state;
    job up;

    start_held(&up, f, do_bring_up, SCAN, GATED_START);
    sandman_cancel_fire(f->cancel);
    let_go(GATED_START);
    finish(&up, SANDMAN_E_CANCELLED);
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
}

static void teardown_waits_for_a_command_that_is_slow_to_give_up(void **state)
{
    fixture *f = *state;
    job command;
    job down;

    assert_ok(f, bring_up(f, SCAN));
    start_held(&command, f, do_exec, NULL, GATED_EXEC);
    start_job(&down, f, do_clean_up, SCAN, NULL);
    await_count(&gates[GATED_EXEC].cancelled, 1);
    linger();
    assert_int_equal(gates[GATED_REMOVE].begun, 0);
    let_go(GATED_EXEC);
    finish(&command, SANDMAN_OK);
    finish(&down, SANDMAN_OK);
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
}

static void a_session_that_is_cleaned_up_during_its_check_is_not_reused(void **state)
{
    static const sandman_code answers[] = {SANDMAN_OK, SANDMAN_E_CANCELLED, SANDMAN_E_EXITED};
    fixture *f = *state;

    assert_ok(f, bring_up(f, SCAN));
    for (int i = 0; i < (int)COUNT(answers); i++) {
        job up;
        job down;

        gates[GATED_CHECK].code = answers[i];
        start_held(&up, f, do_bring_up, SCAN, GATED_CHECK);
        start_job(&down, f, do_clean_up, SCAN, NULL);
        await_count(&gates[GATED_CHECK].cancelled, i + 1);
        let_go(GATED_CHECK);
        finish(&down, SANDMAN_OK);
        finish(&up, SANDMAN_OK);
        assert_int_equal(gates[GATED_CLOSE].begun, i + 1);
        assert_int_equal(gates[GATED_START].begun, i + 2);
    }
}

static void a_clean_up_takes_no_scan_whose_id_only_begins_alike(void **state)
{
    fixture *f = *state;

    for (const char *const *scan = LIST("a", "abc", "ab"); *scan; scan++)
        assert_ok(f, bring_up(f, *scan));
    assert_int_equal(gates[GATED_START].begun, 3);
    assert_ok(f, clean_up(f, "ab"));
    assert_int_equal(gates[GATED_REMOVE].begun, 1);
    assert_ok(f, bring_up(f, "a"));
    assert_ok(f, bring_up(f, "abc"));
    assert_int_equal(gates[GATED_START].begun, 3);
}

static void a_bring_up_waits_for_its_scans_teardown_which_does_not_wait_for_it(void **state)
{
    fixture *f = *state;
    job down;
    job again;
    job up;

    assert_ok(f, bring_up(f, SCAN));
    start_held(&down, f, do_clean_up, SCAN, GATED_REMOVE);
    hold(GATED_START);
    start_job(&again, f, do_clean_up, "another", NULL);
    finish(&again, SANDMAN_OK);
    start_job(&up, f, do_bring_up, SCAN, NULL);
    linger();
    assert_int_equal(gates[GATED_OPEN].begun, 1);
    let_go(GATED_REMOVE);
    finish(&down, SANDMAN_OK);
    let_go(GATED_START);
    finish(&up, SANDMAN_OK);
}

static void a_second_clean_up_waits_for_the_first(void **state)
{
    fixture *f = *state;
    job first;
    job second;

    assert_ok(f, bring_up(f, SCAN));
    start_held(&first, f, do_clean_up, SCAN, GATED_REMOVE);
    start_job(&second, f, do_clean_up, SCAN, NULL);
    linger();
    assert_false(second.done);
    let_go(GATED_REMOVE);
    finish(&first, SANDMAN_OK);
    finish(&second, SANDMAN_OK);
    assert_int_equal(gates[GATED_REMOVE].begun, 1);
}

static void a_new_try_at_a_survivor_neither_holds_up_nor_takes_a_later_session(void **state)
{
    fixture *f = *state;
    job down;
    job up;

    assert_ok(f, bring_up(f, SCAN));
    gates[GATED_REMOVE].code = SANDMAN_E_SYSTEM;
    assert_fails(f, clean_up(f, SCAN), SANDMAN_E_SURVIVED);
    assert_contains(f->log, "scan " SCAN ": box-1 is stuck");
    gates[GATED_REMOVE].code = SANDMAN_OK;
    f->statuses[0] = '\0';
    start_held(&down, f, do_clean_up, SCAN, GATED_REMOVE);
    assert_string_equal(f->statuses, "");
    start_held(&up, f, do_bring_up, SCAN, GATED_START);
    let_go(GATED_REMOVE);
    finish(&down, SANDMAN_OK);
    let_go(GATED_START);
    finish(&up, SANDMAN_OK);
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
}

static void a_shutdown_turns_a_waiting_caller_away_at_once(void **state)
{
    fixture *f = *state;
    job first;
    job second;
    job down;

    start_held(&first, f, do_bring_up, SCAN, GATED_START);
    start_job(&second, f, do_bring_up, SCAN, NULL);
    linger();
    start_job(&down, f, do_shut_down, NULL, NULL);
    finish(&second, SANDMAN_E_CLOSED);
    await_count(&gates[GATED_START].cancelled, 1);
    let_go(GATED_START);
    finish(&first, SANDMAN_E_CANCELLED);
    finish(&down, SANDMAN_OK);
}

static void a_caller_that_waits_its_turn_gets_the_session_once_it_is_up(void **state)
{
    fixture *f = *state;
    job first;
    job second;

    start_held(&first, f, do_bring_up, SCAN, GATED_START);
    start_job(&second, f, do_bring_up, SCAN, NULL);
    linger();
    let_go(GATED_START);
    finish(&first, SANDMAN_OK);
    finish(&second, SANDMAN_OK);
    assert_int_equal(gates[GATED_START].begun, 1);
}

static void an_interrupted_bootstrap_is_told_only_once_the_sandbox_is_gone(void **state)
{
    fixture *f = *state;
    job down;
    job waiter;

    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    hold(GATED_EXEC);
    assert_ok(f, bring_up(f, SCAN));
    await_count(&gates[GATED_EXEC].begun, 1);
    hold(GATED_REMOVE);
    start_job(&down, f, do_clean_up, SCAN, NULL);
    await_count(&gates[GATED_EXEC].cancelled, 1);
    let_go(GATED_EXEC);
    await_count(&gates[GATED_REMOVE].begun, 1);
    start_job(&waiter, f, do_await_caido, NULL, NULL);
    linger();
    assert_false(waiter.done);
    let_go(GATED_REMOVE);
    finish(&down, SANDMAN_OK);
    finish(&waiter, SANDMAN_E_CANCELLED);
}

static void a_deferred_start_that_succeeds_after_its_clean_up_began_is_rolled_back(void **state)
{
    fixture *f = *state;
    job user;
    job down;

    f->options.defer = true;
    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, SCAN));
    hold(GATED_ADDRESS);
    start_job(&user, f, do_start, NULL, NULL);
    await_count(&gates[GATED_ADDRESS].begun, 1);
    assert_string_equal(sandman_session_container_id(f->session), "");
    start_job(&down, f, do_clean_up, SCAN, NULL);
    await_count(&gates[GATED_ADDRESS].cancelled, 1);
    let_go(GATED_ADDRESS);
    finish(&user, SANDMAN_E_CANCELLED);
    finish(&down, SANDMAN_OK);
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
    assert_int_equal(gates[GATED_EXEC].begun, 0);
}

static void a_bring_up_waits_for_the_rollback_of_a_deferred_one(void **state)
{
    fixture *f = *state;
    job user;
    job up;

    f->options.defer = true;
    assert_ok(f, bring_up(f, SCAN));
    gates[GATED_START].code = SANDMAN_E_START;
    start_held(&user, f, do_start, NULL, GATED_REMOVE);
    start_job(&up, f, do_bring_up, SCAN, NULL);
    linger();
    assert_false(up.done);
    let_go(GATED_REMOVE);
    finish(&user, SANDMAN_E_START);
    finish(&up, SANDMAN_OK);
    assert_int_equal(gates[GATED_OPEN].begun, 2);
}

static void a_cancel_ends_only_the_wait_for_a_deferred_start(void **state)
{
    fixture *f = *state;
    job user;

    f->options.defer = true;
    assert_ok(f, bring_up(f, SCAN));
    start_held(&user, f, do_start, NULL, GATED_START);
    sandman_cancel_fire(f->cancel);
    finish(&user, SANDMAN_E_CANCELLED);
    let_go(GATED_START);
    assert_ok(f, sandman_session_start(f->session, NULL, &f->error));
    assert_int_equal(gates[GATED_START].begun, 1);
    assert_int_equal(gates[GATED_EXEC].begun, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GATED_TEST(a_start_that_succeeds_after_its_clean_up_began_is_rolled_back),
        GATED_TEST(a_start_that_succeeds_after_a_cancel_is_rolled_back),
        GATED_TEST(teardown_waits_for_a_command_that_is_slow_to_give_up),
        GATED_TEST(a_session_that_is_cleaned_up_during_its_check_is_not_reused),
        GATED_TEST(a_clean_up_takes_no_scan_whose_id_only_begins_alike),
        GATED_TEST(a_bring_up_waits_for_its_scans_teardown_which_does_not_wait_for_it),
        GATED_TEST(a_second_clean_up_waits_for_the_first),
        GATED_TEST(a_new_try_at_a_survivor_neither_holds_up_nor_takes_a_later_session),
        GATED_TEST(a_shutdown_turns_a_waiting_caller_away_at_once),
        GATED_TEST(a_caller_that_waits_its_turn_gets_the_session_once_it_is_up),
        GATED_TEST(an_interrupted_bootstrap_is_told_only_once_the_sandbox_is_gone),
        GATED_TEST(a_deferred_start_that_succeeds_after_its_clean_up_began_is_rolled_back),
        GATED_TEST(a_bring_up_waits_for_the_rollback_of_a_deferred_one),
        GATED_TEST(a_cancel_ends_only_the_wait_for_a_deferred_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
