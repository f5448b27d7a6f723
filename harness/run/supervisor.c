#include "run/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/loop.h"
#include "base/processes.h"
#include "base/signals.h"
#include "ledger/internal.h"
#include "result/judge.h"
#include "run/activity.h"
#include "run/hooks.h"
#include "run/redirect.h"
#include "run/valgrind.h"
#include "run/warm_run.h"

enum {
    IDLE_WAIT_MS = 1000,
    IDLE_WAIT_MS_UNDER_VALGRIND = 10000,
    STALL_LOOK_MS = 200,
};

typedef struct supervisor {
    rc_watch watch;
    uv_loop_t loop;
    uv_poll_t signals;
    int signal_fd;
    int pool_fd;
    rc_stage *stage;
    rc_warm_run *warm;
    rc_exits *launchers_exits; /* from before a warm run took over */
    rc_program *current;       /* NULL while no process is left */
    rc_timer *limit;
    rc_activity activity;
    rc_timer *stall_look;
    rc_timer *ending; /* of a locating run */
    bool steered;
    bool closing;
    bool located;
    rc_result *result;
} supervisor;

static void on_closed(void *arg, const char *error)
{
    supervisor *self = arg;
    /* Such as a real engine that would not remove what the program left. */
    if (error && !self->result)
        self->result = rc_run_failed(self->watch.options, self->watch.scenario, error);
    rc_judge_late_error(self->result, error);
    uv_close((uv_handle_t *)&self->signals, NULL);
}

static void end_processes(supervisor *self, bool by_force)
{
    if (by_force)
        rc_kill_descendants(NULL, NULL);
    rc_timer_cancel(&self->limit);
    rc_exits_stop(self->watch.exits);
    if (self->current)
        rc_program_stop_reading(self->current);
    self->current = NULL;
}

/* `result` is NULL if the run was cut short. */
static void close_with(supervisor *self, rc_result *result)
{
    self->closing = true;
    self->result = result;
    rc_activity_stop(&self->activity);
    rc_timer_cancel(&self->stall_look);
    rc_timer_cancel(&self->ending);
    rc_stage_close(self->stage, on_closed, self);
}

static void give_up(void *arg)
{
    supervisor *self = arg;
    end_processes(self, true);
    close_with(self, rc_watch_judge(&self->watch, self->stage));
}

static void on_call(void *arg, rc_conn *conn, const rc_request *request, const rc_entry *call)
{
    supervisor *self = arg;
    if (self->located || self->closing)
        return;
    self->located = rc_tracker_see(self->watch.tracker, conn, request, call);
    if (!self->located)
        return;
    /* The call may be answered before the loop comes round, and the program must not act on that.
     */
    if (self->current)
        kill(-self->current->pid, SIGSTOP);
    rc_timer_yield(&self->ending, &self->loop, give_up, self);
}

static const char *read_output(void *arg)
{
    supervisor *self = arg;
    return self->current ? rc_program_output(self->current) : "";
}

static void start(supervisor *self, rc_program *program, char *const *argv);

static void on_drained(void *arg)
{
    supervisor *self = arg;
    rc_watch *watch = &self->watch;
    if (self->closing)
        return;
    if (watch->options->then && !watch->then.pid && !watch->program.timed_out) {
        rc_injector_clear_rules(rc_stage_injector(self->stage));
        rc_ledger_note(rc_stage_ledger(self->stage), RC_NOTE(THEN_STARTED));
        start(self, &watch->then, watch->then_argv);
        return;
    }
    close_with(self, rc_watch_judge(watch, self->stage));
}

static void list_stragglers(const supervisor *self, rc_fate fate)
{
    rc_vec below = {0};
    rc_processes_below(&below, getpid());
    RC_EACH (i, const rc_process *, process, &below) {
        if (process->ended || process->pid == self->current->pid)
            continue;
        char id[16];
        rc_buf command = RC_BUF(4 * RC_KIB);
        snprintf(id, sizeof id, "%d", process->pid);
        rc_process_put_command(&command, process->pid);
        rc_result_add_survivor(
            self->watch.stragglers,
            &(rc_survivor){RC_RESOURCE_PROCESS, fate, id, process->name, .detail = command.data});
        rc_buf_free(&command);
    }
    rc_vec_free(&below, free);
}

/* The time limit while the program runs, and the end of the grace after it. */
static void on_limit(void *arg)
{
    supervisor *self = arg;
    const bool hung = !self->current->ended;
    self->current->timed_out = hung;
    if (hung) {
        self->current->status = SIGKILL;
        rc_injector_note_shut_gate(rc_stage_injector(self->stage));
    }
    rc_ledger_note(rc_stage_ledger(self->stage),
                   hung ? RC_NOTE(TIME_LIMIT_PASSED) : RC_NOTE(GRACE_PASSED));
    if (!hung || self->current == &self->watch.program)
        list_stragglers(self, hung ? RC_FATE_ALIVE_AT_HANG : RC_FATE_LEAKED);
    end_processes(self, true);
    /* After a hang, the report shows things as they stood. */
    rc_stage_drain(self->stage, !hung, on_drained, self);
}

static void look_for_stall(void *arg)
{
    supervisor *self = arg;
    if (self->current != &self->watch.program || self->current->ended)
        return;
    self->watch.stalled = rc_stage_is_stalled(self->stage);
    if (self->watch.stalled)
        on_limit(self);
    else
        rc_timer_start(&self->stall_look, &self->loop, STALL_LOOK_MS, look_for_stall, self);
}

static void start(supervisor *self, rc_program *program, char *const *argv)
{
    rc_watch *watch = &self->watch;
    rc_error error;
    if (!rc_program_start(program, &self->loop, argv, &error)) {
        close_with(self, rc_run_failed(watch->options, watch->scenario, error.text));
        return;
    }
    self->current = program;
    if (program->wants_trap)
        watch->exits = rc_exits_watch(&self->loop, self->stage, program,
                                      watch->options->valgrind ? watch->argv[0] : NULL);
    rc_time_limit_init(&watch->time_limit, watch->options, watch->scenario);
    rc_time_limit_start(&watch->time_limit, &self->limit, &self->loop, self->stage, on_limit, self);
}

static void on_ended(supervisor *self, int status)
{
    const bool is_then = self->current == &self->watch.then;
    rc_note note = {is_then ? RC_NOTE_THEN_EXITED : RC_NOTE_PROGRAM_EXITED,
                    .number = (uint64_t)WEXITSTATUS(status)};
    if (WIFSIGNALED(status))
        note = (rc_note){is_then ? RC_NOTE_THEN_DIED : RC_NOTE_PROGRAM_DIED,
                         .number = (uint64_t)WTERMSIG(status)};
    self->current->ended = true;
    self->current->status = status;
    rc_ledger_note(rc_stage_ledger(self->stage), note);
    rc_stage_program_ended(self->stage);
    rc_timer_start(&self->limit, &self->loop, self->watch.options->grace_ms, on_limit, self);
}

static void on_stand_in_stopped(supervisor *self)
{
    rc_watch *watch = &self->watch;
    if (!rc_warm_run_replace(self->warm, &watch->program) || !watch->exits)
        return;
    rc_exits_stop(watch->exits);
    self->launchers_exits = watch->exits;
    watch->exits = rc_exits_watch(&self->loop, self->stage, &watch->program, NULL);
}

static void reap(supervisor *self)
{
    int status;
    pid_t pid;
    while ((pid = rc_warm_run_wait(self->warm, &status)) > 0) {
        if (pid == self->current->pid && WIFSTOPPED(status))
            on_stand_in_stopped(self);
        else if (pid == self->current->pid)
            on_ended(self, status);
    }
    if (pid < 0 && errno == ECHILD) {
        end_processes(self, false);
        rc_stage_drain(self->stage, true, on_drained, self);
    }
}

static void on_signal(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    supervisor *self = poll->data;
    const int number = rc_signals_next(self->signal_fd);
    if (number == SIGCHLD && self->current) {
        reap(self);
    } else if (number && number != SIGCHLD && !self->closing) {
        end_processes(self, true);
        close_with(self, NULL);
    }
}

static bool signal_program(void *arg, int number)
{
    supervisor *self = arg;
    rc_exits_take_waiting(self->watch.exits);
    if (self->current != &self->watch.program || kill(-self->current->pid, number) != 0)
        return false;
    self->current->sent[number] = true;
    return true;
}

/* A launcher may pass the signal on to a child in another group, so all of them count. */
static bool program_is_idle(void *arg)
{
    (void)arg;
    return rc_descendants_sleep();
}

/* The guardian runs only where it is needed, so that it cannot hide a faulty teardown. */
static char *driver_argument(const rc_run_options *options, const rc_scenario *scenario)
{
    const rc_vec *const lists[] = {&scenario->rules, &options->faults};
    cJSON *driver =
        scenario->driver ? cJSON_Duplicate(scenario->driver, true) : cJSON_CreateObject();
    cJSON_DeleteItemFromObjectCaseSensitive(driver, "expect");
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        RC_EACH (j, const rc_rule *, rule, lists[i]) {
            if (rc_rule_has_step(rule, RC_STEP_KILL) && !rc_json_get(driver, "guardian"))
                cJSON_AddTrueToObject(driver, "guardian");
        }
    }
    char *argument = rc_json_print(driver, false);
    cJSON_Delete(driver);
    return argument;
}

/* Fills `words`, NULL-terminated, and returns the program's own part of them. */
static char *const *compose_command(rc_vec *words, const rc_watch *watch, const rc_warm_run *warm)
{
    const rc_run_options *options = watch->options;
    if (watch->default_socket) {
        rc_vec_push(words, rc_strdup("/proc/self/exe"));
        rc_vec_push(words, rc_strdup(RC_REDIRECT_WORD));
        rc_vec_push(words, rc_strdup(watch->default_socket));
    }
    if (options->valgrind)
        rc_valgrind_command(words, watch->valgrind_log);
    rc_warm_run_command(warm, words);
    const size_t own = words->count;
    for (char *const *word = options->argv; word && *word; word++)
        rc_vec_push(words, rc_strdup(*word));
    if (!options->argv) {
        rc_vec_push(words, rc_strdup(options->driver));
        rc_vec_push(words, driver_argument(options, watch->scenario));
    }
    rc_vec_push(words, NULL);
    return (char *const *)words->items + own;
}

/* This needs no memory, since the pool may have none either. The pool ends other groups. */
static void kill_program(void *arg)
{
    const supervisor *self = arg;
    if (self->current)
        kill(-self->current->pid, SIGKILL);
}

static bool perform(supervisor *self, const char *socket, char *const *command, rc_error *error)
{
    const rc_run_options *options = self->watch.options;
    const rc_stage_options setting = {
        .socket = socket,
        .scenario = self->watch.scenario,
        .second_socket = self->watch.default_socket,
        .faults = &options->faults,
        .allow = &options->allow,
        .forwards = &options->forwards,
        .world = options->world,
        .engine = options->engine,
        .checks = options->checks,
        .keep = options->keep,
        .guards = options->guards,
        .recording = self->watch.recording,
        .steered = self->steered,
        .remembers = true,
        .program = {signal_program, program_is_idle, self,
                    options->valgrind ? IDLE_WAIT_MS_UNDER_VALGRIND : IDLE_WAIT_MS, true},
        .watcher = {self->watch.tracker ? on_call : NULL, self},
    };
    self->signal_fd = rc_signals_open(true, NULL);
    if (self->signal_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return rc_fail(error, "cannot watch the program: %s", strerror(errno));
    if (!rc_loop_open(&self->loop, error))
        return false;
    rc_oom_handler handler;
    rc_oom_push(&handler, kill_program, self);
    self->stage = rc_stage_open(&self->loop, &setting, error);
    if (self->stage) {
        rc_poll_start(&self->signals, &self->loop, self->signal_fd, on_signal, self);
        if (options->jobs == 0)
            rc_activity_start(&self->activity, &self->loop, self->stage, &self->watch.program,
                              self->pool_fd);
        if (options->ends_at_stall)
            rc_timer_start(&self->stall_look, &self->loop, STALL_LOOK_MS, look_for_stall, self);
        start(self, &self->watch.program, command);
    }
    rc_loop_finish(&self->loop);
    rc_oom_pop();
    close(self->signal_fd);
    return self->stage != NULL;
}

static void send_result(int pool_fd, const rc_result *result)
{
    rc_buf message = RC_BUF(SIZE_MAX / 2);
    rc_buf_add(&message, &(char){RC_MESSAGE_RESULT}, 1);
    rc_result_encode(&message, result);
    rc_write_all(pool_fd, message.data, message.length);
    rc_buf_free(&message);
}

void rc_supervise(const rc_run_options *options, const rc_job *job, const char *folder, int pool_fd)
{
    const rc_scenario *scenario = job->scenario;
    const bool locating = job->locate.nth > 0;
    rc_run_options adjusted = *options;
    if (locating)
        adjusted.valgrind = adjusted.keep = adjusted.records = adjusted.no_stacks = false;
    options = &adjusted;
    char *socket = rc_format("%s/docker.sock", folder);
    char *default_socket = options->redirect ? rc_format("%s/other.sock", folder) : NULL;
    char *tmpdir = rc_format("%s/tmp", folder);
    char *log = rc_format("%s/valgrind.log", folder);
    char *then_argv[] = {rc_strdup("/bin/sh"), rc_strdup("-c"), rc_strdup_maybe(options->then),
                         NULL};
    rc_vec command = {0};
    rc_error error;
    supervisor self = {
        .watch = {.options = options,
                  .scenario = scenario,
                  .then_argv = then_argv,
                  .tmpdir = tmpdir,
                  .default_socket = default_socket,
                  .valgrind_log = log},
        .pool_fd = pool_fd,
    };
    self.watch.stragglers = rc_result_new("");
    self.watch.recording = options->records ? rc_recording_new() : NULL;
    self.warm = rc_warm_run_open(options, job, folder);
    self.watch.argv = compose_command(&command, &self.watch, self.warm);
    self.watch.program.wants_trap =
        (options->checks | scenario->checks) & RC_CHECK(RC_RESOURCE_SOCKET);
    rc_program_set_environment(socket, tmpdir, options->valgrind);
    self.steered =
        (!options->engine || options->guards || options->records) && rc_program_steer_builds();
    if (locating || (!options->is_compiled && !options->no_stacks))
        self.watch.tracker =
            rc_tracker_new(&(rc_tracker_options){folder, job->locate, read_output, &self});
    const unsigned hooks = (self.watch.program.wants_trap ? RC_HOOK_EXITS : 0U) |
                           (self.watch.tracker ? RC_HOOK_STACKS : 0U) |
                           (locating ? RC_HOOK_LOCATING : 0U);
    const bool ready = mkdir(tmpdir, S_IRWXU) == 0 ||
                       rc_fail(&error, "cannot make %s: %s", tmpdir, strerror(errno));
    if (!ready || !rc_hooks_install(folder, hooks, &error) ||
        !perform(&self, socket, (char *const *)command.items, &error))
        self.result = rc_run_failed(options, scenario, error.text);
    rc_warm_run_close(self.warm, self.result);
    rc_folder_remove(folder);

    if (self.result)
        send_result(pool_fd, self.result);
    rc_result_free(self.result);
    rc_result_free(self.watch.stragglers);
    rc_recording_free(self.watch.recording);
    rc_exits_free(self.watch.exits);
    rc_exits_free(self.launchers_exits);
    rc_tracker_free(self.watch.tracker);
    rc_buf_free(&self.watch.program.output);
    rc_buf_free(&self.watch.then.output);
    rc_vec_free(&command, free);
    for (size_t i = 0; i < RC_COUNT(then_argv); i++)
        free(then_argv[i]);
    free(log);
    free(tmpdir);
    free(default_socket);
    free(socket);
}
