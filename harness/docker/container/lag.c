/* Two things follow an engine's reply: a process's exit, and AutoRemove. Here each has a debt of
 * nominal milliseconds, which is paid by what the program does, so that the same program meets the
 * same race however busy the machine is. The figures are near those of a real engine. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/processes.h"
#include "docker/container/internal.h"

enum {
    EXIT_MS = 60,
    REMOVAL_MS = 30,
    QUICK_CALL_MS = 2,
    NEW_PROCESS_MS = 30,
    TICK_MS = 10,
    /* A program that is not asleep may only be waiting for a processor. */
    BUSY_TICK_MS = 1,
};

static void on_tick(void *arg);

static void keep_ticking(dk_containers *containers)
{
    dk_lags *lags = &containers->lags;
    if (!lags->tick && !rc_list_empty(&lags->list))
        dk_clock_after(&containers->core->clock, &lags->tick, TICK_MS, on_tick, containers);
}

static void begin(dk_container *container, dk_lag_type type, int ms)
{
    dk_lags *lags = &container->store->lags;
    assert(container->lag.type == DK_LAG_NONE);
    if (rc_list_empty(&lags->list))
        lags->paid_until = dk_clock_now(&container->core->clock);
    rc_list_append(&lags->list, &container->lag.link);
    container->lag.type = type;
    container->lag.ms = ms;
    rc_map_free(&lags->asked, NULL);
    keep_ticking(container->store);
}

void dk_lag_exit(dk_container *container, int code, bool imminent)
{
    assert(container->process);
    if (container->lag.type == DK_LAG_EXIT)
        return;
    container->lag.code = code;
    begin(container, DK_LAG_EXIT, imminent ? 0 : EXIT_MS);
}

void dk_lag_removal(dk_container *container)
{
    assert(container->auto_remove && container->state == DK_EXITED);
    begin(container, DK_LAG_REMOVAL, REMOVAL_MS);
}

void dk_lag_cancel(dk_container *container)
{
    dk_lags *lags = &container->store->lags;
    rc_list_remove(&container->lag.link);
    container->lag.type = DK_LAG_NONE;
    if (rc_list_empty(&lags->list)) {
        rc_timer_cancel(&lags->tick);
        rc_map_free(&lags->asked, NULL);
    }
}

/* It may free this container, and no other. */
static void land(dk_container *container)
{
    assert(container->lag.type != DK_LAG_NONE);
    if (container->lag.type == DK_LAG_EXIT)
        dk_container_exit(container, container->lag.code);
    else
        dk_container_remove(container, 0, true);
}

/* Lands those whose debt is paid. With `wholly`, an exit's removal lands with it. */
static void land_due(dk_containers *containers, bool wholly)
{
    for (bool again = true; again;) {
        again = false;
        RC_LIST_EACH_SAFE (dk_container, each, next, &containers->lags.list, lag.link) {
            if (each->lag.ms > 0)
                continue;
            dk_id id;
            memcpy(id, each->id, sizeof id);
            land(each);
            dk_container *left = dk_container_find(containers, NULL, id);
            if (left && wholly)
                left->lag.ms = 0;
            again = true;
        }
    }
}

static void pay(dk_containers *containers, int ms, bool wholly)
{
    RC_LIST_EACH (dk_container, each, &containers->lags.list, lag.link)
        each->lag.ms -= ms;
    land_due(containers, wholly);
}

void dk_lags_land(dk_containers *containers)
{
    pay(containers, EXIT_MS, true);
    assert(rc_list_empty(&containers->lags.list));
}

/* Time counts while the program sleeps. That takes two looks with no call between them, since at
 * one it may only be waiting for a reply. */
static void on_tick(void *arg)
{
    dk_containers *containers = arg;
    dk_lags *lags = &containers->lags;
    const int64_t now = dk_clock_now(&containers->core->clock);
    const int64_t ms = (now - lags->paid_until) / (DK_SECOND / 1000);
    const bool slept = lags->client_slept;
    lags->client_slept = rc_client_sleeps(lags->client);
    if (slept && ms >= EXIT_MS + REMOVAL_MS)
        dk_lags_land(containers);
    else if (slept && ms > 0)
        pay(containers, (int)ms, false);
    else if (!lags->client_slept)
        pay(containers, BUSY_TICK_MS, false);
    if (slept || !lags->client_slept)
        lags->paid_until = now;
    keep_ticking(containers);
}

/* A program that asks the same thing again is polling, or trying again. */
static bool is_repeated(dk_lags *lags, const rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    if (type == RC_CALL_SYSTEM_PING || type == RC_CALL_SYSTEM_VERSION)
        return false;
    char *key = rc_format("%d %s", (int)type, rc_call_target(call));
    const bool repeated = rc_map_put(&lags->asked, key, lags) != NULL;
    free(key);
    return repeated;
}

/* The lagging container that the call names, or whose name it wants. */
static dk_container *subject_of(const dk_containers *containers, const rc_call *call)
{
    dk_container *found = NULL;
    switch (rc_call_type_of(call)) {
        /* clang-format off */
#define X(type, subject, function) case RC_CALL_##type:
    DK_CONTAINER_ROUTES(X)
#undef X
        /* clang-format on */
        found = dk_container_find(containers, NULL, rc_call_target(call));
        break;
    case RC_CALL_CONTAINER_CREATE:
        found = rc_map_get(&containers->names, dk_name_bare(dk_param(call, "name")));
        break;
    case RC_CALL_EXEC_START:
        found = dk_exec_container(containers, rc_call_target(call));
        break;
    default:
        break;
    }
    return found && found->lag.type != DK_LAG_NONE ? found : NULL;
}

/* Whether it takes an engine longer than a lag lasts. */
static bool is_slow(const dk_containers *containers, const rc_call *call)
{
    switch (rc_call_type_of(call)) {
    case RC_CALL_CONTAINER_START:
    case RC_CALL_CONTAINER_STOP:
    case RC_CALL_CONTAINER_RESTART:
    case RC_CALL_CONTAINER_KILL:
    case RC_CALL_CONTAINER_DELETE:
        return dk_container_find(containers, NULL, rc_call_target(call)) != NULL;
    case RC_CALL_CONTAINER_CREATE:
    case RC_CALL_EXEC_START:
    case RC_CALL_IMAGE_PULL:
    case RC_CALL_NETWORK_CREATE:
    case RC_CALL_NETWORK_CONNECT:
    case RC_CALL_NETWORK_DISCONNECT:
        return true;
    default:
        return false;
    }
}

/* Whether a call about a lagging container is answered before the lag is over. */
static bool overtakes(const dk_container *container, const rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    if (type == RC_CALL_CONTAINER_CREATE)
        return true;
    if (type == RC_CALL_CONTAINER_DELETE && dk_param_flag(call, "force"))
        return true;
    /* In the later half of an exit the engine has the container locked, and a call waits. */
    if (container->lag.type == DK_LAG_EXIT)
        return container->lag.ms > EXIT_MS / 2 &&
               (type == RC_CALL_CONTAINER_INSPECT || type == RC_CALL_CONTAINER_DELETE ||
                type == RC_CALL_CONTAINER_KILL);
    return type == RC_CALL_CONTAINER_INSPECT || type == RC_CALL_CONTAINER_DELETE ||
           type == RC_CALL_CONTAINER_WAIT || type == RC_CALL_CONTAINER_STOP ||
           type == RC_CALL_CONTAINER_KILL || type == RC_CALL_CONTAINER_START ||
           type == RC_CALL_CONTAINER_RESTART || type == RC_CALL_CONTAINER_LOGS;
}

void dk_lags_before(dk_containers *containers, const rc_call *call)
{
    dk_lags *lags = &containers->lags;
    const rc_call_type type = rc_call_type_of(call);
    const pid_t client = rc_call_client(call);
    /* A client in another pid namespace is known only by its greeting. */
    const bool is_new = client ? client != lags->client : type == RC_CALL_SYSTEM_PING;
    lags->client = client;
    lags->client_slept = false;
    if (rc_list_empty(&lags->list))
        return;
    lags->paid_until = dk_clock_now(&containers->core->clock);
    pay(containers, is_new ? NEW_PROCESS_MS : QUICK_CALL_MS, is_new);
    if (!rc_list_empty(&lags->list) && is_repeated(lags, call))
        pay(containers, EXIT_MS, type != RC_CALL_CONTAINER_INSPECT);
    dk_container *subject = subject_of(containers, call);
    if (subject) {
        if (!overtakes(subject, call))
            land(subject);
    } else if (is_slow(containers, call)) {
        dk_lags_land(containers);
    } else if (type == RC_CALL_NETWORK_DELETE) {
        /* It is slow too, unless a container that is about to exit has it refused. */
        RC_LIST_EACH (dk_container, each, &lags->list, lag.link)
            each->lag.ms = each->lag.type == DK_LAG_REMOVAL ? 0 : each->lag.ms;
        land_due(containers, false);
    }
}
