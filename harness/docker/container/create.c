/* Makes a container. A refused create makes nothing, except that an engine looks at links only
 * after it has made the named volumes. */
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

static char *make_name(dk_containers *containers)
{
    static const char *const moods[] = {"brisk", "calm",  "eager", "gentle", "keen",  "merry",
                                        "noble", "plain", "quiet", "sturdy", "swift", "tidy"};
    static const char *const birds[] = {"auk",  "crane", "egret", "finch", "heron", "ibis",
                                        "kite", "lark",  "owl",   "robin", "tern",  "wren"};
    for (bool numbered = false;; numbered = true) {
        const uint64_t pick = dk_random(&containers->core->random);
        rc_buf name = DK_TEXT;
        dk_put(&name, "%s_%s", moods[pick % RC_COUNT(moods)],
               birds[(pick >> 32) % RC_COUNT(birds)]);
        if (numbered)
            dk_put(&name, "%l", (int64_t)containers->made++);
        if (!rc_map_get(&containers->names, name.data))
            return rc_buf_take(&name);
        rc_buf_free(&name);
    }
}

bool dk_container_name_check(const dk_containers *containers, rc_call *call, const char *name)
{
    if (!rc_name_valid(name))
        return dk_refuse(call, 400,
                         "Invalid container name (%s), only [a-zA-Z0-9][a-zA-Z0-9_.-] are allowed",
                         name);
    const dk_container *holder = rc_map_get(&containers->names, name);
    return !holder ||
           dk_refuse(call, 409,
                     "Conflict. The container name \"/%s\" is already in use by container \"%s\". "
                     "You have to remove (or rename) that container to be able to reuse that name.",
                     name, holder->id);
}

static void inherit_members(cJSON *config, const cJSON *defaults, const char *key)
{
    cJSON *own = dk_get(config, key);
    if (!own) {
        dk_copy(config, key, dk_get(defaults, key));
        return;
    }
    RC_JSON_EACH (item, dk_get(defaults, key)) {
        if (!rc_json_get(own, item->string))
            cJSON_AddItemToObject(own, item->string, cJSON_Duplicate(item, true));
    }
}

static void inherit_image(cJSON *config, const cJSON *defaults)
{
    if (!*dk_string(config, "User"))
        dk_copy(config, "User", dk_get(defaults, "User"));
    if (!*dk_string(config, "WorkingDir"))
        dk_copy(config, "WorkingDir", dk_get(defaults, "WorkingDir"));
    if (!*dk_string(config, "StopSignal"))
        dk_copy(config, "StopSignal", dk_get(defaults, "StopSignal"));
    if (cJSON_GetArraySize(dk_get(dk_get(config, "Healthcheck"), "Test")) == 0)
        cJSON_DeleteItemFromObject(dk_get(config, "Healthcheck"), "Test");
    inherit_members(config, defaults, "Healthcheck");
    inherit_members(config, defaults, "Labels");
    inherit_members(config, defaults, "ExposedPorts");
    inherit_members(config, defaults, "Volumes");
    if (dk_get(config, "Env"))
        dk_env_inherit(dk_get(config, "Env"), dk_get(defaults, "Env"));
    else
        dk_copy(config, "Env", dk_get(defaults, "Env"));

    cJSON *entrypoint = dk_get(config, "Entrypoint");
    if (cJSON_GetArraySize(entrypoint) == 0) {
        if (cJSON_GetArraySize(dk_get(config, "Cmd")) == 0)
            dk_copy(config, "Cmd", dk_get(defaults, "Cmd"));
        if (!entrypoint)
            dk_copy(config, "Entrypoint", dk_get(defaults, "Entrypoint"));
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
    RC_JSON_EACH (word, dk_get(self->config, "Cmd")) {
        cJSON *copy = cJSON_CreateString(word->valuestring);
        cJSON_AddItemToArray(self->argv, copy);
        if (!self->command)
            self->command = copy;
    }
    if (!passes_on)
        self->command = self->argv->child;
}

static dk_container *container_new(dk_containers *containers, cJSON *body)
{
    dk_container *self = rc_alloc(sizeof *self);
    self->store = containers;
    self->core = containers->core;
    self->config = body;
    self->host_config = cJSON_DetachItemFromObject(body, "HostConfig");
    if (!self->host_config)
        self->host_config = cJSON_CreateObject();
    rc_list_init(&self->waits);
    rc_list_init(&self->pid_guests);
    rc_list_init(&self->execs);
    rc_list_init(&self->ended_execs);
    dk_console_init(&self->console, self->core, dk_flag(body, "Tty"), true);
    return self;
}

static bool prepare(dk_container *self, rc_call *call, const char *name)
{
    dk_containers *containers = self->store;
    const char *image = dk_string(self->config, "Image");
    if (!*image)
        return dk_refuse(call, 400, "config cannot be empty in order to create a container");
    if (!dk_config_check(call, self->config, self->host_config))
        return false;
    self->image = dk_image_find(containers->images, call, image);
    if (!self->image)
        return false;
    self->image_user.id = self->id;
    dk_image_use(self->image, &self->image_user);
    inherit_image(self->config, self->image->config);
    /* What a world puts there has only the volumes that the world gives it. */
    if (self->hidden || (containers->core->origin != RC_MADE_BY_PROGRAM &&
                         !rc_json_get(self->image->spec, "volumes")))
        cJSON_DeleteItemFromObject(self->config, "Volumes");
    build_argv(self);
    if (!self->argv->child)
        return dk_refuse(call, 400, "no command specified");
    cJSON *networking = cJSON_DetachItemFromObject(self->config, "NetworkingConfig");
    const bool good = dk_endpoints_plan(self, call, dk_get(networking, "EndpointsConfig"));
    cJSON_Delete(networking);
    if (!good || (*name && !dk_container_name_check(containers, call, dk_name_bare(name))))
        return false;
    if (!dk_namespaces_plan(self, call) || !dk_mounts_plan(self, call))
        return false;
    if (dk_links_plan(self, call))
        return true;
    dk_mounts_leave_named(self, dk_seq(call));
    return false;
}

static void show_defaults(dk_container *self)
{
    cJSON *host_config = self->host_config;
    if (dk_behaves(self->core, NULL, DK_DEFAULT_IS_BRIDGE) &&
        strcmp(dk_string(host_config, "NetworkMode"), "default") == 0)
        dk_set(host_config, "NetworkMode", cJSON_CreateString("bridge"));
    if (dk_behaves(self->core, NULL, DK_NO_POLICY_IS_NO) &&
        !*dk_string(dk_get(host_config, "RestartPolicy"), "Name")) {
        cJSON *policy = cJSON_CreateObject();
        cJSON_AddStringToObject(policy, "Name", "no");
        cJSON_AddNumberToObject(policy, "MaximumRetryCount", 0);
        dk_set(host_config, "RestartPolicy", policy);
    }
    if (dk_behaves(self->core, NULL, DK_NAMES_HAVE_REGISTRY) && self->image->tags.count > 0) {
        const char *given = dk_string(self->config, "Image");
        char *normal = dk_image_by_id(self->store->images, given) == self->image
                           ? rc_strdup(self->image->tags.items[0])
                           : rc_reference_normal(given);
        char *full = rc_format("%s%s", dk_image_name_lead(self->core, normal), normal);
        dk_set(self->config, "Image", cJSON_CreateString(full));
        free(full);
        free(normal);
    }
}

/* Frees it on failure. */
static dk_container *create(dk_container *self, rc_call *call, const char *name, const char *id,
                            uint64_t seq)
{
    dk_containers *containers = self->store;
    if (!prepare(self, call, name)) {
        dk_container_free(self);
        return NULL;
    }
    if (*id)
        memcpy(self->id, id, RC_ID_LENGTH);
    else
        dk_id_make(self->id, &containers->core->random);
    self->name = *name ? rc_strdup(dk_name_bare(name)) : make_name(containers);
    self->created = dk_clock_now(&containers->core->clock);
    if (!dk_behaves(containers->core, call, DK_CREATE_TAKES_AUTO_REMOVE))
        cJSON_DeleteItemFromObject(self->host_config, "AutoRemove");
    show_defaults(self);
    self->auto_remove = dk_flag(self->host_config, "AutoRemove");
    if (!*dk_string(self->config, "Hostname")) {
        char hostname[DK_SHORT_ID + 1] = "";
        dk_set(self->config, "Hostname",
               cJSON_CreateString(memcpy(hostname, self->id, DK_SHORT_ID)));
    }
    rc_list_append(&containers->list, &self->link);
    rc_index_add(&containers->ids, self);
    rc_map_put(&containers->names, self->name, self);
    self->resource = rc_ledger_made(containers->core->ledger,
                                    &(rc_birth){.kind = RC_RESOURCE_CONTAINER,
                                                .origin = containers->core->origin,
                                                .id = self->id,
                                                .name = self->name,
                                                .labels = dk_get(self->config, "Labels"),
                                                .auto_remove = self->auto_remove,
                                                .seq = seq});
    dk_mounts_create(self, seq);
    dk_container_event(self, "create", NULL);
    return self;
}

dk_container *dk_container_create(dk_containers *containers, rc_call *call, cJSON *body,
                                  const char *name, const char *id)
{
    return create(container_new(containers, body), call, name, id, dk_seq(call));
}

dk_container *dk_container_create_for(dk_containers *containers, cJSON *body, uint64_t seq)
{
    dk_container *self = container_new(containers, body);
    self->from_world = true;
    self->hidden = dk_behaves(self->core, NULL, DK_STEPS_ARE_HIDDEN);
    return create(self, NULL, "", "", seq);
}

void dk_serve_create(dk_containers *containers, rc_call *call)
{
    cJSON *body = dk_body(call, dk_create_fields);
    const dk_container *container =
        body ? dk_container_create(containers, call, body, dk_param(call, "name"), "") : NULL;
    if (!container)
        return;
    rc_call_set_container(call, container->id);
    dk_reply(call, 201, "{'Id':'%s','Warnings':[]}", container->id);
}
