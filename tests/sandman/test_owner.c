/* What an owner makes of a machine that hides things or tells of other processes. The linker's
 * --wrap shows sandman a /proc and an /etc that are in the scratch folder. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "orphans/owner.h"
#include "sandman/fixture.h"
#include "sandman/scratch.h"

#define OTHER_PID "123456789"

static const char *host_name;
static int kill_errno;

static const char *moved(const char *path)
{
    return path + (sm_text_starts_with(path, "/proc/") || sm_text_starts_with(path, "/etc/"));
}

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return __real_open(moved(path), flags, mode);
}

ssize_t __real_read(int fd, void *bytes, size_t size);
ssize_t __wrap_read(int fd, void *bytes, size_t size)
{
    memset(bytes, '9', size); /* what is not read may be anything */
    return __real_read(fd, bytes, size);
}

int __real_stat(const char *path, struct stat *status);
int __wrap_stat(const char *path, struct stat *status)
{
    memset(status, 0xff, sizeof *status); /* a failure may leave anything there */
    return __real_stat(moved(path), status);
}

ssize_t __real_readlink(const char *path, char *text, size_t size);
ssize_t __wrap_readlink(const char *path, char *text, size_t size)
{
    return __real_readlink(moved(path), text, size);
}

int __wrap_gethostname(char *name, size_t size)
{
    return host_name && sm_format(name, size, "%s", host_name) ? 0 : -1;
}

/* A success leaves errno as it was, which may be ESRCH. */
int __wrap_kill(pid_t pid, int number)
{
    assert_true(pid > 0 && number == 0);
    errno = kill_errno ? kill_errno : ESRCH;
    return kill_errno ? -1 : 0;
}

static void write_stat(const char *pid, char state, int threads, const char *start)
{
    char path[64];
    char text[256];

    snprintf(path, sizeof path, "proc/%s/stat", pid);
    snprintf(text, sizeof text, "%s (a) Z b) %c 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 %d 0 %s\n", pid,
             state, threads, start);
    scratch_write(path, text);
}

static int make_machine(void **state)
{
    char pid[16];

    if (scratch_enter(state) != 0)
        return -1;
    host_name = "here";
    kill_errno = 0;
    snprintf(pid, sizeof pid, "%d", getpid());
    write_stat(pid, 'R', 1, "500");
    scratch_write("etc/machine-id", "0123456789abcdef0123456789abcdef\n");
    scratch_write("proc/sys/kernel/random/boot_id", "boot-1\n");
    if (symlink(pid, "proc/self") != 0)
        return -1;
    scratch_write("proc/self/ns/pid", "");
    scratch_write("proc/self/ns/time", "");
    return 0;
}

static sm_owner identify(void)
{
    sm_owner self;

    memset(&self, 'x', sizeof self);
    sm_owner_identify(&self);
    return self;
}

/* Of a neighbour that started at tick 700. */
static sandman_owner_state judge_as(const sm_owner *self, const char *pid, long expected_pid)
{
    sm_owner owner = identify();
    sm_json labels = sm_json_begin();
    long found = -1;

    sm_format(owner.pid, sizeof owner.pid, "%s", pid);
    sm_format(owner.start, sizeof owner.start, "700");
    sm_owner_label(&labels, labels.root, &owner, "name", SCAN);

    const sandman_owner_state verdict = sm_owner_state(&found, self, labels.root, "name");
    cJSON_Delete(labels.root);
    assert_int_equal(found, expected_pid);
    return verdict;
}

static sandman_owner_state judge(void)
{
    const sm_owner self = identify();

    return judge_as(&self, OTHER_PID, 123456789);
}

static void the_host_is_known_by_its_id_and_its_name_together(void **state)
{
    const sm_owner self = identify();

    (void)state;
    /* Stored labels hold this digest, so it must never change. */
    assert_string_equal(self.host, "467bf0f91276c12b");
    assert_string_equal(self.boot, "boot-1");
    assert_string_equal(self.start, "500");
    host_name = NULL;
    assert_string_equal(identify().host, "");
    host_name = "here";
    scratch_write("etc/machine-id", "uninitialized\n");
    assert_string_equal(identify().host, "");
    assert_int_equal(unlink("etc/machine-id"), 0);
    assert_string_equal(identify().host, "");
    assert_int_equal(mkdir("etc/machine-id", 0700), 0);
    assert_string_equal(identify().host, "");
}

static void both_namespaces_are_named_where_the_kernel_has_them(void **state)
{
    char expected[64];
    struct stat pids;
    struct stat times;

    (void)state;
    assert_int_equal(stat("proc/self/ns/pid", &pids) | stat("proc/self/ns/time", &times), 0);
    snprintf(expected, sizeof expected, "pid:%ju,time:%ju", (uintmax_t)pids.st_ino,
             (uintmax_t)times.st_ino);
    assert_string_equal(identify().namespaces, expected);
    assert_int_equal(unlink("proc/self/ns/time"), 0);
    snprintf(expected, sizeof expected, "pid:%ju,time:0", (uintmax_t)pids.st_ino);
    assert_string_equal(identify().namespaces, expected);
}

static void a_proc_that_is_incomplete_or_not_ours_proves_nothing(void **state)
{
    char pid[16];

    (void)state;
    kill_errno = ESRCH;
    for (const char *const *path = LIST("proc/self/ns/pid", "proc/self/stat", "proc/self",
                                        "proc/sys/kernel/random/boot_id");
         *path; path++) {
        assert_int_equal(rename(*path, "hidden"), 0);
        assert_int_equal(judge(), SANDMAN_OWNER_UNKNOWN);
        assert_int_equal(rename("hidden", *path), 0);
        assert_int_equal(judge(), SANDMAN_OWNER_DEAD);
    }
    snprintf(pid, sizeof pid, "0%d", getpid());
    assert_int_equal(unlink("proc/self") | symlink(pid, "proc/self"), 0);
    write_stat(pid, 'R', 1, "500");
    scratch_write("proc/self/ns/pid", "");
    assert_int_equal(judge(), SANDMAN_OWNER_UNKNOWN);
}

static void a_judge_that_does_not_know_its_boot_proves_nothing(void **state)
{
    sm_owner self = identify();

    (void)state;
    self.boot[0] = '\0';
    assert_int_equal(judge_as(&self, OTHER_PID, 123456789), SANDMAN_OWNER_UNKNOWN);
}

static void a_pid_is_at_most_nine_digits(void **state)
{
    const sm_owner self = identify();

    (void)state;
    kill_errno = ESRCH;
    for (const char *const *pid = LIST("1234567890", "12x", "", "0"); *pid; pid++)
        assert_int_equal(judge_as(&self, *pid, 0), SANDMAN_OWNER_UNKNOWN);
}

static void a_process_that_is_hidden_or_another_users_is_not_dead(void **state)
{
    (void)state;
    assert_int_equal(judge(), SANDMAN_OWNER_UNKNOWN);
    kill_errno = EPERM;
    assert_int_equal(judge(), SANDMAN_OWNER_UNKNOWN);
    scratch_write("proc/" OTHER_PID "/stat", OTHER_PID " (cut short) S 1");
    assert_int_equal(judge(), SANDMAN_OWNER_UNKNOWN);
    write_stat(OTHER_PID, 'S', 1, "700");
    assert_int_equal(judge(), SANDMAN_OWNER_ALIVE);
}

static void a_zombie_is_dead_only_once_all_of_its_threads_are(void **state)
{
    (void)state;
    write_stat(OTHER_PID, 'Z', 2, "700");
    assert_int_equal(judge(), SANDMAN_OWNER_ALIVE);
    write_stat(OTHER_PID, 'Z', 1, "700");
    assert_int_equal(judge(), SANDMAN_OWNER_DEAD);
}

static void reading_leaves_no_descriptor_open(void **state)
{
    const int input = dup(STDIN_FILENO);

    (void)state;
    close(STDIN_FILENO);
    assert_string_equal(identify().start, "500");
    assert_int_equal(dup(input), STDIN_FILENO);
    close(input);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_machine, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_host_is_known_by_its_id_and_its_name_together),
        TEST(both_namespaces_are_named_where_the_kernel_has_them),
        TEST(a_proc_that_is_incomplete_or_not_ours_proves_nothing),
        TEST(a_judge_that_does_not_know_its_boot_proves_nothing),
        TEST(a_pid_is_at_most_nine_digits),
        TEST(a_process_that_is_hidden_or_another_users_is_not_dead),
        TEST(a_zombie_is_dead_only_once_all_of_its_threads_are),
        TEST(reading_leaves_no_descriptor_open),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
