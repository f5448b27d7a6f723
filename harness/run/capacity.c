#include "run/capacity.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/processes.h"
#include "base/timer.h"

enum {
    MOST_RUNS = 1024,
    SPARE_DESCRIPTORS = 32,
    /* For each core. */
    FEW_DRIVERS = 32,
    FEW_PROGRAMS = 8,
    FEW_VALGRINDS = 2,
    /* The processor time that a run is taken to need, until one has ended. */
    FIRST_COST_US = 250000,
    /* The pool may not ask more often than this, so starts that fell due meanwhile are made up. */
    CATCH_UP_US = 100000,
    MEASURE_US = 250000,
    /* Sizing gets at most one part in so many of a core. */
    SIZING_SHARE = 200,
    LOAD_US = 2000000,
};

static uint64_t limit_of(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void rc_capacity_init(rc_capacity *capacity, const rc_run_options *options)
{
    /* On a real engine, runs would share names and ports. */
    if (options->jobs || options->engine) {
        *capacity = (rc_capacity){.most = MAX(options->jobs, 1), .fixed = true};
        return;
    }
    const size_t cores = rc_machine_cores("");
    const uint64_t descriptors = limit_of(RLIMIT_NOFILE);
    const uint64_t most = descriptors - MIN(descriptors / 2, SPARE_DESCRIPTORS);
    *capacity = (rc_capacity){
        .most = MIN(most, MAX(MOST_RUNS, cores)),
        .cores = cores,
        .few = cores * (options->valgrind ? FEW_VALGRINDS
                        : options->argv   ? FEW_PROGRAMS
                                          : FEW_DRIVERS),
        .user_tasks = limit_of(RLIMIT_NPROC),
        .available = {UINT64_MAX, UINT64_MAX},
        .measured_us = rc_now_us(),
    };
}

void rc_capacity_add_size(rc_capacity *capacity, rc_resources size)
{
    capacity->sizes[capacity->size_count++ % RC_SIZES_KEPT] = size;
    capacity->largest.memory = MAX(capacity->largest.memory, size.memory);
    capacity->largest.tasks = MAX(capacity->largest.tasks, size.tasks);
}

/* About what `count` runs take together. */
static rc_resources taken_by(const rc_capacity *capacity, size_t count)
{
    const size_t kept = MAX(MIN(capacity->size_count, RC_SIZES_KEPT), 1);
    rc_resources sum = {0};
    for (size_t i = 0; i < kept; i++) {
        sum.memory += capacity->sizes[i].memory;
        sum.tasks += capacity->sizes[i].tasks;
    }
    return (rc_resources){sum.memory * count / kept, sum.tasks * count / kept};
}

/* The next run must fit. With more runs than cores, as much as they all take must also stay free,
 * since they may grow when they wake. */
static bool fits(const rc_capacity *capacity, size_t count)
{
    const rc_resources taken = taken_by(capacity, count);
    rc_resources needed = capacity->largest;
    if (count >= capacity->cores)
        needed = (rc_resources){taken.memory + 2 * needed.memory, taken.tasks + 2 * needed.tasks};
    return needed.memory <= capacity->available.memory &&
           needed.tasks <= capacity->available.tasks &&
           needed.tasks + taken.tasks <= capacity->user_tasks;
}

bool rc_capacity_has_room(const rc_capacity *capacity, const rc_vec *running, uint64_t now_us)
{
    const size_t count = running->count;
    if (count == 0 || capacity->fixed || count >= capacity->most)
        return count < capacity->most;
    size_t busy = 0;
    RC_EACH (i, const rc_pooled_run *, run, running)
        busy += !run->waiting;
    if (busy >= capacity->cores || !fits(capacity, count))
        return false;
    const bool measured = capacity->size_count > 0 && capacity->available.memory != UINT64_MAX;
    return count < capacity->few || (measured && capacity->load < (double)capacity->cores / 2 &&
                                     now_us >= capacity->next_start_us);
}

/* Runs that start together wake together. So beyond a few, they start no faster than the cores
 * could finish them, however early they fall asleep. */
void rc_capacity_started(rc_capacity *capacity, rc_pooled_run *run, uint64_t now_us)
{
    *run = (rc_pooled_run){.pid = run->pid, .sized_us = now_us};
    if (capacity->fixed)
        return;
    const uint64_t cost_us =
        capacity->ended ? capacity->ended_cpu_us / capacity->ended : FIRST_COST_US;
    const uint64_t due_us = MIN(capacity->next_start_us, now_us);
    capacity->next_start_us =
        MAX(due_us, now_us - MIN(now_us, CATCH_UP_US)) + cost_us / capacity->cores;
}

void rc_capacity_follow(rc_pooled_run *run, pid_t program)
{
    rc_process process;
    if (!rc_process_read(&process, program) || process.parent == run->pid ||
        process.parent == getpid() || !rc_process_read(&process, process.parent))
        return;
    run->parent = process.pid;
    run->parent_cpu_ms = process.cpu_ms;
    run->was_waiting = false;
}

void rc_capacity_ended(rc_capacity *capacity, const rc_pooled_run *run, const struct rusage *usage)
{
    rc_process parent;
    if (run->parent && rc_process_read(&parent, run->parent) && parent.cpu_ms > run->parent_cpu_ms)
        capacity->ended_cpu_us += (parent.cpu_ms - run->parent_cpu_ms) * 1000;
    capacity->ended++;
    capacity->ended_cpu_us +=
        (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
        (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

static void add_tree(rc_vec *processes, pid_t root)
{
    rc_process *process = rc_alloc(sizeof *process);
    rc_process_read(process, root);
    rc_vec_push(processes, process);
    rc_processes_below(processes, root);
}

/* Gives rc_process, the supervisor included. */
static rc_vec processes_of(const rc_pooled_run *run)
{
    rc_vec processes = {0};
    add_tree(&processes, run->pid);
    if (run->parent)
        add_tree(&processes, run->parent);
    return processes;
}

static uint64_t own_cpu_us(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000;
}

/* The runs take turns, so the cost does not grow with their number. */
static void size_one(rc_capacity *capacity, const rc_vec *running, uint64_t now_us)
{
    const uint64_t before_us = own_cpu_us();
    rc_pooled_run *next = running->items[0];
    RC_EACH (i, rc_pooled_run *, run, running)
        next = run->sized_us < next->sized_us ? run : next;
    next->sized_us = now_us;
    rc_resources size = {0};
    rc_vec processes = processes_of(next);
    RC_EACH (i, const rc_process *, process, &processes) {
        size.memory += rc_process_memory(process->pid);
        size.tasks += process->threads;
    }
    /* A supervisor with no program says nothing of a run. */
    if (processes.count > 1 && size.memory > 0)
        rc_capacity_add_size(capacity, size);
    rc_vec_free(&processes, free);
    capacity->next_sizing_us = now_us + (own_cpu_us() - before_us) * SIZING_SHARE;
}

/* Only a run that waits at both ends of the interval counts, which leaves out its start-up. */
static void measure_load(rc_capacity *capacity, const rc_vec *running, uint64_t now_us)
{
    uint64_t used_ms = 0;
    RC_EACH (i, rc_pooled_run *, run, running) {
        rc_vec processes = run->waiting ? processes_of(run) : (rc_vec){0};
        uint64_t cpu_ms = 0;
        RC_EACH (j, const rc_process *, process, &processes)
            cpu_ms += process->cpu_ms;
        rc_vec_free(&processes, free);
        used_ms += run->was_waiting && cpu_ms > run->cpu_ms ? cpu_ms - run->cpu_ms : 0;
        run->was_waiting = run->waiting;
        run->cpu_ms = cpu_ms;
    }
    capacity->load = (double)used_ms * 1000 / (double)(now_us - capacity->load_us);
    capacity->load_us = now_us;
}

void rc_capacity_measure(rc_capacity *capacity, const rc_vec *running)
{
    const uint64_t now_us = rc_now_us();
    if (capacity->fixed || running->count == 0 || now_us - capacity->measured_us < MEASURE_US)
        return;
    capacity->measured_us = now_us;
    capacity->available = rc_machine_available("");
    if (now_us >= capacity->next_sizing_us)
        size_one(capacity, running, now_us);
    if (running->count >= capacity->few && now_us - capacity->load_us >= LOAD_US)
        measure_load(capacity, running, now_us);
}
