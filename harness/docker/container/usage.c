/* What a container uses: its processes, its statistics, its limits, and the files that it has. */
#include <stdlib.h>
#include <string.h>

#include "docker/common/spool.h"
#include "docker/container/internal.h"

#define SAMPLE_MS 1000
#define MEMORY_USED INT64_C(4194304)
#define MEMORY_TOTAL INT64_C(8589934592)

void dk_put_process(rc_buf *out, int pid, const cJSON *word)
{
    rc_buf line = DK_TEXT;
    for (; word; word = word->next)
        rc_buf_printf(&line, "%s%s", word->valuestring, word->next ? " " : "");
    dk_put(out, "%,['root','%d','1','0','00:00','?','00:00:00',%q]", pid, rc_buf_text(&line));
    rc_buf_free(&line);
}

void dk_serve_top(dk_container *container, rc_call *call)
{
    if (container->state != DK_PAUSED && !dk_container_need_running(container, call))
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'Titles':['UID','PID','PPID','C','STIME','TTY','TIME','CMD'],'Processes':[");
    dk_put_process(&out, container->pid,
                   container->command ? container->command : container->argv->child);
    dk_execs_put_processes(&out, container);
    dk_put(&out, "]}");
    dk_send(call, 200, &out);
}

typedef struct sampler {
    rc_link link;
    dk_containers *store;
    rc_call *call;
    dk_id container_id;
    rc_timer *timer;
} sampler;

/* A container that runs is idle. One that does not reads zero throughout. */
static void put_sample(rc_buf *out, const dk_container *container, bool named)
{
    const bool runs = container->process != NULL;
    const int64_t now = runs ? dk_clock_now(&container->core->clock) : 0;
    const int64_t before = runs ? now - DK_SECOND : 0;
    const double limit = dk_number(container->host_config, "Memory");
    dk_put(out, "{'read':%t,'preread':%t,'num_procs':0,'storage_stats':{},", now, before);
    if (named)
        dk_put(out, "'name':'/%s','id':'%s',", container->name, container->id);
    for (int earlier = 0; earlier < 2; earlier++)
        dk_put(out,
               "'%scpu_stats':{'cpu_usage':{'total_usage':0,'usage_in_kernelmode':0,"
               "'usage_in_usermode':0},'system_cpu_usage':%l,'online_cpus':4,'throttling_data':"
               "{'periods':0,'throttled_periods':0,'throttled_time':0}},",
               earlier ? "pre" : "", earlier ? before : now);
    dk_put(out, "'blkio_stats':{'io_service_bytes_recursive':%s},", runs ? "[]" : "null");
    if (runs)
        dk_put(out,
               "'pids_stats':{'current':1},'memory_stats':{'usage':%l,'limit':%l,'stats':"
               "{'inactive_file':0}},'networks':{'eth0':{'rx_bytes':0,'rx_packets':0,'rx_errors':0,"
               "'rx_dropped':0,'tx_bytes':0,'tx_packets':0,'tx_errors':0,'tx_dropped':0}}}",
               MEMORY_USED,
               limit > 0 && limit < (double)MEMORY_TOTAL ? (int64_t)limit : MEMORY_TOTAL);
    else
        dk_put(out, "'pids_stats':{},'memory_stats':{}}");
}

static void stop_sampling(void *arg)
{
    sampler *self = arg;
    rc_list_remove(&self->link);
    rc_timer_cancel(&self->timer);
    rc_call_end(self->call);
    free(self);
}

static void sample(void *arg)
{
    sampler *self = arg;
    const dk_container *container = dk_container_find(self->store, NULL, self->container_id);
    if (!container) {
        stop_sampling(self);
        return;
    }
    if (!rc_call_congested(self->call)) {
        rc_buf out = DK_TEXT;
        put_sample(&out, container, true);
        dk_put(&out, "\n");
        dk_stream(self->call, &out);
    }
    dk_clock_after(&self->store->core->clock, &self->timer, SAMPLE_MS, sample, self);
}

void dk_samplers_end(dk_containers *containers)
{
    for (rc_link *link; (link = rc_list_shift(&containers->samplers));)
        stop_sampling(RC_OWNER(link, sampler, link));
}

void dk_serve_stats(dk_container *container, rc_call *call)
{
    static const rc_call_events events = {.hangup = stop_sampling};
    if (rc_request_param(rc_call_request(call), "stream") && !dk_param_flag(call, "stream")) {
        rc_buf out = DK_TEXT;
        const bool nameless = container->process && dk_param_flag(call, "one-shot") &&
                              dk_behaves(container->core, call, DK_ONE_SHOT_IS_NAMELESS);
        put_sample(&out, container, !nameless);
        dk_send(call, 200, &out);
        return;
    }
    sampler *self = rc_alloc(sizeof *self);
    *self = (sampler){.store = container->store, .call = call};
    memcpy(self->container_id, container->id, sizeof container->id);
    rc_list_append(&self->store->samplers, &self->link);
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    rc_call_watch(call, &events, self);
    sample(self);
}

/* A zero, or an empty name, leaves a setting as it is. */
static cJSON *updated(const cJSON *host_config, const cJSON *body)
{
    cJSON *result = cJSON_Duplicate(host_config, true);
    RC_JSON_EACH (item, body) {
        if (cJSON_IsNumber(item) && item->valuedouble != 0)
            dk_copy(result, item->string, item);
    }
    for (const char *const *key = (const char *const[]){"CpusetCpus", "CpusetMems", NULL}; *key;
         key++) {
        if (*dk_string(body, *key))
            dk_copy(result, *key, dk_get(body, *key));
    }
    if (*dk_string(dk_get(body, "RestartPolicy"), "Name"))
        dk_copy(result, "RestartPolicy", dk_get(body, "RestartPolicy"));
    return result;
}

void dk_serve_update(dk_container *container, rc_call *call)
{
    cJSON *body = dk_body(call, dk_host_config_fields);
    if (!body)
        return;
    cJSON *host_config = updated(container->host_config, body);
    const char *policy = dk_string(dk_get(body, "RestartPolicy"), "Name");
    if (container->auto_remove && *policy && strcmp(policy, "no") != 0) {
        dk_refuse(call, 409, "Restart policy cannot be updated because AutoRemove is enabled");
    } else if (dk_config_check(call, container->config, host_config)) {
        /* In place: other members of the container point into its settings. */
        RC_JSON_EACH (item, host_config) {
            if (!cJSON_Compare(item, dk_get(container->host_config, item->string), true))
                dk_copy(container->host_config, item->string, item);
        }
        dk_container_touch(container, call, "updated");
        dk_container_event(container, "update", NULL);
        dk_reply(call, 200, "{'Warnings':null}");
    }
    cJSON_Delete(host_config);
    cJSON_Delete(body);
}

/* Whether an upload has put something below a folder. */
static bool holds_new_file(const dk_container *container, const char *folder)
{
    for (size_t i = container->initial_files; i < container->files.count; i++) {
        if (rc_path_within(((const dk_file *)container->files.items[i])->path, folder))
            return true;
    }
    return false;
}

void dk_serve_changes(dk_container *container, rc_call *call)
{
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    RC_EACH (i, const dk_file *, file, &container->files) {
        const bool added = i >= container->initial_files;
        if (added || (file->path[1] && holds_new_file(container, file->path)))
            dk_put(&out, "%,{'Path':%q,'Kind':%d}", file->path, added ? 1 : 0);
    }
    dk_put(&out, "]");
    if (container->files.count == container->initial_files) {
        rc_buf_clear(&out);
        dk_put(&out, "null");
    }
    dk_send(call, 200, &out);
}

void dk_serve_export(dk_container *container, rc_call *call)
{
    const dk_file *root = dk_files_find(container, "/");
    rc_vec files = {0};
    RC_EACH (i, dk_file *, file, &container->files) {
        if (file != root)
            rc_vec_push(&files, file);
    }
    if (dk_send_tar(container->core, call, &files, 1, ""))
        dk_container_event(container, "export", NULL);
    rc_vec_free(&files, NULL);
}
