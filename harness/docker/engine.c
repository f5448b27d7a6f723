/* The fake as an rc_engine: opening, dispatch, changes and closing. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "docker/build/build.h"
#include "docker/common/spool.h"
#include "docker/container/ryuk.h"
#include "docker/docker.h"
#include "docker/engine.h"
#include "service/service.h"

#define KILLED 137

static void serve_named(dk_engine *engine, rc_call *call,
                        void (*function)(dk_container *container, rc_call *call))
{
    const char *target = rc_call_target(call);
    if (rc_call_type_of(call) == RC_CALL_CONTAINER_INSPECT &&
        !dk_container_find(&engine->containers, NULL, target))
        dk_images_note_miss(&engine->images, target);
    dk_container *container = dk_container_find(&engine->containers, call, target);
    if (!container)
        return;
    dk_guess_before_call(container, call);
    function(container, call);
}

static void serve_other(rc_call *call)
{
    const rc_request *request = rc_call_request(call);
    char *what = rc_format("%s %s", request->method, request->path);
    /* `docker inspect` tries a plugin last. */
    if (rc_glob("GET */plugins/*/json", what))
        dk_refuse(call, 404, "plugin not found");
    else if (rc_glob("POST */grpc", what) || rc_glob("POST */session", what))
        dk_unsupported(call, "BuildKit (POST /grpc and /session)");
    else
        dk_unsupported(call, what);
    free(what);
}

/* Hands a call to the function that its part has listed for it. */
static void dispatch(dk_engine *engine, rc_call *call)
{
    dk_images *images = &engine->images;
    dk_networks *networks = &engine->networks;
    dk_volumes *volumes = &engine->volumes;
    dk_containers *containers = &engine->containers;
    dk_guess_before_survey(containers, call);
    /* clang-format off */
    switch (rc_call_type_of(call)) {
#define X(type, subject, function) case RC_CALL_##type: function(subject, call); break;
    X(SYSTEM_EVENTS, &engine->core, dk_serve_events)
    DK_SYSTEM_ROUTES(X) DK_IMAGE_ROUTES(X) DK_NETWORK_ROUTES(X) DK_VOLUME_ROUTES(X)
    DK_CONTAINERS_ROUTES(X) DK_BUILD_ROUTES(X)
#undef X
#define X(type, subject, function) case RC_CALL_##type: serve_named(engine, call, function); break;
    DK_CONTAINER_ROUTES(X)
#undef X
    default: serve_other(call);
        /* clang-format on */
    }
}

static void serve(rc_engine *base, rc_call *call)
{
    dk_engine *engine = (dk_engine *)base;
    const rc_call_type type = rc_call_type_of(call);
    const int api = dk_behaves(&engine->core, call, DK_SERVES_ANY_VERSION)
                        ? engine->core.api_max
                        : dk_api(&engine->core, call);
    rc_call_set_server(call, &engine->core);
    /* Clients read these from a ping alone, and they would be a tenth of every call's time. */
    if (type == RC_CALL_SYSTEM_PING || type == RC_CALL_SYSTEM_VERSION)
        dk_add_version_headers(engine, call);
    if (api > engine->core.api_max) {
        dk_refuse(call, 400, "client version %s is too new. Maximum supported API version is 1.%d",
                  rc_call_version(call), engine->core.api_max);
    } else if (api < engine->core.api_min) {
        dk_refuse(call, 400,
                  "client version %s is too old. Minimum supported API version is 1.%d, please "
                  "upgrade your client to a newer version",
                  rc_call_version(call), engine->core.api_min);
    } else {
        dk_lags_before(&engine->containers, call);
        dispatch(engine, call);
    }
}

static dk_container *container_of(const dk_engine *engine, const rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    const char *id = rc_call_container(call);
    if (!id &&
        (type == RC_CALL_EXEC_START || type == RC_CALL_EXEC_RESIZE || type == RC_CALL_EXEC_INSPECT))
        return dk_exec_container(&engine->containers, rc_call_target(call));
    return dk_container_find(&engine->containers, NULL, id ? id : rc_call_target(call));
}

static void change_container(rc_engine *base, const rc_call *call, rc_container_change change,
                             int code, rc_callback done, void *arg)
{
    dk_engine *engine = (dk_engine *)base;
    dk_container *container = container_of(engine, call);
    if (!container) {
        /* There is nothing to change. */
    } else if (change == RC_CONTAINER_VANISH) {
        dk_container_remove(container, 0, true);
    } else if (change == RC_CONTAINER_DEAD) {
        dk_container_halt(container, KILLED, DK_DEAD);
    } else if (change == RC_CONTAINER_REMOVING) {
        container->removing = true;
    } else if (change == RC_CONTAINER_PAUSE) {
        if (container->state == DK_RUNNING)
            dk_container_freeze(container, true);
    } else if (container->process) {
        dk_container_exit(container, code);
    }
    /* A step's change is whole by the time that the program can see it. */
    dk_lags_land(&engine->containers);
    done(arg);
}

/* As the engine comes back it removes every AutoRemove container, and starts those whose restart
 * policy says so. */
static void restart(rc_engine *base)
{
    dk_engine *engine = (dk_engine *)base;
    dk_lags_land(&engine->containers);
    RC_LIST_EACH_SAFE (dk_container, container, next, &engine->containers.list, link) {
        const char *policy = dk_string(dk_get(container->host_config, "RestartPolicy"), "Name");
        const bool again = strcmp(policy, "always") == 0 ||
                           (!container->stay_stopped && (strcmp(policy, "unless-stopped") == 0 ||
                                                         strcmp(policy, "on-failure") == 0));
        if (dk_container_live(container))
            dk_container_halt(container, KILLED, DK_EXITED);
        if (container->state == DK_DEAD)
            continue;
        if (container->auto_remove)
            dk_container_remove(container, 0, true);
        else if (again && container->state == DK_EXITED &&
                 (container->exit_code != 0 || strcmp(policy, "on-failure") != 0))
            dk_container_start(container, NULL);
    }
    dk_events_reset(&engine->core);
}

static void find_service(rc_engine *base, rc_service_site *site)
{
    dk_container *container =
        dk_container_find(&((dk_engine *)base)->containers, NULL, site->container);
    if (container)
        dk_find_service(container, site);
}

static void sync_engine(rc_engine *base, bool final, rc_callback done, void *arg)
{
    dk_containers *containers = &((dk_engine *)base)->containers;
    if (final) {
        dk_stops_expire(containers);
        dk_lags_land(containers);
        dk_ryuks_expire(containers);
    }
    dk_lags_land(containers);
    RC_LIST_EACH (const dk_container, each, &containers->list, link) {
        if (each->process)
            rc_ledger_ignores_signals(each->resource, !dk_container_ends_on(each, SIGTERM));
    }
    done(arg);
}

static void engine_free(dk_engine *engine)
{
    dk_events_reset(&engine->core);
    dk_spools_abort(&engine->core);
    dk_samplers_end(&engine->containers);
    for (rc_link *link; (link = rc_list_shift(&engine->containers.list));)
        dk_container_free(RC_OWNER(link, dk_container, link));
    rc_map_free(&engine->containers.names, NULL);
    dk_networks_free(&engine->networks);
    dk_volumes_free(&engine->volumes);

    dk_images_free(&engine->images);
    free(engine);
}

static void close_engine(rc_engine *base, rc_callback done, void *arg)
{
    engine_free((dk_engine *)base);
    done(arg);
}

static rc_engine *open_engine(rc_host *host, const rc_engine_options *options, rc_error *error)
{
    const cJSON *world = options->world;
    dk_engine *engine = rc_alloc(sizeof *engine);
    engine->base.ops = &rc_docker_engine;
    dk_core *core = &engine->core;
    *core = (dk_core){.host = host, .ledger = host->ledger, .world = world, .clock = {host->loop}};
    core->steered = options->steered;
    engine->volumes.core = core;
    dk_containers *containers = &engine->containers;
    *containers = (dk_containers){.core = core,
                                  .images = &engine->images,
                                  .networks = &engine->networks,
                                  .volumes = &engine->volumes};
    rc_link *const lists[] = {&core->subscribers, &engine->volumes.list,    &containers->list,
                              &containers->stops, &containers->ended_execs, &containers->samplers,
                              &core->spools,      &containers->lags.list};
    for (size_t i = 0; i < RC_COUNT(lists); i++)
        rc_list_init(lists[i]);
    if (getrandom(&core->random, sizeof core->random, GRND_NONBLOCK) < 0)
        core->random = (uint64_t)dk_clock_now(&core->clock) ^ (uintptr_t)engine;

    dk_release_choose(core);
    dk_networks_init(&engine->networks, core);
    dk_images_init(&engine->images, core);
    if (core->api_min > core->api_max)
        rc_fail(error, "the worlds leave no API version: 'min' is 1.%d and 'max' is 1.%d",
                core->api_min, core->api_max);
    else if (dk_populate(engine, error))
        return &engine->base;
    engine_free(engine);
    return NULL;
}

const rc_engine_ops rc_docker_engine = {
    .capabilities = RC_CAN_KILL | RC_CAN_EXIT | RC_CAN_VANISH | RC_CAN_DEAD | RC_CAN_REMOVING |
                    RC_CAN_SECOND_PORT | RC_CAN_RESTART | RC_CAN_WORLD | RC_CAN_PAUSE |
                    RC_CAN_FAIL_EXEC | RC_CAN_FAIL_BUILD,
    .open = open_engine,
    .serve = serve,
    .change_container = change_container,
    .find_service = find_service,
    .restart = restart,
    .sync = sync_engine,
    .close = close_engine,
};
