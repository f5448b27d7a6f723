/* The library on a real engine. test_engine.py builds the image and names it in the arguments.
 * SANDMAN_TEST_FILTER is a glob for the cases to run. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandman/fixture.h"
#include "sandman/scratch.h"

static sandman_manager_options settings = {.size = sizeof settings,
                                           .no_reap_at_start = true,
                                           .login_backoff_ms = 100,
                                           .exec_stop_timeout_ms = DEADLINE_MS};
static const char *image;
static const char *strix_like_image;
static const char *network;

static sandman_manager *owner;
static sandman_session_options options;
static sandman_session *session;
static sandman_error error;
static output out;

static int set_up(void **state)
{
    (void)state;
    options = (sandman_session_options){.size = sizeof options, .image = image};
    session = NULL;
    return sandman_manager_new(&owner, &settings, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    sandman_session_release(session);
    sandman_manager_free(owner);
    return 0;
}

static void expect_up(sandman_code code)
{
    sandman_session_release(session);
    sandman_create_or_reuse(&session, owner, "real-engine-test", &options, NULL, &error);
    assert_code(&error, code);
    assert_int_equal(error.cleanup_code, SANDMAN_OK);
}

static int run_with(sandman_exec_options exec, const char *line)
{
    int exit_code;

    out = (output){0};
    exec.size = sizeof exec;
    exec.argv = LIST("sh", "-c", line);
    exec.output = exec.output ? exec.output : keep_output;
    exec.output_data = &out;
    sandman_session_exec(&exit_code, session, &exec, NULL, &error);
    return exit_code;
}

static const char *run(const char *line)
{
    run_with((sandman_exec_options){0}, line);
    assert_code(&error, SANDMAN_OK);
    return out.text[SANDMAN_STDOUT];
}

static void count_ours(void *count, const sandman_container *container)
{
    *(int *)count += strcmp(container->scan_id, "real-engine-test") == 0;
}

static int containers(void)
{
    int count = 0;

    assert_int_equal(sandman_list(owner, count_ours, &count, NULL, NULL), SANDMAN_OK);
    return count;
}

static void bring_up_exec_reuse_and_clean_up(void **state)
{
    static char input[8 << 20];
    const char *token;
    char first[80];

    (void)state;
    expect_up(SANDMAN_OK);
    assert_int_equal(sandman_session_caido(NULL, &token, session, NULL, NULL), SANDMAN_OK);
    assert_true(strlen(token) > 8);
    assert_int_equal(run_with((sandman_exec_options){.input = input, .input_length = sizeof input},
                              "cat; echo err >&2; exit 7"),
                     7);
    assert_int_equal(out.length[SANDMAN_STDOUT], sizeof input);
    assert_string_equal(out.text[SANDMAN_STDERR], "err\n");

    snprintf(first, sizeof first, "%s", sandman_session_container_id(session));
    expect_up(SANDMAN_OK);
    assert_string_equal(sandman_session_container_id(session), first);

    /* The entrypoint exits with Caido, and takes this command with it. */
    run_with((sandman_exec_options){0}, "killall -9 fake-caido; sleep 600");
    for (const time_t deadline = time(NULL) + DEADLINE_MS / 1000;
         error.code != SANDMAN_E_EXITED && time(NULL) < deadline;)
        run_with((sandman_exec_options){0}, "true");
    expect_up(SANDMAN_OK);
    assert_string_not_equal(sandman_session_container_id(session), first);
    assert_int_equal(containers(), 1);
    assert_int_equal(sandman_cleanup(owner, "real-engine-test", NULL), SANDMAN_OK);
    assert_int_equal(containers(), 0);
}

static void a_failed_login_leaves_nothing(void **state)
{
    (void)state;
    options.environment = LIST("START=no-caido");
    expect_up(SANDMAN_E_LOGIN);
    assert_contains(error.message, "curl exited with 7");
    assert_int_equal(containers(), 0);
}

static void a_container_that_exits_at_once_leaves_nothing(void **state)
{
    (void)state;
    options.environment = LIST("START=exit");
    expect_up(SANDMAN_E_EXITED);
    assert_contains(error.message, "code 3");
    assert_int_equal(containers(), 0);
}

static bool decline(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    (void)data, (void)stream, (void)bytes, (void)length;
    return false;
}

static void a_command_that_is_given_up_is_killed_with_its_children(void **state)
{
    static const char family[] = "setsid sleep 601 & env -i sleep 602 & echo started; sleep 603";

    (void)state;
    expect_up(SANDMAN_OK);
    run("sleep 700 >/dev/null 2>&1 &");
    run_with((sandman_exec_options){.output = decline, .user = "1234"}, family);
    assert_code(&error, SANDMAN_E_CANCELLED);
    assert_int_equal(error.cleanup_code, SANDMAN_OK);
    run_with((sandman_exec_options){.timeout_ms = 1000}, family);
    assert_code(&error, SANDMAN_E_TIMEOUT);
    assert_int_equal(error.cleanup_code, SANDMAN_OK);
    assert_string_equal(run("ps -o args | grep '^sleep'"), "sleep 700\n");
}

/* Gives the command up once it has written something. */
static void give_up(const char *line, sandman_code cleanup_code)
{
    print_message("%s\n", line);
    run_with((sandman_exec_options){.output = decline}, line);
    assert_code(&error, SANDMAN_E_CANCELLED);
    assert_int_equal(error.cleanup_code, cleanup_code);
}

#define SLEEPERS "ps -o args | grep -o 'sleep [67]..$' | sort -u"
#define ONCE_IT_RUNS "until ps -o args | grep -q '^[/a-z]*sleep 600'; do :; done; echo started"

static void a_process_that_hides_its_environment_is_killed_too(void **state)
{
    (void)state;
    options.image = strix_like_image;
    options.caido = SANDMAN_CAIDO_NONE;
    expect_up(SANDMAN_OK);
    run("sudo setsid sleep 700 >/dev/null 2>&1 & /opt/capable/sleep 701 >/dev/null 2>&1 &");
    for (const char *const *line = LIST("sudo sleep 600 & " ONCE_IT_RUNS "; wait",
                                        "sudo setsid sleep 600 & " ONCE_IT_RUNS "; wait",
                                        "setsid /opt/capable/sleep 600 & " ONCE_IT_RUNS "; wait",
                                        "exec sudo sh -c 'echo started; sleep 600'");
         *line; line++) {
        give_up(*line, SANDMAN_OK);
        assert_string_equal(run(SLEEPERS), "sleep 700\nsleep 701\n");
    }
}

static void a_process_that_may_be_the_commands_is_spared_and_reported(void **state)
{
    (void)state;
    options.image = strix_like_image;
    options.caido = SANDMAN_CAIDO_NONE;
    expect_up(SANDMAN_OK);
    give_up("(setsid /opt/capable/sleep 600 &); " ONCE_IT_RUNS "; sleep 601",
            SANDMAN_E_STILL_RUNNING);
    assert_string_equal(run(SLEEPERS), "sleep 600\n");
}

static void *run_hidden_neighbour(void *arg)
{
    const sandman_exec_options exec = {.size = sizeof exec,
                                       .argv = LIST("/opt/capable/sleep", "700")};

    sandman_session_exec(NULL, session, &exec, NULL, NULL);
    return arg;
}

static void a_hidden_command_is_not_taken_for_another(void **state)
{
    pthread_t neighbour;

    (void)state;
    options.image = strix_like_image;
    options.caido = SANDMAN_CAIDO_NONE;
    expect_up(SANDMAN_OK);
    assert_int_equal(pthread_create(&neighbour, NULL, run_hidden_neighbour, NULL), 0);
    run("until ps -o args | grep -q '^/opt/capable/sleep'; do :; done");
    give_up("exec sudo sh -c 'echo started; sleep 600'", SANDMAN_E_STILL_RUNNING);
    give_up("echo started; sleep 601", SANDMAN_OK);
    assert_string_equal(run(SLEEPERS), "sleep 600\nsleep 700\n");
    sandman_cleanup(owner, "real-engine-test", NULL);
    pthread_join(neighbour, NULL);
}

static void no_command_runs_before_the_entrypoint_has_finished(void **state)
{
    (void)state;
    options.image = strix_like_image;
    options.environment = LIST("SETUP_SECONDS=1", "STRIX_HOST_UID=1234", "STRIX_HOST_GID=1235");
    expect_up(SANDMAN_OK);
    assert_string_equal(run("id -u; cat ~/ca; ls /etc/profile.d"), "1234\ntrusted\nproxy.sh\n");
}

static void an_entrypoint_that_fails_late_fails_the_bring_up(void **state)
{
    (void)state;
    options.image = strix_like_image;
    options.caido = SANDMAN_CAIDO_NONE;
    options.environment = LIST("SETUP_SECONDS=1", "STRIX_HOST_UID=0", "START=exit");
    expect_up(SANDMAN_E_EXITED);
    assert_contains(error.message, "code 3");
    assert_int_equal(containers(), 0);
}

static void extra_files_and_their_folders_are_the_sandbox_users(void **state)
{
    const sandman_file files[] = {{.path = "a/b/secret", .bytes = "x", .length = 1, .mode = 0600},
                                  {.path = "a/c d/e"}};
    const sandman_source source = {.path = "theirs", .name = "a/b/source"};
    struct stat status;

    (void)state;
    scratch_write("theirs/file", "");
    options.image = strix_like_image;
    options.caido = SANDMAN_CAIDO_NONE;
    options.environment = LIST("STRIX_HOST_UID=1234", "STRIX_HOST_GID=1235");
    options.files = files;
    options.file_count = COUNT(files);
    options.sources = &source;
    options.source_count = 1;
    expect_up(SANDMAN_OK);
    assert_string_equal(run("echo y >>a/b/secret && touch new a/new a/b/new a/c*/e && mv a/c* c &&"
                            "stat -c '%u:%g %a' a/b/secret"),
                        "1234:1235 600\n");
    assert_int_equal(stat("theirs", &status), 0);
    assert_int_equal(status.st_uid, getuid());
}

static void the_engine_takes_every_option(void **state)
{
    const sandman_source source = {.path = "app", .flags = SANDMAN_SOURCE_PROTECT_METADATA};
    const sandman_file file = {.path = "a/caf\xc3\xa9", .bytes = "text", .length = 4, .mode = 0600};
    const char *url;

    (void)state;
    scratch_write("app/.git/HEAD", "");
    options.network = network;
    options.sources = &source;
    options.source_count = 1;
    options.files = &file;
    options.file_count = 1;
    options.extra_hosts = LIST("db:127.0.0.2");
    options.log_max_bytes = 1 << 20;
    options.memory_bytes = 128 << 20;
    options.shm_bytes = 2 << 20;
    options.cpus = 0.5;
    options.pids = 64;
    expect_up(SANDMAN_OK);
    sandman_session_caido(&url, NULL, session, NULL, NULL);
    assert_contains(url, ":48080");
    assert_string_equal(run("cd /workspace/a; cat caf*; stat -c %a caf*"), "text600\n");
    assert_string_equal(run("cd /workspace/app; touch new && ! touch .git/new && echo ok"), "ok\n");
    assert_contains(run("grep -e db -e internal /etc/hosts"), "host.docker.internal");
    assert_contains(run("df -k /dev/shm"), " 2048 ");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(bring_up_exec_reuse_and_clean_up),
        TEST(a_failed_login_leaves_nothing),
        TEST(a_container_that_exits_at_once_leaves_nothing),
        TEST(a_command_that_is_given_up_is_killed_with_its_children),
        TEST(a_process_that_hides_its_environment_is_killed_too),
        TEST(a_process_that_may_be_the_commands_is_spared_and_reported),
        TEST(a_hidden_command_is_not_taken_for_another),
        TEST(no_command_runs_before_the_entrypoint_has_finished),
        TEST(an_entrypoint_that_fails_late_fails_the_bring_up),
        TEST(extra_files_and_their_folders_are_the_sandbox_users),
        TEST(the_engine_takes_every_option),
    };

    if (argc != 5) {
        fputs("usage: sandman-real-engine ENGINE IMAGE NETWORK STRIX-LIKE-IMAGE\n", stderr);
        return EXIT_FAILURE;
    }
    cmocka_set_test_filter(getenv("SANDMAN_TEST_FILTER"));
    settings.engine = argv[1];
    image = argv[2];
    network = argv[3];
    strix_like_image = argv[4];
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
