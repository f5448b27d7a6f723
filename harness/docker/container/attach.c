/* The calls on a container's streams: attach, logs and resize. */
#include <string.h>

#include "docker/container/internal.h"

static dk_view view_of(const rc_call *call)
{
    return (dk_view){
        .outputs = {false, dk_param_flag(call, "stdout"), dk_param_flag(call, "stderr")},
        .tail = -1};
}

void dk_serve_attach(dk_container *container, rc_call *call)
{
    if ((container->state == DK_PAUSED || container->state == DK_RESTARTING) &&
        !dk_container_need_running(container, call))
        return;
    dk_view view = view_of(call);
    view.input = dk_param_flag(call, "stdin") && dk_flag(container->config, "OpenStdin");
    view.closes_input = dk_flag(container->config, "StdinOnce");
    dk_console_begin(&container->console, call, RC_HIJACKED);
    if (dk_param_flag(call, "logs"))
        dk_console_replay(&container->console, call, &view);
    dk_container_event(container, "attach", NULL);
    if (dk_param_flag(call, "stream") &&
        (view.input || view.outputs[DK_STDOUT] || view.outputs[DK_STDERR]))
        dk_console_attach(&container->console, call, &view);
    else
        rc_call_end(call);
}

void dk_serve_logs(dk_container *container, rc_call *call)
{
    dk_view view = view_of(call);
    const char *since = dk_param(call, "since");
    const char *until = dk_param(call, "until");
    uint64_t tail;
    view.timestamps = dk_param_flag(call, "timestamps");
    if (rc_parse_number(&tail, dk_param(call, "tail"), INT32_MAX))
        view.tail = (int64_t)tail;
    if (!view.outputs[DK_STDOUT] && !view.outputs[DK_STDERR]) {
        dk_refuse(call, 400, "Bad parameters: you must choose at least one stream");
    } else if (dk_container_doomed(container)) {
        dk_refuse(call, 409, "can not get logs from container which is dead or marked for removal");
    } else if (!strcmp(dk_string(dk_get(container->host_config, "LogConfig"), "Type"), "none")) {
        dk_refuse(call, 501, "configured logging driver does not support reading");
    } else if ((*since && !dk_timestamp_parse(&view.since, since)) ||
               (*until && !dk_timestamp_parse(&view.until, until))) {
        dk_refuse(call, 500, "invalid value for since or until");
    } else {
        dk_console_begin(&container->console, call, RC_CHUNKED);
        dk_console_replay(&container->console, call, &view);
        if (dk_param_flag(call, "follow") && container->process &&
            (!view.until || view.until > dk_clock_now(&container->core->clock)))
            dk_console_attach(&container->console, call, &view);
        else
            rc_call_end(call);
    }
}

void dk_serve_resize(dk_container *container, rc_call *call)
{
    uint64_t height;
    uint64_t width;
    if (!dk_param_size(call, &height, &width))
        return;
    if (container->process || dk_container_need_running(container, call)) {
        dk_container_event(container, "resize", "'height':'%l','width':'%l'", (int64_t)height,
                           (int64_t)width);
        dk_send_empty(call, 200);
    }
}
