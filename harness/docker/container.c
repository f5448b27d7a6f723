#include "docker/container.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/events.h"
#include "docker/exec.h"
#include "docker/files.h"
#include "docker/image.h"
#include "docker/network.h"
#include "docker/ports.h"
#include "docker/reply.h"
#include "docker/volume.h"

#define BY_SIGNAL 128
#define BACKOFF_FIRST_MS 100
#define BACKOFF_MAX_MS 60000
/* A run that lasted this long starts the back-off afresh. */
#define STEADY_RUN (10 * DK_SECOND)

const char *const dk_state_names[] = {"created", "running", "paused", "restarting",
                                      "exited",  "dead",    NULL};

dk_container *dk_container_find(const dk_engine *engine, rc_call *call, const char *reference)
{
    bool ambiguous;
    dk_container *by_id = dk_index_find(&engine->container_ids, reference, &ambiguous);
    if (by_id && strlen(reference) == DK_ID_LENGTH)
        return by_id;
    dk_container *by_name = rc_map_get(&engine->container_names, reference + (*reference == '/'));
    if (by_name || by_id)
        return by_name ? by_name : by_id;
    if (ambiguous)
        dk_refuse(call, dk_bad_request(engine), "multiple IDs found with provided prefix: %s",
                  reference);
    else
        dk_refuse(call, 404, "No such container: %s", reference);
    return NULL;
}

bool dk_container_live(const dk_container *container)
{
    return container->process || container->state == DK_RESTARTING;
}

bool dk_container_need_running(const dk_container *container, rc_call *call)
{
    const char *problem = container->state == DK_PAUSED ? "paused, unpause the container first"
                          : container->state == DK_RESTARTING
                              ? "restarting, wait until the container is running"
                              : "not running";
    return container->state == DK_RUNNING ||
           dk_refuse(call, 409, "Container %s is %s", container->id, problem);
}

const char *dk_container_health(const dk_container *container)
{
    const cJSON *test = dk_get(dk_get(container->config, "Healthcheck"), "Test");
    const char *kind = cJSON_GetStringValue(cJSON_GetArrayItem(test, 0));
    if (!kind || strcmp(kind, "NONE") == 0 || !container->started)
        return "none";
    return container->state == DK_RUNNING
               ? rc_json_string(container->image->spec, "health", "healthy")
               : "unhealthy";
}

void dk_container_touch(const dk_container *container, const rc_call *call, const char *how)
{
    rc_ledger_touched(container->engine->ledger, container->resource, rc_call_seq(call), how);
}

static void on_process_exit(void *arg, int code)
{
    dk_container_exit(arg, code);
}

/* The image's entry in the world, if it says how the main process behaves. */
static const cJSON *behaviour_of(const dk_container *self)
{
    static const char *const keys[] = {"stdout", "stderr", "stdin", "exit", "after", "never_ends"};
    const cJSON *spec = self->staged ? NULL : self->image->spec;
    for (size_t i = 0; spec && i < RC_COUNT(keys); i++) {
        if (rc_json_get(spec, keys[i]))
            return spec;
    }
    return NULL;
}

static void release_network(dk_container *self)
{
    dk_ports_close(self);
    dk_endpoint *endpoint;
    RC_EACH (i, endpoint, &self->endpoints)
        dk_endpoint_deactivate(endpoint);
}

/* 0, or the status of the failure. */
static int acquire(dk_container *self, rc_error *error)
{
    int status = dk_endpoints_activate(self, error);
    if (status == 0 && !dk_ports_open(self, error))
        status = 500;
    if (status == 0 && !self->staged && rc_json_bool(self->image->spec, "not_found", false)) {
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
    dk_engine *engine = container->engine;
    rc_error error;
    const bool again = call && rc_call_type_of(call) == RC_CALL_CONTAINER_RESTART;
    const int status = acquire(container, &error);
    free(container->error);
    container->error = status ? rc_strdup(error.text) : NULL;
    if (status) {
        release_network(container);
        dk_console_end(&container->console);
        container->exit_code = container->exit_code ? container->exit_code : BY_SIGNAL;
        if (container->auto_remove)
            dk_container_remove(container, 0, true);
        return dk_refuse(call, again ? 500 : status, "%s", error.text);
    }
    if (container->state != DK_RESTARTING) {
        container->restart_count = 0;
        container->backoff_ms = 0;
    }
    container->state = DK_RUNNING;
    container->stay_stopped = false;
    container->exit_code = 0;
    container->started = dk_now();
    container->pid = 1000 + (int)(dk_random(&engine->random) % 4000000);
    container->process =
        dk_process_new(&(dk_launch){.host = engine->host,
                                    .container = container->id,
                                    .console = &container->console,
                                    .argv = container->staged ? NULL : container->command,
                                    .env = dk_get(container->config, "Env"),
                                    .behaviour = behaviour_of(container),
                                    .main = true,
                                    .has_input = dk_flag(container->config, "OpenStdin"),
                                    .exited = on_process_exit,
                                    .arg = container});
    rc_ledger_running(engine->ledger, container->resource, true);
    dk_mounts_announce(container, true);
    dk_container_event(container, "start", NULL);
    if (again)
        dk_container_event(container, "restart", NULL);
    const char *health = dk_container_health(container);
    if (strstr(health, "healthy")) {
        char *action = rc_format("health_status: %s", health);
        dk_container_event(container, action, NULL);
        free(action);
    }
    dk_process_run(container->process);
    return true;
}

void dk_container_restart(dk_container *container, rc_call *call)
{
    if (dk_container_start(container, call))
        dk_send_empty(call, 204);
}

void dk_container_freeze(dk_container *container, bool frozen)
{
    container->state = frozen ? DK_PAUSED : DK_RUNNING;
    dk_process_freeze(container->process, frozen);
    dk_execs_freeze(container, frozen);
    dk_container_event(container, frozen ? "pause" : "unpause", NULL);
}

static void drop_process(dk_container *self)
{
    rc_host *host = self->engine->host;
    const bool ran = self->process != NULL;
    dk_process_free(self->process);
    self->process = NULL;
    rc_timer_cancel(&self->backoff);
    dk_ports_close(self);
    if (ran)
        host->stopped(host, self->id);
}

/* Ends its processes and lets go of what they used. */
static void wind_down(dk_container *self, int code, dk_state state)
{
    if (self->process) {
        dk_execs_end(self);
        drop_process(self);
        self->exit_code = code;
        self->finished = dk_now();
        self->pid = 0;
        dk_console_end(&self->console);
        dk_container_event_with(self, "die", "exitCode", code);
        release_network(self);
        dk_mounts_announce(self, false);
    }
    rc_timer_cancel(&self->backoff);
    self->state = state;
    rc_ledger_running(self->engine->ledger, self->resource, state == DK_RESTARTING);
    dk_waits_tell(self, DK_NEWS_EXIT);
}

void dk_container_halt(dk_container *container, int code, dk_state state)
{
    wind_down(container, code, state);
    for (rc_call *call; (call = dk_waits_take_restart(container));)
        dk_refuse(call, 500, "Cannot restart container %s: it was stopped", container->id);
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

void dk_container_exit(dk_container *container, int code)
{
    const bool by_policy = policy_restarts(container, code);
    wind_down(container, code, by_policy ? DK_RESTARTING : DK_EXITED);
    rc_call *restart = dk_waits_take_restart(container);
    if (restart) {
        for (rc_call *other; (other = dk_waits_take_restart(container));)
            dk_send_empty(other, 204);
        dk_container_event(container, "stop", NULL);
        dk_container_restart(container, restart);
    } else if (by_policy) {
        uint64_t ms = container->backoff_ms * 2;
        if (ms == 0 || container->finished - container->started >= STEADY_RUN)
            ms = BACKOFF_FIRST_MS;
        container->backoff_ms = ms < BACKOFF_MAX_MS ? ms : BACKOFF_MAX_MS;
        container->restart_count++;
        rc_timer_start(&container->backoff, container->engine->host->loop, container->backoff_ms,
                       on_backoff_over, container);
    } else if (container->auto_remove) {
        dk_container_remove(container, 0, true);
    }
}

int dk_container_stop_signal(const dk_container *container)
{
    const char *name = dk_string(container->config, "StopSignal");
    return *name ? dk_signal_parse(name) : SIGTERM;
}

static bool is_fatal(const dk_container *self, int signal)
{
    const cJSON *ignores = rc_json_get(self->image->spec, "ignores_signals");
    const bool asks_to_end = signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
                             signal == SIGQUIT || signal == dk_container_stop_signal(self);
    if (signal == SIGKILL)
        return true;
    if (ignores)
        return asks_to_end && cJSON_IsFalse(ignores);
    if (!dk_process_understood(self->process))
        return asks_to_end;
    return dk_flag(self->host_config, "Init") &&
           (asks_to_end || signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGALRM);
}

void dk_container_signal(dk_container *container, int signal)
{
    const bool to_stop = signal == SIGKILL || !*dk_string(container->config, "StopSignal") ||
                         signal == dk_container_stop_signal(container);
    container->stay_stopped |= to_stop;
    if (!container->process) {
        if (to_stop)
            dk_container_exit(container, container->exit_code);
        return;
    }
    dk_container_event_with(container, "kill", "signal", signal);
    if (container->state == DK_PAUSED && !to_stop)
        return;
    if (is_fatal(container, signal))
        dk_container_exit(container, BY_SIGNAL + signal);
    else if (container->state == DK_PAUSED)
        dk_container_freeze(container, false);
}

void dk_container_free(dk_container *container)
{
    dk_engine *engine = container->engine;
    dk_waits_tell(container, DK_NEWS_SHUTDOWN);
    dk_execs_free(container);
    drop_process(container);
    dk_console_free(&container->console);
    rc_vec_free(&container->endpoints, dk_endpoint_free);
    dk_mounts_free(container);
    dk_files_free(container);
    if (container->image)
        dk_image_release(container->image);
    if (container->name) {
        rc_list_remove(&container->link);
        dk_index_remove(&engine->container_ids, container);
        rc_map_remove(&engine->container_names, container->name);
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
        dk_container_event_with(container, "kill", "signal", SIGKILL);
    dk_container_halt(container, BY_SIGNAL + SIGKILL, DK_DEAD);
    dk_console_end(&container->console);
    rc_ledger_gone(container->engine->ledger, container->resource, seq);
    dk_mounts_release(container, seq, with_volumes);
    dk_container_event(container, "destroy", NULL);
    dk_waits_tell(container, DK_NEWS_REMOVAL);
    dk_container_free(container);
}
