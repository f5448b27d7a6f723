/* Which folders are made and removed for a mount point. The linker's --wrap stands in for what file
 * systems differ in, and for another sandbox's teardown at the worst moment. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/cancel.h"
#include "orphans/mount_point.h"
#include "sandman/fixture.h"
#include "sandman/scratch.h"

static struct disk {
    bool takes_no_mark;
    int mkdir_errno;
    int lock_errno;
    int refused_locks;     /* how many are still to fail with `lock_errno` */
    bool remove_when_made; /* each of these two happens once, to app/new */
    bool remove_when_locked;
    int shared_locks; /* that were asked for */
} disk;

/* The sticky bit is the mark, since not every /tmp takes extended attributes. */
int __wrap_fsetxattr(int fd, const char *name, const void *value, size_t size, int flags)
{
    (void)name, (void)value, (void)size, (void)flags;
    return disk.takes_no_mark ? -1 : fchmod(fd, S_ISVTX | S_IRWXU);
}

ssize_t __wrap_fgetxattr(int fd, const char *name, void *value, size_t size)
{
    struct stat status;

    (void)name, (void)value, (void)size;
    assert_int_equal(fstat(fd, &status), 0);
    return status.st_mode & S_ISVTX ? 0 : -1;
}

static void remove_once(bool *is_due)
{
    if (*is_due)
        assert_int_equal(rmdir("app/new"), 0);
    *is_due = false;
}

int __real_mkdirat(int parent, const char *name, mode_t mode);
int __wrap_mkdirat(int parent, const char *name, mode_t mode)
{
    errno = disk.mkdir_errno ? disk.mkdir_errno : EINVAL; /* a success may leave anything there */

    const int result = disk.mkdir_errno ? -1 : __real_mkdirat(parent, name, mode);
    remove_once(&disk.remove_when_made);
    return result;
}

/* A success leaves errno as it was, which may be EWOULDBLOCK. */
int __real_flock(int fd, int operation);
int __wrap_flock(int fd, int operation)
{
    assert_true(fd >= 0);
    disk.shared_locks += (operation & LOCK_SH) != 0;
    remove_once(&disk.remove_when_locked);
    if (operation != LOCK_UN && disk.refused_locks-- > 0) {
        errno = disk.lock_errno;
        return -1;
    }
    errno = EWOULDBLOCK;
    return __real_flock(fd, operation);
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static int descriptors_before;

static int make_source(void **state)
{
    disk = (struct disk){0};
    descriptors_before = count_descriptors();
    return scratch_enter(state) == 0 ? mkdir("app", 0700) | mkdir("app/kept", 0700) : -1;
}

static int check_descriptors(void **state)
{
    assert_int_equal(count_descriptors(), descriptors_before);
    return scratch_leave(state);
}

static sm_mount_point point_at(const char *inside)
{
    sm_mount_point point = {.fd = -1};

    assert_non_null(realpath("app", point.path));
    point.source_length = strlen(point.path);
    snprintf(point.path + point.source_length, PATH_MAX - point.source_length, "/%s", inside);
    return point;
}

static sm_mount_point hold(const char *inside)
{
    sm_mount_point point = point_at(inside);

    assert_int_equal(sm_mount_point_hold(&point), 0);
    assert_int_equal(access(point.path, F_OK), 0);
    return point;
}

static int hold_and_release(const char *inside)
{
    sm_mount_point point = point_at(inside);
    const int number = sm_mount_point_hold(&point);

    sm_mount_point_release(&point);
    return number;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void only_the_folders_that_were_made_are_removed(void **state)
{
    (void)state;
    for (int unmarked = 0; unmarked <= 1; unmarked++) {
        disk.takes_no_mark = unmarked;
        sm_mount_point point = hold("kept/new/deep");

        sm_mount_point_release(&point);
        assert_false(exists("app/kept/new"));
        assert_int_equal(point.fd, -1);

        assert_int_equal(mkdir("app/kept/new", 0700), 0);
        sm_mount_point_release(&point);
        assert_int_equal(hold_and_release("kept/new"), 0);
        assert_int_equal(rmdir("app/kept/new"), 0);
    }
}

static void a_folder_that_the_user_has_put_in_its_place_stays(void **state)
{
    sm_mount_point point = hold("new");

    (void)state;
    assert_int_equal(rename("app/kept", "app/new"), 0);
    sm_mount_point_release(&point);
    assert_true(exists("app/new"));
}

static void the_last_to_leave_removes_it_though_a_child_has_its_descriptor(void **state)
{
    sm_mount_point first = hold("new");
    sm_mount_point second = hold("new");
    const int held_by_a_child = dup(second.fd);

    (void)state;
    assert_int_equal(disk.shared_locks, 2);
    sm_mount_point_release(&first);
    assert_true(exists("app/new"));
    sm_mount_point_release(&second);
    assert_false(exists("app/new"));
    close(held_by_a_child);
}

static void a_link_serves_only_if_it_leads_to_a_folder_in_the_source(void **state)
{
    (void)state;
    scratch_write("app/file", "");
    assert_int_equal(mkdir("apple", 0700) | symlink("../apple", "app/out"), 0);
    assert_int_equal(symlink("kept", "app/in") | symlink("file", "app/to-file"), 0);
    assert_int_equal(hold_and_release("in"), 0);
    for (const char *const *inside = LIST("out", "out/new", "in/new", "file", "to-file"); *inside;
         inside++)
        assert_int_equal(hold_and_release(*inside), ENOTDIR);
    assert_int_equal(disk.shared_locks, 0);
    assert_int_equal(rmdir("apple") | rmdir("app/kept"), 0);
}

static void nothing_is_removed_through_a_link(void **state)
{
    sm_mount_point point = hold("new/deep");

    (void)state;
    assert_int_equal(rename("app/new", "moved") | symlink("../moved", "app/new"), 0);
    sm_mount_point_release(&point);
    assert_true(exists("moved/deep"));
}

static void one_that_is_being_removed_is_made_again(void **state)
{
    static const struct disk races[] = {{.remove_when_made = true},
                                        {.remove_when_locked = true},
                                        {.lock_errno = EWOULDBLOCK, .refused_locks = 3}};

    (void)state;
    for (size_t i = 0; i < COUNT(races); i++) {
        disk = races[i];
        const sm_limit pause = sm_limit_in(5, NULL);
        sm_mount_point point = hold("new");

        assert_true(sm_limit_expired(&pause));
        assert_int_equal(hold_and_release("new"), 0);
        assert_true(exists("app/new"));
        sm_mount_point_release(&point);
        assert_false(exists("app/new"));
    }
}

static void it_does_without_a_lock_that_is_not_to_be_had(void **state)
{
    (void)state;
    disk = (struct disk){.lock_errno = ENOLCK, .refused_locks = INT_MAX};
    assert_int_equal(hold_and_release("new"), 0);
    assert_int_equal(disk.shared_locks, 1);
    assert_false(exists("app/new"));
    disk.lock_errno = EWOULDBLOCK;
    assert_int_equal(hold_and_release("kept"), 0);
}

static void the_cause_of_a_failure_is_told(void **state)
{
    sm_mount_point point = point_at("new");

    (void)state;
    disk.mkdir_errno = EROFS;
    assert_int_equal(hold_and_release("new/deep"), EROFS);
    assert_int_equal(hold_and_release("kept"), 0);
    disk.mkdir_errno = 0;
    assert_int_equal(rename("app", "moved"), 0);
    assert_int_equal(sm_mount_point_hold(&point), ENOENT);
    sm_mount_point_release(&point);
}

static void descriptor_0_serves_like_any_other(void **state)
{
    const int input = dup(STDIN_FILENO);

    (void)state;
    close(STDIN_FILENO);
    errno = EINVAL;
    sm_mount_point point = hold("new/deep");
    assert_int_equal(point.fd, STDIN_FILENO);
    assert_int_equal(disk.shared_locks, 1);
    sm_mount_point_release(&point);
    assert_false(exists("app/new"));
    assert_int_equal(dup(input), STDIN_FILENO);
    close(input);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_source, check_descriptors)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_folders_that_were_made_are_removed),
        TEST(a_folder_that_the_user_has_put_in_its_place_stays),
        TEST(the_last_to_leave_removes_it_though_a_child_has_its_descriptor),
        TEST(a_link_serves_only_if_it_leads_to_a_folder_in_the_source),
        TEST(nothing_is_removed_through_a_link),
        TEST(one_that_is_being_removed_is_made_again),
        TEST(it_does_without_a_lock_that_is_not_to_be_had),
        TEST(the_cause_of_a_failure_is_told),
        TEST(descriptor_0_serves_like_any_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
