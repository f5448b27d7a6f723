/* A container's mounts come from VolumesFrom, Binds, Mounts and Volumes. Where two have one target,
 * Binds and Mounts win over VolumesFrom, and all win over Volumes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "docker/container/internal.h"

static const char bind_type[] = "bind";
static const char volume_type[] = "volume";
static const char tmpfs_type[] = "tmpfs";
static const char image_type[] = "image";

/* Until it is created, a volume's mount has the volume's name as its source. */
typedef struct planned {
    dk_mount mount;
    bool inherited;
    const cJSON *options; /* VolumeOptions */
} planned;

static void mount_free(void *item)
{
    dk_mount *mount = item;
    rc_list_remove(&mount->user.link);
    free(mount->source);
    free(mount->target);
    free(mount->mode);
    free(mount);
}

static planned *mount_at(const dk_container *container, const char *target)
{
    RC_EACH (i, planned *, plan, &container->mounts) {
        if (strcmp(plan->mount.target, target) == 0)
            return plan;
    }
    return NULL;
}

static planned *add(dk_container *container, rc_call *call, const char *type, const char *source,
                    const char *target)
{
    if (!rc_mount_target_valid(target)) {
        dk_refuse(
            call, 400,
            "invalid mount config for type \"%s\": invalid mount path: '%s' must be absolute, "
            "and cannot be '/'",
            type, target);
        return NULL;
    }
    char *clean = rc_path_clean(target);
    planned *plan = mount_at(container, clean);
    if (plan && !plan->inherited) {
        dk_refuse(call, 400, "Duplicate mount point: %s", clean);
        free(clean);
        return NULL;
    }
    if (plan) {
        rc_vec_remove(&container->mounts, plan);
        mount_free(plan);
    }
    plan = rc_alloc(sizeof *plan);
    plan->mount = (dk_mount){
        .type = type, .source = rc_strdup(source), .target = clean, .named = *source != '\0'};
    rc_vec_push(&container->mounts, plan);
    return plan;
}

static bool plan_inherited(dk_container *container, rc_call *call, const char *text)
{
    const char *mode = strchrnul(text, ':');
    char *name = rc_strndup(text, (size_t)(mode - text));
    const dk_container *other = dk_container_find(container->store, NULL, name);
    free(name);
    if (!other)
        return dk_refuse(call, 400, "No such container: %.*s", (int)(mode - text), text);
    RC_EACH (i, const dk_mount *, theirs, &other->mounts) {
        const char *source = theirs->volume ? theirs->volume->name : theirs->source;
        planned *plan = add(container, call, theirs->type, source, theirs->target);
        if (!plan)
            return false;
        plan->inherited = true;
        plan->mount.named = theirs->named;
        plan->mount.read_only = theirs->read_only || strcmp(mode, ":ro") == 0;
    }
    return true;
}

/* Reads a list such as "ro,z". */
static bool read_mode(bool *read_only, const char *mode)
{
    static const char known[] = ",ro,rw,z,Z,nocopy,shared,rshared,slave,rslave,private,rprivate,"
                                "consistent,cached,delegated,";
    bool valid = true;
    for (size_t length; valid && *mode; mode += length + (mode[length] == ',')) {
        length = strcspn(mode, ",");
        char *word = rc_format(",%.*s,", (int)length, mode);
        valid = strstr(known, word) != NULL;
        *read_only |= strcmp(word, ",ro,") == 0;
        free(word);
    }
    return valid;
}

/* "/target", "source:/target" or "source:/target:mode". */
static bool plan_bind(dk_container *container, rc_call *call, const char *text)
{
    char *copy = rc_strdup(text);
    char *rest = copy;
    const char *source = strchr(text, ':') ? strsep(&rest, ":") : "";
    const char *target = strsep(&rest, ":");
    const char *mode = rest ? rest : "";
    const bool is_bind = *source == '/';
    bool read_only = false;
    planned *plan = NULL;
    if (*text == ':' || !rc_mount_target_valid(target) || !read_mode(&read_only, mode))
        dk_refuse(call, 500, "invalid volume specification: '%s'", text);
    else if (is_bind ||
             dk_volume_check(call, source, dk_string(container->host_config, "VolumeDriver")))
        plan = add(container, call, is_bind ? bind_type : volume_type, source, target);
    if (plan) {
        plan->mount.mode = rc_strdup(!*mode && !is_bind && *source ? "z" : mode);
        plan->mount.read_only = read_only;
    }
    free(copy);
    return plan != NULL;
}

static bool plan_mount(dk_container *container, rc_call *call, cJSON *spec)
{
    static const dk_field fields[] = {
        {"Type", DK_STRING, NULL},          {"Source", DK_STRING, NULL},
        {"Target", DK_STRING, NULL},        {"ReadOnly", DK_BOOL, NULL},
        {"Consistency", DK_STRING, NULL},   {"BindOptions", DK_OBJECT, NULL},
        {"VolumeOptions", DK_OBJECT, NULL}, {"TmpfsOptions", DK_OBJECT, NULL},
        {"ImageOptions", DK_OBJECT, NULL},  {0}};
    static const dk_field option_fields[] = {{"NoCopy", DK_BOOL, NULL},
                                             {"Labels", DK_LABELS, NULL},
                                             {"Subpath", DK_STRING, NULL},
                                             {"DriverConfig", DK_OBJECT, NULL},
                                             {0}};
    if (!dk_fields_check(call, spec, fields) ||
        !dk_fields_check(call, dk_get(spec, "VolumeOptions"), option_fields))
        return false;
    const cJSON *options = dk_get(spec, "VolumeOptions");
    const char *name = dk_string(spec, "Type");
    const char *source = dk_string(spec, "Source");
    const char *const types[] = {bind_type, volume_type, tmpfs_type, image_type};
    const char *type = NULL;
    for (size_t i = 0; i < RC_COUNT(types) && !type; i++)
        type = strcmp(name, types[i]) == 0 ? types[i] : NULL;
    if (strcmp(name, "cluster") == 0) {
        dk_unsupported(call, "a mount of a swarm's cluster volume");
        return false;
    }
    const char *problem = NULL;
    if (!type || (type == image_type && !dk_behaves(container->core, call, DK_MOUNTS_IMAGES)))
        problem = "mount type unknown";
    else if (type == tmpfs_type && *source)
        problem = "field Source must not be specified";
    else if (type == volume_type && !*source && dk_flag(spec, "ReadOnly") &&
             !dk_behaves(container->core, call, DK_ANONYMOUS_MAY_BE_READ_ONLY))
        problem = "must not set ReadOnly mode when using anonymous volumes";
    else if (type == image_type && !*source)
        problem = "field Source must not be empty";
    else if (type == bind_type && *source != '/')
        problem = "mount path must be absolute";
    else if (type == bind_type && access(source, F_OK) != 0 && errno != EACCES &&
             !dk_flag(dk_get(spec, "BindOptions"), "CreateMountpoint") &&
             !dk_behaves(container->core, call, DK_BIND_NEEDS_NO_SOURCE))
        problem = "bind source path does not exist";
    if (problem)
        return dk_refuse(call, 400, "invalid mount config for type \"%s\": %s: %s", name, problem,
                         source);
    if (type == volume_type &&
        !dk_volume_check(call, source, dk_string(dk_get(options, "DriverConfig"), "Name")))
        return false;
    if (type == image_type && !dk_image_find(container->store->images, call, source))
        return false;
    planned *plan = add(container, call, type, source, dk_string(spec, "Target"));
    if (plan) {
        plan->options = options;
        plan->mount.mode = rc_strdup(type == volume_type ? "z" : "");
        plan->mount.read_only = type == image_type || dk_flag(spec, "ReadOnly");
    }
    return plan != NULL;
}

bool dk_mounts_plan(dk_container *container, rc_call *call)
{
    const cJSON *host_config = container->host_config;
    bool good = true;
    cJSON *item;
    cJSON_ArrayForEach (item, dk_get(host_config, "VolumesFrom"))
        good = good && plan_inherited(container, call, item->valuestring);
    cJSON_ArrayForEach (item, dk_get(host_config, "Binds"))
        good = good && plan_bind(container, call, item->valuestring);
    cJSON_ArrayForEach (item, dk_get(host_config, "Mounts"))
        good = good && plan_mount(container, call, item);
    cJSON_ArrayForEach (item, dk_get(container->config, "Volumes")) {
        char *clean = rc_path_clean(item->string);
        if (good && !mount_at(container, clean) &&
            !cJSON_GetObjectItemCaseSensitive(dk_get(host_config, "Tmpfs"), clean))
            good = add(container, call, volume_type, "", clean) != NULL;
        free(clean);
    }
    return good;
}

static dk_volume *ensure(const dk_container *container, const planned *plan, uint64_t seq)
{
    const bool unlabelled = dk_behaves(container->core, NULL, DK_MOUNT_DROPS_LABELS);
    return dk_volume_ensure(container->store->volumes, plan->mount.source,
                            unlabelled ? NULL : dk_get(plan->options, "Labels"),
                            dk_get(dk_get(plan->options, "DriverConfig"), "Options"), seq);
}

void dk_mounts_leave_named(const dk_container *container, uint64_t seq)
{
    RC_EACH (i, const planned *, plan, &container->mounts) {
        if (plan->mount.type == volume_type && plan->mount.named)
            ensure(container, plan, seq);
    }
}

void dk_mounts_create(dk_container *container, uint64_t seq)
{
    RC_EACH (i, planned *, plan, &container->mounts) {
        if (plan->mount.type != volume_type)
            continue;
        dk_volume *volume = ensure(container, plan, seq);
        plan->mount.volume = volume;
        if (dk_behaves(container->core, NULL, DK_ANONYMOUS_STAYS_ANONYMOUS))
            plan->mount.named = !volume->anonymous;
        plan->mount.user.id = container->id;
        rc_list_append(&volume->users, &plan->mount.user.link);
        rc_ledger_uses(container->core->ledger, container->resource, volume->resource, true);
    }
}

void dk_mounts_event(const dk_container *container, bool mounted)
{
    RC_EACH (i, const dk_mount *, mount, &container->mounts) {
        if (mount->volume && mounted)
            dk_event(container->core, "volume", "mount", mount->volume->name,
                     "'container':'%s','driver':'local','destination':%q,'propagation':'',"
                     "'read/write':'%b'",
                     container->id, mount->target, !mount->read_only);
        else if (mount->volume)
            dk_event(container->core, "volume", "unmount", mount->volume->name,
                     "'container':'%s','driver':'local'", container->id);
    }
}

void dk_mounts_release(dk_container *container, uint64_t seq, bool with_volumes)
{
    RC_EACH (i, dk_mount *, mount, &container->mounts) {
        rc_list_remove(&mount->user.link);
        if (mount->volume && rc_list_empty(&mount->volume->users) && with_volumes && !mount->named)
            dk_volume_remove(container->store->volumes, mount->volume, seq);
        mount->volume = NULL;
    }
}

void dk_mounts_free(dk_container *container)
{
    rc_vec_free(&container->mounts, mount_free);
}

void dk_mounts_put(rc_buf *out, const dk_container *container)
{
    dk_put(out, "[");
    RC_EACH (i, const dk_mount *, mount, &container->mounts) {
        dk_put(out, "%,{'Type':'%s',", mount->type);
        if (mount->volume)
            dk_put(out, "'Name':%q,'Source':'" DK_VOLUME_PATH "','Driver':'local',",
                   mount->volume->name, mount->volume->name);
        else
            dk_put(out, "'Source':%q,", mount->source);
        dk_put(out, "'Destination':%q,'Mode':%q,'RW':%b,'Propagation':%q}", mount->target,
               mount->mode, !mount->read_only, mount->type == bind_type ? "rprivate" : "");
    }
    dk_put(out, "]");
}
