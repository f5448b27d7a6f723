#include "core/holds.h"
#include "inject/injector.h"
#include "ledger/internal.h"

static rc_entry *enter(rc_ledger *ledger, rc_call_type type, const char *target, const char *name)
{
    rc_request request;
    rc_request_init(&request, "POST", target);
    rc_entry *entry = rc_record_request(ledger, type, &request, name);
    rc_request_free(&request);
    return entry;
}

static void the_last_100000_calls_are_kept(void **state)
{
    (void)state;
    rc_ledger *ledger = rc_ledger_new();
    rc_entry *first = rc_entry_ref(enter(ledger, RC_CALL_SYSTEM_PING, "/first", NULL));
    for (int i = 1; i < 100000; i++)
        enter(ledger, RC_CALL_SYSTEM_PING, "/", NULL);
    assert_int_equal(ledger->trace.dropped, 0);
    enter(ledger, RC_CALL_SYSTEM_PING, "/", NULL);
    assert_int_equal(ledger->trace.dropped, 1);
    assert_int_equal(ledger->trace.calls, 100000);
    assert_null(rc_trace_find(&ledger->trace, 1));
    assert_null(rc_trace_find(&ledger->trace, 100002));
    for (uint64_t seq = 2; seq <= 100001; seq++)
        assert_int_equal(rc_trace_find(&ledger->trace, seq)->seq, seq);
    assert_string_equal(first->call.path, "/first");
    rc_entry_unref(first);
    rc_ledger_free(ledger);
}

#define ID_REST "00000000000000000000000000000000000000000000000000"

static void an_attempt_finds_its_target_as_the_engine_would(void **state)
{
    (void)state;
    rc_ledger *ledger = rc_ledger_new();
    const rc_resource *one =
        rc_ledger_made(ledger, &(rc_birth){.id = "abcdef012345aa" ID_REST, .name = "web"});
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "/web");
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abc");
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abcdef012345a");
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abcdef012345b");
    enter(ledger, RC_CALL_CONTAINER_STOP, "/", "web");
    enter(ledger, RC_CALL_VOLUME_DELETE, "/", "web");
    assert_int_equal(one->attempts.count, 3);
    const rc_resource *twin = rc_ledger_made(ledger, &(rc_birth){.id = "abcdef012345bb" ID_REST});
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abc");
    enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abcdef012345");
    assert_int_equal(one->attempts.count + twin->attempts.count, 3);
    for (int i = 0; i < 200; i++)
        enter(ledger, RC_CALL_CONTAINER_DELETE, "/", "abcdef012345aa");
    assert_int_equal(one->attempts.count, 100);
    assert_int_equal(twin->attempts.count, 0);
    rc_ledger_free(ledger);
}

static void build_arguments_stay_out_of_the_trace(void **state)
{
    (void)state;
    rc_ledger *ledger = rc_ledger_new();
    assert_string_equal(
        enter(ledger, RC_CALL_IMAGE_BUILD, "/build?t=a&buildargs=hunter2", NULL)->call.query,
        "t=a&");
    rc_ledger_free(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_100000_calls_are_kept),
        cmocka_unit_test(an_attempt_finds_its_target_as_the_engine_would),
        cmocka_unit_test(build_arguments_stay_out_of_the_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
