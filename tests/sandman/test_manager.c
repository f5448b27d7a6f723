/* What the manager promises its callers and its backends, one call at a time. */
#include "sandman/gated.h"
#include "session/options.h"
#include "session/registry.h"

static sandman_code try_backends(fixture *f, const sandman_backend *first,
                                 const sandman_backend *second)
{
    const sandman_backend *const backends[] = {first, second, NULL};
    sandman_manager_options settings = f->settings;
    sandman_manager *made = (sandman_manager *)f;

    settings.backends = backends;
    sandman_manager_new(&made, &settings, &f->error);
    assert_int_equal(made != NULL, f->error.code == SANDMAN_OK);
    sandman_manager_free(made);
    return f->error.code;
}

static void a_backend_needs_all_of_its_fields_and_a_name_of_its_own(void **state)
{
#define FIELD(name) offsetof(sandman_backend, name)
    static const size_t fields[] = {FIELD(size),    FIELD(name), FIELD(open),  FIELD(start),
                                    FIELD(address), FIELD(exec), FIELD(check), FIELD(remove),
                                    FIELD(id),      FIELD(close)};
    fixture *f = *state;
    sandman_backend other;

    for (size_t i = 0; i < COUNT(fields); i++) {
        other = gated_backend;
        memset((char *)&other + fields[i], 0, sizeof(void *));
        assert_fails(f, try_backends(f, &gated_backend, &other), SANDMAN_E_INVALID);
        assert_contains(f->error.message, "backends[1] lacks");
    }
    other = gated_backend;
    assert_fails(f, try_backends(f, &gated_backend, &other), SANDMAN_E_INVALID);
    assert_contains(f->error.message, "two backends are called 'gated'");
    other.name = "other";
    assert_ok(f, try_backends(f, &gated_backend, &other));
    f->settings.engine = "fd://";
    assert_fails(f, try_backends(f, NULL, NULL), SANDMAN_E_INVALID);
    f->settings = (sandman_manager_options){.engine = reapcheck_docker_host(f->fake)};
    assert_fails(f, try_backends(f, NULL, NULL), SANDMAN_E_INVALID);
}

static void no_time_out_or_count_is_zero_by_default(void **state)
{
    sandman_manager_options all;
    sandman_error error = {0};

    (void)state;
    memset(&all, 0xff, sizeof all);
    assert_int_equal(sm_copy_manager_options(&all, NULL, &error), SANDMAN_OK);
    assert_int_equal(all.size, sizeof all);
    assert_null(all.engine);

    const uint32_t defaults[][2] = {
        {all.request_timeout_ms, 30000},     {all.pull_timeout_ms, 1800000},
        {all.create_timeout_ms, 60000},      {all.create_settle_ms, 3000},
        {all.port_timeout_ms, 10000},        {all.health_timeout_ms, 30000},
        {all.poll_interval_ms, 50},          {all.login_tries, 10},
        {all.login_timeout_ms, 15000},       {all.login_backoff_ms, 2000},
        {all.delete_timeout_ms, 10000},      {all.delete_backoff_ms, 100},
        {all.exec_timeout_ms, 600000},       {all.exec_stop_timeout_ms, 5000},
        {all.credentials_timeout_ms, 30000}, {all.pass_through_timeout_ms, 60000},
        {all.entrypoint_timeout_ms, 60000},  {all.delete_tries, 6},
    };
    for (size_t i = 0; i < COUNT(defaults); i++)
        assert_int_equal(defaults[i][0], defaults[i][1]);
}

static void a_struct_is_read_up_to_its_size_and_no_further(void **state)
{
    const size_t first = offsetof(sandman_exec_options, timeout_ms) + sizeof(uint32_t);
    const size_t sizes[][2] = {{first - 1, SANDMAN_E_INVALID},
                               {first, SANDMAN_OK},
                               {4096, SANDMAN_OK},
                               {4097, SANDMAN_E_INVALID}};
    const sandman_manager_options settings = {0};
    union {
        sandman_exec_options known;
        char bytes[5000];
    } given;

    (void)state;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        sandman_exec_options copy;
        sandman_error error = {0};

        memset(&given, 1, sizeof given);
        memset(&given, 0, sizes[i][0]);
        given.known.size = sizes[i][0];
        given.known.argv = LIST("true");
        assert_int_equal(sm_copy_exec_options(&copy, &given.known, &settings, &error), sizes[i][1]);
        assert_true(error.code != SANDMAN_OK || copy.size == sizeof copy);
    }
}

static void input_in_memory_comes_before_a_descriptor(void **state)
{
    const sandman_exec_options given = {.size = sizeof given,
                                        .argv = LIST("cat"),
                                        .input = "",
                                        .use_input_fd = true,
                                        .input_fd = -1};
    const sandman_exec_options no_input = {
        .size = sizeof given, .argv = LIST("cat"), .input_fd = -1};
    const sandman_exec_options no_words = {.size = sizeof given, .argv = LIST(NULL)};
    const sandman_exec_options bad_folder = {
        .size = sizeof given, .argv = LIST("cat"), .directory = "/\xff"};
    fixture *f = *state;

    assert_ok(f, bring_up(f, SCAN));
    assert_ok(f, sandman_session_exec(NULL, f->session, &given, NULL, &f->error));
    assert_ok(f, sandman_session_exec(NULL, f->session, &no_input, NULL, &f->error));
    assert_int_equal(sandman_session_exec(NULL, f->session, &no_words, NULL, NULL),
                     SANDMAN_E_INVALID);
    assert_int_equal(sandman_session_exec(NULL, f->session, &bad_folder, NULL, NULL),
                     SANDMAN_E_INVALID);
    assert_int_equal(gates[GATED_EXEC].begun, 2);
}

static void a_failed_call_clears_its_outputs(void **state)
{
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};
    fixture *f = *state;
    sandman_session *session = (sandman_session *)f;
    const char *url = "stale";
    const char *token = "stale";
    int exit_code = 0;

    assert_int_equal(sandman_create_or_reuse(&session, NULL, SCAN, NULL, NULL, NULL),
                     SANDMAN_E_INVALID);
    assert_null(session);
    assert_int_equal(sandman_create_or_reuse(NULL, manager(f), SCAN, &f->options, NULL, NULL),
                     SANDMAN_E_INVALID);
    assert_null(sandman_session_scan_id(NULL));
    assert_null(sandman_session_container_id(NULL));
    assert_int_equal(sandman_survivors(NULL, NULL, NULL), 0);
    sandman_list(NULL, NULL, NULL, NULL, &f->error);
    assert_contains(f->error.message, "no manager");

    assert_ok(f, bring_up(f, SCAN));
    gates[GATED_EXEC].code = SANDMAN_E_EXEC;
    assert_int_equal(sandman_session_exec(&exit_code, f->session, &exec, NULL, NULL),
                     SANDMAN_E_EXEC);
    assert_int_equal(exit_code, -1);

    f->options.caido = SANDMAN_CAIDO_BACKGROUND;
    assert_ok(f, bring_up(f, "with-caido"));
    assert_fails(f, sandman_session_caido(&url, &token, f->session, NULL, &f->error),
                 SANDMAN_E_LOGIN);
    assert_null(url);
    assert_null(token);
}

static void a_failed_step_is_the_last_and_only_what_was_opened_is_removed(void **state)
{
    fixture *f = *state;

    f->options.caido = SANDMAN_CAIDO_WAIT;
    for (gated_call call = GATED_OPEN; call <= GATED_ADDRESS; call++) {
        gates[call].code = SANDMAN_E_START;
        assert_fails(f, bring_up(f, SCAN), SANDMAN_E_START);
        assert_int_equal(gates[call + 1].begun, 0);
        assert_int_equal(gates[GATED_REMOVE].begun, call);
        assert_null(f->manager->sessions);
        gates[call].code = SANDMAN_OK;
    }
    assert_null(strstr(f->statuses, "is ready"));
    assert_null(strstr(f->statuses, "logging in"));
}

static void a_dead_sandbox_is_replaced_and_forgotten(void **state)
{
    fixture *f = *state;

    assert_ok(f, bring_up(f, SCAN));
    gates[GATED_CHECK].code = SANDMAN_E_EXITED;
    assert_ok(f, bring_up(f, SCAN));
    assert_contains(f->log, "scan " SCAN ": replacing the sandbox");
    assert_string_equal(sandman_session_container_id(f->session), "box-2");
    assert_int_equal(gates[GATED_CLOSE].begun, 1);
    assert_ok(f, clean_up(f, SCAN));
    assert_null(f->manager->sessions);
}

static void add_survivor(void *text, const char *scan_id, const char *container)
{
    snprintf((char *)text + strlen(text), 32, "%s=%s ", scan_id, container);
}

static void survivors_are_listed_oldest_first_and_tried_no_more_after_a_shutdown(void **state)
{
    fixture *f = *state;
    char listed[128] = "";

    for (const char *const *scan = LIST("a", "b", "c"); *scan; scan++)
        assert_ok(f, bring_up(f, *scan));
    gates[GATED_REMOVE].code = SANDMAN_E_SYSTEM;
    assert_fails(f, clean_up(f, "c"), SANDMAN_E_SURVIVED);
    assert_fails(f, clean_up(f, "a"), SANDMAN_E_SURVIVED);
    assert_string_equal(f->error.message, "box-1 is stuck");
    assert_int_equal(sandman_survivors(manager(f), add_survivor, listed), 2);
    assert_string_equal(listed, "a=box-1 c=box-3 ");

    assert_fails(f, sandman_shutdown(manager(f), &f->error), SANDMAN_E_SURVIVED);
    assert_contains(f->error.message, "3 sandboxes survived");
    sandman_manager_free(f->manager);
    f->manager = NULL;
    assert_int_equal(gates[GATED_REMOVE].begun, 2 + 3);
    assert_int_equal(gates[GATED_CLOSE].begun, 3);
}

static void kept_options_share_nothing_with_the_callers(void **state)
{
    char text[] = "text";
    const char *list[] = {text, text, NULL};
    sandman_source sources[] = {{text, text, 0}, {text, NULL, 0}};
    sandman_file files[] = {{text, text, sizeof text, 0}, {text, NULL, 0, 0}};
    const sandman_session_options given = {.backend = text,
                                           .image = text,
                                           .network = text,
                                           .pass_through_upstream = text,
                                           .command = list,
                                           .environment = list,
                                           .labels = list,
                                           .capabilities = list,
                                           .extra_hosts = list,
                                           .devices = list,
                                           .sources = sources,
                                           .source_count = 2,
                                           .files = files,
                                           .file_count = 2};
    sandman_error error = {0};
    sm_kept_options kept;

    (void)state;
    assert_int_equal(sm_kept_options_copy(&kept, &given, &error), SANDMAN_OK);
    text[0] = 'n';
    list[1] = NULL;

    const sandman_session_options *copy = &kept.options;
    for (const char *const *each =
             LIST(copy->backend, copy->image, copy->network, copy->pass_through_upstream,
                  copy->sources[0].name, copy->sources[1].path, copy->files[0].bytes,
                  copy->files[1].path);
         *each; each++)
        assert_string_equal(*each, "text");

    const char *const *const lists[] = {copy->command,      copy->environment, copy->labels,
                                        copy->capabilities, copy->extra_hosts, copy->devices};
    for (size_t i = 0; i < COUNT(lists); i++) {
        assert_string_equal(lists[i][1], "text");
        assert_null(lists[i][2]);
    }
    sm_kept_options_free(&kept);
}

static void a_deferred_bring_up_refuses_counts_without_their_items(void **state)
{
    fixture *f = *state;

    f->options.defer = true;
    f->options.source_count = f->options.file_count = 1;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_INVALID);
    f->options.files = &(sandman_file){.path = "a", .bytes = "", .length = SIZE_MAX};
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_NO_MEMORY);
    assert_int_equal(sandman_session_start(NULL, NULL, NULL), SANDMAN_E_INVALID);
}

static void a_rollback_that_fails_is_told_as_a_survivor_whatever_the_backends_code(void **state)
{
    fixture *f = *state;

    gates[GATED_START].code = SANDMAN_E_START;
    gates[GATED_REMOVE].code = SANDMAN_E_SYSTEM;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_START);
    assert_null(f->session);
    assert_int_equal(f->error.cleanup_code, SANDMAN_E_SURVIVED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GATED_TEST(a_backend_needs_all_of_its_fields_and_a_name_of_its_own),
        cmocka_unit_test(no_time_out_or_count_is_zero_by_default),
        cmocka_unit_test(a_struct_is_read_up_to_its_size_and_no_further),
        GATED_TEST(input_in_memory_comes_before_a_descriptor),
        GATED_TEST(a_failed_call_clears_its_outputs),
        GATED_TEST(a_failed_step_is_the_last_and_only_what_was_opened_is_removed),
        GATED_TEST(a_dead_sandbox_is_replaced_and_forgotten),
        GATED_TEST(survivors_are_listed_oldest_first_and_tried_no_more_after_a_shutdown),
        cmocka_unit_test(kept_options_share_nothing_with_the_callers),
        FIXTURE_TEST(a_deferred_bring_up_refuses_counts_without_their_items),
        GATED_TEST(a_rollback_that_fails_is_told_as_a_survivor_whatever_the_backends_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
