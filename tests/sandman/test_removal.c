/* Removal: when it tries again, how long it pauses, and what it takes for proof. */
#include "docker/locate.h"
#include "docker/remove.h"
#include "sandman/scratch.h"
#include "sandman/scripted.h"

#define NAME "doomed"

static sm_removal remove_it(fixture *f, bool create_pending)
{
    sm_client client = {.settings = &f->settings, .api = 41};

    f->error = (sandman_error){0};
    assert_ok(f, sm_locate_engine(&client.endpoint, f->settings.engine, &f->error));
    return sm_remove_container(&client, NAME, create_pending, &f->error);
}

static void refusals_do_not_use_the_tries_up_while_a_create_may_still_land(void **state)
{
    fixture *f = *state;

    f->settings.create_settle_ms = DEADLINE_MS;
    add_rule(f, "container.create: apply, drop");
    add_rule(f, "container.delete@1..9: fail 500");
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CREATE);
    assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
    reapcheck_assert_clean(f->fake);
}

static void a_create_can_land_after_a_gateway_has_given_it_up(void **state)
{
    fixture *f = *state;

    for (const char *const *rule =
             LIST("container.create@1: fail 502", "container.create@1: fail 503",
                  "container.create@1: fail 504");
         *rule; rule++) {
        char name[64];
        job up;

        fixture_reset(f, NULL);
        f->settings.create_settle_ms = DEADLINE_MS;
        add_rule(f, *rule);
        add_rule(f, "container.delete@2: wait event:landed");
        start_job(&up, f, do_bring_up, SCAN, NULL);
        while (!up.done && reapcheck_wait_parked(f->fake, "container.delete", 1, 10, NULL) != 0)
            continue;
        assert_int_equal(sscanf(strstr(f->statuses, "creating"), "creating container %63s", name),
                         1);
        create_container(f, name);
        open_gate(f, "landed");
        join_job(&up);
        assert_code(&up.error, SANDMAN_E_CREATE);
        reapcheck_assert_clean(f->fake);
    }
}

static void the_engines_own_refusal_of_a_create_is_final(void **state)
{
    fixture *f = *state;

    f->settings.create_settle_ms = DEADLINE_MS;
    add_rule(f, "container.create@1: fail 501");
    add_rule(f, "container.create@2: fail 505");
    for (long tries = 1; tries <= 2; tries++) {
        assert_fails(f, bring_up(f, SCAN), SANDMAN_E_CREATE);
        assert_int_equal(calls(f, "container.delete"), tries);
    }
}

static void a_container_that_never_appears_is_looked_for_at_intervals(void **state)
{
    fixture *f = *state;

    assert_int_equal(remove_it(f, false), SM_REMOVED);
    f->settings.create_settle_ms = f->settings.poll_interval_ms = BRIEF_MS;
    assert_int_equal(remove_it(f, true), SM_NEVER_APPEARED);
    assert_in_range(calls(f, "container.delete"), 2, 4);
}

static void the_pauses_double_and_the_latest_refusal_is_told(void **state)
{
    fixture *f = *state;
    const sm_limit pauses = sm_limit_in(5 + 10 + 20 + 40, NULL);

    f->settings.delete_tries = 5;
    f->settings.delete_backoff_ms = 5;
    add_rule(f, "container.delete@1..4: fail 500 'early'");
    add_rule(f, "container.delete@5: fail 500 'late'");
    assert_int_equal(remove_it(f, false), SM_SURVIVED);
    assert_true(sm_limit_expired(&pauses));
    assert_contains(f->error.message, "5 tries: the delete failed: HTTP 500 late");
    assert_contains(f->log, NAME ": the delete failed: HTTP 500 early");
    assert_int_equal(calls(f, "container.inspect"), 0);
}

static void a_409_is_waited_out_only_while_someone_else_is_removing(void **state)
{
#define REMOVING "container.inspect@1..2: patch {\"State\": {\"Status\": \"removing\"}}"
#define GONE "container.inspect@3: container vanish"
#define CONFLICT "container.delete@1: fail 409"
#define ANNOUNCED CONFLICT " 'removal is already in progress'"
    static const struct {
        const char *rules[3];
        long inspects;
        long deletes;
    } cases[] = {
        {{CONFLICT}, 1, 2},
        {{CONFLICT, REMOVING, GONE}, 3, 1},
        {{CONFLICT, REMOVING}, 3, 2},
        {{ANNOUNCED, GONE}, 1, 2},
        {{CONFLICT, REMOVING, "container.inspect@2: fail 500"}, 2, 2},
        /* One that was never seen may be about to appear. */
        {{CONFLICT, "container.inspect@1: fail 404"}, 1, 2},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        print_message("case %zu\n", i);
        fixture_reset(f, NULL);
        f->settings.create_settle_ms = DEADLINE_MS;
        create_container(f, NAME);
        if (i % 2 == 0)
            cJSON_Delete(ask_engine(f, "POST", "/containers/" NAME "/start", NULL));
        for (size_t j = 0; j < COUNT(cases[i].rules) && cases[i].rules[j]; j++)
            add_rule(f, cases[i].rules[j]);
        assert_int_equal(remove_it(f, true), SM_REMOVED);
        assert_int_equal(calls(f, "container.inspect"), cases[i].inspects);
        assert_int_equal(calls(f, "container.delete"), cases[i].deletes);
        assert_int_equal(count_containers(f), 0);
    }
}

static void a_409_after_a_delete_that_timed_out_is_waited_out_whatever_its_words(void **state)
{
    fixture *f = *state;

    create_container(f, NAME);
    cJSON_Delete(ask_engine(f, "POST", "/containers/" NAME "/start", NULL));
    f->settings.delete_timeout_ms = BRIEF_MS;
    f->settings.delete_tries = 300;
    add_rule(f, "container.delete@1: hang");
    add_rule(f, "container.delete@2+: fail 409 'busy'");
    add_rule(f, "container.inspect@40: container vanish");
    assert_int_equal(remove_it(f, false), SM_REMOVED);
    assert_in_range(calls(f, "container.delete"), 2, 39);
}

static bool follows(const char *const *script, uint32_t timeout_ms)
{
    sandman_error error = {0};

    scripted_begin(script);
    scripted.settings.delete_timeout_ms = timeout_ms;
    scripted.settings.delete_tries = 6;

    const sm_removal removal = sm_remove_container(&scripted.client, NAME, false, &error);
    return scripted_end() && removal == SM_REMOVED;
}

static void only_a_delete_that_timed_out_may_be_the_cause_of_a_409(void **state)
{
#define RUNS "GET 200 {\"State\": {\"Running\": true}}"
    const char *const *const scripts[] = {
        LIST("DELETE hang", "DELETE 409", RUNS, RUNS, "GET 404"),
        LIST("DELETE hang", "DELETE 409", "GET 500", "DELETE 204"),
        LIST("DELETE raw", "DELETE 409", RUNS, "DELETE 204"),
    };

    (void)state;
    for (size_t i = 0; i < COUNT(scripts); i++) {
        for (uint32_t ms = 0; longer_timeout(&ms) && !follows(scripts[i], ms);)
            continue;
    }
}

static void someone_elses_removal_is_watched_only_for_one_deletes_time(void **state)
{
    const char *const *script =
        LIST("DELETE 409", "GET 200 {\"State\": {\"Running\": false, \"Status\": \"removing\"}}",
             "DELETE 204");
    sandman_error error = {0};

    (void)state;
    for (uint32_t ms = 0; longer_timeout(&ms);) {
        scripted_begin(script);
        scripted.settings.delete_timeout_ms = ms;
        scripted.settings.poll_interval_ms = DEADLINE_MS;
        scripted.settings.delete_tries = 6;
        sm_remove_container(&scripted.client, NAME, false, &error);
        if (scripted_end())
            break;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(refusals_do_not_use_the_tries_up_while_a_create_may_still_land),
        FIXTURE_TEST(a_create_can_land_after_a_gateway_has_given_it_up),
        FIXTURE_TEST(the_engines_own_refusal_of_a_create_is_final),
        FIXTURE_TEST(a_container_that_never_appears_is_looked_for_at_intervals),
        FIXTURE_TEST(the_pauses_double_and_the_latest_refusal_is_told),
        FIXTURE_TEST(a_409_is_waited_out_only_while_someone_else_is_removing),
        FIXTURE_TEST(a_409_after_a_delete_that_timed_out_is_waited_out_whatever_its_words),
        cmocka_unit_test(only_a_delete_that_timed_out_may_be_the_cause_of_a_409),
        cmocka_unit_test(someone_elses_removal_is_watched_only_for_one_deletes_time),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
