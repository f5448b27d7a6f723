/* The guardian's process, and the owner's side of their socket. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandman/guarded.h"
#include "sandman/scratch.h"

static const int ignored_signals[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};

static int set_up(void **state)
{
    for (size_t i = 0; i < COUNT(ignored_signals); i++)
        signal(ignored_signals[i], SIG_DFL);
    return adopt_orphans(state);
}

static void pause_it(pid_t pid)
{
    assert_int_equal(kill(pid, SIGSTOP), 0);
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
}

static void create_guarded(fixture *f, const char *name)
{
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, name);
    create_container(f, name);
    sm_guardian_notify(&guardian, SM_GUARD_CREATED, name);
}

static void it_outlives_the_signals_that_end_its_owner(void **state)
{
    fixture *f = *state;
    const pid_t pid = start(f);

    create_guarded(f, "ours");
    assert_int_not_equal(getsid(pid), getsid(0));
    for (size_t i = 0; i < COUNT(ignored_signals); i++)
        assert_int_equal(kill(pid, ignored_signals[i]), 0);
    finish(pid);
    reapcheck_assert_clean(f->fake);
}

static void assert_link(pid_t pid, const char *name, const char *target)
{
    char path[64];
    char text[64] = "";

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    assert_true(readlink(path, text, sizeof text - 1) > 0);
    assert_string_equal(text, target);
}

static void it_holds_no_pipe_or_folder_of_its_owner(void **state)
{
    int ends[2];
    char byte;

    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);

    const pid_t pid = start(*state);
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    assert_link(pid, "fd/1", "/dev/null");
    assert_link(pid, "fd/2", "/dev/null");
    assert_link(pid, "cwd", "/");
    finish(pid);
}

static void it_leaves_alone_a_name_that_it_was_told_is_gone(void **state)
{
    fixture *f = *state;

    f->settings.create_settle_ms = DEADLINE_MS;
    const pid_t pid = start(f);
    for (const char *const *name = LIST("ab", "abc", "abcd"); *name; name++)
        create_guarded(f, *name);
    create_container(f, "unknown");
    sm_guardian_notify(&guardian, SM_GUARD_GONE, "abc");
    sm_guardian_notify(&guardian, SM_GUARD_GONE, "unknown");
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, "refused");
    sm_guardian_notify(&guardian, SM_GUARD_CREATED, "refused");
    finish(pid);

    assert_int_equal(calls(f, "container.delete"), 3);
    assert_int_equal(count_containers(f), 2);
    cJSON_Delete(ask_engine(f, "GET", "/containers/abc/json", NULL));
    cJSON_Delete(ask_engine(f, "GET", "/containers/unknown/json", NULL));
}

static void it_removes_side_by_side_and_waits_for_all(void **state)
{
    fixture *f = *state;

    f->settings.delete_tries = 2;
    const pid_t pid = start(f);
    for (const char *const *name = LIST("one", "two", "three"); *name; name++)
        create_guarded(f, *name);
    add_rule(f, "container.delete@1..3: wait event:go, fail 500");
    add_rule(f, "container.delete@5..6: delay 50ms, abandon");
    sm_guardian_release(&guardian);
    await_parked(f, "container.delete", 3);
    open_gate(f, "go");
    assert_exits(pid, 0);
    assert_int_equal(calls(f, "container.delete"), 6);
    reapcheck_assert_clean(f->fake);
}

static void it_keeps_to_its_owners_tries_and_pauses(void **state)
{
    fixture *f = *state;

    f->settings.delete_tries = 3;
    f->settings.delete_backoff_ms = 50;
    pid_t pid = start(f);
    create_guarded(f, "stuck");
    add_rule(f, "container.delete@1..3: fail 500");
    const sm_limit pauses = sm_limit_in(50 + 100, NULL);
    finish(pid);
    assert_true(sm_limit_expired(&pauses));
    assert_int_equal(calls(f, "container.delete"), 3);

    f->settings.create_settle_ms = f->settings.poll_interval_ms = BRIEF_MS;
    pid = start(f);
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, "never-lands");
    const sm_limit settling = sm_limit_in(BRIEF_MS, NULL);
    finish(pid);
    assert_true(sm_limit_expired(&settling));
    assert_in_range(calls(f, "container.delete") - 3, 1, 3);
}

/* Makes the folder, and tells the guardian that all of it below the source is ours. */
static void make_guarded_folder(const char *container, const char *source, const char *inside)
{
    sm_mount_point point = {.fd = -1};

    assert_non_null(realpath(source, point.path));
    point.made_from = point.source_length = strlen(point.path);
    snprintf(point.path + point.source_length, PATH_MAX - point.source_length, "/%s", inside);
    assert_true(mkdir(point.path, 0700) == 0 || errno == EEXIST);
    sm_guardian_notify_mount_point(&guardian, container, &point);
}

static void it_releases_each_mount_point_that_it_was_told_of(void **state)
{
    const pid_t pid = start(*state);

    assert_int_equal(mkdir("app", 0700) | mkdir("app/one", 0700), 0);
    make_guarded_folder("first", "app/one", "deep");
    make_guarded_folder("first", "app", "one/deep");
    make_guarded_folder("first", "app", "two");
    make_guarded_folder("second", "app", "two");
    finish(pid);
    assert_int_equal(rmdir("app"), 0);
    assert_int_equal(calls(*state, "container.delete"), 0);
}

static void a_container_that_survives_keeps_its_mount_points_even_shared_ones(void **state)
{
    fixture *f = *state;

    f->settings.delete_tries = 1;
    const pid_t pid = start(f);
    assert_int_equal(mkdir("both", 0700), 0);
    make_guarded_folder("goes", "both", "shared");
    make_guarded_folder("goes", "both", "shared/deep");
    make_guarded_folder("stays", "both", "shared");
    make_guarded_folder("stays", "both", "own");
    create_guarded(f, "stays");
    add_rule(f, "container.delete: fail 500");
    finish(pid);
    assert_int_equal(count_containers(f), 1);
    assert_int_equal(rmdir("both/shared"), 0);
    assert_int_equal(rmdir("both/own"), 0);
}

static void only_the_owner_itself_can_release_it(void **state)
{
    fixture *f = *state;
    const pid_t pid = start(f);
    sm_guardian inherited = guardian;

    inherited.fd = dup(guardian.fd);
    inherited.owner = getppid(); /* as the child of a fork sees it */
    sm_guardian_release(&inherited);
    create_guarded(f, "ours");
    assert_string_equal(f->log, "");

    const int held_by_a_child = dup(guardian.fd);
    finish(pid);
    close(held_by_a_child);
    assert_int_equal(count_containers(f), 0);
    assert_int_equal(guardian.fd, -1);
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, "after-the-release");
    assert_string_equal(f->log, "");
    reapcheck_assert_clean(f->fake);
}

static void its_death_is_logged_for_each_new_container(void **state)
{
    fixture *f = *state;
    const pid_t pid = start(f);

    f->settings.request_timeout_ms = UINT32_MAX;
    assert_int_equal(kill(pid, SIGKILL), 0);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    sm_guardian_notify(&guardian, SM_GUARD_GONE, "old");
    assert_string_equal(f->log, "");
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, "new");
    assert_contains(f->log, "container new stays until it is reaped");
    sm_guardian_release(&guardian);
}

static void one_that_does_not_listen_holds_a_create_up_only_for_a_time(void **state)
{
    fixture *f = *state;
    const pid_t pid = start(f);
    sm_limit wait;

    f->settings.request_timeout_ms = BRIEF_MS;
    pause_it(pid);
    do {
        wait = sm_limit_in(BRIEF_MS, NULL);
        sm_guardian_notify(&guardian, SM_GUARD_CREATING, "ours");
    } while (!f->log[0]);
    assert_true(sm_limit_expired(&wait));

    f->settings.request_timeout_ms = DEADLINE_MS;
    assert_int_equal(kill(pid, SIGCONT), 0);
    sm_guardian_notify(&guardian, SM_GUARD_GONE, "ours");
    finish(pid);
    assert_int_equal(calls(f, "container.delete"), 0);
}

static void a_manager_that_has_cleaned_up_leaves_it_nothing_to_do(void **state)
{
    fixture *f = *state;

    f->settings.guardian = true;
    f->settings.guardian_program = GUARDIAN_PROGRAM;
    assert_ok(f, bring_up(f, SCAN));

    const pid_t pid = only_child();
    sandman_manager_free(f->manager);
    f->manager = NULL;
    assert_exits(pid, 0);
    assert_int_equal(calls(f, "container.delete"), 1);
    reapcheck_assert_clean(f->fake);
}

static int containers_left_without(fixture *f, const char *function)
{
    fixture_reset(f, NULL);
    setenv("STARVE", function, 1);
    assert_ok(f, start_program(f, STARVED_PROGRAM));

    const pid_t pid = only_child();
    make_guarded_folder("one", ".", "point");
    for (const char *const *name = LIST("one", "two", "three"); *name; name++)
        create_guarded(f, *name);
    finish(pid);
    return count_containers(f);
}

static void it_does_what_it_can_when_it_is_short_of_something(void **state)
{
    fixture *f = *state;

    assert_int_equal(containers_left_without(f, "pthread_create"), 0);
    assert_int_equal(containers_left_without(f, "opendir"), 0);
    assert_int_equal(containers_left_without(f, "malloc"), 0);
    assert_int_equal(containers_left_without(f, "calloc"), 3);
    setenv("STARVE", "chdir", 1);
    assert_fails(f, start_program(f, STARVED_PROGRAM), SANDMAN_E_SYSTEM);
    sm_guardian_release(&guardian);
}

static void it_serves_an_owner_that_has_no_standard_input(void **state)
{
    fixture *f = *state;
    const int input = dup(STDIN_FILENO);

    close(STDIN_FILENO);
    const pid_t pid = start(f);
    create_guarded(f, "ours");
    make_guarded_folder("ours", ".", "point");
    pause_it(pid); /* or the fake might be given the free descriptor */
    sm_guardian_release(&guardian);
    assert_int_equal(dup(input), STDIN_FILENO);
    close(input);
    assert_int_equal(kill(pid, SIGCONT), 0);
    assert_exits(pid, 0);
    assert_int_equal(count_containers(f), 0);
    assert_int_equal(access("point", F_OK), -1);
}

static void it_stays_for_a_late_create_when_the_others_have_gone(void **state)
{
    fixture *f = *state;

    f->settings.create_settle_ms = DEADLINE_MS;
    const pid_t pid = start(f);
    create_guarded(f, "early");
    sm_guardian_notify(&guardian, SM_GUARD_CREATING, "late");
    add_rule(f, "container.delete@30: wait event:landed");
    sm_guardian_release(&guardian);
    await_parked(f, "container.delete", 1);
    create_container(f, "late");
    open_gate(f, "landed");
    assert_exits(pid, 0);
    reapcheck_assert_clean(f->fake);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(it_outlives_the_signals_that_end_its_owner),
        FIXTURE_TEST(it_holds_no_pipe_or_folder_of_its_owner),
        FIXTURE_TEST(it_leaves_alone_a_name_that_it_was_told_is_gone),
        FIXTURE_TEST(it_removes_side_by_side_and_waits_for_all),
        FIXTURE_TEST(it_keeps_to_its_owners_tries_and_pauses),
        FIXTURE_TEST(it_releases_each_mount_point_that_it_was_told_of),
        FIXTURE_TEST(a_container_that_survives_keeps_its_mount_points_even_shared_ones),
        FIXTURE_TEST(only_the_owner_itself_can_release_it),
        FIXTURE_TEST(its_death_is_logged_for_each_new_container),
        FIXTURE_TEST(one_that_does_not_listen_holds_a_create_up_only_for_a_time),
        FIXTURE_TEST(a_manager_that_has_cleaned_up_leaves_it_nothing_to_do),
        FIXTURE_TEST(it_does_what_it_can_when_it_is_short_of_something),
        FIXTURE_TEST(it_serves_an_owner_that_has_no_standard_input),
        FIXTURE_TEST(it_stays_for_a_late_create_when_the_others_have_gone),
    };

    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
