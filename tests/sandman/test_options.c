/* Options: what reaches the engine, what is refused, and backends other than Docker. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <sandman/backend.h>

#include "sandman/fixture.h"
#include "sandman/scratch.h"

#define SIZE .size = sizeof(sandman_session_options)
#define SOURCES(...)                                                                               \
    .sources = (sandman_source[]){__VA_ARGS__},                                                    \
    .source_count = COUNT(((sandman_source[]){__VA_ARGS__}))
#define FILES(...)                                                                                 \
    .files = (sandman_file[]){__VA_ARGS__}, .file_count = COUNT(((sandman_file[]){__VA_ARGS__}))

/* The session's container as the engine describes it, as JSON with ' for ". */
static const char *describe(fixture *f)
{
    static char text[1 << 15];
    char path[128];

    assert_ok(f, bring_up(f, SCAN));
    snprintf(path, sizeof path, "/containers/%s/json", sandman_session_container_id(f->session));
    cJSON *container = ask_engine(f, "GET", path, NULL);
    assert_true(cJSON_PrintPreallocated(container, text, sizeof text, false));
    cJSON_Delete(container);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    return text;
}

static void assert_contains_all(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        assert_contains(text, *parts);
}

static void the_defaults_are_those_of_a_scan(void **state)
{
    assert_contains_all(
        describe(*state),
        LIST("'ghcr.io/usestrix/strix-sandbox:1.4.2'", "'Cmd':['tail','-f','/dev/null']",
             "'CapAdd':['NET_ADMIN','NET_RAW']", "['host.docker.internal:host-gateway']",
             "'48080/tcp':[{'HostIp':'127.0.0.1'", "'http_proxy=http://127.0.0.1:48080'",
             "'https_proxy=http://127.0.0.1:48080'", "'ALL_PROXY=http://127.0.0.1:48080'",
             "'NO_PROXY=localhost,127.0.0.1'", "'HOST_GATEWAY=host.docker.internal'",
             "'PYTHONUNBUFFERED=1'", "'STRIX_HOST_UID=", "'STRIX_HOST_GID=", "'Type':'json-file'",
             "'max-size':'50m'", "'max-file':'3'", "'sandman.scan':'scan'",
             "'sandman.owner.version':'1'", "'StopTimeout':0"));
}

static void every_option_reaches_the_engine(void **state)
{
    fixture *f = *state;

    f->options = (sandman_session_options){SIZE,
                                           .image = "tool:2",
                                           .command = LIST("sleep", "600"),
                                           .environment = LIST("NO_PROXY=*", "EMPTY="),
                                           .labels = LIST("team=old", "team=a=b"),
                                           .capabilities = LIST("SYS_PTRACE"),
                                           .extra_hosts = LIST("db:127.0.0.2", "six:::1"),
                                           .log_max_bytes = 4096,
                                           .log_max_files = 2,
                                           .memory_bytes = 64 << 20,
                                           .shm_bytes = 1 << 20,
                                           .cpus = 0.5,
                                           .pids = 99};
    const char *text = describe(f);
    assert_contains_all(text, LIST("'tool:2'", "'Cmd':['sleep','600']", "'NO_PROXY=*'", "'EMPTY='",
                                   "'team':'a=b'", "'CapAdd':['SYS_PTRACE']", "'db:127.0.0.2'",
                                   "'max-size':'4096'", "'max-file':'2'", "'Memory':67108864",
                                   "'ShmSize':1048576", "'NanoCpus':500000000", "'PidsLimit':99"));
    assert_null(strstr(text, "NO_PROXY=localhost"));
    assert_null(strstr(text, "STRIX_DISABLE_PROXY"));
    assert_null(strstr(text, "'old'"));
}

static void devices_are_passed_in(void **state)
{
    fixture *f = *state;

    f->options.devices = LIST("/dev/net/tun", "/dev/a:r", "/dev/b:/dev/c", "/dev/d:/dev/e:wr");
    assert_contains_all(
        describe(f),
        LIST("'/dev/net/tun','PathInContainer':'/dev/net/tun','CgroupPermissions':'rwm'",
             "'/dev/a','PathInContainer':'/dev/a','CgroupPermissions':'r'",
             "'/dev/b','PathInContainer':'/dev/c','CgroupPermissions':'rwm'",
             "'/dev/d','PathInContainer':'/dev/e','CgroupPermissions':'wr'"));
}

static void the_proxy_and_the_log_cap_can_be_left_out(void **state)
{
    fixture *f = *state;

    f->options.caido = SANDMAN_CAIDO_NONE;
    f->options.no_log_cap = true;
    const char *text = describe(f);
    assert_contains(text, "'STRIX_DISABLE_PROXY=1'");
    assert_null(strstr(text, ":48080"));
    assert_null(strstr(text, "48080/tcp"));
    assert_null(strstr(text, "max-size"));
}

static void on_a_custom_network_nothing_is_published(void **state)
{
    fixture *f = *state;
    const char *url;

    fixture_reset(f, "{\"bystanders\": {\"networks\": [{\"name\": \"lab\"}]}}");
    f->options.network = "lab";
    const char *text = describe(f);
    assert_contains(text, "'NetworkMode':'lab'");
    assert_null(strstr(text, "HostPort"));
    assert_ok(f, sandman_session_caido(&url, NULL, f->session, NULL, &f->error));
    assert_contains(url, ":48080");
    assert_ok(f, clean_up(f, SCAN));
    reapcheck_assert_clean(f->fake);
}

static void sources_are_bound_parents_first_with_their_metadata_protected(void **state)
{
    fixture *f = *state;

    scratch_write("app/.git/HEAD", "");
    scratch_write("app/.codex", "");
    scratch_write("lib/.git/HEAD", "");
    assert_int_equal(symlink("../lib", "app/.agents"), 0);
    f->options = (sandman_session_options){
        SIZE, SOURCES({"lib", "app/./vendor//", SANDMAN_SOURCE_READ_ONLY}, {"lib", "app-2", 0},
                      {"app/", NULL, SANDMAN_SOURCE_PROTECT_METADATA})};

    const char *text = describe(f);
    const char *const *mount =
        LIST("/app','Target':'/workspace/app','ReadOnly':false",
             "'/workspace/app/.git','ReadOnly':true", "'/workspace/app/.codex','ReadOnly':true",
             "'/workspace/app/vendor','ReadOnly':true", "'/workspace/app-2','ReadOnly':false");
    assert_null(strstr(text, ".agents"));
    assert_null(strstr(text, "app-2/.git"));
    for (; *mount; mount++) {
        assert_contains(text, *mount);
        text = strstr(text, *mount);
    }
}

static void extra_files_go_up_as_one_archive(void **state)
{
    fixture *f = *state;
    char path[256];

    f->options = (sandman_session_options){
        SIZE, FILES({"a/caf\xc3\xa9", "one", 3, 0}, {"/workspace/run", "two", 3, 0755})};
    assert_ok(f, bring_up(f, SCAN));
    assert_int_equal(calls(f, "container.archive"), 1);
    for (const char *const *file = LIST("a/caf%C3%A9", "run"); *file; file++) {
        snprintf(path, sizeof path, "/containers/%s/archive?path=/workspace/%s",
                 sandman_session_container_id(f->session), *file);
        cJSON_Delete(ask_engine(f, "GET", path, NULL));
    }
}

static void bad_options_are_refused_before_any_call(void **state)
{
    const struct {
        const char *words;
        sandman_session_options options;
    } bad[] = {
        {"_INIT", {.size = 0}},
        {"no backend 'podman'", {SIZE, .backend = "podman"}},
        {"Caido mode", {SIZE, .caido = 9}},
        {"image", {SIZE, .image = ""}},
        {"image", {SIZE, .image = "a/../../containers/x"}},
        {"image", {SIZE, .image = "a?b"}},
        {"image", {SIZE, .image = "a:"}},
        {"command[1]", {SIZE, .command = LIST("echo", "\xc0\x80")}},
        {"environment[0]", {SIZE, .environment = LIST("=x")}},
        {"labels[0]", {SIZE, .labels = LIST("sandman.owner.pid=1")}},
        {"capabilities[0]", {SIZE, .capabilities = LIST("NET RAW")}},
        {"extra_hosts[0]", {SIZE, .extra_hosts = LIST("db")}},
        {"extra_hosts[0]", {SIZE, .extra_hosts = LIST("db:nowhere")}},
        {"devices[1]", {SIZE, .devices = LIST("/dev/null", "tun")}},
        {"devices[0]", {SIZE, .devices = LIST("")}},
        {"devices[0]", {SIZE, .devices = LIST("/")}},
        {"devices[0]", {SIZE, .devices = LIST("/dev/a:")}},
        {"devices[0]", {SIZE, .devices = LIST("/dev/a:/")}},
        {"devices[0]", {SIZE, .devices = LIST("/dev/a:b")}},
        {"devices[0]", {SIZE, .devices = LIST("/dev/a:rr")}},
        {"devices[0]", {SIZE, .devices = LIST("/dev/a:/dev/b:r:w")}},
        {"nothing to replace", {SIZE, .pass_through = true, .caido = SANDMAN_CAIDO_NONE}},
        {"no pass-through", {SIZE, .pass_through_upstream = "proxy:1"}},
        {"HOST:PORT", {SIZE, .pass_through = true, .pass_through_upstream = "proxy"}},
        {"HOST:PORT", {SIZE, .pass_through = true, .pass_through_upstream = "-l:1"}},
        {"HOST:PORT", {SIZE, .pass_through = true, .pass_through_upstream = "a;b:1"}},
        {"HOST:PORT", {SIZE, .pass_through = true, .pass_through_upstream = "a:65536"}},
        {"HOST:PORT", {SIZE, .pass_through = true, .pass_through_upstream = "a:1 -l"}},
        {"network", {SIZE, .network = "container:x"}},
        {"no address", {SIZE, .network = "none"}},
        {"6 MiB", {SIZE, .memory_bytes = (6 << 20) - 1}},
        {"CPU", {SIZE, .cpus = -1}},
        {"CPU", {SIZE, .cpus = NAN}},
        {"2^63", {SIZE, .pids = UINT64_MAX}},
        {"turned off", {SIZE, .no_log_cap = true, .log_max_files = 1}},
        {"no array", {SIZE, .source_count = 1}},
        {"no path", {SIZE, SOURCES({0})}},
        {"'absent': No such", {SIZE, SOURCES({.path = "absent"})}},
        {"Not a directory", {SIZE, SOURCES({.path = "dir/file"})}},
        {"not UTF-8", {SIZE, SOURCES({.path = "\xff", .name = "x"})}},
        {"flags", {SIZE, SOURCES({.path = "dir", .flags = 4})}},
        {"'../x'", {SIZE, SOURCES({.path = "dir", .name = "../x"})}},
        {"'/x'", {SIZE, SOURCES({.path = "dir", .name = "/x"})}},
        {"'.'", {SIZE, SOURCES({.path = "dir", .name = "."})}},
        {"twice", {SIZE, SOURCES({.path = "dir"}, {.path = ".", .name = "dir/"})}},
        {"inside /workspace", {SIZE, FILES({0})}},
        {"inside /workspace", {SIZE, FILES({.path = "a/../../x"})}},
        {"inside /workspace", {SIZE, FILES({.path = "/workspaces/x"})}},
        {"inside /workspace", {SIZE, FILES({.path = "a/"})}},
        {"no bytes", {SIZE, FILES({.path = "a", .length = 1})}},
        {"mode", {SIZE, FILES({.path = "a", .mode = 04755})}},
        {"overlaps", {SIZE, FILES({.path = "a"}, {.path = "a-b"}, {.path = "a/b"})}},
        {"overlaps", {SIZE, SOURCES({.path = "dir"}), FILES({.path = "dir/x"})}},
        {"overlaps", {SIZE, SOURCES({.path = "dir", .name = "a/b"}), FILES({.path = "a"})}},
    };
    fixture *f = *state;
    char long_id[130] = "";

    scratch_write("dir/file", "");
    scratch_write("\xff/file", "");
    memset(long_id, 'x', sizeof long_id - 1);
    for (const char *const *id = LIST("", "a\nb", "\xed\xa0\x80", long_id); *id; id++)
        assert_fails(f, bring_up(f, *id), SANDMAN_E_INVALID);
    for (size_t i = 0; i < COUNT(bad); i++) {
        f->options = bad[i].options;
        assert_fails(f, bring_up(f, SCAN), SANDMAN_E_INVALID);
        assert_contains(f->error.message, bad[i].words);
    }
    assert_int_equal(calls(f, "*.*"), 0);

    f->options = (sandman_session_options)SANDMAN_SESSION_OPTIONS_INIT;
    assert_ok(f, bring_up(f, long_id + 1));
}

static void a_struct_from_a_later_release_works_unless_it_uses_what_is_new(void **state)
{
    fixture *f = *state;
    struct {
        sandman_session_options known;
        uint64_t added;
    } later = {.known.size = sizeof later, .added = 1};

    assert_fails(
        f, sandman_create_or_reuse(&f->session, manager(f), SCAN, &later.known, NULL, &f->error),
        SANDMAN_E_INVALID);
    later.added = 0;
    assert_ok(
        f, sandman_create_or_reuse(&f->session, manager(f), SCAN, &later.known, NULL, &f->error));
}

/* What follows its last field may be anything, and so may its padding. */
static void a_struct_from_the_first_release_sets_nothing_new(void **state)
{
    fixture *f = *state;
    sandman_exec_options exec = {.size = offsetof(sandman_exec_options, timeout_ms),
                                 .argv = LIST("sh", "-c", "echo err >&2"),
                                 .output = keep_output};
    const size_t exec_end = exec.size + sizeof exec.timeout_ms;
    output kept = {0};

    f->options.size = offsetof(sandman_session_options, pids) + sizeof f->options.pids;
    memset((char *)&f->options + f->options.size, 1, sizeof f->options - f->options.size);
    assert_ok(f, bring_up(f, SCAN));
    assert_int_equal(count_containers(f), 1);

    exec.size = roundup(exec_end, _Alignof(sandman_exec_options));
    exec.output_data = &kept;
    memset((char *)&exec + exec_end, 1, sizeof exec - exec_end);
    assert_ok(f, sandman_session_exec(NULL, f->session, &exec, NULL, &f->error));
    assert_string_equal(kept.text[SANDMAN_STDERR], "err\n");

    exec.size = sizeof exec;
    exec.terminal = false;
    assert_fails(f, sandman_session_exec(NULL, f->session, &exec, NULL, &f->error),
                 SANDMAN_E_INVALID);
    assert_contains(f->error.message, "no terminal");
}

static void null_arguments_are_refused(void **state)
{
    fixture *f = *state;
    const sandman_code codes[] = {
        sandman_cancel_new(NULL, NULL),
        sandman_manager_new(NULL, NULL, NULL),
        sandman_create_or_reuse(NULL, NULL, SCAN, NULL, NULL, NULL),
        sandman_cleanup(NULL, SCAN, NULL),
        sandman_cleanup(manager(f), NULL, NULL),
        sandman_shutdown(NULL, NULL),
        sandman_session_exec(NULL, NULL, NULL, NULL, NULL),
        sandman_session_start(NULL, NULL, NULL),
        sandman_session_caido(NULL, NULL, NULL, NULL, NULL),
        sandman_list(NULL, NULL, NULL, NULL, NULL),
        sandman_list(manager(f), NULL, NULL, NULL, NULL),
        sandman_reap(NULL, NULL, NULL, NULL, NULL),
    };

    for (size_t i = 0; i < COUNT(codes); i++)
        assert_string_equal(sandman_code_name(codes[i]), "invalid");
    assert_string_equal(sandman_code_name((sandman_code)99), "unknown");
}

/* A backend that writes a letter for each call, and fails at the first removal. */

static sandman_code note(void *diary, char letter)
{
    ((char *)diary)[strlen(diary)] = letter;
    return SANDMAN_OK;
}

static sandman_code toy_open(void **sandbox, void *data, const char *scan_id,
                             const sandman_session_options *options, sandman_error *error)
{
    (void)scan_id, (void)options, (void)error;
    return note(*sandbox = data, 'o');
}

static sandman_code toy_start(void *sandbox, const sandman_session_options *options,
                              const sandman_cancel *cancel, sandman_error *error)
{
    (void)options, (void)cancel, (void)error;
    return note(sandbox, 's');
}

static sandman_code toy_address(char *address, size_t size, void *sandbox,
                                const sandman_cancel *cancel, sandman_error *error)
{
    (void)cancel, (void)error;
    snprintf(address, size, "unused");
    return note(sandbox, 'a');
}

static sandman_code toy_exec(int *exit_code, void *sandbox, const sandman_exec_options *options,
                             const sandman_cancel *cancel, const sandman_cancel *closing,
                             sandman_error *error)
{
    (void)error;
    *exit_code = cancel && closing && options->timeout_ms > 0 ? 42 : 0;
    return note(sandbox, 'x');
}

static sandman_code toy_check(void *sandbox, const sandman_cancel *cancel, sandman_error *error)
{
    (void)cancel, (void)error;
    return note(sandbox, '?');
}

static sandman_code toy_remove(void *sandbox, sandman_error *error)
{
    const bool is_first = !strchr(sandbox, 'r');

    snprintf(error->message, sizeof error->message, "not\nyet");
    note(sandbox, 'r');
    return is_first ? SANDMAN_E_SYSTEM : SANDMAN_OK;
}

static const char *toy_id(void *sandbox)
{
    (void)sandbox;
    return "toy-1";
}

static void toy_close(void *sandbox)
{
    note(sandbox, 'c');
}

static void another_backend_is_chosen_by_name(void **state)
{
    static char diary[16];
    static sandman_backend toy = {sizeof toy, "docker",    diary,    toy_open,
                                  toy_start,  toy_address, toy_exec, toy_check,
                                  toy_remove, toy_id,      NULL};
    static const sandman_backend *const backends[] = {&toy, NULL};
    const sandman_exec_options exec = {.size = sizeof exec, .argv = LIST("true")};
    fixture *f = *state;
    int exit_code;

    f->settings.backends = backends;
    assert_fails(f, sandman_manager_new(&f->manager, &f->settings, &f->error), SANDMAN_E_INVALID);
    assert_contains(f->error.message, "lacks");
    toy.close = toy_close;
    assert_fails(f, sandman_manager_new(&f->manager, &f->settings, &f->error), SANDMAN_E_INVALID);
    assert_contains(f->error.message, "two backends");

    toy.name = f->options.backend = "toy";
    f->options.caido = SANDMAN_CAIDO_NONE;
    assert_ok(f, bring_up(f, SCAN));
    assert_ok(f, bring_up(f, SCAN));
    assert_string_equal(sandman_session_container_id(f->session), "toy-1");
    assert_ok(f, sandman_session_exec(&exit_code, f->session, &exec, NULL, &f->error));
    assert_int_equal(exit_code, 42);
    assert_fails(f, clean_up(f, SCAN), SANDMAN_E_SURVIVED);
    assert_string_equal(f->error.message, "not yet");
    assert_ok(f, clean_up(f, SCAN));
    assert_string_equal(diary, "os?xrrc");
    assert_int_equal(calls(f, "*.*"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_defaults_are_those_of_a_scan),
        FIXTURE_TEST(every_option_reaches_the_engine),
        FIXTURE_TEST(devices_are_passed_in),
        FIXTURE_TEST(the_proxy_and_the_log_cap_can_be_left_out),
        FIXTURE_TEST(on_a_custom_network_nothing_is_published),
        FIXTURE_TEST(sources_are_bound_parents_first_with_their_metadata_protected),
        FIXTURE_TEST(extra_files_go_up_as_one_archive),
        FIXTURE_TEST(bad_options_are_refused_before_any_call),
        FIXTURE_TEST(a_struct_from_a_later_release_works_unless_it_uses_what_is_new),
        FIXTURE_TEST(a_struct_from_the_first_release_sets_nothing_new),
        FIXTURE_TEST(null_arguments_are_refused),
        FIXTURE_TEST(another_backend_is_chosen_by_name),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
