/* Fills in a recording. A main process is watched on connections of the relay's own, since the
 * program need not ask for its output or its status; all else is read from the program's calls. */
#include "relay/recorder.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "relay/inventory.h"
#include "scenario/names.h"

enum {
    STEP_MS = 2,
    KILLED = 128 + SIGKILL,
    /* The engine hears a little late that an exec has ended. */
    EXEC_TRIES = 50,
};

/* One container. The first two links are open from its creation to its first exit. */
typedef struct watcher {
    rl_relay *relay;
    rc_seen_container *seen;
    rl_link *attach;
    rl_link *wait;
    bool attached;
    bool waiting;
    rc_buf status;
    rl_query *image;
    uint64_t term_us;   /* when it was first sent SIGTERM, or 0 */
    bool found_stopped; /* by itself, though the wait may not have said so yet */
} watcher;

/* A question of the relay's own, which every later call waits for. */
typedef struct question {
    watcher *about;
    rc_seen_process *exec; /* NULL for the container */
    int tries;
    rl_query *query;
} question;

static void on_attached(void *arg, const rc_http_head *head, bool raw)
{
    watcher *self = arg;
    (void)raw;
    self->attached = true;
    if (head->status >= 300) {
        rl_link_close(self->attach);
        self->attach = NULL;
    }
}

static void on_output(void *arg, const char *data, size_t length)
{
    const watcher *self = arg;
    if (!self->seen->told_to_end)
        rc_recording_output(self->relay->recording, &self->seen->main, data, length);
}

static void on_output_end(void *arg, const char *problem)
{
    watcher *self = arg;
    (void)problem;
    rl_link_close(self->attach);
    self->attach = NULL;
}

static void on_waiting(void *arg, const rc_http_head *head, bool raw)
{
    (void)head;
    (void)raw;
    ((watcher *)arg)->waiting = true;
}

static void on_status(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((watcher *)arg)->status, data, length);
}

/* A stop that ends in KILL within a second has not given the process its time. */
static void on_exited(void *arg, const char *problem)
{
    watcher *self = arg;
    rc_seen_container *seen = self->seen;
    cJSON *reply = rc_json_parse(rc_buf_text(&self->status), self->status.length);
    const int status = problem ? -1 : rc_json_int(reply, "StatusCode", -1);
    cJSON_Delete(reply);
    rl_link_close(self->wait);
    self->wait = NULL;
    if (status < 0)
        return;
    seen->main.ended_us = rc_now_us();
    seen->main.exited = !seen->told_to_end;
    seen->main.exit = status;
    if (self->term_us && status != KILLED)
        seen->on_term = RC_TERM_ENDS;
    else if (self->term_us && rc_now_us() - self->term_us >= (uint64_t)1000 * 1000)
        seen->on_term = RC_TERM_IGNORED;
}

static void on_image(void *arg, const rl_reply *reply)
{
    if (reply->status == 200)
        ((watcher *)arg)->seen->image = cJSON_Duplicate(reply->json, true);
}

static rl_link *open_link(watcher *self, const char *tail, const rl_link_events *events)
{
    char *target = rc_format("/containers/%s/%s", self->seen->id, tail);
    rc_request request;
    rc_request_init(&request, "POST", target);
    rl_link *link = rl_link_open(&self->relay->engine, &request, events, self);
    rc_request_free(&request);
    free(target);
    return link;
}

/* The fake has a Ryuk that removes things, which a recorded one would stand in the way of. */
static bool is_wanted(const cJSON *inspected)
{
    const char *image = rc_json_string(rc_json_get(inspected, "Config"), "Image", "");
    return rc_is_hex(rc_json_string(inspected, "Id", "")) && !strstr(image, "testcontainers/ryuk");
}

void rl_record_container(rl_relay *relay, const rc_call *call, const cJSON *inspected)
{
    static const rl_link_events attach = {on_attached, on_output, on_output_end, NULL};
    static const rl_link_events wait = {on_waiting, on_status, on_exited, NULL};
    const char *name = rc_request_param(rc_call_request(call), "name");
    rc_seen_container *seen = relay->recording && is_wanted(inspected)
                                  ? rc_recording_add(relay->recording, inspected)
                                  : NULL;
    if (!seen)
        return;
    watcher *self = rc_alloc(sizeof *self);
    *self = (watcher){relay, seen, .status = RC_BUF(64 * RC_KIB)};
    seen->named = name && *name;
    rc_vec_push(&relay->watchers, self);
    self->attach = open_link(self, "attach?stream=1&stdout=1&stderr=1", &attach);
    self->wait = open_link(self, "wait?condition=next-exit", &wait);
    rl_query_start(&self->image, &relay->engine, "GET /images/*/json",
                   rc_json_string(inspected, "Image", ""), on_image, self);
}

/* The kernel drops a signal for process 1 of a container unless it has a handler, or blocks the
 * signal to wait for it. That can be seen if the engine's processes are in our /proc. */
static rc_on_term read_on_term(const char *id, int pid)
{
    static const char *const masks[] = {"\nSigCgt:", "\nSigBlk:"};
    char *groups = rc_format("/proc/%d/cgroup", pid);
    char *status = rc_format("/proc/%d/status", pid);
    rc_buf text = RC_BUF(RC_MIB);
    rc_error ignored;
    rc_on_term answer = RC_TERM_UNKNOWN;
    if (rc_file_read(&text, groups, &ignored) && strstr(rc_buf_text(&text), id) &&
        rc_file_read(&text, status, &ignored)) {
        answer = RC_TERM_IGNORED;
        for (size_t i = 0; i < RC_COUNT(masks); i++) {
            const char *mask = strstr(text.data, masks[i]);
            if (!mask || strtoull(mask + strlen(masks[i]), NULL, 16) & 1U << (SIGTERM - 1))
                answer = RC_TERM_ENDS;
        }
    }
    rc_buf_free(&text);
    free(status);
    free(groups);
    return answer;
}

static void take_state(watcher *self, const cJSON *inspected)
{
    rc_seen_container *seen = self->seen;
    const cJSON *state = rc_json_get(inspected, "State");
    const cJSON *host = rc_json_get(inspected, "HostConfig");
    /* Podman spells out the defaults of both. */
    const char *pid_mode = rc_json_string(host, "PidMode", "");
    const char *stop_signal = rc_json_string(rc_json_get(inspected, "Config"), "StopSignal", "");
    self->found_stopped = !rc_json_bool(state, "Running", false);
    if (self->found_stopped)
        return;
    seen->unhealthy =
        strcmp(rc_json_string(rc_json_get(state, "Health"), "Status", ""), "unhealthy") == 0;
    if (seen->on_term == RC_TERM_UNKNOWN && !rc_json_bool(host, "Init", false) &&
        (!*pid_mode || strcmp(pid_mode, "private") == 0) &&
        (!*stop_signal || rc_signal_parse(stop_signal) == SIGTERM))
        seen->on_term = read_on_term(seen->id, rc_json_int(state, "Pid", 0));
}

static void on_answer(void *arg, const rl_reply *reply)
{
    question *self = arg;
    rl_relay *relay = self->about->relay;
    rc_seen_process *exec = self->exec;
    const int status = rl_exec_status(reply->json);
    if (!exec) {
        take_state(self->about, reply->json);
    } else if (status >= 0) {
        exec->exited = true;
        exec->exit = status;
    } else if (reply->status == 200 && --self->tries > 0) {
        rl_query_start(&self->query, &relay->engine, "GET /exec/*/json", exec->exec_id, on_answer,
                       self);
        return;
    }
    rc_vec_remove(&relay->questions, self);
    free(self);
}

static void ask(watcher *about, rc_seen_process *exec, int tries)
{
    question *self = rc_alloc(sizeof *self);
    *self = (question){about, exec, .tries = tries};
    rc_vec_push(&about->relay->questions, self);
    rl_query_start(&self->query, &about->relay->engine,
                   exec ? "GET /exec/*/json" : rl_inspect_routes[RC_RESOURCE_CONTAINER],
                   exec ? exec->exec_id : about->seen->id, on_answer, self);
}

static void take_last_look(watcher *self)
{
    if (self->seen->told_to_end || !self->wait || !self->seen->main.started_us)
        return;
    ask(self, NULL, 1);
    RC_EACH (i, rc_seen_process *, exec, &self->seen->execs) {
        if (exec->started_us && !exec->exited)
            ask(self, exec, 1);
    }
}

static bool is_busy(const rl_relay *relay)
{
    RC_EACH (i, const watcher *, each, &relay->watchers) {
        if (each->image || (each->attach && !each->attached) || (each->wait && !each->waiting))
            return true;
    }
    return relay->questions.count > 0;
}

static void keep_waiting(void *arg)
{
    rl_wait *wait = arg;
    if (is_busy(wait->relay) && rc_now_us() < wait->deadline_us)
        rc_timer_start(&wait->timer, wait->relay->engine.loop, STEP_MS, keep_waiting, wait);
    else
        wait->done(wait->arg);
}

static void when_idle(rl_wait *wait, rl_relay *relay, rc_callback done, void *arg)
{
    *wait = (rl_wait){relay, .deadline_us = rc_now_us() + relay->engine.timeout_ms * 1000,
                      .done = done, .arg = arg};
    keep_waiting(wait);
}

static watcher *container_of(const rl_exchange *exchange)
{
    const char *target = rl_without_slash(rc_call_target(exchange->call));
    const rl_object *named = rl_inventory_own_named(exchange->relay, RC_RESOURCE_CONTAINER, target);
    RC_EACH (i, watcher *, each, &exchange->relay->watchers) {
        if (*target && rc_starts_with(each->seen->id, named ? named->id : target))
            return each;
    }
    return NULL;
}

static rc_seen_process *exec_of(const rl_exchange *exchange, watcher **owner)
{
    RC_EACH (i, watcher *, each, &exchange->relay->watchers) {
        RC_EACH (j, rc_seen_process *, exec, &each->seen->execs) {
            *owner = each;
            if (strcmp(exec->exec_id, rc_call_target(exchange->call)) == 0)
                return exec;
        }
    }
    return NULL;
}

/* The signal with which a call ends its container, or 0. */
static int signal_of(const rc_call *call)
{
    const rc_request *request = rc_call_request(call);
    const char *name = rc_request_param(request, "signal");
    const int given = name && *name ? rc_signal_parse(name) : -1;
    switch (rc_call_type_of(call)) {
    case RC_CALL_CONTAINER_STOP:
    case RC_CALL_CONTAINER_RESTART:
        return given < 0 ? SIGTERM : given;
    case RC_CALL_CONTAINER_KILL:
        if (given == SIGTERM || given == SIGINT || given == SIGQUIT)
            return given;
        return given < 0 || given == SIGKILL ? SIGKILL : 0;
    case RC_CALL_CONTAINER_DELETE:
        return rc_request_flag(request, "force") ? SIGKILL : 0;
    default:
        return 0;
    }
}

static void pass(void *arg)
{
    rl_exchange *exchange = arg;
    watcher *about = container_of(exchange);
    const int signal = signal_of(exchange->call);
    if (about && signal && about->wait && about->seen->main.started_us && !about->found_stopped) {
        about->seen->told_to_end = true;
        if (signal == SIGTERM && !about->term_us)
            about->term_us = rc_now_us();
    }
    rl_exchange_admit(exchange);
}

void rl_record_admit(rl_exchange *exchange)
{
    const rc_call_type type = rc_call_type_of(exchange->call);
    watcher *about = container_of(exchange);
    watcher *owner;
    if (about && signal_of(exchange->call))
        take_last_look(about);
    if (type == RC_CALL_EXEC_START)
        exchange->process = exec_of(exchange, &owner);
    if (exchange->process)
        exchange->process->started_us = rc_now_us();
    if (about && (type == RC_CALL_CONTAINER_ATTACH || type == RC_CALL_CONTAINER_LOGS)) {
        about->seen->output_read = true;
        exchange->process = &about->seen->main;
    }
    when_idle(&exchange->wait, exchange->relay, pass, exchange);
}

void rl_record_input(const rl_exchange *exchange, bool ended)
{
    if (exchange->process)
        *(ended ? &exchange->process->input_ended : &exchange->process->got_input) = true;
}

static rc_seen_archive *add_archive(const rl_exchange *exchange)
{
    const watcher *about = container_of(exchange);
    const char *path = rc_request_param(rc_call_request(exchange->call), "path");
    return about && path ? rc_recording_add_archive(exchange->relay->recording, about->seen, path)
                         : NULL;
}

void rl_record_body(rl_exchange *exchange, const char *data, size_t length)
{
    const rc_call_type type = rc_call_type_of(exchange->call);
    if (exchange->status >= 300)
        return;
    if (type == RC_CALL_EXEC_START && exchange->process)
        rc_recording_output(exchange->relay->recording, exchange->process, data, length);
    if (type == RC_CALL_CONTAINER_DOWNLOAD && !exchange->archive)
        exchange->archive = add_archive(exchange);
    if (exchange->archive)
        rc_recording_archive(exchange->relay->recording, exchange->archive, data, length);
}

static void add_exec(const rl_exchange *exchange, const watcher *about)
{
    const rc_buf *text = &rc_call_request(exchange->call)->body;
    cJSON *request = rc_json_parse(rc_buf_text(text), text->length);
    cJSON *reply = rc_json_parse(rc_buf_text(&exchange->body), exchange->body.length);
    if (rc_json_string(reply, "Id", NULL))
        rc_recording_add_exec(exchange->relay->recording, about->seen,
                              rc_json_string(reply, "Id", ""), request);
    cJSON_Delete(reply);
    cJSON_Delete(request);
}

void rl_record_end(const rl_exchange *exchange)
{
    const rc_call_type type = rc_call_type_of(exchange->call);
    const bool good = exchange->status < 300;
    watcher *about = container_of(exchange);
    if (type == RC_CALL_EXEC_START && exchange->process && exec_of(exchange, &about)) {
        exchange->process->ended_us = rc_now_us();
        if (!good)
            exchange->process->started_us = 0;
        else if (!about->seen->told_to_end)
            ask(about, exchange->process, EXEC_TRIES);
    } else if (about && type == RC_CALL_CONTAINER_START && !about->seen->main.started_us) {
        about->seen->main.started_us = good ? rc_now_us() : 0;
        about->seen->main.not_found = exchange->status == 400;
    } else if (about && good && type == RC_CALL_EXEC_CREATE) {
        add_exec(exchange, about);
    } else if (good && type == RC_CALL_CONTAINER_ARCHIVE) {
        add_archive(exchange);
    }
}

void rl_record_finish(rl_wait *wait, rl_relay *relay, rc_callback done, void *arg)
{
    RC_EACH (i, watcher *, each, &relay->watchers)
        take_last_look(each);
    when_idle(wait, relay, done, arg);
}

void rl_record_stop(rl_relay *relay)
{
    RC_EACH (i, question *, each, &relay->questions)
        rl_query_cancel(&each->query);
    RC_EACH (i, watcher *, each, &relay->watchers) {
        rl_link_close(each->attach);
        rl_link_close(each->wait);
        rl_query_cancel(&each->image);
        rc_buf_free(&each->status);
    }
    rc_vec_free(&relay->questions, free);
    rc_vec_free(&relay->watchers, free);
    relay->recording = NULL;
}

void rl_record_port(const rc_service_site *site, uint64_t connection, bool from_port,
                    const char *data, size_t length)
{
    const rl_relay *relay = site->context;
    if (relay->recording)
        rc_recording_port(relay->recording, site->container, site->port, connection, from_port,
                          data, length);
}
