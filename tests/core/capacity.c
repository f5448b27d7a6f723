#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "core/holds.h"
#include "run/capacity.h"

#define MIB ((uint64_t)1 << 20)
#define SECOND_US ((uint64_t)1000000)
#define LONG_US (600 * SECOND_US)

static const rc_resources plenty = {1000000 * MIB, 1000000};

/* Two cores, and runs that need 100 ms of one. */
static rc_capacity two_cores(rc_resources available)
{
    rc_capacity capacity = {
        .most = 1024, .cores = 2, .few = 16, .user_tasks = UINT64_MAX, .available = available};
    rc_capacity_ended(&capacity, &(rc_pooled_run){0}, &(struct rusage){.ru_utime.tv_usec = 100000});
    return capacity;
}

/* How many runs of this size are started in that time, if none ends. */
static size_t started(rc_capacity capacity, rc_resources size, bool waiting, uint64_t us)
{
    rc_vec running = {0};
    for (uint64_t now_us = SECOND_US; now_us < SECOND_US + us; now_us += SECOND_US / 10) {
        while (rc_capacity_has_room(&capacity, &running, now_us)) {
            rc_pooled_run *run = rc_alloc(sizeof *run);
            rc_capacity_started(&capacity, run, now_us);
            run->waiting = waiting;
            rc_vec_push(&running, run);
            if (size.memory)
                rc_capacity_add_size(&capacity, size);
            capacity.available.memory -= size.memory;
            capacity.available.tasks -= size.tasks;
        }
    }
    const size_t count = running.count;
    rc_vec_free(&running, free);
    return count;
}

static void only_a_busy_run_takes_a_core(void **state)
{
    (void)state;
    assert_int_equal(started(two_cores(plenty), (rc_resources){MIB, 2}, false, LONG_US), 2);
    assert_int_equal(started(two_cores(plenty), (rc_resources){MIB, 2}, true, LONG_US), 1024);
}

static void sleepers_take_half_of_the_memory_and_tasks(void **state)
{
    (void)state;
    const rc_capacity capacity = two_cores((rc_resources){2000 * MIB, 1000});
    rc_capacity few_for_the_user = two_cores(plenty);
    few_for_the_user.user_tasks = 1000;
    assert_int_equal(started(capacity, (rc_resources){10 * MIB, 2}, true, LONG_US), 100);
    assert_int_equal(started(capacity, (rc_resources){200 * MIB, 2}, true, LONG_US), 5);
    assert_int_equal(started(capacity, (rc_resources){MIB, 20}, true, LONG_US), 25);
    assert_int_equal(started(few_for_the_user, (rc_resources){MIB, 20}, true, LONG_US), 25);
}

static void large_runs_get_the_cores_only_if_they_fit(void **state)
{
    (void)state;
    const rc_capacity capacity = two_cores((rc_resources){2000 * MIB, 1000});
    assert_int_equal(started(capacity, (rc_resources){900 * MIB, 2}, true, LONG_US), 2);
    assert_int_equal(started(capacity, (rc_resources){1500 * MIB, 2}, true, LONG_US), 1);
}

static void sleepers_start_no_faster_than_they_could_be_finished(void **state)
{
    (void)state;
    const size_t count = started(two_cores(plenty), (rc_resources){MIB, 2}, true, 10 * SECOND_US);
    assert_in_range(count, 200, 216);
}

static void there_are_only_a_few_that_poll_hard_or_have_no_known_size(void **state)
{
    (void)state;
    rc_capacity loaded = two_cores(plenty);
    loaded.load = 1.1;
    assert_int_equal(started(loaded, (rc_resources){MIB, 2}, true, LONG_US), 16);
    assert_int_equal(started(two_cores(plenty), (rc_resources){0}, true, LONG_US), 16);
}

/* Starts a shell with one child, and gives that child. The shell ends when the child does. */
static pid_t start_family(pid_t *parent)
{
    char words[][40] = {"sh", "-c", "sleep 600 & echo $!; wait"};
    char line[16] = "";
    int ends[2];
    posix_spawn_file_actions_t files;
    assert_int_equal(pipe(ends), 0);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    char *const argv[] = {words[0], words[1], words[2], NULL};
    assert_int_equal(posix_spawnp(parent, "sh", &files, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    assert_true(read(ends[0], line, sizeof line - 1) > 0);
    close(ends[0]);
    const pid_t child = (pid_t)strtol(line, NULL, 10);
    assert_true(child > 1);
    return child;
}

static void a_program_is_measured_whoever_forked_it(void **state)
{
    (void)state;
    pid_t parents[2];
    rc_resources sizes[2];
    const pid_t programs[] = {start_family(&parents[0]), start_family(&parents[1])};
    for (size_t i = 0; i < 2; i++) {
        rc_capacity capacity = two_cores(plenty);
        rc_pooled_run run = {.pid = parents[0]};
        rc_capacity_follow(&run, programs[i]);
        rc_capacity_measure(&capacity, &(rc_vec){(void *[]){&run}, 1, 1});
        sizes[i] = capacity.largest;
    }
    for (size_t i = 0; i < 2; i++) {
        kill(programs[i], SIGKILL);
        waitpid(parents[i], NULL, 0);
    }
    assert_int_equal(sizes[0].tasks, 2);
    assert_int_equal(sizes[1].tasks, 4);
    assert_in_range(sizes[0].memory, 16 * 1024, 100 * MIB);
}

/* What a machine with these files, each "PATH=TEXT", has available. */
static rc_resources available_with(const char *const *files, unsigned *cores)
{
    rc_error error;
    char *root = rc_folder_make_private(&error);
    for (; *files; files++) {
        const char *text = strchr(*files, '=');
        char *path = rc_format("%s/%.*s", root, (int)(text - *files), *files);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, S_IRWXU);
        }
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        fprintf(file, "%s\n", text + 1);
        fclose(file);
        free(path);
    }
    const rc_resources available = rc_machine_available(root);
    *cores = rc_machine_cores(root);
    rc_folder_remove(root);
    free(root);
    return available;
}

static void the_machine_counts_where_no_cgroup_is_tighter(void **state)
{
    (void)state;
    static const char *const files[] = {
        "proc/meminfo=MemTotal:  9000 kB\nMemAvailable:    2000 kB",
        "proc/loadavg=0.1 0.2 0.3 2/768 999",
        "proc/sys/kernel/pid_max=32768",
        "proc/self/cgroup=0::/",
        "sys/fs/cgroup/memory.max=max",
        "sys/fs/cgroup/pids.max=max",
        NULL,
    };
    unsigned cores;
    const rc_resources available = available_with(files, &cores);
    assert_int_equal(available.memory, 2000 * 1024);
    assert_int_equal(available.tasks, 32000);
    assert_true(available_with((const char *const[]){NULL}, &cores).memory == UINT64_MAX);
}

static void the_tightest_cgroup_of_version_2_counts(void **state)
{
    (void)state;
    static const char *const files[] = {
        "proc/meminfo=MemAvailable: 2000 kB",
        "proc/self/cgroup=0::/memory/job",
        "sys/fs/cgroup/memory/job/memory.max=9000",
        "sys/fs/cgroup/memory/job/pids.max=50",
        "sys/fs/cgroup/memory/job/pids.current=8",
        "sys/fs/cgroup/memory/memory.max=max",
        "sys/fs/cgroup/memory/memory.high=5000",
        "sys/fs/cgroup/memory/memory.current=4000",
        "sys/fs/cgroup/memory/memory.stat=anon 1\ninactive_file 200\nactive_file 30",
        "sys/fs/cgroup/cpu.max=50000 100000",
        NULL,
    };
    unsigned cores;
    const rc_resources available = available_with(files, &cores);
    assert_int_equal(available.memory, 1230);
    assert_int_equal(available.tasks, 42);
    assert_int_equal(cores, 1);
}

static void a_container_under_version_1_has_its_cgroup_at_the_top(void **state)
{
    (void)state;
    static const char *const files[] = {
        "proc/self/cgroup=5:cpuset:/\n4:memory:/docker/a\n3:cpuacct,cpu:/b\n2:pids:/\n0::/",
        "sys/fs/cgroup/memory/memory.limit_in_bytes=5000",
        "sys/fs/cgroup/memory/memory.usage_in_bytes=4000",
        "sys/fs/cgroup/memory/memory.stat=inactive_file 1\ntotal_inactive_file 200",
        "sys/fs/cgroup/pids/pids.max=50",
        "sys/fs/cgroup/pids/pids.current=51",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us=-1",
        "sys/fs/cgroup/cpu/b/cpu.cfs_quota_us=100000",
        "sys/fs/cgroup/cpu/b/cpu.cfs_period_us=100000",
        NULL,
    };
    unsigned cores;
    const rc_resources available = available_with(files, &cores);
    assert_int_equal(available.memory, 1200);
    assert_int_equal(available.tasks, 0);
    assert_int_equal(cores, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_busy_run_takes_a_core),
        cmocka_unit_test(sleepers_take_half_of_the_memory_and_tasks),
        cmocka_unit_test(large_runs_get_the_cores_only_if_they_fit),
        cmocka_unit_test(sleepers_start_no_faster_than_they_could_be_finished),
        cmocka_unit_test(there_are_only_a_few_that_poll_hard_or_have_no_known_size),
        cmocka_unit_test(a_program_is_measured_whoever_forked_it),
        cmocka_unit_test(the_machine_counts_where_no_cgroup_is_tighter),
        cmocka_unit_test(the_tightest_cgroup_of_version_2_counts),
        cmocka_unit_test(a_container_under_version_1_has_its_cgroup_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
