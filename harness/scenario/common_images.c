#include "scenario/common_images.h"

#include <assert.h>
#include <string.h>

#include "scenario/names.h"

/* A mirror keeps the official images in a folder of this name. */
#define MIRRORED "/library/"

static const struct {
    const char *name;
    const char *text;
} worlds[] = {
#include <common_images.inc>
};

cJSON *rc_common_world_at(size_t index)
{
    if (index >= RC_COUNT(worlds))
        return NULL;
    cJSON *world = rc_json_parse(worlds[index].text, strlen(worlds[index].text));
    assert(world);
    return world;
}

static cJSON *world_named(const char *name, size_t length)
{
    for (size_t i = 0; i < RC_COUNT(worlds); i++) {
        if (strlen(worlds[i].name) == length && strncmp(worlds[i].name, name, length) == 0)
            return rc_common_world_at(i);
    }
    return NULL;
}

cJSON *rc_common_world_of(const char *normal)
{
    const char *mirrored = strstr(normal, MIRRORED);
    const char *reference = mirrored ? mirrored + strlen(MIRRORED) : normal;
    const char *slash = strrchr(reference, '/');
    const char *name = slash ? slash + 1 : reference;
    cJSON *world = world_named(name, strcspn(name, ":@"));
    RC_JSON_EACH (entry, rc_json_get(world, "images")) {
        if (rc_reference_fits(rc_json_string(entry, "name", ""), reference)) {
            cJSON *only = cJSON_CreateArray();
            cJSON_AddItemToArray(only, cJSON_Duplicate(entry, true));
            rc_json_set(world, "images", only);
            return world;
        }
    }
    cJSON_Delete(world);
    return NULL;
}
