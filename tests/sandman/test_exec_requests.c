/* The requests that an exec makes, one by one: to run a command, to learn its end, to stop it. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "docker/attach.h"
#include "docker/exec.h"
#include "docker/terminal.h"
#include "sandman/scratch.h"
#include "sandman/scripted.h"

#define CREATED "/box/exec 201 {\"Id\": \"" SCRIPTED_ID "\"}"
#define STARTED "/start 101"
#define INSPECT SCRIPTED_ID "/json "
#define UNSTARTED INSPECT "200 {\"Running\": false}"
#define STARTING INSPECT "200 {\"Running\": true, \"Pid\": 0}"
#define RUNNING INSPECT "200 {\"Running\": true, \"Pid\": 1}"
#define ENDED(code) INSPECT "200 {\"Running\": false, \"Pid\": 1, \"ExitCode\": " #code "}"
#define REFUSED INSPECT "500 no"
#define BOX_RUNS "/box/json 200 {\"State\": {\"Running\": true}}"
#define BOX_GONE "/box/json 404"
#define GIVEN_UP CREATED, "/start cancel"
#define PASS(printed, code) CREATED, STARTED " " printed, ENDED(code)

static sandman_exec_options options;
static sandman_error error;
static int exit_code;
static bool has_no_randomness;

ssize_t __real_getrandom(void *bytes, size_t length, unsigned flags);
ssize_t __wrap_getrandom(void *bytes, size_t length, unsigned flags)
{
    errno = ENOSYS;
    return has_no_randomness ? -1 : __real_getrandom(bytes, length, flags);
}

static int set_up(void **state)
{
    static const char *const argv[] = {"tool", NULL};

    options = (sandman_exec_options){.argv = argv, .timeout_ms = DEADLINE_MS};
    has_no_randomness = false;
    return scratch_enter(state);
}

/* `closes` makes a `cancel` line stand for the session's teardown. */
static bool exec(bool closes)
{
    error = (sandman_error){0};
    sm_exec(&exit_code, &scripted.client, "box", &options, closes ? NULL : &scripted.cancel,
            closes ? &scripted.cancel : NULL, &error);
    return scripted_end();
}

static void expect_error(sandman_code code, const char *words, sandman_code cleanup_code)
{
    assert_code(&error, code);
    assert_contains(error.message, words);
    assert_int_equal(error.cleanup_code, cleanup_code);
}

static void play(const char *const *script, sandman_code code, const char *words)
{
    scripted_begin(script);
    assert_true(exec(false));
    expect_error(code, words, SANDMAN_OK);
}

static void the_create_says_what_the_options_do_and_no_more(void **state)
{
    const char *const *script = LIST(CREATED, STARTED, ENDED(3));

    (void)state;
    play(script, SANDMAN_OK, "");
    assert_int_equal(exit_code, 3);
    assert_contains(scripted.requests[0],
                    "\"AttachStdin\":false,\"AttachStdout\":true,\"AttachStderr\":true}");
    assert_contains(scripted.requests[1], "\"Tty\":false");
    assert_contains(scripted.log, "/start: 101");
    options.directory = "/tmp";
    options.user = "ann";
    play(script, SANDMAN_OK, "");
    assert_contains(scripted.requests[0], "\"WorkingDir\":\"/tmp\",\"User\":\"ann\"");
}

static void a_command_that_never_started_is_not_stopped(void **state)
{
    (void)state;
    play(LIST("/box/exec 500 {\"Id\": \"" SCRIPTED_ID "\"}", BOX_RUNS), SANDMAN_E_EXEC, "create");
    play(LIST("/box/exec 201 {}", BOX_RUNS), SANDMAN_E_EXEC, "cannot be read");
    play(LIST("/box/exec cancel"), SANDMAN_E_CANCELLED, "");
    play(LIST(CREATED, "/start 409 paused", BOX_RUNS, UNSTARTED), SANDMAN_E_EXEC, "409 paused");
    play(LIST(CREATED, "/start raw HTTP/1.1 409 \r\nContent-Length: 9\r\n\r\ncut", BOX_GONE),
         SANDMAN_E_EXITED, "gone");
    play(LIST(CREATED, "/start raw HTTP/1.1 409 \r\nContent-Length: 9\r\n\r\ncut", BOX_RUNS,
              UNSTARTED),
         SANDMAN_E_EXEC, "409 cut");
    play(LIST(CREATED, "/start raw SSH\r\n\r\n", BOX_RUNS, UNSTARTED), SANDMAN_E_EXEC, "malformed");
}

static void the_exit_code_is_waited_for_through_two_refusals(void **state)
{
    (void)state;
    play(LIST(CREATED, STARTED, RUNNING, REFUSED, RUNNING, INSPECT "200 {\"ExitCode\": 1}", RUNNING,
              ENDED(5)),
         SANDMAN_OK, "");
    assert_int_equal(exit_code, 5);
    play(LIST(CREATED, STARTED, INSPECT "404"), SANDMAN_E_EXITED, "went");
    play(LIST(CREATED, STARTED, REFUSED, REFUSED, INSPECT "500 {\"Running\": false}", BOX_RUNS,
              INSPECT "404"),
         SANDMAN_E_EXEC, "exit code: HTTP 500");
    play(LIST(CREATED, STARTED, INSPECT "cancel", INSPECT "404"), SANDMAN_E_CANCELLED, "");
}

static void silence_is_a_time_out_only_once_the_commands_own_time_is_up(void **state)
{
    const struct {
        const char *const *script;
        sandman_code code;
        const char *words;
    } cases[] = {
        {LIST("/box/exec hang"), SANDMAN_E_TIMEOUT, "cannot create"},
        {LIST("/box/exec hang", BOX_RUNS), SANDMAN_E_EXEC, "cannot create"},
        {LIST(CREATED, "/start hang", INSPECT "404"), SANDMAN_E_TIMEOUT, "timed out"},
        {LIST(CREATED, "/start hang", BOX_RUNS, INSPECT "404"), SANDMAN_E_EXEC, "no answer"},
        {LIST(CREATED, STARTED, INSPECT "hang", INSPECT "404"), SANDMAN_E_TIMEOUT, "no exit code"},
        {LIST(CREATED, STARTED, INSPECT "hang", BOX_RUNS, INSPECT "404"), SANDMAN_E_EXEC,
         "no exit code"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        for (uint32_t ms = 0; longer_timeout(&ms);) {
            const bool own_time = cases[i].code == SANDMAN_E_TIMEOUT;
            scripted_begin(cases[i].script);
            options.timeout_ms = own_time ? ms : DEADLINE_MS;
            scripted.settings.request_timeout_ms = own_time ? DEADLINE_MS : ms;
            if (exec(false))
                break;
        }
        expect_error(cases[i].code, cases[i].words, SANDMAN_OK);
    }
}

static void stopping_ends_once_nothing_can_be_running(void **state)
{
    const char *const *const scripts[] = {
        LIST(GIVEN_UP, UNSTARTED, UNSTARTED, RUNNING, PASS("", 0), ENDED(137)),
        LIST(GIVEN_UP, ENDED(0), PASS("", 0), ENDED(0)),
        LIST(GIVEN_UP, REFUSED, PASS("", 0), ENDED(0)),
        LIST(GIVEN_UP, RUNNING, PASS("", 1), BOX_GONE),
        LIST(GIVEN_UP, RUNNING, PASS("", 0), RUNNING, PASS("", 0), RUNNING, PASS("", 0), RUNNING,
             RUNNING, ENDED(137)),
    };

    (void)state;
    for (size_t i = 0; i < COUNT(scripts); i++)
        play(scripts[i], SANDMAN_E_CANCELLED, "");
}

static void stopping_that_runs_out_of_time_says_so_unless_the_sandbox_is_going(void **state)
{
    (void)state;
    for (uint32_t ms = 0; longer_timeout(&ms);) {
        scripted_begin(LIST(GIVEN_UP, UNSTARTED));
        scripted.settings.exec_stop_timeout_ms = ms;
        scripted.settings.poll_interval_ms = DEADLINE_MS;
        if (exec(false))
            break;
    }
    expect_error(SANDMAN_E_CANCELLED, "", SANDMAN_E_STILL_RUNNING);

    scripted_begin(LIST(GIVEN_UP));
    assert_true(exec(true));
    expect_error(SANDMAN_E_CANCELLED, "", SANDMAN_OK);
    assert_null(strstr(scripted.log, "/json"));
    scripted_begin(LIST(CREATED, "/start raw", BOX_RUNS, INSPECT "cancel"));
    assert_true(exec(true));
    expect_error(SANDMAN_E_EXEC, "broke", SANDMAN_OK);
}

static void each_pass_is_told_what_is_known_and_root_takes_turns(void **state)
{
    /* Each pass takes five requests, of which its create is the second. */
    static const char *const told[][2] = {
        {"\"SANDMAN_STATE=\",\"SANDMAN_NOTES=\",\"SANDMAN_EXEC=stop\"", "\"User\":\"ann\""},
        {"\"SANDMAN_STATE=\",\"SANDMAN_NOTES=1:\",\"" SM_ROOT_PATH, "\"User\":\"0\""},
        {"\"SANDMAN_STATE=alive\",\"SANDMAN_NOTES=2:\",\"SANDMAN_EXEC", "\"User\":\"ann\""},
        {"\"SANDMAN_STATE=\",\"SANDMAN_NOTES=2:\",\"" SM_ROOT_PATH, "\"User\":\"0\""},
        {"\"SANDMAN_STATE=\",\"SANDMAN_NOTES=4:\",\"SANDMAN_EXEC", "\"User\":\"ann\""},
    };

    (void)state;
    options.user = "ann";
    play(LIST(GIVEN_UP, STARTING, PASS("1:", 77), BOX_RUNS, RUNNING, PASS("2:", 77), BOX_RUNS,
              RUNNING, PASS("$(x)", 77), BOX_RUNS, RUNNING, PASS("4:", 1), BOX_RUNS, STARTING,
              PASS("5:", 0), ENDED(137)),
         SANDMAN_E_CANCELLED, "");
    for (size_t i = 0; i < COUNT(told); i++) {
        assert_contains(scripted.requests[3 + 5 * i], "[\"SANDMAN_AGE=");
        assert_contains(scripted.requests[3 + 5 * i], told[i][0]);
        assert_contains(scripted.requests[3 + 5 * i], told[i][1]);
    }

    /* A pass that broke off may have printed only part of its notes. */
    play(LIST(GIVEN_UP, RUNNING, CREATED, STARTED " 1:", INSPECT "404", BOX_RUNS, ENDED(0),
              PASS("", 0), ENDED(0)),
         SANDMAN_E_CANCELLED, "");
    assert_contains(scripted.requests[8], "\"SANDMAN_STATE=ended\",\"SANDMAN_NOTES=\"");
}

static const char *input_sent(const char *line)
{
    play(LIST(CREATED, line, ENDED(0)), SANDMAN_OK, "");
    return strrchr(scripted.requests[1], '}') + 1;
}

static void input_ends_with_a_half_close_or_on_a_terminal_with_ctrl_d(void **state)
{
    (void)state;
    options.input = "line\npart";
    options.input_length = 9;
    assert_string_equal(input_sent("/start read 99"), "line\npart");
    options.terminal = true;
    assert_string_equal(input_sent("/start read 11"), "line\npart\4\4");
    assert_contains(scripted.requests[0], "\"Tty\":true,\"DetachKeys\":\"ctrl-");
    assert_null(strstr(scripted.requests[0], "ConsoleSize"));
    assert_contains(scripted.requests[1], "\"Tty\":true");
    options.input_length = 5;
    assert_string_equal(input_sent("/start read 6"), "line\n\4");
    options.input_length = 0;
    assert_string_equal(input_sent("/start read 1"), "\4");

    options = (sandman_exec_options){.argv = options.argv, .timeout_ms = DEADLINE_MS};
    scratch_write("input", "from a file");
    close(STDIN_FILENO);
    assert_int_equal(open("input", O_RDONLY), STDIN_FILENO);
    options.terminal = true;
    assert_string_equal(input_sent("/start read 1"), "\4");
    options.terminal = false;
    options.use_input_fd = true;
    assert_string_equal(input_sent("/start read 99"), "from a file");
}

static void an_engine_that_cannot_be_reached_starts_nothing(void **state)
{
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);
    sm_start start = SM_START_FINISHED;

    (void)state;
    scripted_begin(LIST(NULL));
    assert_true(scripted_end());
    error = (sandman_error){0};
    sm_attach(&start, &scripted.client, SCRIPTED_ID, &options, &limit, &error);
    expect_error(SANDMAN_E_EXEC, "cannot start the command", SANDMAN_OK);
    assert_int_equal(start, SM_START_UNSENT);
}

static void give_size(void *size, uint16_t *rows, uint16_t *columns)
{
    *rows = ((uint16_t *)size)[0];
    *columns = ((uint16_t *)size)[1];
}

static void each_new_size_is_sent_until_it_is_taken_or_refused_three_times(void **state)
{
    uint16_t sizes[][2] = {{0, 80},  {24, 0},  {24, 80}, {24, 80}, {24, 80}, {25, 80},
                           {25, 80}, {25, 80}, {25, 80}, {25, 81}, {25, 81}};
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);
    sm_window window = {.client = &scripted.client, .exec_id = "x", .options = &options};
    const char *const *script = LIST("h=24&w=80 500", "h=24&w=80 200", "h=25&w=80 500 no",
                                     "h=25&w=80 500 no", "h=25&w=80 500 no", "h=25&w=81 200");

    (void)state;
    scripted_begin(script);
    assert_int_equal(sm_window_next_look(&window, &limit).deadline, limit.deadline);
    options.window = give_size;
    assert_true(sm_window_next_look(&window, &limit).deadline <= sm_now_ms() + 1);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        options.window_data = sizes[i];
        sm_window_follow(&window, &limit);
    }
    assert_true(scripted_end());

    options.terminal = true;
    play(LIST("/box/exec 409", BOX_GONE), SANDMAN_E_EXITED, "");
    assert_contains(scripted.requests[0], "\"ConsoleSize\":[25,81]");
}

static void input_that_takes_several_sends_stays_in_order(void **state)
{
    static char input[20000];

    (void)state;
    for (size_t i = 0; i < sizeof input - 1; i++)
        input[i] = (char)('a' + i % 25);
    options.input = input;
    options.input_length = strlen(input);
    assert_string_equal(input_sent("/start read 30000"), input);
}

/* Stopping it would kill the other commands too. */
static void a_command_is_not_run_without_a_marker_of_its_own(void **state)
{
    (void)state;
    has_no_randomness = true;
    play(LIST(NULL), SANDMAN_E_SYSTEM, "random bytes");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_create_says_what_the_options_do_and_no_more),
        TEST(a_command_that_never_started_is_not_stopped),
        TEST(the_exit_code_is_waited_for_through_two_refusals),
        TEST(silence_is_a_time_out_only_once_the_commands_own_time_is_up),
        TEST(stopping_ends_once_nothing_can_be_running),
        TEST(stopping_that_runs_out_of_time_says_so_unless_the_sandbox_is_going),
        TEST(each_pass_is_told_what_is_known_and_root_takes_turns),
        TEST(input_ends_with_a_half_close_or_on_a_terminal_with_ctrl_d),
        TEST(an_engine_that_cannot_be_reached_starts_nothing),
        TEST(each_new_size_is_sent_until_it_is_taken_or_refused_three_times),
        TEST(input_that_takes_several_sends_stays_in_order),
        TEST(a_command_is_not_run_without_a_marker_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
