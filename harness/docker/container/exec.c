/* Execs: created -> running -> ended, or created -> ended if the command does not exist. One that
 * has ended can be inspected until its container goes, or until many more have ended. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"
#include "ledger/execs.h"

#define ENDED_KEPT 4096
#define KILLED 137
#define CANNOT_RUN 126
#define NOT_FOUND 127

static const dk_field create_fields[] = {
    {"Cmd", DK_STRINGS, NULL},       {"Env", DK_STRINGS, NULL},
    {"AttachStdin", DK_BOOL, NULL},  {"AttachStdout", DK_BOOL, NULL},
    {"AttachStderr", DK_BOOL, NULL}, {"Tty", DK_BOOL, NULL},
    {"User", DK_STRING, NULL},       {"Privileged", DK_BOOL, NULL},
    {"WorkingDir", DK_STRING, NULL}, {0}};
static const dk_field start_fields[] = {{"Detach", DK_BOOL, NULL}, {"Tty", DK_BOOL, NULL}, {0}};

typedef struct exec {
    dk_id id;
    dk_container *container;
    rc_link link;
    rc_link among_ended;
    cJSON *config; /* its Env has the container's too, until it ends */
    dk_console console;
    dk_process *process;
    uint64_t start_seq;
    int pid;
    int exit_code;
    bool ended;
} exec;

static bool is_podmans(const dk_container *container)
{
    return dk_behaves(container->core, NULL, DK_PODMAN_EXECS);
}

static exec *find(const dk_containers *containers, rc_call *call, const char *id)
{
    exec *self = strlen(id) == RC_ID_LENGTH ? rc_index_find(&containers->exec_ids, id, NULL) : NULL;
    if (!self)
        dk_refuse(call, 404, "No such exec instance: %s", id);
    return self;
}

dk_container *dk_exec_container(const dk_containers *containers, const char *id)
{
    const exec *self = find(containers, NULL, id);
    return self ? self->container : NULL;
}

static void exec_free(exec *self)
{
    dk_containers *containers = self->container->store;
    if (self->ended)
        containers->ended_exec_count--;
    rc_list_remove(&self->link);
    rc_list_remove(&self->among_ended);
    rc_index_remove(&containers->exec_ids, self);
    dk_process_free(self->process);
    dk_console_free(&self->console);
    cJSON_Delete(self->config);
    free(self);
}

static void emit(const exec *self, const char *what)
{
    char *line = dk_join(dk_get(self->config, "Cmd"));
    char *action = rc_format("%s: %s", what, line);
    dk_container_event(self->container, action, "'execID':'%s'", self->id);
    free(action);
    free(line);
}

static void on_ended(void *arg, int code)
{
    exec *self = arg;
    dk_containers *containers = self->container->store;
    assert(!self->ended);
    dk_process_free(self->process);
    self->process = NULL;
    self->ended = true;
    rc_ledger_exec_ended(containers->core->ledger, self->id);
    self->exit_code = code;
    cJSON_DeleteItemFromObject(self->config, "Env");
    rc_list_remove(&self->link);
    rc_list_append(&self->container->ended_execs, &self->link);
    rc_list_append(&containers->ended_execs, &self->among_ended);
    dk_container_event(self->container, "exec_die", "'execID':'%s','exitCode':'%d'", self->id,
                       code);
    dk_console_end(&self->console);
    containers->ended_exec_count++;
    if (containers->ended_exec_count > ENDED_KEPT)
        exec_free(RC_OWNER(containers->ended_execs.next, exec, among_ended));
}

static void on_given_up(void *arg)
{
    const exec *self = arg;
    char *line = dk_join(dk_get(self->config, "Cmd"));
    rc_ledger_exec_given_up(
        self->container->core->ledger,
        &(rc_exec_description){self->id, self->container->id, line, self->start_seq});
    free(line);
}

void dk_execs_end(dk_container *container)
{
    for (rc_link *link; (link = rc_list_shift(&container->execs));) {
        exec *self = RC_OWNER(link, exec, link);
        if (self->process)
            on_ended(self, KILLED);
        else
            exec_free(self);
    }
}

void dk_execs_freeze(dk_container *container, bool frozen)
{
    RC_LIST_EACH (exec, each, &container->execs, link) {
        if (each->process)
            dk_process_freeze(each->process, frozen);
    }
}

void dk_execs_free(dk_container *container)
{
    for (rc_link *link; (link = rc_list_shift(&container->execs));)
        exec_free(RC_OWNER(link, exec, link));
    for (rc_link *link; (link = rc_list_shift(&container->ended_execs));)
        exec_free(RC_OWNER(link, exec, link));
}

void dk_execs_put_ids(rc_buf *out, const dk_container *container)
{
    const bool none = rc_list_empty(&container->execs);
    dk_put(out, none ? "null" : "[");
    RC_LIST_EACH (exec, each, &container->execs, link)
        dk_put(out, "%,'%s'", each->id);
    dk_put(out, none ? "" : "]");
}

void dk_execs_put_processes(rc_buf *out, const dk_container *container)
{
    RC_LIST_EACH (const exec, each, &container->execs, link) {
        if (each->process)
            dk_put_process(out, each->pid, dk_get(each->config, "Cmd")->child);
    }
}

void dk_serve_exec_create(dk_container *container, rc_call *call)
{
    cJSON *config = dk_body(call, create_fields);
    if (!config)
        return;
    const bool has_command = cJSON_GetArraySize(dk_get(config, "Cmd")) > 0;
    const bool improper = !container->process && is_podmans(container);
    if (!has_command)
        dk_refuse(call, 400, "No exec command specified");
    else if (improper)
        dk_refuse(call, 500, "can only create exec sessions on running containers");
    if (!has_command || improper || !dk_container_need_running(container, call)) {
        cJSON_Delete(config);
        return;
    }
    if (!dk_get(config, "Env"))
        cJSON_AddArrayToObject(config, "Env");
    dk_env_inherit(dk_get(config, "Env"), dk_get(container->config, "Env"));
    exec *self = rc_alloc(sizeof *self);
    dk_id_make(self->id, &container->core->random);
    self->container = container;
    self->config = config;
    dk_console_init(&self->console, container->core, dk_flag(config, "Tty"), false);
    self->console.on_left = on_given_up;
    self->console.owner = self;
    rc_list_append(&container->execs, &self->link);
    rc_index_add(&container->store->exec_ids, self);
    emit(self, "exec_create");
    dk_reply(call, 201, "{'Id':'%s'}", self->id);
}

static void kill_others(const exec *self, const char *pattern)
{
    char *glob = dk_expand_arguments(pattern, dk_get(self->config, "Cmd")->child);
    rc_link *const head = &self->container->execs;
    RC_LIST_EACH_SAFE (exec, other, next, head, link) {
        if (!other->process)
            continue;
        bool fits = dk_line_fits(glob, dk_get(other->config, "Cmd")->child);
        RC_JSON_EACH (variable, dk_get(other->config, "Env"))
            fits = fits || rc_glob(glob, variable->valuestring);
        if (fits)
            on_ended(other, KILLED);
    }
    free(glob);
}

static void on_unknown(void *arg, const char *command)
{
    const exec *self = arg;
    dk_guess_exec(self->container, dk_get(self->config, "Cmd")->child, command);
}

/* `call` is the attached one, or NULL. False if the command does not exist. */
static bool run(exec *self, rc_call *call)
{
    dk_container *container = self->container;
    const cJSON *argv = dk_get(self->config, "Cmd")->child;
    const cJSON *answer = dk_exec_entry(self->container, dk_get(self->config, "Cmd")->child);
    const dk_view view = {.outputs = {false, dk_flag(self->config, "AttachStdout"),
                                      dk_flag(self->config, "AttachStderr")},
                          .input = call && dk_flag(self->config, "AttachStdin"),
                          .closes_input = true};
    assert(!self->process && !self->ended && container->state == DK_RUNNING);
    emit(self, "exec_start");
    self->start_seq = dk_seq(call);
    if (rc_json_bool(answer, "not_found", false)) {
        char *text = rc_format("OCI runtime exec failed: exec failed: unable to start container "
                               "process: exec: \"%s\": executable file not found in $PATH: "
                               "unknown\r\n",
                               argv->valuestring);
        on_ended(self,
                 dk_behaves(container->core, call, DK_ABSENT_EXEC_IS_127) ? NOT_FOUND : CANNOT_RUN);
        if (call) {
            dk_console_send(&self->console, call, is_podmans(container) ? DK_STDERR : DK_STDOUT,
                            text);
            rc_call_end(call);
        }
        free(text);
        return false;
    }
    if (rc_json_get(answer, "kills"))
        kill_others(self, rc_json_string(answer, "kills", ""));
    if (call)
        dk_console_attach(&self->console, call, &view);
    self->pid = container->pid + 1 + (int)(dk_random(&container->core->random) % 10000);
    const dk_launch launch = {.core = container->core,
                              .container = container->id,
                              .console = &self->console,
                              .argv = argv,
                              .env = dk_get(self->config, "Env"),
                              .behaviour = answer,
                              .has_input = view.input,
                              .unknown = on_unknown,
                              .exited = on_ended,
                              .arg = self};
    dk_process_start(&self->process, &launch);
    return true;
}

static void fail_at_once(exec *self, rc_call *call, bool detached)
{
    emit(self, "exec_start");
    on_ended(self, rc_call_failing_exit(call));
    if (detached)
        dk_send_empty(call, 200);
    else
        rc_call_end(call);
}

void dk_serve_exec_start(dk_containers *containers, rc_call *call)
{
    cJSON *body = dk_body(call, start_fields);
    const bool detached = dk_flag(body, "Detach");
    exec *self = body ? find(containers, call, rc_call_target(call)) : NULL;
    cJSON_Delete(body);
    if (!self || !dk_container_need_running(self->container, call))
        return;
    const bool used = self->ended || self->process;
    char *problem = rc_format("exec command %s %s\r\n", self->id,
                              self->ended ? "has already run" : "is already running");
    const bool refused = used && (detached || is_podmans(self->container));
    if (!detached && !refused)
        dk_console_begin(&self->console, call, RC_HIJACKED);
    if (refused) {
        dk_refuse(call, is_podmans(self->container) ? 500 : 409, "%s", problem);
    } else if (used) {
        dk_console_send(&self->console, call, DK_STDOUT, problem);
        rc_call_end(call);
    } else if (rc_call_failing_exit(call)) {
        fail_at_once(self, call, detached);
    } else if (!detached) {
        run(self, call);
    } else if (run(self, NULL)) {
        dk_send_empty(call, 200);
    } else {
        dk_refuse(call, 400, "OCI runtime exec failed: executable file not found in $PATH");
    }
    free(problem);
}

void dk_serve_exec_resize(dk_containers *containers, rc_call *call)
{
    uint64_t size;
    if (!dk_param_size(call, &size, &size))
        return;
    const exec *self = find(containers, call, rc_call_target(call));
    if (self && dk_container_need_running(self->container, call))
        dk_send_empty(call, is_podmans(self->container) ? 201 : 200);
}

void dk_serve_exec_inspect(dk_containers *containers, rc_call *call)
{
    const exec *self = find(containers, call, rc_call_target(call));
    if (!self)
        return;
    const cJSON *config = self->config;
    const cJSON *argv = dk_get(config, "Cmd")->child;
    const char *user = dk_string(config, "User");
    user = *user ? user : dk_string(self->container->config, "User");
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'ID':'%s','Running':%b,'ExitCode':", self->id, self->process != NULL);
    dk_put(&out, self->ended || is_podmans(self->container) ? "%d" : "null", self->exit_code);
    dk_put(&out, ",'ProcessConfig':{'tty':%b,'entrypoint':%j,'arguments':[", self->console.tty,
           argv);
    for (const cJSON *word = argv->next; word; word = word->next)
        dk_put(&out, "%,%j", word);
    dk_put(&out, *user ? "],'privileged':%b,'user':%q}" : "],'privileged':%b}",
           dk_flag(config, "Privileged"), user);
    dk_put(&out,
           ",'OpenStdin':%b,'OpenStderr':%b,'OpenStdout':%b,'CanRemove':false,'ContainerID':'%s',"
           "'DetachKeys':'','Pid':%d}",
           dk_flag(config, "AttachStdin"), dk_flag(config, "AttachStderr"),
           dk_flag(config, "AttachStdout"), self->container->id, self->pid);
    dk_send(call, 200, &out);
}
