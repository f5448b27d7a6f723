#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"
#include "docker/container/ryuk.h"

#define BACKOFF_FIRST_MS 100
#define BACKOFF_MAX_MS 60000
/* A run that lasted this long starts the back-off afresh. */
#define STEADY_RUN (10 * DK_SECOND)

const char *const dk_state_names[] = {"created", "running", "paused", "restarting",
                                      "exited",  "dead",    NULL};

const char *dk_name_bare(const char *name)
{
    return *name == '/' ? name + 1 : name;
}

dk_container *dk_container_find(const dk_containers *containers, rc_call *call,
                                const char *reference)
{
    bool ambiguous;
    dk_container *by_id = rc_index_find(&containers->ids, reference, &ambiguous);
    const bool whole_id = by_id && strlen(reference) == RC_ID_LENGTH;
    dk_container *by_name =
        whole_id ? NULL : rc_map_get(&containers->names, dk_name_bare(reference));
    dk_container *found = by_name ? by_name : by_id;
    if (found && !found->hidden)
        return found;
    if (ambiguous)
        dk_refuse(call, dk_bad_request(containers->core),
                  "multiple IDs found with provided prefix: %s", reference);
    else
        dk_refuse(call, 404, "No such container: %s", reference);
    return NULL;
}

bool dk_container_live(const dk_container *container)
{
    return container->state == DK_RUNNING || container->state == DK_PAUSED ||
           container->state == DK_RESTARTING;
}

const char *dk_container_status(const dk_container *container)
{
    return container->lag.type == DK_LAG_REMOVAL ? "removing" : dk_state_names[container->state];
}

bool dk_container_doomed(const dk_container *container)
{
    return container->state == DK_DEAD || container->lag.type == DK_LAG_REMOVAL;
}

bool dk_container_need_running(const dk_container *container, rc_call *call)
{
    const char *problem = "not running";
    if (container->state == DK_PAUSED)
        problem = "paused, unpause the container first";
    else if (container->state == DK_RESTARTING)
        problem = "restarting, wait until the container is running";
    return container->state == DK_RUNNING ||
           dk_refuse(call, 409, "Container %s is %s", container->id, problem);
}

/* Every change of state comes through here. The diagram is in container.h. */
static void set_state(dk_container *self, dk_state state)
{
    const bool runs = state == DK_RUNNING || state == DK_PAUSED;
    assert(state != DK_CREATED && (state == DK_DEAD || self->state != DK_DEAD));
    assert(state != DK_RUNNING || self->state != DK_RUNNING);
    assert(state != DK_PAUSED || self->state == DK_RUNNING);
    assert((state != DK_EXITED && state != DK_RESTARTING) || dk_container_live(self));
    assert(runs || (!self->process && rc_list_empty(&self->execs)));
    self->state = state;
    self->image_user.live = runs || state == DK_RESTARTING;
}

void dk_container_event(const dk_container *container, const char *action, const char *more, ...)
{
    if (container->hidden)
        return;
    rc_buf rest = DK_TEXT;
    if (more) {
        va_list args;
        va_start(args, more);
        dk_put(&rest, ",");
        dk_vput(&rest, more, &args);
        va_end(args);
    }
    RC_JSON_EACH (label, dk_get(container->config, "Labels")) {
        if (strcmp(label->string, "image") != 0 && strcmp(label->string, "name") != 0)
            dk_put(&rest, ",%q:%q", label->string, label->valuestring);
    }
    dk_event(container->core, "container", action, container->id, "'image':%q,'name':%q%s",
             dk_string(container->config, "Image"), container->name, rc_buf_text(&rest));
    rc_buf_free(&rest);
}

const char *dk_container_health(const dk_container *container)
{
    const cJSON *test = dk_get(dk_get(container->config, "Healthcheck"), "Test");
    const char *method = cJSON_GetStringValue(cJSON_GetArrayItem(test, 0));
    if (!method || strcmp(method, "NONE") == 0 || !container->started)
        return "none";
    return container->state == DK_RUNNING
               ? rc_json_string(container->image->spec, "health", "healthy")
               : "unhealthy";
}

void dk_container_touch(const dk_container *container, const rc_call *call, const char *how)
{
    rc_ledger_touched(container->core->ledger, container->resource, rc_call_seq(call), how);
}

static void on_process_exit(void *arg, int code)
{
    dk_container *self = arg;
    /* A wait alone does not show that its client stays: `docker run -d` opens one too. */
    const bool awaited = !rc_list_empty(&self->waits) && !rc_list_empty(&self->console.viewers);
    if (self->exit_lags && dk_process_ended_at_once(self->process) && !awaited)
        dk_lag_exit(self, code, false);
    else if (self->lag.type == DK_LAG_NONE)
        dk_container_exit(self, code);
}

/* The world's entry that says how the main process behaves, or NULL. */
static const cJSON *behaviour_of(const dk_container *self)
{
    static const cJSON runs_on = {.type = cJSON_Object};
    const cJSON *entry = self->from_world ? NULL : dk_main_behaviour(self);
    return !entry && self->ryuk ? &runs_on : entry;
}

static void release_network(dk_container *self)
{
    dk_ports_close(self);
    RC_EACH (i, dk_endpoint *, endpoint, &self->endpoints)
        dk_endpoint_deactivate(self->store->networks, endpoint);
}

/* 0, or the status of the failure. */
static int acquire(dk_container *self, rc_call *call, rc_error *error)
{
    dk_ties_start_owners(self, call);
    int status = dk_endpoints_activate(self, error);
    if (status == 0)
        status = dk_ties_check(self, error);
    if (status == 0 && !dk_ports_open(self, call, error))
        status = 500;
    if (status == 0 && !self->from_world && cJSON_IsTrue(dk_main_setting(self, "not_found"))) {
        rc_fail(error,
                "failed to create task for container: OCI runtime create failed: unable to start "
                "container process: exec: \"%s\": executable file not found in $PATH: unknown",
                self->argv->child->valuestring);
        self->exit_code = 127;
        status = 400;
    }
    return status;
}

bool dk_container_start(dk_container *container, rc_call *call)
{
    assert(!container->process && container->state != DK_DEAD);
    dk_core *core = container->core;
    rc_error error;
    const bool again = call && rc_call_type_of(call) == RC_CALL_CONTAINER_RESTART;
    const int code_before = container->exit_code;
    const int status = acquire(container, call, &error);
    free(container->error);
    container->error = status ? rc_strdup(error.text) : NULL;
    if (status) {
        release_network(container);
        dk_console_end(&container->console);
        if (dk_behaves(core, call, DK_NO_RUN_NO_CODE))
            container->exit_code = code_before;
        else if (!container->exit_code)
            container->exit_code = DK_BY_SIGNAL;
        if (container->auto_remove && !dk_ties_hold(container))
            dk_container_remove(container, 0, true);
        return dk_refuse(call, again ? 500 : status, "%s", error.text);
    }
    if (container->state != DK_RESTARTING) {
        container->restart_count = 0;
        container->backoff_ms = 0;
    }
    set_state(container, DK_RUNNING);
    container->stay_stopped = false;
    container->exit_code = 0;
    container->started = dk_clock_now(&core->clock);
    container->pid = 1000 + (int)(dk_random(&core->random) % 4000000);
    rc_ledger_running(core->ledger, container->resource, true);
    dk_mounts_event(container, true);
    const bool podmans = dk_behaves(core, call, DK_PODMAN_EVENTS);
    if (podmans)
        dk_container_event(container, "init", NULL);
    dk_container_event(container, "start", NULL);
    if (again && !podmans)
        dk_container_event(container, "restart", NULL);
    const char *health = dk_container_health(container);
    if (strcmp(health, "healthy") == 0 || strcmp(health, "unhealthy") == 0) {
        char *action = rc_format("health_status: %s", health);
        dk_container_event(container, action, NULL);
        free(action);
    }
    dk_ryuk_start(container);
    const dk_launch launch = {.core = core,
                              .container = container->id,
                              .console = &container->console,
                              .argv = container->from_world ? NULL : container->command,
                              .env = dk_get(container->config, "Env"),
                              .behaviour = behaviour_of(container),
                              .main = true,
                              .has_input = dk_flag(container->config, "OpenStdin"),
                              .unknown = dk_guess_main,
                              .exited = on_process_exit,
                              .arg = container};
    dk_ties_join(container);
    /* A world says when its programs end, and a restart policy has no reply to follow. */
    container->exit_lags = call && !launch.behaviour;
    dk_process_start(&container->process, &launch);
    return true;
}

void dk_container_restart(dk_container *container, rc_call *call)
{
    if (dk_container_start(container, call))
        dk_send_empty(call, 204);
}

void dk_container_freeze(dk_container *container, bool frozen)
{
    assert(container->process);
    set_state(container, frozen ? DK_PAUSED : DK_RUNNING);
    dk_process_freeze(container->process, frozen);
    dk_execs_freeze(container, frozen);
    dk_container_event(container, frozen ? "pause" : "unpause", NULL);
}

static void drop_process(dk_container *self)
{
    rc_host *host = self->core->host;
    const bool ran = self->process != NULL;
    dk_process_free(self->process);
    self->process = NULL;
    dk_ryuk_free(self->ryuk);
    self->ryuk = NULL;
    dk_guess_forget_main(self);
    rc_timer_cancel(&self->backoff);
    dk_ports_close(self);
    if (ran)
        host->stopped(host, self->id);
}

/* Ends its processes and lets go of what they used. */
static void end_processes(dk_container *self, int code, dk_state state)
{
    const bool stop_first = dk_behaves(self->core, NULL, DK_STOP_PRECEDES_DIE);
    dk_lag_cancel(self);
    if (stop_first)
        dk_waits_announce_stops(self);
    if (self->process) {
        dk_ties_end(self);
        dk_execs_end(self);
        drop_process(self);
        self->exit_code = code;
        self->finished = dk_clock_now(&self->core->clock);
        self->pid = 0;
        dk_console_end(&self->console);
        dk_container_event(self, "die", "'exitCode':'%d'", code);
        release_network(self);
        dk_mounts_event(self, false);
    }
    rc_timer_cancel(&self->backoff);
    set_state(self, state);
    rc_ledger_running(self->core->ledger, self->resource, state == DK_RESTARTING);
    if (!stop_first)
        dk_waits_announce_stops(self);
    dk_waits_notify(self, DK_WAKE_EXIT);
}

void dk_container_halt(dk_container *container, int code, dk_state state)
{
    end_processes(container, code, state);
    for (rc_call *call; (call = dk_waits_take_restart(container));)
        dk_refuse(call, 500, "Cannot restart container %s: it was stopped", container->id);
    for (rc_call *call; (call = dk_waits_take_delete(container));)
        dk_refuse(call, 500, "cannot remove container %s as it could not be stopped",
                  container->id);
}

static bool policy_restarts(const dk_container *self, int code)
{
    const cJSON *policy = dk_get(self->host_config, "RestartPolicy");
    const char *name = dk_string(policy, "Name");
    const double retries = dk_number(policy, "MaximumRetryCount");
    if (self->stay_stopped || !*name || strcmp(name, "no") == 0)
        return false;
    return strcmp(name, "on-failure") != 0 ||
           (code != 0 && (retries == 0 || self->restart_count < retries));
}

static void on_backoff_over(void *arg)
{
    dk_container *self = arg;
    /* A restart policy rules out AutoRemove, so it is still there after a failure. */
    if (!dk_container_start(self, NULL))
        dk_container_halt(self, self->exit_code, DK_EXITED);
}

static void finish_deletes(dk_container *self, rc_call *first)
{
    for (rc_call *other; (other = dk_waits_take_delete(self));)
        dk_send_empty(other, 204);
    dk_container_remove(self, rc_call_seq(first), dk_param_flag(first, "v"));
    dk_send_empty(first, 204);
}

void dk_container_exit(dk_container *container, int code)
{
    const bool by_policy = policy_restarts(container, code);
    const bool goes = container->auto_remove && !dk_ties_hold(container);
    const bool goes_at_once = goes && dk_waits_for_removal(container);
    end_processes(container, code, by_policy ? DK_RESTARTING : DK_EXITED);
    rc_call *delete = dk_waits_take_delete(container);
    rc_call *restart = delete ? NULL : dk_waits_take_restart(container);
    if (delete) {
        finish_deletes(container, delete);
    } else if (restart) {
        for (rc_call *other; (other = dk_waits_take_restart(container));)
            dk_send_empty(other, 204);
        dk_container_restart(container, restart);
    } else if (by_policy) {
        uint64_t ms = container->backoff_ms * 2;
        if (ms == 0 || container->finished - container->started >= STEADY_RUN)
            ms = BACKOFF_FIRST_MS;
        container->backoff_ms = ms < BACKOFF_MAX_MS ? ms : BACKOFF_MAX_MS;
        container->restart_count++;
        dk_clock_after(&container->core->clock, &container->backoff, container->backoff_ms,
                       on_backoff_over, container);
    } else if (goes_at_once) {
        dk_container_remove(container, 0, true);
    } else if (goes) {
        dk_lag_removal(container);
    }
}

int dk_container_stop_signal(const dk_container *container)
{
    const char *name = dk_string(container->config, "StopSignal");
    return *name ? rc_signal_parse(name) : SIGTERM;
}

bool dk_container_ends_on(const dk_container *container, int signal)
{
    const cJSON *ignores = dk_main_setting(container, "ignores_signals");
    const bool asks_to_end = signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
                             signal == SIGQUIT || signal == dk_container_stop_signal(container);
    if (signal == SIGKILL)
        return true;
    if (ignores)
        return asks_to_end && cJSON_IsFalse(ignores);
    if (!dk_process_understood(container->process))
        return asks_to_end;
    return dk_flag(container->host_config, "Init") &&
           (asks_to_end || signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGALRM);
}

/* Podman has this event only for the call of that name. */
static void announce_signal(const dk_container *self, int signal)
{
    if (!dk_behaves(self->core, NULL, DK_PODMAN_EVENTS))
        dk_container_event(self, "kill", "'signal':'%d'", signal);
}

void dk_container_signal(dk_container *container, int signal)
{
    assert(dk_container_live(container));
    const bool to_stop = signal == SIGKILL || !*dk_string(container->config, "StopSignal") ||
                         signal == dk_container_stop_signal(container);
    container->stay_stopped |= to_stop;
    if (!container->process) {
        if (to_stop)
            dk_container_exit(container, container->exit_code);
        return;
    }
    announce_signal(container, signal);
    if (container->state == DK_PAUSED && !to_stop)
        return;
    const bool fatal = dk_container_ends_on(container, signal);
    if (container->ryuk && container->state == DK_RUNNING &&
        (signal == SIGTERM || signal == SIGINT))
        dk_ryuk_interrupt(container->ryuk);
    else if (fatal && signal != SIGKILL && rc_list_empty(&container->waits))
        dk_lag_exit(container, DK_BY_SIGNAL + signal, false);
    else if (fatal)
        dk_container_exit(container, container->lag.type == DK_LAG_EXIT ? container->lag.code
                                                                        : DK_BY_SIGNAL + signal);
    else if (container->state == DK_PAUSED)
        dk_container_freeze(container, false);
}

void dk_container_free(dk_container *container)
{
    dk_containers *containers = container->store;
    dk_waits_notify(container, DK_WAKE_SHUTDOWN);
    dk_lag_cancel(container);
    dk_ties_free(container);
    dk_execs_free(container);
    drop_process(container);
    dk_console_free(&container->console);
    RC_EACH (i, dk_endpoint *, endpoint, &container->endpoints)
        dk_endpoint_free(container, endpoint);
    rc_vec_free(&container->endpoints, NULL);
    dk_mounts_free(container);
    dk_files_free(container);
    if (container->image)
        dk_image_release(container->image, &container->image_user);
    if (container->name) {
        rc_list_remove(&container->link);
        rc_index_remove(&containers->ids, container);
        rc_map_remove(&containers->names, container->name);
    }
    cJSON_Delete(container->config);
    cJSON_Delete(container->host_config);
    cJSON_Delete(container->argv);
    free(container->name);
    free(container->error);
    free(container);
}

void dk_container_remove(dk_container *container, uint64_t seq, bool with_volumes)
{
    if (container->process)
        announce_signal(container, SIGKILL);
    dk_container_halt(container, DK_BY_SIGNAL + SIGKILL, DK_DEAD);
    dk_console_end(&container->console);
    rc_ledger_gone(container->core->ledger, container->resource, seq);
    if (!with_volumes)
        dk_guess_volumes(container);
    dk_mounts_release(container, seq, with_volumes);
    dk_container_event(container, "destroy", NULL);
    dk_waits_notify(container, DK_WAKE_REMOVAL);
    dk_container_free(container);
}
