#include "run/time_limit.h"
#include "core/holds.h"

#define LOOK_MS 2000
#define NEVER UINT64_MAX

static char *const program[] = {NULL};
static const rc_run_options usual = {.argv = program, .timeout_ms = 30000, .ceiling_ms = 180000};
static const rc_scenario plain;

static const rc_interval asleep = {LOOK_MS, .cpu_ms = 0};
static const rc_interval calling = {LOOK_MS, .called = true, .woke = true};
static const rc_interval starved = {LOOK_MS, .cpu_ms = 500, .waited_ms = 1500, .woke = true};

/* The second at which a program is ended that does `first` until a second, and then sleeps. */
static uint64_t ended_at(const rc_run_options *options, const rc_scenario *scenario,
                         rc_interval first, uint64_t until)
{
    rc_time_limit limit;
    uint64_t ms = LOOK_MS;
    rc_time_limit_init(&limit, options, scenario);
    while (rc_time_limit_spend(&limit, ms / 1000 <= until ? &first : &asleep) > 0)
        ms += LOOK_MS;
    return ms / 1000;
}

static uint64_t ends(rc_interval always)
{
    return ended_at(&usual, &plain, always, NEVER);
}

static void only_polling_moves_the_limit(void **state)
{
    (void)state;
    assert_int_equal(ends(calling), 180);
    assert_int_equal(ends((rc_interval){LOOK_MS, .cpu_ms = 10, .woke = true}), 180);
    assert_int_equal(ends((rc_interval){LOOK_MS, .called = true, .unanswered = true}), 180);
    assert_int_equal(ends(asleep), 30);
    assert_int_equal(ends((rc_interval){LOOK_MS, .cpu_ms = LOOK_MS, .woke = true}), 30);
    assert_int_equal(ends((rc_interval){LOOK_MS, .woke = true, .unanswered = true}), 30);
}

static void it_moves_as_far_as_the_polling_went(void **state)
{
    (void)state;
    assert_int_equal(ended_at(&usual, &plain, calling, 10), 30);
    assert_int_equal(ended_at(&usual, &plain, calling, 12), 60);
    assert_int_equal(ended_at(&usual, &plain, calling, 35), 120);
}

static void a_doubling_back_off_is_waited_out(void **state)
{
    (void)state;
    rc_time_limit limit;
    rc_time_limit_init(&limit, &usual, &plain);
    for (unsigned look = 1; look <= 64; look++)
        assert_true(rc_time_limit_spend(&limit, look & (look - 1) ? &asleep : &calling) > 0);
}

static void waiting_for_a_core_is_excused_but_not_for_ever(void **state)
{
    (void)state;
    assert_int_equal(ends(starved), 120);
    assert_int_equal(ends((rc_interval){LOOK_MS, .waited_ms = 99999}), 330);
    /* Eight threads that spin on two cores. */
    assert_int_equal(ends((rc_interval){LOOK_MS, .cpu_ms = 4000, .waited_ms = 12000}), 30);
}

static void some_limits_do_not_move(void **state)
{
    (void)state;
    const rc_run_options given = {.argv = program, .timeout_ms = 30000};
    const rc_run_options driver = {.timeout_ms = 30000, .ceiling_ms = 180000};
    const rc_scenario expects_hang = {.expect = cJSON_Parse("{\"verdict\": \"hang\"}")};
    assert_int_equal(ended_at(&given, &plain, calling, NEVER), 30);
    assert_int_equal(ended_at(&given, &plain, starved, NEVER), 30);
    assert_int_equal(ended_at(&driver, &plain, calling, NEVER), 30);
    assert_int_equal(ended_at(&usual, &expects_hang, calling, NEVER), 30);
    cJSON_Delete(expects_hang.expect);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_polling_moves_the_limit),
        cmocka_unit_test(it_moves_as_far_as_the_polling_went),
        cmocka_unit_test(a_doubling_back_off_is_waited_out),
        cmocka_unit_test(waiting_for_a_core_is_excused_but_not_for_ever),
        cmocka_unit_test(some_limits_do_not_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
