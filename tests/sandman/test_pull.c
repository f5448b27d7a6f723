/* Pulls: which credentials go to which registry, how helpers are run, and what is kept secret. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base64.h"
#include "docker/config.h"
#include "docker/credential_helper.h"
#include "docker/pull.h"
#include "sandman/scratch.h"
#include "sandman/scripted.h"

#define HUB "https://index.docker.io/v1/"
#define PULL "/images/create "
#define AUTHS(members) "{\"auths\": {\"r.test\": {" members "}}}"
#define ANN AUTHS("\"auth\": \"YW5uOnNlY3JldA==\"") /* ann:secret */
#define WITH_HELPER "{\"credsStore\": \"h\"}"
#define ANSWER(user) "echo '{\"Username\": \"" user "\", \"Secret\": \"secret\"}'"

static const sandman_manager_options patient = {.credentials_timeout_ms = DEADLINE_MS,
                                                .poll_interval_ms = 5};
static sandman_error error;
static char statuses[1024];
static int calls_until_refusal; /* counts pipes and spawns together; 0 for no refusal */

static bool is_refused(void)
{
    return calls_until_refusal > 0 && --calls_until_refusal == 0;
}

int __real_pipe2(int ends[2], int flags);
int __wrap_pipe2(int ends[2], int flags)
{
    errno = EMFILE;
    return is_refused() ? -1 : __real_pipe2(ends, flags);
}

__typeof__(posix_spawnp) __real_posix_spawnp;
int __wrap_posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *argv, char *const *envp)
{
    return is_refused() ? EMFILE : __real_posix_spawnp(pid, file, actions, attributes, argv, envp);
}

/* A descriptor that is closed twice may be another thread's by the second time. */
int __real_close(int fd);
int __wrap_close(int fd)
{
    assert_int_equal(__real_close(fd), 0);
    return 0;
}

/* A signal interrupts every other wait. */
pid_t __real_waitpid(pid_t pid, int *status, int options);
pid_t __wrap_waitpid(pid_t pid, int *status, int options)
{
    static unsigned waits;

    errno = EINTR;
    return options == 0 && waits++ % 2 == 0 ? -1 : __real_waitpid(pid, status, options);
}

static int set_up(void **state)
{
    setenv("PATH", ".:/usr/bin:/bin", 1);
    return scratch_enter(state);
}

static void write_helper(const char *script)
{
    char text[512];

    snprintf(text, sizeof text, "#!/bin/sh\n%s\n", script);
    scratch_write("docker-credential-h", text);
    assert_int_equal(chmod("docker-credential-h", 0700), 0);
}

static int lowest_free_descriptors(void)
{
    int fds[8];
    int sum = 0;

    for (size_t i = 0; i < COUNT(fds); i++)
        sum += fds[i] = dup(STDERR_FILENO);
    for (size_t i = 0; i < COUNT(fds); i++)
        close(fds[i]);
    return sum;
}

/* The JSON that the engine would get for an image of r.test, or "". */
static const char *login_from(const char *config)
{
    static char text[512];
    sm_credentials found = sm_credentials_for("r.test/tool");
    sm_buf decoded = SM_BUF(sizeof text);
    const int before = lowest_free_descriptors();

    scratch_write("config.json", config);
    error = (sandman_error){0};
    sm_credentials_find(&found, ".", &patient, NULL, &error);
    if (found.header.length > 0)
        assert_true(sm_base64_decode(&decoded, found.header.bytes + strlen("X-Registry-Auth: ")));
    snprintf(text, sizeof text, "%s", sm_buf_text(&decoded));
    sm_buf_free(&decoded);
    sm_credentials_free(&found);
    assert_int_equal(lowest_free_descriptors(), before);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    return text;
}

static void an_images_first_part_is_a_registry_only_if_it_cannot_be_a_user(void **state)
{
    static const char *const servers[][2] = {
        {"tool:1.2", HUB},           {"ann/tool", HUB},
        {"docker.io/ann/tool", HUB}, {"Index.Docker.io/tool", HUB},
        {"r.test/tool", "r.test"},   {"localhost/tool", "localhost"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(servers); i++)
        assert_string_equal(sm_credentials_for(servers[i][0]).server, servers[i][1]);
}

static void the_entry_that_is_spelt_alike_comes_before_one_with_the_same_host(void **state)
{
    (void)state;
    assert_contains(login_from("{\"auths\": {\"https://r.test/\": {\"password\": \"url\"},"
                               "\"r.test\": {\"password\": \"exact\"}}}"),
                    "exact");
    assert_contains(login_from("{\"auths\": {\"other.test\": {\"password\": \"other\"},"
                               "\"https://R.test/v2/\": {\"password\": \"url\"}, \"last\": {}}}"),
                    "url");
    assert_string_equal(login_from("{\"auths\": {\"r.test.evil\": {\"password\": \"x\"}}}"), "");
    assert_string_equal(login_from("{\"auths\": [{\"password\": \"x\"}]}"), "");
}

static void each_form_of_login_is_passed_on(void **state)
{
    static const char *const cases[][2] = {
        {ANN, "{\"username\":\"ann\",\"password\":\"secret\",\"serveraddress\":\"r.test\"}"},
        {AUTHS("\"identitytoken\": \"i\""),
         "{\"identitytoken\":\"i\",\"serveraddress\":\"r.test\"}"},
        {AUTHS("\"registrytoken\": \"r\""),
         "{\"registrytoken\":\"r\",\"serveraddress\":\"r.test\"}"},
        {AUTHS("\"username\": \"ann\""), ""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_string_equal(login_from(cases[i][0]), cases[i][1]);
        assert_code(&error, SANDMAN_OK);
    }
    for (const char *const *bad =
             LIST(AUTHS("\"auth\": \"YW5u\""), AUTHS("\"auth\": \"YTpi!\""), "{");
         *bad; bad++) {
        assert_string_equal(login_from(*bad), "");
        assert_code(&error, SANDMAN_E_IMAGE);
    }
}

static void every_secret_and_each_encoding_of_it_is_withheld(void **state)
{
    cJSON *config = cJSON_Parse(AUTHS("\"username\": \"anne\", \"password\": \"secret\", "
                                      "\"identitytoken\": \"one\", \"registrytoken\": \"two\""));
    sm_credentials found = sm_credentials_for("r.test/tool");

    (void)state;
    error = (sandman_error){0};
    assert_int_equal(sm_credentials_read_config(&found, config, &error), SANDMAN_OK);
    for (const char *const *secret =
             LIST("a secret", "one", "two", "YW5uZTpzZWNyZXQ=", found.header.bytes);
         *secret; secret++)
        assert_contains(sm_credentials_withhold(&found, *secret), "withheld");
    assert_string_equal(sm_credentials_withhold(&found, "anne"), "anne");
    assert_int_equal(found.secrets.bytes[found.secrets.length - 1], '\0');
    sm_credentials_free(&found);
    cJSON_Delete(config);
}

static void a_login_that_is_too_long_is_refused_whole(void **state)
{
    static const size_t lengths[][2] = {{70000, 0}, {0, 120000}};
    static char text[120001];

    (void)state;
    memset(text, 'x', sizeof text - 1);
    for (size_t i = 0; i < COUNT(lengths); i++) {
        cJSON *config = cJSON_Parse(AUTHS(""));
        cJSON *entry = config->child->child;
        sm_credentials found = sm_credentials_for("r.test/tool");

        cJSON_AddStringToObject(entry, "password", text + sizeof text - 1 - lengths[i][0]);
        cJSON_AddStringToObject(entry, "identitytoken", text + sizeof text - 1 - lengths[i][1]);
        error = (sandman_error){0};
        sm_credentials_read_config(&found, config, &error);
        assert_contains(error.message, "too long");
        assert_int_equal(found.header.length + found.secrets.length, 0);
        cJSON_Delete(config);
    }
}

static void a_helper_is_asked_for_the_server_and_comes_before_the_file(void **state)
{
    (void)state;
    write_helper("[ \"$1 $(cat)\" = 'get r.test' ] && " ANSWER("bob"));
    assert_string_equal(
        login_from("{\"credHelpers\": {\"r.test\": \"h\"}, \"credsStore\": \"absent\","
                   "\"auths\": {\"r.test\": {\"password\": \"stale\"}}}"),
        "{\"username\":\"bob\",\"password\":\"secret\",\"serveraddress\":\"r.test\"}");
    write_helper(ANSWER("<token>"));
    assert_contains(login_from(WITH_HELPER), "{\"identitytoken\":\"secret\"");
    write_helper("echo credentials not found in native keychain; exit 1");
    assert_string_equal(login_from(WITH_HELPER), "");
    assert_code(&error, SANDMAN_OK);
}

static void a_helpers_failure_is_named(void **state)
{
    static const char *const cases[][2] = {
        {ANSWER("bob") "; exit 3", "exited with 3"},
        {"kill -TERM $$", "died of signal 15"},
        {"kill -PIPE $$", "died of signal 13"},
        {"[ /proc/$$/fd/2 -ef /dev/null ] && echo []", "is not JSON"},
        {"exec yes", "wrote too much"},
    };
    sigset_t all;
    sigset_t before;

    (void)state;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_helper(cases[i][0]);
        assert_string_equal(login_from(WITH_HELPER), "");
        assert_contains(error.message, cases[i][1]);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    login_from("{\"credsStore\": \"../h\"}");
    assert_contains(error.message, "not a credential helper's name");

    char config[512];
    snprintf(config, sizeof config, "{\"credsStore\": \"%0300d\"}", 0);
    login_from(config);
    assert_null(strstr(error.message, "docker-credential-"));
}

static void a_helper_that_hangs_is_killed_even_outside_its_group(void **state)
{
    const sandman_manager_options hasty = {.credentials_timeout_ms = BRIEF_MS,
                                           .poll_interval_ms = 20};
    sm_buf answer = SM_BUF(64);

    (void)state;
    write_helper("exec setsid sleep 600");
    error = (sandman_error){0};
    sm_credential_helper_get(&answer, "h", "r.test", &hasty, NULL, &error);
    assert_string_equal(error.message, "docker-credential-h gave no answer in time");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void a_helper_is_not_run_without_its_pipes_and_its_watcher(void **state)
{
    (void)state;
    write_helper(ANSWER("bob"));
    for (int call = 1; call <= 3 + 2; call++) {
        calls_until_refusal = call;
        assert_string_equal(login_from(WITH_HELPER), "");
        assert_contains(error.message, "docker-credential-h: Too many open files");
    }
}

static void a_helper_serves_a_program_that_has_no_standard_input(void **state)
{
    const int input = dup(STDIN_FILENO);

    (void)state;
    write_helper(ANSWER("bob"));
    close(STDIN_FILENO);
    assert_contains(login_from(WITH_HELPER), "bob");
    assert_int_equal(dup(input), STDIN_FILENO);
    close(input);
}

static void keep_status(void *data, const sandman_status *status)
{
    (void)data;
    snprintf(statuses + strlen(statuses), 128, "%s;", status->text);
}

static void pull(const char *config, const char *const *script, sandman_code code)
{
    const sm_progress progress = {.status = keep_status, .scan_id = SCAN};

    scratch_write("config.json", config);
    scripted_begin(script);
    if (!script[0])
        sandman_cancel_fire(&scripted.cancel);
    statuses[0] = '\0';
    error = (sandman_error){0};
    sm_pull_image(&scripted.client, "r.test/tool", ".", &progress, &scripted.cancel, &error);
    assert_true(scripted_end());
    assert_code(&error, code);
}

static void only_a_refusal_of_credentials_is_tried_again_without(void **state)
{
    (void)state;
    pull(ANN, LIST(PULL "200 {\"status\": \"done\"}"), SANDMAN_OK);
    assert_contains(scripted.requests[0], "X-Registry-Auth: ");
    assert_string_equal(statuses, "pulling r.test/tool;done;");
    assert_null(strstr(scripted.log, "credentials"));

    pull(ANN, LIST(PULL "400 denied", PULL "200"), SANDMAN_OK);
    assert_null(strstr(scripted.requests[1], "X-Registry-Auth"));
    assert_contains(scripted.log, "pulled without credentials");
    pull(ANN, LIST(PULL "500 first", PULL "500 second"), SANDMAN_E_IMAGE);
    assert_string_equal(error.message,
                        "cannot pull r.test/tool with the stored credentials: HTTP 500 first");
    assert_null(strstr(scripted.log, "pulled without"));
    pull(ANN, LIST(PULL "500", PULL "cancel"), SANDMAN_E_CANCELLED);
    pull(ANN, LIST(PULL "200 {\"error\": \"full\"}"), SANDMAN_E_IMAGE);
    pull("{}", LIST(PULL "500 denied"), SANDMAN_E_IMAGE);
    assert_string_equal(error.message, "cannot pull r.test/tool: HTTP 500 denied");
}

static void a_refusal_that_repeats_a_secret_is_withheld(void **state)
{
    (void)state;
    for (const char *const *line =
             LIST(PULL "500 bad secret", PULL "500 {\"message\": \"\\u0073ecret\"}");
         *line; line++) {
        pull(ANN, LIST(*line, PULL "500"), SANDMAN_E_IMAGE);
        assert_contains(error.message, "HTTP 500 (withheld");
    }
}

static void a_failed_look_up_is_told_only_with_a_failed_pull(void **state)
{
    (void)state;
    pull("{", LIST(PULL "200"), SANDMAN_OK);
    assert_contains(scripted.log, "looking for credentials: ./config.json");
    pull("{", LIST(PULL "500 denied"), SANDMAN_E_IMAGE);
    assert_contains(error.message, "as JSON, and cannot pull");
    write_helper("exec sleep 600");
    pull(WITH_HELPER, LIST(NULL), SANDMAN_E_CANCELLED);
    assert_string_equal(scripted.log, "");
}

static void the_folder_of_the_settings_is_absolute(void **state)
{
    char folder[PATH_MAX];

    (void)state;
    setenv("DOCKER_CONFIG", "/absolute", 1);
    sm_config_folder(folder);
    assert_string_equal(folder, "/absolute");
    setenv("DOCKER_CONFIG", "relative", 1);
    sm_config_folder(folder);
    assert_true(folder[0] == '/' && strstr(folder, "/relative"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_images_first_part_is_a_registry_only_if_it_cannot_be_a_user),
        TEST(the_entry_that_is_spelt_alike_comes_before_one_with_the_same_host),
        TEST(each_form_of_login_is_passed_on),
        TEST(every_secret_and_each_encoding_of_it_is_withheld),
        TEST(a_login_that_is_too_long_is_refused_whole),
        TEST(a_helper_is_asked_for_the_server_and_comes_before_the_file),
        TEST(a_helpers_failure_is_named),
        TEST(a_helper_that_hangs_is_killed_even_outside_its_group),
        TEST(only_a_refusal_of_credentials_is_tried_again_without),
        TEST(a_refusal_that_repeats_a_secret_is_withheld),
        TEST(a_failed_look_up_is_told_only_with_a_failed_pull),
        TEST(the_folder_of_the_settings_is_absolute),
        TEST(a_helper_is_not_run_without_its_pipes_and_its_watcher),
        TEST(a_helper_serves_a_program_that_has_no_standard_input),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
