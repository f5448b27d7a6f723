/* Makes what the world says is there beforehand. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/container.h"
#include "docker/events.h"
#include "docker/image.h"
#include "docker/network.h"
#include "docker/volume.h"

static void copy(cJSON *to, const char *key, const cJSON *from, const char *from_key)
{
    if (rc_json_get(from, from_key))
        cJSON_AddItemToObject(to, key, cJSON_Duplicate(rc_json_get(from, from_key), true));
}

static bool make_volume(dk_engine *engine, const cJSON *thing)
{
    return dk_volume_provide(engine, rc_json_string(thing, "name", ""),
                             rc_json_get(thing, "labels"), NULL, 0) != NULL;
}

static bool make_network(dk_engine *engine, const cJSON *thing)
{
    cJSON *config = cJSON_CreateObject();
    copy(config, "Name", thing, "name");
    copy(config, "Labels", thing, "labels");
    return dk_network_create(engine, config, rc_json_string(thing, "id", ""), 0) != NULL;
}

static cJSON *body_of(const cJSON *thing, const char *image)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "Image", image);
    copy(body, "Labels", thing, "labels");
    copy(body, "Cmd", thing, "command");
    cJSON *host_config = cJSON_AddObjectToObject(body, "HostConfig");
    copy(host_config, "AutoRemove", thing, "auto_remove");
    copy(host_config, "Binds", thing, "volumes");
    const cJSON *first = cJSON_GetArrayItem(rc_json_get(thing, "networks"), 0);
    if (first)
        cJSON_AddStringToObject(host_config, "NetworkMode", first->valuestring);
    return body;
}

static bool make_container(dk_engine *engine, const cJSON *thing)
{
    /* Its image is there, whatever the world says of that name. */
    const char *image = rc_json_string(thing, "image", "busybox");
    char *normal = dk_reference_normal(image);
    dk_image_provide(engine, normal);
    free(normal);
    dk_container *container =
        dk_container_create(engine, NULL, body_of(thing, image), rc_json_string(thing, "name", ""),
                            rc_json_string(thing, "id", ""));
    if (!container)
        return false;
    container->staged = true;
    const cJSON *network;
    cJSON_ArrayForEach (network, rc_json_get(thing, "networks"))
        dk_endpoint_add(container, network->valuestring, NULL);
    const char *state = rc_json_string(thing, "state", "running");
    if (strcmp(state, "created") == 0)
        return true;
    if (!dk_container_start(container, NULL))
        return false;
    if (strcmp(state, "paused") == 0)
        dk_container_freeze(container, true);
    else if (strcmp(state, "running") != 0)
        dk_container_halt(container, rc_json_int(thing, "exit", 0),
                          strcmp(state, "dead") == 0 ? DK_DEAD : DK_EXITED);
    return true;
}

bool dk_populate(dk_engine *engine, rc_error *error)
{
    static const struct {
        const char *list;
        bool (*make)(dk_engine *engine, const cJSON *thing);
    } kinds[] = {
        {"volumes", make_volume}, {"networks", make_network}, {"containers", make_container}};
    for (size_t i = 0; i < RC_COUNT(kinds) * 2; i++) {
        const char *group = i % 2 ? "leftovers" : "bystanders";
        engine->origin = i % 2 ? RC_LEFTOVER : RC_BYSTANDER;
        const cJSON *thing;
        cJSON_ArrayForEach (thing,
                            rc_json_get(rc_json_get(engine->world, group), kinds[i / 2].list)) {
            if (!kinds[i / 2].make(engine, thing))
                return rc_fail(error,
                               "'%s' in the world's %s cannot be made: it needs a command, and "
                               "its volumes need a path each",
                               rc_json_string(thing, "name", ""), group);
        }
    }
    engine->origin = RC_MADE_BY_PROGRAM;
    dk_events_reset(engine);
    return true;
}
