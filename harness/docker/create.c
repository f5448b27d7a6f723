/* Makes a container. Nothing comes into being before every check has passed. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/container.h"
#include "docker/events.h"
#include "docker/image.h"
#include "docker/network.h"
#include "docker/reply.h"
#include "docker/routes.h"
#include "docker/volume.h"

static char *make_name(dk_engine *engine)
{
    static const char *const moods[] = {"brisk", "calm",  "eager", "gentle", "keen",  "merry",
                                        "noble", "plain", "quiet", "sturdy", "swift", "tidy"};
    static const char *const birds[] = {"auk",  "crane", "egret", "finch", "heron", "ibis",
                                        "kite", "lark",  "owl",   "robin", "tern",  "wren"};
    for (bool numbered = false;; numbered = true) {
        const uint64_t pick = dk_random(&engine->random);
        rc_buf name = DK_TEXT;
        dk_put(&name, "%s_%s", moods[pick % RC_COUNT(moods)],
               birds[(pick >> 32) % RC_COUNT(birds)]);
        if (numbered)
            dk_put(&name, "%l", (int64_t)engine->made++);
        if (!rc_map_get(&engine->container_names, name.data))
            return rc_buf_take(&name);
        rc_buf_free(&name);
    }
}

bool dk_container_name_check(const dk_engine *engine, rc_call *call, const char *name)
{
    if (!dk_name_valid(name))
        return dk_refuse(call, 400,
                         "Invalid container name (%s), only [a-zA-Z0-9][a-zA-Z0-9_.-] are allowed",
                         name);
    const dk_container *holder = rc_map_get(&engine->container_names, name);
    return !holder ||
           dk_refuse(call, 409,
                     "Conflict. The container name \"/%s\" is already in use by container \"%s\". "
                     "You have to remove (or rename) that container to be able to reuse that name.",
                     name, holder->id);
}

static void inherit(cJSON *config, const cJSON *defaults, const char *key)
{
    if (dk_get(defaults, key))
        dk_set(config, key, cJSON_Duplicate(dk_get(defaults, key), true));
}

static void inherit_members(cJSON *config, const cJSON *defaults, const char *key)
{
    cJSON *own = dk_get(config, key);
    if (!own) {
        inherit(config, defaults, key);
        return;
    }
    const cJSON *item;
    cJSON_ArrayForEach (item, dk_get(defaults, key)) {
        if (!rc_json_get(own, item->string))
            cJSON_AddItemToObject(own, item->string, cJSON_Duplicate(item, true));
    }
}

static void inherit_image(cJSON *config, const cJSON *defaults)
{
    if (!*dk_string(config, "User"))
        inherit(config, defaults, "User");
    if (!*dk_string(config, "WorkingDir"))
        inherit(config, defaults, "WorkingDir");
    inherit_members(config, defaults, "Labels");
    inherit_members(config, defaults, "ExposedPorts");
    inherit_members(config, defaults, "Volumes");
    if (dk_get(config, "Env"))
        dk_env_inherit(dk_get(config, "Env"), dk_get(defaults, "Env"));
    else
        inherit(config, defaults, "Env");

    cJSON *entrypoint = dk_get(config, "Entrypoint");
    if (cJSON_GetArraySize(entrypoint) == 0) {
        if (cJSON_GetArraySize(dk_get(config, "Cmd")) == 0)
            inherit(config, defaults, "Cmd");
        if (!entrypoint)
            inherit(config, defaults, "Entrypoint");
    } else if (!entrypoint->child->next && !*entrypoint->child->valuestring) {
        cJSON_DeleteItemFromObject(config, "Entrypoint");
    }
}

static void build_argv(dk_container *self)
{
    const cJSON *entrypoint = dk_get(self->config, "Entrypoint");
    self->argv = entrypoint ? cJSON_Duplicate(entrypoint, true) : cJSON_CreateArray();
    const bool passes_on =
        cJSON_Compare(entrypoint, dk_get(self->image->config, "Entrypoint"), true);
    const cJSON *word;
    cJSON_ArrayForEach (word, dk_get(self->config, "Cmd")) {
        cJSON *copy = cJSON_CreateString(word->valuestring);
        cJSON_AddItemToArray(self->argv, copy);
        if (!self->command)
            self->command = copy;
    }
    if (!passes_on)
        self->command = self->argv->child;
}

static dk_container *container_new(dk_engine *engine, cJSON *body)
{
    dk_container *self = rc_alloc(sizeof *self);
    self->engine = engine;
    self->config = body;
    self->host_config = cJSON_DetachItemFromObject(body, "HostConfig");
    if (!self->host_config)
        self->host_config = cJSON_CreateObject();
    rc_list_init(&self->waits);
    rc_list_init(&self->execs);
    rc_list_init(&self->ended_execs);
    dk_console_init(&self->console, dk_flag(body, "Tty"), true);
    return self;
}

static bool prepare(dk_container *self, rc_call *call, const char *name)
{
    dk_engine *engine = self->engine;
    const char *image = dk_string(self->config, "Image");
    if (!*image)
        return dk_refuse(call, 400, "config cannot be empty in order to create a container");
    if (!dk_config_check(call, self->config, self->host_config))
        return false;
    self->image = dk_image_find(engine, call, image);
    if (!self->image)
        return false;
    self->image->users++;
    inherit_image(self->config, self->image->config);
    build_argv(self);
    if (!self->argv->child)
        return dk_refuse(call, 400, "no command specified");
    cJSON *networking = cJSON_DetachItemFromObject(self->config, "NetworkingConfig");
    const bool good = dk_endpoints_plan(self, call, dk_get(networking, "EndpointsConfig"));
    cJSON_Delete(networking);
    return good && (!*name || dk_container_name_check(engine, call, name + (*name == '/'))) &&
           dk_mounts_plan(self, call);
}

dk_container *dk_container_create(dk_engine *engine, rc_call *call, cJSON *body, const char *name,
                                  const char *id)
{
    dk_container *self = container_new(engine, body);
    if (!prepare(self, call, name)) {
        dk_container_free(self);
        return NULL;
    }
    if (*id)
        memcpy(self->id, id, DK_ID_LENGTH);
    else
        dk_id_make(self->id, &engine->random);
    self->name = *name ? rc_strdup(name + (*name == '/')) : make_name(engine);
    self->created = dk_now();
    self->auto_remove = dk_flag(self->host_config, "AutoRemove");
    if (!*dk_string(self->config, "Hostname")) {
        char hostname[DK_SHORT_ID + 1] = "";
        dk_set(self->config, "Hostname",
               cJSON_CreateString(memcpy(hostname, self->id, DK_SHORT_ID)));
    }
    rc_list_append(&engine->containers, &self->link);
    dk_index_add(&engine->container_ids, self);
    rc_map_put(&engine->container_names, self->name, self);
    self->resource =
        rc_ledger_made(engine->ledger, &(rc_birth){.kind = RC_RESOURCE_CONTAINER,
                                                   .origin = engine->origin,
                                                   .id = self->id,
                                                   .name = self->name,
                                                   .labels = dk_get(self->config, "Labels"),
                                                   .auto_remove = self->auto_remove,
                                                   .seq = dk_seq(call)});
    dk_mounts_realise(self, dk_seq(call));
    dk_container_event(self, "create", NULL);
    return self;
}

void dk_serve_create(dk_engine *engine, rc_call *call)
{
    cJSON *body = dk_body(call, dk_create_fields);
    const dk_container *container =
        body ? dk_container_create(engine, call, body, dk_param(call, "name"), "") : NULL;
    if (!container)
        return;
    rc_call_set_container(call, container->id);
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'Id':'%s','Warnings':[]}", container->id);
    dk_send(call, 201, &out);
}
