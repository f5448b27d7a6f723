/* The fake as an rc_engine: opening, dispatch, changes and closing. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/json.h"
#include "docker/container.h"
#include "docker/docker.h"
#include "docker/events.h"
#include "docker/exec.h"
#include "docker/files.h"
#include "docker/image.h"
#include "docker/network.h"
#include "docker/reply.h"
#include "docker/routes.h"
#include "docker/system.h"
#include "docker/volume.h"

#define KILLED 137

static const struct {
    void (*of_engine)(dk_engine *engine, rc_call *call);
    void (*of_container)(dk_container *container, rc_call *call);
} routes[RC_CALL_TYPE_COUNT] = {
/* clang-format off */
#define X(kind, function) [RC_CALL_##kind] = {function, NULL},
    DK_ENGINE_ROUTES(X)
#undef X
#define X(kind, function) [RC_CALL_##kind] = {NULL, function},
    DK_CONTAINER_ROUTES(X)
#undef X
    /* clang-format on */
};

int dk_api(const dk_engine *engine, const rc_call *call)
{
    const char *version = call ? rc_call_version(call) : "";
    return *version ? dk_api_parse(version) : engine->api_max;
}

int dk_bad_request(const dk_engine *engine)
{
    return engine->api_max < 42 ? 500 : 400;
}

uint64_t dk_seq(const rc_call *call)
{
    return call ? rc_call_seq(call) : 0;
}

static void serve_container(dk_engine *engine, rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    const char *target = rc_call_target(call);
    if (type == RC_CALL_CONTAINER_INSPECT && !dk_container_find(engine, NULL, target))
        dk_images_note_miss(engine, target);
    dk_container *container = dk_container_find(engine, call, target);
    if (container)
        routes[type].of_container(container, call);
}

static void serve_other(rc_call *call)
{
    const rc_request *request = rc_call_request(call);
    char *what = rc_format("%s %s", request->method, request->path);
    /* `docker inspect` tries a plugin last. */
    if (dk_glob("GET */plugins/*/json", what))
        dk_refuse(call, 404, "plugin not found");
    else
        dk_lack(call, what);
    free(what);
}

static void serve(rc_engine *base, rc_call *call)
{
    dk_engine *engine = (dk_engine *)base;
    const rc_call_type type = rc_call_type_of(call);
    const int api = dk_api(engine, call);
    /* Clients read these from a ping alone, and they would be a tenth of every call's time. */
    if (type == RC_CALL_SYSTEM_PING || type == RC_CALL_SYSTEM_VERSION)
        dk_introduce(engine, call);
    if (api > engine->api_max) {
        dk_refuse(call, 400, "client version %s is too new. Maximum supported API version is 1.%d",
                  rc_call_version(call), engine->api_max);
    } else if (api < engine->api_min) {
        dk_refuse(call, 400,
                  "client version %s is too old. Minimum supported API version is 1.%d, please "
                  "upgrade your client to a newer version",
                  rc_call_version(call), engine->api_min);
    } else if (routes[type].of_engine) {
        routes[type].of_engine(engine, call);
    } else if (routes[type].of_container) {
        serve_container(engine, call);
    } else {
        serve_other(call);
    }
}

static dk_container *container_of(const dk_engine *engine, const rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    const char *id = rc_call_container(call);
    if (!id &&
        (type == RC_CALL_EXEC_START || type == RC_CALL_EXEC_RESIZE || type == RC_CALL_EXEC_INSPECT))
        return dk_exec_container(engine, rc_call_target(call));
    return dk_container_find(engine, NULL, id ? id : rc_call_target(call));
}

static void change_container(rc_engine *base, const rc_call *call, rc_container_change change,
                             int code, rc_callback done, void *arg)
{
    dk_container *container = container_of((dk_engine *)base, call);
    if (!container) {
        /* There is nothing to change. */
    } else if (change == RC_CONTAINER_VANISH) {
        dk_container_remove(container, 0, true);
    } else if (change == RC_CONTAINER_DEAD) {
        dk_container_halt(container, KILLED, DK_DEAD);
    } else if (change == RC_CONTAINER_REMOVING) {
        container->doomed = true;
    } else if (container->process) {
        dk_container_exit(container, code);
    }
    done(arg);
}

/* As the engine comes back it removes every AutoRemove container, and starts those whose restart
 * policy says so. */
static void restart(rc_engine *base)
{
    dk_engine *engine = (dk_engine *)base;
    for (rc_link *link = engine->containers.next, *next; link != &engine->containers; link = next) {
        next = link->next;
        dk_container *container = RC_OWNER(link, dk_container, link);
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
    dk_events_reset(engine);
}

static void settle(rc_engine *base, bool final, rc_callback done, void *arg)
{
    if (final)
        dk_stops_hurry((dk_engine *)base);
    done(arg);
}

static void engine_free(dk_engine *engine)
{
    dk_events_reset(engine);
    dk_uploads_abort(engine);
    for (rc_link *link; (link = rc_list_shift(&engine->containers));)
        dk_container_free(RC_OWNER(link, dk_container, link));
    rc_map_free(&engine->container_names, NULL);
    dk_networks_free(engine);
    dk_volumes_free(engine);
    dk_pulls_abort(engine);
    dk_images_free(engine);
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
    engine->host = host;
    engine->ledger = host->ledger;
    engine->world = world;
    rc_link *const lists[] = {&engine->containers, &engine->stops,       &engine->ended_execs,
                              &engine->images,     &engine->pulls,       &engine->networks,
                              &engine->volumes,    &engine->subscribers, &engine->uploads};
    for (size_t i = 0; i < RC_COUNT(lists); i++)
        rc_list_init(lists[i]);
    if (getrandom(&engine->random, sizeof engine->random, GRND_NONBLOCK) < 0)
        engine->random = (uint64_t)dk_now() ^ (uintptr_t)engine;

    const char *min = rc_json_string(rc_json_get(world, "api"), "min", NULL);
    const char *max = rc_json_string(rc_json_get(world, "api"), "max", NULL);
    engine->api_min = min ? dk_api_parse(min) : DK_API_OLDEST;
    engine->api_max = max ? dk_api_parse(max) : DK_API_NEWEST;

    dk_networks_init(engine);
    dk_images_init(engine);
    if (engine->api_min > engine->api_max)
        rc_fail(error, "the worlds leave no API version: 'min' is %s and 'max' is %s", min, max);
    else if (dk_populate(engine, error))
        return &engine->base;
    engine_free(engine);
    return NULL;
}

const rc_engine_ops rc_docker_engine = {
    .capabilities = RC_CAN_KILL | RC_CAN_EXIT | RC_CAN_VANISH | RC_CAN_DEAD | RC_CAN_REMOVING |
                    RC_CAN_SECOND_PORT | RC_CAN_RESTART | RC_CAN_SERVICES | RC_CAN_WORLD,
    .open = open_engine,
    .serve = serve,
    .change_container = change_container,
    .restart = restart,
    .sync = settle,
    .close = close_engine,
};
