/* The calls that wait for a container's process to end: wait, stop, restart and some deletes. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

#define STOP_TIMEOUT_SECONDS 10

typedef enum purpose {
    FOR_EXIT,
    FOR_REMOVAL,
    TO_STOP,
    TO_RESTART,
    TO_DELETE
} purpose;

typedef struct waiter {
    rc_link link;
    dk_container *container;
    rc_call *call;
    purpose purpose;
    /* For those that stop it, with a time-out: */
    rc_link among_stops;
    rc_timer *timer;
} waiter;

static waiter *waiter_new(dk_container *container, rc_call *call, purpose why)
{
    waiter *self = rc_alloc(sizeof *self);
    *self = (waiter){.container = container, .call = call, .purpose = why};
    rc_list_append(&container->waits, &self->link);
    return self;
}

static rc_call *waiter_free(waiter *self)
{
    rc_call *call = self->call;
    rc_list_remove(&self->link);
    rc_list_remove(&self->among_stops);
    rc_timer_cancel(&self->timer);
    free(self);
    return call;
}

static void send_exit_code(const dk_container *container, rc_call *call)
{
    rc_buf out = DK_TEXT;
    dk_put(&out,
           dk_behaves(container->core, call, DK_WAIT_HAS_NULL_ERROR) ? "{'Error':null," : "{");
    const bool none = !container->started && dk_behaves(container->core, call, DK_NO_RUN_NO_CODE);
    dk_put(&out, "'StatusCode':%d}\n", none ? -1 : container->exit_code);
    dk_stream(call, &out);
    rc_call_end(call);
}

void dk_waits_notify(dk_container *container, dk_wake cause)
{
    RC_LIST_EACH_SAFE (waiter, self, next, &container->waits, link) {
        if (cause == DK_WAKE_SHUTDOWN) {
            rc_call_abort(waiter_free(self));
        } else if (self->purpose == TO_STOP) {
            dk_send_empty(waiter_free(self), 204);
        } else if (self->purpose == FOR_EXIT || cause == DK_WAKE_REMOVAL) {
            send_exit_code(container, waiter_free(self));
        }
    }
}

static bool waits(const dk_container *container, purpose why)
{
    RC_LIST_EACH (const waiter, self, &container->waits, link) {
        if (self->purpose == why)
            return true;
    }
    return false;
}

bool dk_waits_for_removal(const dk_container *container)
{
    if (dk_behaves(container->core, NULL, DK_STOP_TIDIES_UP) && waits(container, TO_STOP))
        return true;
    return !container->stay_stopped && waits(container, FOR_REMOVAL);
}

void dk_waits_announce_stops(const dk_container *container)
{
    RC_LIST_EACH (const waiter, self, &container->waits, link) {
        if (self->purpose == TO_STOP || self->purpose == TO_RESTART)
            dk_container_event(container, "stop", NULL);
    }
}

static rc_call *take(dk_container *container, purpose why)
{
    RC_LIST_EACH (waiter, self, &container->waits, link) {
        if (self->purpose == why)
            return waiter_free(self);
    }
    return NULL;
}

rc_call *dk_waits_take_restart(dk_container *container)
{
    return take(container, TO_RESTART);
}

rc_call *dk_waits_take_delete(dk_container *container)
{
    return take(container, TO_DELETE);
}

static void on_hangup(void *arg)
{
    rc_call_end(waiter_free(arg));
}

void dk_serve_wait(dk_container *container, rc_call *call)
{
    static const rc_call_events events = {.hangup = on_hangup};
    const char *condition = dk_behaves(container->core, call, DK_WAIT_TAKES_CONDITION)
                                ? dk_param(call, "condition")
                                : "";
    const bool removal = strcmp(condition, "removed") == 0;
    const bool next = removal || strcmp(condition, "next-exit") == 0;
    if (!next && *condition && strcmp(condition, "not-running") != 0 &&
        dk_behaves(container->core, call, DK_WAIT_CHECKS_CONDITION)) {
        dk_refuse(call, 400, "invalid condition: \"%s\"", condition);
        return;
    }
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    if (!next && !dk_container_live(container)) {
        send_exit_code(container, call);
        return;
    }
    rc_call_watch(call, &events, waiter_new(container, call, removal ? FOR_REMOVAL : FOR_EXIT));
    if (container->lag.type == DK_LAG_REMOVAL)
        dk_container_remove(container, 0, true);
}

static void on_timeout(void *arg)
{
    waiter *self = arg;
    rc_list_remove(&self->among_stops);
    dk_container_signal(self->container, SIGKILL);
}

void dk_stops_expire(dk_containers *containers)
{
    for (rc_link *link; (link = rc_list_shift(&containers->stops));)
        on_timeout(RC_OWNER(link, waiter, among_stops));
}

static long own_timeout(const dk_container *container)
{
    const cJSON *configured = dk_get(container->config, "StopTimeout");
    return configured ? configured->valueint : STOP_TIMEOUT_SECONDS;
}

/* The stop goes on when its client has left, so nothing watches the call. */
static void begin_stop(dk_container *container, rc_call *call, purpose why, int signal,
                       long seconds)
{
    waiter *self = waiter_new(container, call, why);
    if (seconds >= 0) {
        const uint64_t ms = (uint64_t)(seconds < INT32_MAX ? seconds : INT32_MAX) * 1000;
        rc_list_append(&container->store->stops, &self->among_stops);
        dk_clock_after(&container->core->clock, &self->timer, ms, on_timeout, self);
    }
    container->stay_stopped = true;
    const bool at_once = seconds == 0 && dk_behaves(container->core, call, DK_NO_TIME_NO_SIGNAL);
    dk_container_signal(container, at_once ? SIGKILL : signal);
}

void dk_stop_to_delete(dk_container *container, rc_call *call)
{
    begin_stop(container, call, TO_DELETE, dk_container_stop_signal(container),
               own_timeout(container));
}

static void stop_idle(dk_container *container, rc_call *call)
{
    const bool tidies =
        container->state == DK_CREATED && dk_behaves(container->core, call, DK_STOP_TIDIES_UP);
    if (tidies && container->auto_remove && !dk_ties_hold(container))
        dk_container_remove(container, rc_call_seq(call), true);
    dk_send_empty(call, tidies ? 204 : 304);
}

static void touch(const dk_container *container, const rc_call *call, purpose why)
{
    dk_container_touch(container, call, why == TO_STOP ? "stopped" : "restarted");
    if (why == TO_RESTART && dk_behaves(container->core, call, DK_PODMAN_EVENTS))
        dk_container_event(container, "restart", NULL);
}

static void stop(dk_container *container, rc_call *call, purpose why)
{
    const char *text = dk_param(call, "t");
    const char *name =
        dk_behaves(container->core, call, DK_STOP_TAKES_SIGNAL) ? dk_param(call, "signal") : "";
    const int signal = *name ? rc_signal_parse(name) : dk_container_stop_signal(container);
    char *end = NULL;
    const long seconds = *text ? strtol(text, &end, 10) : own_timeout(container);
    if (end && *end) {
        dk_refuse(call, dk_behaves(container->core, call, DK_BAD_TIMEOUT_IS_400) ? 400 : 500,
                  "strconv.Atoi: parsing \"%s\": invalid syntax", text);
    } else if (!dk_container_live(container) && why == TO_STOP) {
        stop_idle(container, call);
    } else if (container->state == DK_PAUSED &&
               dk_behaves(container->core, call, DK_PAUSED_IS_NOT_RUNNING)) {
        dk_refuse(call, 500, "container %s is running or paused: container state improper",
                  container->id);
    } else if (dk_container_doomed(container)) {
        dk_refuse(call, 409, "container is marked for removal and cannot be started");
    } else if (!dk_container_live(container)) {
        touch(container, call, why);
        dk_container_restart(container, call);
    } else if (!signal) {
        dk_refuse(call, 400, "invalid signal: %s", name);
    } else {
        touch(container, call, why);
        begin_stop(container, call, why, signal, seconds);
    }
}

void dk_serve_stop(dk_container *container, rc_call *call)
{
    stop(container, call, TO_STOP);
}

void dk_serve_restart(dk_container *container, rc_call *call)
{
    stop(container, call, TO_RESTART);
}
