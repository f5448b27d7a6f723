#include "docker/volume.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "docker/body.h"
#include "docker/events.h"
#include "docker/query.h"
#include "docker/reply.h"
#include "docker/routes.h"

#define ANONYMOUS_LABEL "com.docker.volume.anonymous"

static void announce(dk_engine *engine, const dk_volume *volume, const char *action)
{
    rc_buf attributes = DK_TEXT;
    dk_put(&attributes, "'driver':'local'");
    dk_event(engine, "volume", action, volume->name, &attributes);
}

dk_volume *dk_volume_provide(dk_engine *engine, const char *name, const cJSON *labels,
                             const cJSON *options, uint64_t seq)
{
    dk_volume *volume = rc_map_get(&engine->volume_names, name);
    if (volume)
        return volume;
    dk_id id;
    dk_id_make(id, &engine->random);
    volume = rc_alloc(sizeof *volume);
    volume->anonymous = !*name;
    volume->name = rc_strdup(*name ? name : id);
    volume->labels = cJSON_Duplicate(labels, true);
    volume->options = cJSON_Duplicate(options, true);
    volume->created = dk_now();
    if (volume->anonymous && engine->api_max >= 42) {
        volume->labels = volume->labels ? volume->labels : cJSON_CreateObject();
        rc_json_set(volume->labels, ANONYMOUS_LABEL, cJSON_CreateString(""));
    }
    rc_list_append(&engine->volumes, &volume->link);
    rc_map_put(&engine->volume_names, volume->name, volume);
    volume->resource = rc_ledger_made(engine->ledger, &(rc_birth){.kind = RC_RESOURCE_VOLUME,
                                                                  .origin = engine->origin,
                                                                  .id = volume->name,
                                                                  .name = volume->name,
                                                                  .labels = volume->labels,
                                                                  .anonymous = volume->anonymous,
                                                                  .seq = seq});
    announce(engine, volume, "create");
    return volume;
}

bool dk_volume_check(rc_call *call, const char *name, const char *driver)
{
    if (*driver && strcmp(driver, "local") != 0)
        return dk_refuse(call, 404,
                         "create %s: error looking up volume plugin %s: plugin \"%s\" not found",
                         name, driver, driver);
    return !*name || dk_name_valid(name) ||
           dk_refuse(call, 400,
                     "create %s: \"%s\" includes invalid characters for a local volume name, only "
                     "\"" DK_NAME_PATTERN "\" are allowed",
                     name, name);
}

static void volume_free(void *item)
{
    dk_volume *volume = item;
    rc_list_remove(&volume->link);
    cJSON_Delete(volume->labels);
    cJSON_Delete(volume->options);
    free(volume->name);
    free(volume);
}

void dk_volume_remove(dk_engine *engine, dk_volume *volume, uint64_t seq)
{
    rc_ledger_gone(engine->ledger, volume->resource, seq);
    announce(engine, volume, "destroy");
    rc_map_remove(&engine->volume_names, volume->name);
    volume_free(volume);
}

void dk_volumes_free(dk_engine *engine)
{
    rc_map_free(&engine->volume_names, volume_free);
}

static void put_volume(rc_buf *out, const dk_volume *volume)
{
    char created[DK_TIME_SIZE];
    dk_time_format(created, volume->created);
    *strchrnul(created, '.') = '\0';
    dk_put(out,
           "%,{'CreatedAt':'%sZ','Driver':'local','Labels':%j,'Mountpoint':'" DK_VOLUME_PATH
           "','Name':%q,'Options':%j,'Scope':'local'}",
           created, volume->labels, volume->name, volume->name, volume->options);
}

static void send_volume(rc_call *call, int status, const dk_volume *volume)
{
    rc_buf out = DK_TEXT;
    put_volume(&out, volume);
    dk_send(call, status, &out);
}

void dk_serve_volume_create(dk_engine *engine, rc_call *call)
{
    static const dk_field fields[] = {{"Name", DK_STRING, NULL},
                                      {"Driver", DK_STRING, NULL},
                                      {"DriverOpts", DK_LABELS, NULL},
                                      {"Labels", DK_LABELS, NULL},
                                      {0}};
    cJSON *body = dk_body(call, fields);
    const char *name = dk_string(body, "Name");
    if (body && dk_volume_check(call, name, dk_string(body, "Driver")))
        send_volume(call, 201,
                    dk_volume_provide(engine, name, dk_get(body, "Labels"),
                                      dk_get(body, "DriverOpts"), rc_call_seq(call)));
    cJSON_Delete(body);
}

static dk_volume *find(const dk_engine *engine, rc_call *call)
{
    dk_volume *volume = rc_map_get(&engine->volume_names, rc_call_target(call));
    if (!volume)
        dk_refuse(call, 404, "get %s: no such volume", rc_call_target(call));
    return volume;
}

void dk_serve_volume_inspect(dk_engine *engine, rc_call *call)
{
    const dk_volume *volume = find(engine, call);
    if (volume)
        send_volume(call, 200, volume);
}

static void refuse_in_use(const dk_engine *engine, rc_call *call, const dk_volume *volume)
{
    rc_buf users = RC_BUF(4 * RC_KIB);
    for (rc_link *link = engine->containers.next; link != &engine->containers; link = link->next) {
        const dk_container *container = RC_OWNER(link, dk_container, link);
        const dk_mount *mount;
        RC_EACH (i, mount, &container->mounts) {
            if (mount->volume == volume)
                rc_buf_printf(&users, "%s%s", users.length ? ", " : "", container->id);
        }
    }
    dk_refuse(call, 409, "remove %s: volume is in use - [%s]", volume->name, rc_buf_text(&users));
    rc_buf_free(&users);
}

void dk_serve_volume_delete(dk_engine *engine, rc_call *call)
{
    if (dk_param_flag(call, "force") && !rc_map_get(&engine->volume_names, rc_call_target(call))) {
        dk_send_empty(call, 204);
        return;
    }
    dk_volume *volume = find(engine, call);
    if (volume && volume->users > 0) {
        refuse_in_use(engine, call, volume);
    } else if (volume) {
        dk_volume_remove(engine, volume, rc_call_seq(call));
        dk_send_empty(call, 204);
    }
}

void dk_serve_volume_list(dk_engine *engine, rc_call *call)
{
    dk_filters filters;
    int dangling;
    if (!dk_query_filters(&filters, engine, call, " dangling driver label name ", "dangling",
                          &dangling))
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'Volumes':[");
    for (rc_link *link = engine->volumes.next; link != &engine->volumes; link = link->next) {
        const dk_volume *volume = RC_OWNER(link, dk_volume, link);
        if (dangling != (volume->users > 0) && dk_filters_exact(&filters, "driver", "local") &&
            dk_filters_search(&filters, "name", volume->name) &&
            dk_filters_labels(&filters, "label", volume->labels))
            put_volume(&out, volume);
    }
    dk_put(&out, "],'Warnings':null}");
    dk_filters_free(&filters);
    dk_send(call, 200, &out);
}

void dk_serve_volume_prune(dk_engine *engine, rc_call *call)
{
    const char *known = engine->api_max >= 42 ? " all label label! " : " label label! ";
    dk_prune prune;
    rc_error error;
    int all;
    if (!dk_query_prune(&prune, engine, call, known))
        return;
    if (!dk_filters_bool(&all, &prune.filters, "all", &error)) {
        dk_filters_free(&prune.filters);
        dk_refuse(call, 400, "%s", error.text);
        return;
    }
    const bool named_too = all == 1 || dk_api(engine, call) < 42;
    rc_buf names = DK_TEXT;
    for (rc_link *link = engine->volumes.next, *next; link != &engine->volumes; link = next) {
        next = link->next;
        dk_volume *volume = RC_OWNER(link, dk_volume, link);
        /* A volume with options is mounted from elsewhere, and no prune takes it. */
        if (volume->users == 0 && cJSON_GetArraySize(volume->options) == 0 &&
            (named_too || rc_json_get(volume->labels, ANONYMOUS_LABEL)) &&
            dk_prune_takes(&prune, volume->labels, volume->created)) {
            dk_put(&names, "%,%q", volume->name);
            dk_volume_remove(engine, volume, rc_call_seq(call));
        }
    }
    dk_filters_free(&prune.filters);
    dk_send_pruned(engine, call, "volume", "VolumesDeleted", &names);
}
