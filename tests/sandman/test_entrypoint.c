/* Waiting for the image's entrypoint, and what follows it. */
#include "docker/entrypoint.h"
#include "sandman/scratch.h"
#include "sandman/scripted.h"

#define IDLE "tail -f /dev/null"
#define ROW(line) "[\"root\", \"1\", \"" line "\"]"
#define TOP(rows) "{\"Processes\": [" rows "]}"
#define BUSY "patch " TOP(ROW("/bin/sh /entrypoint " IDLE))
#define IMAGE(keys) "{\"images\": [{\"name\": \"*\", " keys "}]}"
#define ENTRYPOINT "\"entrypoint\": [\"/entrypoint\"]"
#define PULLED "\"missing\": true"

static void prepare(fixture *f, const char *world, const char *rule)
{
    fixture_reset(f, world);
    f->options.caido = SANDMAN_CAIDO_NONE;
    if (rule)
        add_rule(f, rule);
}

static void the_processes_tell_how_far_it_is(void **state)
{
    const char *const *idle = LIST("tail", "-f", "/dev/null");
    const struct {
        const char *const *command;
        const char *reply;
        sm_set_up set_up;
    } cases[] = {
        {idle, TOP(ROW(IDLE)), SM_SET_UP_DONE},
        {idle, TOP(ROW("sudo -E /entrypoint " IDLE) "," ROW(IDLE) "," ROW("x")), SM_SET_UP_DONE},
        {idle, TOP(ROW("/bin/coreutils --prog=tail /bin/" IDLE)), SM_SET_UP_DONE},
        {idle, TOP(ROW("/bin/sh /entrypoint " IDLE) "," ROW("sleep 2")), SM_SET_UP_BUSY},
        {idle, TOP(ROW("setup " IDLE)), SM_SET_UP_BUSY},
        {idle, TOP(ROW("runc init")), SM_SET_UP_BUSY},
        {idle, TOP(ROW("re" IDLE) "," ROW("[sh]") "," ROW("")), SM_SET_UP_UNCLEAR},
        {idle, TOP(ROW("tail -f /dev/zero")), SM_SET_UP_UNCLEAR},
        {idle, TOP(""), SM_SET_UP_UNCLEAR},
        {idle, TOP("[]"), SM_SET_UP_UNREADABLE},
        {idle, "{}", SM_SET_UP_UNREADABLE},
        {idle, "{\"Processes\": {\"a\": " ROW(IDLE) "}}", SM_SET_UP_UNREADABLE},
        {idle, TOP("[], " ROW(IDLE)), SM_SET_UP_UNREADABLE},
        {LIST(""), TOP(ROW("")), SM_SET_UP_UNCLEAR},
        {LIST("ls", "~"), TOP(ROW("ls")), SM_SET_UP_UNCLEAR},
        {LIST("ls", "a\x7f"), TOP(ROW("ls a?")), SM_SET_UP_DONE},
        {LIST("/job"), TOP(ROW("/entrypoint2 /job")), SM_SET_UP_DONE},
        {LIST("/job"), TOP(ROW("/usr/bin/sh /job")), SM_SET_UP_DONE},
        {LIST("/job", "1"), TOP(ROW("/bin/sh /job 1")), SM_SET_UP_DONE},
        {LIST("/job", "1"), TOP(ROW("/entrypoint /job 1")), SM_SET_UP_BUSY},
        {LIST("/job", "1"), TOP(ROW("/bin/sh /entrypoint /job 1")), SM_SET_UP_BUSY},
        {LIST("sh", "-c", "a  b\ncaf\xc3\xa9", ""), TOP(ROW("sh -c a b?caf??")), SM_SET_UP_DONE},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *reply = cases[i].reply;
        if (sm_read_set_up(cases[i].command, "/entrypoint", reply, strlen(reply)) !=
            cases[i].set_up)
            fail_msg("%s", reply);
    }
}

static void it_looks_only_as_often_as_the_image_needs(void **state)
{
    static const struct {
        const char *world;
        const char *rule;
        long looks;
        long inspects;
    } cases[] = {
        {NULL, NULL, 0, 0},
        {IMAGE("\"entrypoint\": [\"/bin/sh\", \"-c\", \"serve $PORT\"]"), NULL, 0, 0},
        {IMAGE("\"entrypoint\": [\"/bin/sh\", \"-c\", \"up; exec $@\", \"-\"]"), NULL, 1, 0},
        {IMAGE("\"entrypoint\": [\"bash\", \"-ec\", \"rm /tmp/*; serve a@b $1\"]"), NULL, 0, 0},
        {IMAGE("\"entrypoint\": [\"/bin/sh\", \"-c\", \"up; exec ${1}\", \"-\"]"), NULL, 1, 0},
        {IMAGE("\"entrypoint\": [\"/bin/sh\", \"/entrypoint\", \"up\"]"), NULL, 1, 0},
        {IMAGE("\"entrypoint\": [\"/bin/init\", \"-c\", \"/etc/init\"]"), NULL, 1, 0},
        {IMAGE(ENTRYPOINT), NULL, 1, 0},
        {IMAGE(ENTRYPOINT), "container.top@1..5: " BUSY, 6, 0},
        {IMAGE(ENTRYPOINT), "container.top@1..2: fail 500", 3, 2},
        {IMAGE(ENTRYPOINT), "container.top: patch " TOP(ROW("server")), 3, 0},
        {IMAGE(PULLED), NULL, 1, 0},
        {IMAGE(PULLED), "container.top: " BUSY, 1, 1},
        {IMAGE(PULLED ", " ENTRYPOINT), "container.top@1..5: " BUSY, 6, 1},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        print_message("case %zu\n", i);
        prepare(f, cases[i].world, cases[i].rule);
        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_REQUIRE;
        assert_ok(f, bring_up(f, SCAN));
        assert_int_equal(calls(f, "container.top"), cases[i].looks);
        assert_int_equal(calls(f, "container.inspect"), cases[i].inspects);
    }
}

static void a_wait_that_fails_is_a_warning_unless_it_is_required(void **state)
{
    static const char *const cases[][2] = {
        {"container.top: " BUSY,
         "did not run 'tail' within 200 ms; if this image's entrypoint never"},
        {"container.top: fail 403 'not allowed'", "has finished: HTTP 403 not allowed"},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, IMAGE(ENTRYPOINT), cases[i][0]);
        f->settings.entrypoint_timeout_ms = i == 0 ? BRIEF_MS : DEADLINE_MS;
        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_SKIP;
        assert_ok(f, bring_up(f, "skips"));
        assert_int_equal(calls(f, "container.top"), 0);

        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_TRY;
        assert_ok(f, bring_up(f, "tries"));
        assert_contains(f->log, cases[i][1]);

        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_REQUIRE;
        assert_fails(f, bring_up(f, "requires"), SANDMAN_E_START);
        assert_contains(f->error.message, cases[i][1]);
        assert_int_equal(count_containers(f), 2);
    }
    f->options.entrypoint_wait = 3;
    assert_fails(f, bring_up(f, SCAN), SANDMAN_E_INVALID);
}

static void a_long_wait_is_explained_once_before_it_ends(void **state)
{
    static const char warning[] = "still waiting for the entrypoint to run 'tail'; if this image";
    fixture *f = *state;

    prepare(f, IMAGE(ENTRYPOINT), "container.top@1..2: " BUSY);
    f->settings.entrypoint_timeout_ms = DEADLINE_MS;
    assert_ok(f, bring_up(f, SCAN));
    assert_null(strstr(f->log, warning));

    prepare(f, IMAGE(ENTRYPOINT), "container.top: delay 60ms, " BUSY);
    f->settings.entrypoint_timeout_ms = BRIEF_MS;
    assert_ok(f, bring_up(f, SCAN));
    assert_contains(f->log, warning);
    assert_null(strstr(strstr(f->log, warning) + 1, warning));
}

static void a_cancel_or_an_exit_ends_the_wait(void **state)
{
    static const struct {
        const char *rule;
        sandman_code code;
    } cases[] = {
        {"container.top@3: cancel, hang", SANDMAN_E_CANCELLED},
        {"container.top@3: container exit 3", SANDMAN_E_EXITED},
        {"container.top@3: container vanish", SANDMAN_E_EXITED},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, IMAGE(ENTRYPOINT), "container.top@1..2: " BUSY);
        add_rule(f, cases[i].rule);
        assert_fails(f, bring_up(f, SCAN), cases[i].code);
        assert_contains(f->statuses, "waiting for the entrypoint");
        reapcheck_assert_clean(f->fake);
    }
}

static void the_extra_files_go_to_a_user_who_is_not_root(void **state)
{
#define USER(user, more)                                                                           \
    "{\"images\": [{\"name\": \"*\", \"user\": \"" user "\"" more "}], \"execs\": [{\"line\": "    \
    "\"* sandman-chown *\", \"stdin\": \"read\", \"stderr\": \"no {{-1}}\", \"exit\": 1}]}"
    static const char *const cases[][2] = {
        {USER("", ""), NULL},
        {USER("root", ""), NULL},
        {USER("0:5", ""), NULL},
        {USER("5:0", ""), "exit code 1: no 5:0"},
        {USER("tester", ", " PULLED), "exit code 1: no tester"},
    };
    const sandman_file file = {.path = "a/b"};
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, cases[i][0], NULL);
        assert_ok(f, bring_up(f, "no files"));
        f->options.files = &file;
        f->options.file_count = 1;
        assert_ok(f, bring_up(f, "tries"));
        assert_int_equal(calls(f, "exec.start"), cases[i][1] ? 1 : 0);
        if (!cases[i][1])
            continue;
        assert_contains(f->log, cases[i][1]);
        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_REQUIRE;
        assert_fails(f, bring_up(f, "requires"), SANDMAN_E_UPLOAD);
        add_rule(f, "exec.create: fail 500");
        assert_fails(f, bring_up(f, "requires"), SANDMAN_E_UPLOAD);
        assert_int_equal(count_containers(f), 2);
    }
}

static void a_cancel_or_an_exit_while_the_files_change_hands_is_told_as_such(void **state)
{
    static const struct {
        const char *rule;
        sandman_code code;
    } cases[] = {
        {"exec.create: delay 1ms", SANDMAN_OK},
        {"exec.create: cancel, hang", SANDMAN_E_CANCELLED},
        {"exec.create: container exit 3", SANDMAN_E_EXITED},
    };
    fixture *f = *state;

    for (size_t i = 0; i < COUNT(cases); i++) {
        prepare(f, IMAGE("\"user\": \"ann\""), cases[i].rule);
        f->options.entrypoint_wait = SANDMAN_ENTRYPOINT_REQUIRE;
        f->options.files = &(sandman_file){.path = "a"};
        f->options.file_count = 1;
        assert_fails(f, bring_up(f, SCAN), cases[i].code);
        assert_ok(f, clean_up(f, SCAN));
        reapcheck_assert_clean(f->fake);
    }
}

static void an_image_is_read_for_its_program_and_its_user(void **state)
{
    static const char *const cases[][3] = {
        {"\"Entrypoint\": [\"/bin/sh\", \"-c\", \"up; $0\"], \"User\": \"ann:staff\"", "/bin/sh",
         "ann:staff"},
        {"\"Entrypoint\": [\"/bin/sh\", \"/script\"], \"User\": \"root:staff\"", "/bin/sh", ""},
        {"\"Entrypoint\": [\"/server\", \"-c\", \"file\"], \"User\": \"0\"", "/server", ""},
        {"\"Entrypoint\": [\"sh\", \"-c\", \"grep x$\"]", "", ""},
        {"\"Entrypoint\": [\"sh\", \"-e\", \"script\"]", "sh", ""},
        {"\"Entrypoint\": [\"sh\", \"--norc\", \"script\"]", "sh", ""},
        {"\"Entrypoint\": [\"sh\", \"exec\"]", "sh", ""},
        {"\"User\": \"a\\nb\"", "", ""},
    };
    sm_image_config config;
    char reply[512];

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        snprintf(reply, sizeof reply, "{\"Config\": {%s}}", cases[i][0]);
        assert_true(sm_read_image_config(&config, reply, strlen(reply)));
        assert_string_equal(config.entrypoint, cases[i][1]);
        assert_string_equal(config.user, cases[i][2]);
    }
    snprintf(reply, sizeof reply, "{\"Config\": {\"User\": \"%0300d\"}}", 1);
    assert_true(sm_read_image_config(&config, reply, strlen(reply)));
    assert_string_equal(config.user, "");
}

static void only_looks_in_a_row_count_toward_giving_up(void **state)
{
#define LOOK(line) "/top 200 " TOP(ROW(line))
#define REFUSED "/top 500 " TOP(ROW("job")), "/json 500"
    const char *const *script = LIST(REFUSED, REFUSED, LOOK("x"), LOOK("x"), LOOK("a b job"),
                                     REFUSED, REFUSED, LOOK("x"), LOOK("x"), LOOK("x"));
    sm_image_config config = {.known = true, .entrypoint = "a"};
    const sm_progress progress = {0};
    sandman_error error = {0};

    (void)state;
    scripted_begin(script);
    scripted.settings.entrypoint_timeout_ms = DEADLINE_MS;
    sm_await_entrypoint(&config, &scripted.client, "box", LIST(NULL), &progress, NULL, &error);
    assert_string_equal(scripted.log, "");
    sm_await_entrypoint(&config, &scripted.client, "box", LIST("job"), &progress, NULL, &error);
    assert_true(scripted_end());
    assert_code(&error, SANDMAN_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_processes_tell_how_far_it_is),
        FIXTURE_TEST(it_looks_only_as_often_as_the_image_needs),
        FIXTURE_TEST(a_wait_that_fails_is_a_warning_unless_it_is_required),
        FIXTURE_TEST(a_long_wait_is_explained_once_before_it_ends),
        FIXTURE_TEST(a_cancel_or_an_exit_ends_the_wait),
        FIXTURE_TEST(the_extra_files_go_to_a_user_who_is_not_root),
        FIXTURE_TEST(a_cancel_or_an_exit_while_the_files_change_hands_is_told_as_such),
        cmocka_unit_test(an_image_is_read_for_its_program_and_its_user),
        cmocka_unit_test(only_looks_in_a_row_count_toward_giving_up),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
