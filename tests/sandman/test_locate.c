/* Finding the engine. Nothing here connects to what it finds. */
#include <stdlib.h>

#include "docker/locate.h"
#include "sandman/fixture.h"
#include "sandman/scratch.h"

static sm_endpoint found;
static sandman_error error;

static int set_up(void **state)
{
    for (const char *const *name = LIST("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG",
                                        "DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH");
         *name; name++)
        unsetenv(*name);
    setenv("HOME", ".", 1);
    return scratch_enter(state);
}

/* The socket, the authority or the complaint. */
static const char *locate(const char *address)
{
    error = (sandman_error){0};
    if (sm_locate_engine(&found, address, &error) != SANDMAN_OK)
        return error.message;
    return found.socket_path[0] ? found.socket_path : found.authority;
}

static void addresses_are_read_as_the_docker_cli_reads_them(void **state)
{
    static const char *const good[][2] = {
        {"unix:///run/a b.sock", "/run/a b.sock"},
        {"unix://", "/var/run/docker.sock"},
        {"tcp://engine.test:99/", "engine.test:99"},
        {"tcp://engine.test", "engine.test:2375"},
        {"tcp://:99", "localhost:99"},
        {"tcp://[::1]:99", "[::1]:99"},
        {"127.0.0.1:99", "127.0.0.1:99"},
        {"tcp://my_engine-1:65535", "my_engine-1:65535"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_string_equal(locate(good[i][0]), good[i][1]);
        assert_false(found.tls);
    }
}

static void bad_addresses_are_refused_with_their_origin(void **state)
{
    static const char *const bad[][2] = {
        {"ssh://user@engine.test", "DOCKER_HOST: ssh:// is not supported"},
        {"unix://relative", "not absolute"},
        {"/run/docker.sock", "neither"},
        {"tcp://engine.test:65536", "neither"},
        {"tcp://engine.test:", "neither"},
        {"tcp://a@engine.test", "neither"},
        {"tcp://[::1", "neither"},
        {"tcp://[::1/", "neither"},
        {"tcp://engine.test:99/path", "neither"},
    };
    char too_long[sizeof "unix://" + 108] = "unix://";

    (void)state;
    for (size_t i = 0; i < COUNT(bad); i++) {
        setenv("DOCKER_HOST", bad[i][0], 1);
        assert_contains(locate(NULL), bad[i][1]);
        assert_code(&error, SANDMAN_E_INVALID);
    }
    memset(too_long + strlen(too_long), '/', 108);
    assert_contains(locate(too_long), "at most 107");

    char long_name[SM_AUTHORITY_SIZE] = "";
    memset(long_name, 'a', sizeof long_name - 1);
    assert_contains(locate(long_name), "neither");
}

static void write_context(const char *folder, const char *name, const char *endpoint)
{
    char path[128];
    char meta[256];

    snprintf(path, sizeof path, ".docker/contexts/meta/%s/meta.json", folder);
    snprintf(meta, sizeof meta, "{\"Name\": \"%s\", \"Endpoints\": {\"docker\": {%s}}}", name,
             endpoint);
    scratch_write(path, meta);
}

static void each_source_gives_way_to_the_next(void **state)
{
    (void)state;
    write_context("1", "current", "\"Host\": \"unix:///current\"");
    write_context("2", "named", "\"Host\": \"unix:///named\"");
    assert_string_equal(locate(NULL), "/var/run/docker.sock");
    scratch_write(".docker/config.json", "{\"currentContext\": \"current\"}");
    assert_string_equal(locate(NULL), "/current");
    setenv("DOCKER_CONTEXT", "default", 1);
    assert_string_equal(locate(NULL), "/var/run/docker.sock");
    setenv("DOCKER_CONTEXT", "named", 1);
    assert_string_equal(locate(NULL), "/named");
    setenv("DOCKER_HOST", "unix:///variable", 1);
    assert_string_equal(locate(NULL), "/variable");
    assert_string_equal(locate("unix:///option"), "/option");
}

static void a_broken_configuration_never_falls_back_to_the_default(void **state)
{
    (void)state;
    scratch_write(".docker/config.json", "{\"currentContext\": ");
    assert_contains(locate(NULL), "config.json: cannot be read as JSON");
    scratch_write("other/config.json/file", "");
    setenv("DOCKER_CONFIG", "other", 1);
    assert_contains(locate(NULL), "other/config.json: Is a directory");
    unsetenv("DOCKER_CONFIG");

    setenv("DOCKER_CONTEXT", "empty", 1);
    assert_contains(locate(NULL), "no Docker context 'empty'");
    write_context("1", "empty", "");
    assert_contains(locate(NULL), "names no engine");
    setenv("DOCKER_CONTEXT", "other", 1);
    assert_contains(locate(NULL), "no Docker context 'other'");
}

static void tls_comes_from_the_variables_or_the_context(void **state)
{
    (void)state;
    setenv("DOCKER_TLS", "1", 1);
    assert_string_equal(locate("tcp://engine.test"), "engine.test:2376");
    assert_true(found.tls && found.unverified);
    setenv("DOCKER_TLS_VERIFY", "1", 1);
    setenv("DOCKER_CERT_PATH", "certs", 1);
    assert_contains(locate("tcp://engine.test"), "DOCKER_CERT_PATH: No such");
    assert_string_equal(locate("unix:///plain"), "/plain");
    assert_false(found.tls);
    scratch_write("certs/ca.pem", "");
    locate("tcp://engine.test");
    assert_true(found.tls && !found.unverified && found.tls_folder[0] == '/');

    setenv("DOCKER_CONTEXT", "remote", 1);
    write_context("1", "remote", "\"Host\": \"tcp://engine.test\"");
    assert_string_equal(locate(NULL), "engine.test:2375");
    scratch_write(".docker/contexts/tls/1/docker/ca.pem", "");
    assert_string_equal(locate(NULL), "engine.test:2376");
    assert_contains(found.tls_folder, "/contexts/tls/1/docker");
    assert_false(found.unverified);
}

static void what_is_empty_or_out_of_reach_counts_as_unset(void **state)
{
    (void)state;
    setenv("DOCKER_HOST", "", 1);
    setenv("DOCKER_CONTEXT", "", 1);
    scratch_write(".docker/config.json", "");
    assert_string_equal(locate(""), "/var/run/docker.sock");
    setenv("DOCKER_CONFIG", ".docker/config.json", 1);
    assert_string_equal(locate(NULL), "/var/run/docker.sock");

    unsetenv("DOCKER_CONFIG");
    unsetenv("HOME");
    setenv("DOCKER_CONTEXT", "absent", 1);
    assert_contains(locate(NULL), "no Docker context 'absent' in /.docker");
}

static void a_context_is_found_among_others_and_named_in_its_errors(void **state)
{
    (void)state;
    write_context("1", "plain", "\"Host\": \"tcp://engine.test\"");
    write_context("2", "lax", "\"Host\": \"tcp://engine.test\", \"SkipTLSVerify\": true");
    write_context("3", "odd", "\"Host\": \"ssh://engine.test\"");
    scratch_write(".docker/contexts/meta/4/meta.json", "{");

    memset(&found, 1, sizeof found);
    setenv("DOCKER_CONTEXT", "plain", 1);
    assert_string_equal(locate(NULL), "engine.test:2375");
    assert_true(!found.tls && !found.unverified);
    setenv("DOCKER_CONTEXT", "lax", 1);
    assert_string_equal(locate(NULL), "engine.test:2376");
    assert_true(found.tls && found.unverified);
    assert_string_equal(found.tls_folder, "");
    setenv("DOCKER_CONTEXT", "odd", 1);
    assert_contains(locate(NULL), "Docker context 'odd': ssh://");
}

static void certificates_are_in_the_configuration_unless_a_variable_says(void **state)
{
    (void)state;
    setenv("DOCKER_TLS_VERIFY", "1", 1);
    assert_string_equal(locate("tcp://engine.test"), "engine.test:2376");
    assert_string_equal(found.tls_folder, "");
    scratch_write(".docker/ca.pem", "");
    locate("tcp://engine.test");
    assert_contains(found.tls_folder, "/.docker");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(addresses_are_read_as_the_docker_cli_reads_them),
        TEST(bad_addresses_are_refused_with_their_origin),
        TEST(each_source_gives_way_to_the_next),
        TEST(a_broken_configuration_never_falls_back_to_the_default),
        TEST(tls_comes_from_the_variables_or_the_context),
        TEST(what_is_empty_or_out_of_reach_counts_as_unset),
        TEST(a_context_is_found_among_others_and_named_in_its_errors),
        TEST(certificates_are_in_the_configuration_unless_a_variable_says),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
