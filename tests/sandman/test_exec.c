/* Commands in a session: their streams, and what becomes of one that is given up. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandman/fixture.h"

/* The fake runs no script, so it is told what sandman's stop command does. */
#define STOP_ARGV "\"argv\": [\"sh\", \"-c\", \"*\", \"sandman-stop\", \"*\"]"
#define STOPPING_WORKS "{\"execs\": [{" STOP_ARGV ", \"kills\": \"{{-1}}\"}]}"
#define STOPPING_NEEDS_ROOT "{\"execs\": [{" STOP_ARGV ", \"stdout\": \":7::\", \"exit\": 77}]}"
#define STOPPING_FAILS "{\"execs\": [{" STOP_ARGV ", \"exit\": 1}]}"

static sandman_exec_options exec;
static output out;
static int exit_code;

static void prepare(fixture *f, const char *world)
{
    fixture_reset(f, world);
    f->options.caido = SANDMAN_CAIDO_NONE;
    exec = (sandman_exec_options)SANDMAN_EXEC_OPTIONS_INIT;
    exec.output = keep_output;
    exec.output_data = &out;
}

static void run(fixture *f, const char *line)
{
    if (!f->session)
        assert_ok(f, bring_up(f, SCAN));
    out = (output){0};
    exec.argv = LIST("sh", "-c", line);
    sandman_session_exec(&exit_code, f->session, &exec, f->cancel, &f->error);
    exec.argv = NULL;
}

static void finish(fixture *f)
{
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void output_and_the_exit_code_come_back(void **state)
{
    fixture *f = *state;
    const char *const environment[] = {"WORD=out", NULL};

    prepare(f, NULL);
    exec.environment = environment;
    exec.directory = "/tmp";
    exec.user = "nobody";
    assert_ok(f, run(f, "echo $WORD; echo err >&2; exit 7"));
    assert_string_equal(out.text[SANDMAN_STDOUT], "out\n");
    assert_string_equal(out.text[SANDMAN_STDERR], "err\n");
    assert_int_equal(exit_code, 7);
    exec.output = NULL;
    assert_ok(f, run(f, "echo dropped"));
    finish(f);
}

static void input_larger_than_any_buffer_goes_through(void **state)
{
    static char input[4 << 20];
    fixture *f = *state;

    prepare(f, NULL);
    memset(input, 'x', sizeof input);
    exec.input = input;
    exec.input_length = sizeof input;
    assert_ok(f, run(f, "cat"));
    assert_int_equal(out.length[SANDMAN_STDOUT], sizeof input);
    assert_ok(f, run(f, "exit 3"));
    assert_int_equal(exit_code, 3);
    finish(f);
}

static void input_can_come_from_a_descriptor(void **state)
{
    fixture *f = *state;
    int ends[2];

    prepare(f, NULL);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "piped", 5), 5);
    close(ends[1]);
    exec.use_input_fd = true;
    exec.input_fd = ends[0];
    assert_ok(f, run(f, "cat"));
    assert_string_equal(out.text[SANDMAN_STDOUT], "piped");
    assert_int_equal(close(ends[0]), 0);

    exec.input_fd = open("/", O_RDONLY);
    assert_fails(f, run(f, "cat"), SANDMAN_E_EXEC);
    assert_contains(f->error.message, "cannot read the command's input");
    close(exec.input_fd);
    finish(f);
}

static bool cancel_at_output(void *cancel, sandman_stream stream, const void *bytes, size_t length)
{
    (void)stream, (void)bytes, (void)length;
    sandman_cancel_fire(cancel);
    return true;
}

static bool decline(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    (void)data, (void)stream, (void)bytes, (void)length;
    return false;
}

static void a_cancelled_or_declined_command_is_stopped(void **state)
{
    sandman_output_fn *const ways[] = {cancel_at_output, decline};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(ways); i++) {
        prepare(f, STOPPING_WORKS);
        exec.output = ways[i];
        exec.output_data = f->cancel;
        assert_fails(f, run(f, "echo running; sleep 600"), SANDMAN_E_CANCELLED);
        assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
        assert_int_equal(exit_code, -1);
        assert_true(calls(f, "exec.start") >= 2);
        finish(f);
    }
}

static void a_time_out_ends_silence_and_floods_alike(void **state)
{
    static const char *const rules[] = {"exec.start@1: stream open", "exec.start@1: stream flood"};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(rules); i++) {
        prepare(f, STOPPING_WORKS);
        add_rule(f, rules[i]);
        exec.timeout_ms = 5 * BRIEF_MS;
        assert_fails(f, run(f, "sleep 600"), SANDMAN_E_TIMEOUT);
        finish(f);
    }
}

static void a_command_that_cannot_be_stopped_is_said_to_run(void **state)
{
    static const char *const worlds[] = {STOPPING_FAILS, NULL};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(worlds); i++) {
        prepare(f, worlds[i]);
        f->settings.exec_stop_timeout_ms = worlds[i] ? DEADLINE_MS : BRIEF_MS;
        exec.output = decline;
        assert_fails(f, run(f, "echo running; sleep 600"), SANDMAN_E_CANCELLED);
        assert_int_equal(f->error.cleanup_code, SANDMAN_E_STILL_RUNNING);
        assert_contains(f->error.cleanup_message, sandman_session_container_id(f->session));
        finish(f);
    }
}

static void root_is_asked_only_when_the_commands_user_cannot_finish(void **state)
{
    static const struct {
        const char *world;
        long execs;
    } cases[] = {{STOPPING_FAILS, 1 + 3}, {STOPPING_NEEDS_ROOT, 1 + 2 * 3}};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, cases[i].world);
        exec.output = decline;
        assert_fails(f, run(f, "echo running; sleep 600"), SANDMAN_E_CANCELLED);
        assert_int_equal(f->error.cleanup_code, SANDMAN_E_STILL_RUNNING);
        assert_int_equal(calls(f, "exec.start"), cases[i].execs);
        finish(f);
    }
}

static void a_start_that_lands_after_the_cancel_is_stopped_too(void **state)
{
    fixture *f = *state;

    prepare(f, STOPPING_WORKS);
    add_rule(f, "exec.start@1: cancel, wait event:looked-twice");
    add_rule(f, "exec.inspect@2: apply, open event:looked-twice");
    assert_fails(f, run(f, "sleep 600"), SANDMAN_E_CANCELLED);
    assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
    assert_true(calls(f, "exec.start") >= 2);
    finish(f);
}

static void each_fault_has_its_error(void **state)
{
    static const struct {
        const char *rule;
        sandman_code code;
        const char *words;
    } faults[] = {
        {"exec.create: fail 500 'no room'", SANDMAN_E_EXEC, "no room"},
        {"exec.create: container exit 4", SANDMAN_E_EXITED, "code 4"},
        {"exec.start@1: fail 500 'no shim'", SANDMAN_E_EXEC, "no shim"},
        {"exec.start@1: drop", SANDMAN_E_EXEC, "broke"},
        {"exec.start@1: apply, drop close", SANDMAN_E_EXEC, "broke"},
        {"exec.start@1: stream cut", SANDMAN_E_EXEC, "broke"},
        {"exec.start@1: container vanish", SANDMAN_E_EXITED, "gone"},
        {"exec.inspect@1..3: fail 500", SANDMAN_E_EXEC, "exit code"},
        {"exec.inspect: container vanish", SANDMAN_E_EXITED, "went"},
        {"exec.inspect@1: cancel, hang", SANDMAN_E_CANCELLED, "cancelled"},
        {"exec.inspect@1..4: patch {\"Running\":true}", SANDMAN_OK, ""},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(faults); i++) {
        print_message("%s\n", faults[i].rule);
        prepare(f, STOPPING_WORKS);
        add_rule(f, faults[i].rule);
        assert_fails(f, run(f, "echo some words"), faults[i].code);
        assert_contains(f->error.message, faults[i].words);
        assert_int_equal(f->error.cleanup_code, SANDMAN_OK);
        finish(f);
    }
}

static void bad_options_are_refused_before_any_call(void **state)
{
    const size_t size = sizeof(sandman_exec_options);
    const sandman_exec_options bad[] = {
        {.size = 0, .argv = LIST("true")},
        {.size = size},
        {.size = size, .argv = LIST("")},
        {.size = size, .argv = LIST("echo", "\xff")},
        {.size = size, .argv = LIST("true"), .environment = LIST("NAME")},
        {.size = size, .argv = LIST("true"), .directory = "relative"},
        {.size = size, .argv = LIST("true"), .user = "a\nb"},
        {.size = size, .argv = LIST("true"), .input_length = 1},
        {.size = size, .argv = LIST("true"), .use_input_fd = true, .input_fd = -1},
    };
    fixture *f = *state;

    prepare(f, NULL);
    assert_ok(f, bring_up(f, SCAN));
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_int_equal(sandman_session_exec(NULL, f->session, &bad[i], NULL, NULL),
                         SANDMAN_E_INVALID);
    assert_int_equal(calls(f, "exec.*"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(output_and_the_exit_code_come_back),
        FIXTURE_TEST(input_larger_than_any_buffer_goes_through),
        FIXTURE_TEST(input_can_come_from_a_descriptor),
        FIXTURE_TEST(a_cancelled_or_declined_command_is_stopped),
        FIXTURE_TEST(a_time_out_ends_silence_and_floods_alike),
        FIXTURE_TEST(a_command_that_cannot_be_stopped_is_said_to_run),
        FIXTURE_TEST(root_is_asked_only_when_the_commands_user_cannot_finish),
        FIXTURE_TEST(a_start_that_lands_after_the_cancel_is_stopped_too),
        FIXTURE_TEST(each_fault_has_its_error),
        FIXTURE_TEST(bad_options_are_refused_before_any_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
