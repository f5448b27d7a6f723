/* A deferred bring-up: what begins it, who waits for it, and what ends it. */
#include <stdlib.h>

#include "sandman/fixture.h"

static atomic_int unjoined_threads;

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg)
{
    unjoined_threads++;
    return __real_pthread_create(thread, attributes, run, arg);
}

int __real_pthread_join(pthread_t thread, void **result);
int __wrap_pthread_join(pthread_t thread, void **result)
{
    unjoined_threads--;
    return __real_pthread_join(thread, result);
}

static void defer(fixture *f)
{
    f->options.defer = true;
    assert_ok(f, bring_up(f, SCAN));
    assert_string_equal(sandman_session_container_id(f->session), "");
}

static sandman_code run_true(sandman_session *session, const sandman_cancel *cancel,
                             sandman_error *error)
{
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};

    return sandman_session_exec(NULL, session, &exec, cancel, error);
}

static void do_exec(job *self)
{
    run_true(self->session, self->cancel, &self->error);
}

static void a_session_that_is_never_used_makes_no_call(void **state)
{
    fixture *f = *state;

    f->settings.no_reap_at_start = false;
    defer(f);
    defer(f);
    sandman_cancel_fire(f->cancel);
    assert_fails(f, run_true(f->session, f->cancel, &f->error), SANDMAN_E_CANCELLED);
    assert_ok(f, clean_up(f, SCAN));
    assert_fails(f, run_true(f->session, NULL, &f->error), SANDMAN_E_CLOSED);
    assert_fails(f, sandman_session_start(f->session, NULL, &f->error), SANDMAN_E_CLOSED);
    assert_fails(f, sandman_session_caido(NULL, NULL, f->session, NULL, &f->error),
                 SANDMAN_E_CLOSED);
    assert_int_equal(calls(f, "*.*"), 0);
}

static void the_options_need_not_outlive_the_call(void **state)
{
    fixture *f = *state;
    char *image = strdup("tool:2");
    char *upstream = strdup("proxy:1");

    fixture_reset(f, "{\"execs\": [{\"argv\": [\"sh\", \"-c\", \"*\", \"*\", \"proxy:1\"], "
                     "\"image\": \"tool:2\", \"exit\": 71}], "
                     "\"images\": [{\"name\": \"*\", \"missing\": true}]}");
    add_rule(f, "caido.create-project: fail 500");
    f->options.image = image;
    f->options.pass_through = true;
    f->options.pass_through_upstream = upstream;
    defer(f);
    image[0] = upstream[0] = 'x';
    assert_fails(f, sandman_session_start(f->session, NULL, &f->error), SANDMAN_E_PROJECT);
    assert_contains(f->statuses, "pulling tool:2");
    assert_contains(f->log, "still in use");
    free(image);
    free(upstream);
}

static void asking_for_caido_begins_it_in_either_mode(void **state)
{
    fixture *f = *state;

    for (int mode = SANDMAN_CAIDO_WAIT; mode <= SANDMAN_CAIDO_BACKGROUND; mode++) {
        const char *token;

        fixture_reset(f, NULL);
        f->options.caido = (sandman_caido_mode)mode;
        f->options.files = &(sandman_file){.path = "a", .bytes = "b", .length = 1};
        f->options.file_count = 1;
        f->options.sources = &(sandman_source){.path = ".", .name = "here"};
        f->options.source_count = 1;
        defer(f);
        assert_ok(f, sandman_session_caido(NULL, &token, f->session, NULL, &f->error));
        assert_true(token[0]);
        assert_int_equal(strlen(sandman_session_container_id(f->session)), 64);
        assert_int_equal(calls(f, "caido.select-project"), 1);
        assert_ok(f, clean_up(f, SCAN));
        reapcheck_assert_clean(f->fake);
    }
}

static void a_caller_that_does_not_defer_gets_the_same_session_started(void **state)
{
    fixture *f = *state;

    defer(f);
    const sandman_session *first = f->session;
    f->options.defer = false;
    assert_ok(f, bring_up(f, SCAN));
    assert_ptr_equal(f->session, first);
    assert_int_equal(count_containers(f), 1);
}

static void one_callers_cancel_leaves_the_bring_up_to_the_others(void **state)
{
    fixture *f = *state;
    job first;
    job second;

    add_rule(f, "container.start: wait event:go");
    defer(f);
    start_job(&first, f, do_exec, SCAN, f->cancel);
    await_parked(f, "container.start", 1);
    start_job(&second, f, do_exec, SCAN, NULL);
    defer(f);
    sandman_cancel_fire(f->cancel);
    join_job(&first);
    open_gate(f, "go");
    join_job(&second);
    assert_code(&first.error, SANDMAN_E_CANCELLED);
    assert_code(&second.error, SANDMAN_OK);
    assert_int_equal(calls(f, "container.create"), 1);
}

static void a_failure_is_rolled_back_before_it_is_told_and_stays(void **state)
{
    fixture *f = *state;

    add_rule(f, "container.start@1: fail 500");
    add_rule(f, "container.delete@1: delay 20ms");
    defer(f);
    assert_fails(f, run_true(f->session, NULL, &f->error), SANDMAN_E_START);
    reapcheck_assert_clean(f->fake);
    assert_fails(f, sandman_session_caido(NULL, NULL, f->session, NULL, &f->error),
                 SANDMAN_E_START);
    defer(f);
    assert_ok(f, run_true(f->session, NULL, &f->error));
}

static void a_failed_rollback_is_told_and_tried_again(void **state)
{
    fixture *f = *state;

    add_rule(f, "container.start: fail 500");
    add_rule(f, "container.delete@1..6: fail 500");
    defer(f);
    assert_fails(f, run_true(f->session, NULL, &f->error), SANDMAN_E_START);
    assert_int_equal(f->error.cleanup_code, SANDMAN_E_SURVIVED);
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void a_clean_up_ends_it_and_waits_for_the_rollback(void **state)
{
    fixture *f = *state;
    job user;

    add_rule(f, "container.start: wait hangup");
    defer(f);
    start_job(&user, f, do_exec, SCAN, NULL);
    await_parked(f, "container.start", 1);
    assert_ok(f, clean_up(f, SCAN));
    assert_int_equal(count_containers(f), 0);
    join_job(&user);
    assert_code(&user.error, SANDMAN_E_CANCELLED);
}

static void a_shutdown_joins_every_thread_that_was_started(void **state)
{
    fixture *f = *state;
    const int before = unjoined_threads;

    assert_ok(f, bring_up(f, "at-once"));
    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, "in-the-background"));
    defer(f);
    assert_ok(f, sandman_session_start(f->session, NULL, &f->error));
    assert_int_equal(unjoined_threads, before + 2);
    assert_ok(f, sandman_shutdown(manager(f), &f->error));
    assert_int_equal(unjoined_threads, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_session_that_is_never_used_makes_no_call),
        FIXTURE_TEST(the_options_need_not_outlive_the_call),
        FIXTURE_TEST(asking_for_caido_begins_it_in_either_mode),
        FIXTURE_TEST(a_caller_that_does_not_defer_gets_the_same_session_started),
        FIXTURE_TEST(one_callers_cancel_leaves_the_bring_up_to_the_others),
        FIXTURE_TEST(a_failure_is_rolled_back_before_it_is_told_and_stays),
        FIXTURE_TEST(a_failed_rollback_is_told_and_tried_again),
        FIXTURE_TEST(a_clean_up_ends_it_and_waits_for_the_rollback),
        FIXTURE_TEST(a_shutdown_joins_every_thread_that_was_started),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
