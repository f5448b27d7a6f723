/* Starting the guardian: the greeting, and each way in which a start can fail. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandman/guarded.h"
#include "sandman/scratch.h"

static bool out_of_descriptors;
static bool cannot_send;
static bool interrupts_a_wait;

int __real_socketpair(int domain, int type, int protocol, int ends[2]);
int __wrap_socketpair(int domain, int type, int protocol, int ends[2])
{
    errno = EMFILE;
    if (out_of_descriptors || __real_socketpair(domain, type, protocol, ends) != 0)
        return -1;
    return cannot_send ? shutdown(ends[0], SHUT_WR) : 0;
}

pid_t __real_waitpid(pid_t pid, int *status, int options);
pid_t __wrap_waitpid(pid_t pid, int *status, int options)
{
    if (!interrupts_a_wait)
        return __real_waitpid(pid, status, options);
    interrupts_a_wait = false;
    errno = EINTR;
    return -1;
}

/* The PID of a child that has been waited for may be a stranger's by now. */
int __real_kill(pid_t pid, int number);
int __wrap_kill(pid_t pid, int number)
{
    siginfo_t ignored;

    assert_int_equal(waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT), 0);
    return __real_kill(pid, number);
}

static void it_is_sent_every_setting_that_a_removal_reads_and_no_other(void **state)
{
    fixture *f = *state;
    sandman_manager_options expected;
    sm_guard_hello hello;

    memset(&expected, 0, sizeof expected);
    expected.create_settle_ms = f->settings.create_settle_ms = 1;
    expected.poll_interval_ms = f->settings.poll_interval_ms = 2;
    expected.delete_tries = f->settings.delete_tries = 3;
    expected.delete_timeout_ms = f->settings.delete_timeout_ms = 4;
    expected.delete_backoff_ms = f->settings.delete_backoff_ms = 5;
    scratch_write("listener", "#!/bin/sh\ndd of=hello bs=65536 count=1 2>/dev/null; echo >&0\n");
    assert_int_equal(chmod("listener", 0700), 0);
    assert_ok(f, start_program(f, "./listener"));
    sm_guardian_release(&guardian);

    const int fd = open("hello", O_RDONLY);
    assert_int_equal(read(fd, &hello, sizeof hello), sizeof hello);
    close(fd);
    assert_memory_equal(&hello.settings, &expected, sizeof expected);
}

static void one_that_never_answers_is_killed(void **state)
{
    fixture *f = *state;

    scratch_write("mute", "#!/bin/sh\nexec sleep 600\n");
    assert_int_equal(chmod("mute", 0700), 0);
    f->settings.request_timeout_ms = BRIEF_MS;
    assert_fails(f, start_program(f, "./mute"), SANDMAN_E_SYSTEM);
    assert_contains(f->error.message, "./mute: it did not answer");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    sm_guardian_release(&guardian);
}

static void one_that_has_ended_without_an_answer_is_not_killed(void **state)
{
    fixture *f = *state;

    scratch_write("leaver", "#!/bin/sh\nexec 3<&0\ncat <&3 >/dev/null &\n");
    assert_int_equal(chmod("leaver", 0700), 0);
    f->settings.request_timeout_ms = BRIEF_MS;
    assert_fails(f, start_program(f, "./leaver"), SANDMAN_E_SYSTEM);
    sm_guardian_release(&guardian);
    while (wait(NULL) > 0)
        continue;
}

static void one_that_cannot_be_greeted_has_not_started(void **state)
{
    fixture *f = *state;

    cannot_send = true;
    start_program(f, GUARDIAN_PROGRAM);
    cannot_send = false;
    assert_contains(f->error.message, "it did not answer");
    sm_guardian_release(&guardian);
}

static void its_start_leaves_no_zombie_whatever_the_owner_does_with_signals(void **state)
{
    interrupts_a_wait = true;
    finish(start(*state));

    signal(SIGCHLD, SIG_IGN);
    const sandman_code code = start_program(*state, GUARDIAN_PROGRAM);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(code, SANDMAN_OK);
    finish(only_child());
}

static void one_that_is_absent_is_named(void **state)
{
    fixture *f = *state;

    assert_fails(f, start_program(f, "./absent"), SANDMAN_E_SYSTEM);
    /* Valgrind's posix_spawn() does not learn that the exec failed. */
    if (!getenv("REAPCHECK_SLOW"))
        assert_contains(f->error.message, "./absent: No such file");
    sm_guardian_release(&guardian);
}

static void assert_greeting_ends_in(const char *version, size_t size, int code)
{
    char *const argv[] = {GUARDIAN_PROGRAM, NULL};
    sm_guard_hello hello;
    posix_spawn_file_actions_t actions;
    int ends[2];
    pid_t pid;

    memset(&hello, 0, sizeof hello);
    snprintf(hello.version, sizeof hello.version, "%s", version);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
    assert_int_equal(send(ends[0], &hello, size, 0), size);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    assert_int_equal(posix_spawn(&pid, argv[0], &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    close(ends[1]);
    assert_exits(pid, code);
}

static void it_serves_only_a_library_of_its_own_release(void **state)
{
    (void)state;
    assert_greeting_ends_in(SM_VERSION ".1", sizeof(sm_guard_hello), 2);
    assert_greeting_ends_in(SM_VERSION, sizeof(sm_guard_hello) - 1, 2);
    assert_greeting_ends_in(SM_VERSION, sizeof(sm_guard_hello), 0);
    assert_exits(only_child(), 0);
}

static void an_owner_that_has_no_descriptor_left_is_told_so(void **state)
{
    fixture *f = *state;

    out_of_descriptors = true;
    start_program(f, GUARDIAN_PROGRAM);
    out_of_descriptors = false;
    assert_contains(f->error.message, "Too many open files");
    assert_int_equal(guardian.fd, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(it_is_sent_every_setting_that_a_removal_reads_and_no_other),
        FIXTURE_TEST(one_that_never_answers_is_killed),
        FIXTURE_TEST(one_that_has_ended_without_an_answer_is_not_killed),
        FIXTURE_TEST(one_that_cannot_be_greeted_has_not_started),
        FIXTURE_TEST(its_start_leaves_no_zombie_whatever_the_owner_does_with_signals),
        FIXTURE_TEST(one_that_is_absent_is_named),
        cmocka_unit_test(it_serves_only_a_library_of_its_own_release),
        FIXTURE_TEST(an_owner_that_has_no_descriptor_left_is_told_so),
    };

    return cmocka_run_group_tests(tests, adopt_orphans, scratch_leave);
}
