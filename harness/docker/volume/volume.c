#include "docker/volume/volume.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS_LABEL "com.docker.volume.anonymous"

dk_volume *dk_volume_ensure(dk_volumes *volumes, const char *name, const cJSON *labels,
                            const cJSON *options, uint64_t seq)
{
    dk_volume *volume = rc_map_get(&volumes->names, name);
    if (volume)
        return volume;
    dk_id id;
    dk_id_make(id, &volumes->core->random);
    volume = rc_alloc(sizeof *volume);
    rc_list_init(&volume->users);
    volume->anonymous = !*name;
    volume->name = rc_strdup(*name ? name : id);
    volume->labels = cJSON_Duplicate(labels, true);
    volume->options = cJSON_Duplicate(options, true);
    volume->created = dk_clock_now(&volumes->core->clock);
    if (volume->anonymous && dk_behaves(volumes->core, NULL, DK_ANONYMOUS_IS_LABELLED)) {
        volume->labels = volume->labels ? volume->labels : cJSON_CreateObject();
        rc_json_set(volume->labels, ANONYMOUS_LABEL, cJSON_CreateString(""));
    }
    if (dk_behaves(volumes->core, NULL, DK_VOLUMES_HAVE_OBJECTS)) {
        volume->labels = volume->labels ? volume->labels : cJSON_CreateObject();
        volume->options = volume->options ? volume->options : cJSON_CreateObject();
    }
    rc_list_append(&volumes->list, &volume->link);
    rc_map_put(&volumes->names, volume->name, volume);
    volume->resource =
        rc_ledger_made(volumes->core->ledger, &(rc_birth){.kind = RC_RESOURCE_VOLUME,
                                                          .origin = volumes->core->origin,
                                                          .id = volume->name,
                                                          .name = volume->name,
                                                          .labels = volume->labels,
                                                          .anonymous = volume->anonymous,
                                                          .seq = seq});
    dk_event(volumes->core, "volume", "create", volume->name, "'driver':'local'");
    return volume;
}

bool dk_volume_check(rc_call *call, const char *name, const char *driver)
{
    if (*driver && strcmp(driver, "local") != 0) {
        dk_note_lack(call, "the volume driver %s", driver);
        return dk_refuse(call, 404,
                         "create %s: error looking up volume plugin %s: plugin \"%s\" not found",
                         name, driver, driver);
    }
    return !*name || rc_name_valid(name) ||
           dk_refuse(call, 400,
                     "create %s: \"%s\" includes invalid characters for a local volume name, only "
                     "\"" RC_NAME_PATTERN "\" are allowed",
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

void dk_volume_remove(dk_volumes *volumes, dk_volume *volume, uint64_t seq)
{
    assert(rc_list_empty(&volume->users));
    rc_ledger_gone(volumes->core->ledger, volume->resource, seq);
    dk_event(volumes->core, "volume", "destroy", volume->name, "'driver':'local'");
    rc_map_remove(&volumes->names, volume->name);
    volume_free(volume);
}

void dk_volumes_free(dk_volumes *volumes)
{
    rc_map_free(&volumes->names, volume_free);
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

void dk_serve_volume_create(dk_volumes *volumes, rc_call *call)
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
                    dk_volume_ensure(volumes, name, dk_get(body, "Labels"),
                                     dk_get(body, "DriverOpts"), rc_call_seq(call)));
    cJSON_Delete(body);
}

static dk_volume *find(const dk_volumes *volumes, rc_call *call)
{
    dk_volume *volume = rc_map_get(&volumes->names, rc_call_target(call));
    if (!volume)
        dk_refuse(call, 404, "get %s: no such volume", rc_call_target(call));
    return volume;
}

void dk_serve_volume_inspect(dk_volumes *volumes, rc_call *call)
{
    const dk_volume *volume = find(volumes, call);
    if (volume)
        send_volume(call, 200, volume);
}

static void refuse_in_use(rc_call *call, const dk_volume *volume)
{
    rc_buf users = RC_BUF(4 * RC_KIB);
    RC_LIST_EACH (dk_user, each, &volume->users, link)
        rc_buf_printf(&users, "%s%s", users.length ? ", " : "", each->id);
    dk_refuse(call, 409, "remove %s: volume is in use - [%s]", volume->name, rc_buf_text(&users));
    rc_buf_free(&users);
}

void dk_serve_volume_delete(dk_volumes *volumes, rc_call *call)
{
    if (dk_param_flag(call, "force") && !rc_map_get(&volumes->names, rc_call_target(call))) {
        dk_send_empty(call, 204);
        return;
    }
    dk_volume *volume = find(volumes, call);
    if (volume && !rc_list_empty(&volume->users)) {
        refuse_in_use(call, volume);
    } else if (volume) {
        dk_volume_remove(volumes, volume, rc_call_seq(call));
        dk_send_empty(call, 204);
    }
}

/* For a list or a prune. A key that is not used fits. */
static bool fits(const dk_volumes *volumes, const dk_filters *filters, const dk_volume *volume)
{
    const bool excluded = dk_filters_value(filters, "label!", 0) &&
                          dk_filters_labels(filters, "label!", volume->labels);
    const struct {
        const char *key;
        bool fits;
    } tests[] = {
        {"dangling", !dk_filters_value(filters, "dangling", 0) ||
                         dk_flag_fits(filters, rc_list_empty(&volume->users))},
        {"driver", dk_filters_exact(filters, "driver", "local")},
        {"name", dk_filters_search(filters, "name", volume->name)},
        {"label", dk_filters_labels(filters, "label", volume->labels)},
        {"label!", !excluded},
        {"until", !dk_filters_value(filters, "until", 0) || volume->created <= filters->until},
    };
    bool all = true;
    bool any = false;
    for (size_t i = 0; i < RC_COUNT(tests); i++) {
        all = all && tests[i].fits;
        any = any || (tests[i].fits && dk_filters_value(filters, tests[i].key, 0));
    }
    return all || (any && dk_behaves(volumes->core, NULL, DK_ANY_VOLUME_FILTER_FITS));
}

void dk_serve_volume_list(dk_volumes *volumes, rc_call *call)
{
    dk_filters filters;
    if (!dk_filters_read(&filters, volumes->core, call, " dangling driver label name ", "dangling"))
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'Volumes':[");
    RC_LIST_EACH (const dk_volume, volume, &volumes->list, link) {
        if (fits(volumes, &filters, volume))
            put_volume(&out, volume);
    }
    dk_put(&out, "],'Warnings':null}");
    dk_send_filtered(call, &filters, &out);
}

void dk_serve_volume_prune(dk_volumes *volumes, rc_call *call)
{
    const char *known = " label label! ";
    if (dk_behaves(volumes->core, call, DK_PRUNE_KNOWS_ALL))
        known = " all label label! ";
    else if (dk_behaves(volumes->core, call, DK_PODMAN_FILTERS))
        known = " label label! until ";
    dk_filters prune;
    if (!dk_prune_read(&prune, volumes->core, call, known))
        return;
    const bool named_too = prune.flag == 1 || dk_behaves(volumes->core, call, DK_PRUNE_TAKES_NAMED);
    rc_buf names = DK_TEXT;
    RC_LIST_EACH_SAFE (dk_volume, volume, next, &volumes->list, link) {
        /* A volume with options is mounted from elsewhere. */
        const bool spared = cJSON_GetArraySize(volume->options) > 0 &&
                            !dk_behaves(volumes->core, call, DK_PRUNE_TAKES_REMOTE);
        if (rc_list_empty(&volume->users) && !spared &&
            (named_too || rc_json_get(volume->labels, ANONYMOUS_LABEL)) &&
            fits(volumes, &prune, volume)) {
            dk_put(&names, "%,%q", volume->name);
            dk_volume_remove(volumes, volume, rc_call_seq(call));
        }
    }
    dk_filters_free(&prune);
    dk_send_pruned(volumes->core, call, "volume", "VolumesDeleted", &names);
}
