/* Makes what the world says is there beforehand. */
#include <stdlib.h>
#include <string.h>

#include "docker/engine.h"

static bool make_volume(dk_engine *engine, const cJSON *resource)
{
    return dk_volume_ensure(&engine->volumes, rc_json_string(resource, "name", ""),
                            rc_json_get(resource, "labels"), NULL, 0) != NULL;
}

static bool make_network(dk_engine *engine, const cJSON *resource)
{
    cJSON *config = cJSON_CreateObject();
    dk_copy(config, "Name", rc_json_get(resource, "name"));
    dk_copy(config, "Labels", rc_json_get(resource, "labels"));
    return dk_network_create(&engine->networks, config, rc_json_string(resource, "id", ""), 0) !=
           NULL;
}

static cJSON *body_of(const cJSON *resource, const char *image)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "Image", image);
    dk_copy(body, "Labels", rc_json_get(resource, "labels"));
    dk_copy(body, "Cmd", rc_json_get(resource, "command"));
    cJSON *host_config = cJSON_AddObjectToObject(body, "HostConfig");
    dk_copy(host_config, "AutoRemove", rc_json_get(resource, "auto_remove"));
    dk_copy(host_config, "Binds", rc_json_get(resource, "volumes"));
    const cJSON *first = cJSON_GetArrayItem(rc_json_get(resource, "networks"), 0);
    if (first)
        cJSON_AddStringToObject(host_config, "NetworkMode", first->valuestring);
    return body;
}

static bool make_container(dk_engine *engine, const cJSON *resource)
{
    /* Its image is there, whatever the world says of that name. */
    const char *image = rc_json_string(resource, "image", "busybox");
    char *normal = rc_reference_normal(image);
    dk_image_ensure(&engine->images, normal);
    free(normal);
    dk_container *container = dk_container_create(
        &engine->containers, NULL, body_of(resource, image), rc_json_string(resource, "name", ""),
        rc_json_string(resource, "id", ""));
    if (!container)
        return false;
    container->from_world = true;
    RC_JSON_EACH (network, rc_json_get(resource, "networks"))
        dk_endpoint_add(container, network->valuestring, NULL);
    const char *state = rc_json_string(resource, "state", "running");
    if (strcmp(state, "created") == 0)
        return true;
    if (!dk_container_start(container, NULL))
        return false;
    if (strcmp(state, "paused") == 0)
        dk_container_freeze(container, true);
    else if (strcmp(state, "running") != 0)
        dk_container_halt(container, rc_json_int(resource, "exit", 0),
                          strcmp(state, "dead") == 0 ? DK_DEAD : DK_EXITED);
    return true;
}

static bool make_all(dk_engine *engine, rc_origin origin, const char *list,
                     bool (*make)(dk_engine *engine, const cJSON *resource), rc_error *error)
{
    const char *group = origin == RC_LEFTOVER ? "leftovers" : "bystanders";
    engine->core.origin = origin;
    RC_JSON_EACH (resource, rc_json_get(rc_json_get(engine->core.world, group), list)) {
        if (!make(engine, resource))
            return rc_fail(error,
                           "'%s' in the world's %s cannot be made: it needs a command, and "
                           "its volumes need a path each",
                           rc_json_string(resource, "name", ""), group);
    }
    return true;
}

bool dk_populate(dk_engine *engine, rc_error *error)
{
    static const struct {
        const char *list;
        bool (*make)(dk_engine *engine, const cJSON *resource);
    } kinds[] = {
        {"volumes", make_volume}, {"networks", make_network}, {"containers", make_container}};
    for (size_t i = 0; i < RC_COUNT(kinds); i++) {
        if (!make_all(engine, RC_BYSTANDER, kinds[i].list, kinds[i].make, error) ||
            !make_all(engine, RC_LEFTOVER, kinds[i].list, kinds[i].make, error))
            return false;
    }
    engine->core.origin = RC_MADE_BY_PROGRAM;
    dk_events_reset(&engine->core);
    return true;
}
