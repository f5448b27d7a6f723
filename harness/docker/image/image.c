#include "docker/image/image.h"

#include <stdlib.h>
#include <string.h>

#include "ledger/tags.h"
#include "scenario/common_images.h"

#define CREATED INT64_C(1735689600)
#define ID_LEAD "sha256:"

const cJSON *dk_image_spec(const dk_images *images, const char *normal)
{
    RC_JSON_EACH (spec, rc_json_get(images->core->world, "images")) {
        if (rc_reference_fits(rc_json_string(spec, "name", ""), normal))
            return spec;
    }
    return NULL;
}

cJSON *dk_image_config_of(const cJSON *spec)
{
    static const char *const copied[][2] = {
        {"entrypoint", "Entrypoint"}, {"command", "Cmd"}, {"env", "Env"},
        {"workdir", "WorkingDir"},    {"user", "User"},   {"labels", "Labels"},
        {"stop_signal", "StopSignal"}};
    cJSON *config = cJSON_CreateObject();
    for (size_t i = 0; i < RC_COUNT(copied); i++)
        dk_copy(config, copied[i][1], rc_json_get(spec, copied[i][0]));
    if (!dk_get(config, "Cmd") && !dk_get(config, "Entrypoint"))
        cJSON_AddItemToArray(cJSON_AddArrayToObject(config, "Cmd"), cJSON_CreateString("/bin/sh"));
    cJSON *env =
        dk_get(config, "Env") ? dk_get(config, "Env") : cJSON_AddArrayToObject(config, "Env");
    if (!dk_env_get(env, "PATH", strlen("PATH")))
        rc_json_add_text(env, NULL, DK_DEFAULT_PATH);
    if (rc_json_get(spec, "health_check"))
        dk_copy(cJSON_AddObjectToObject(config, "Healthcheck"), "Test",
                rc_json_get(spec, "health_check"));
    const cJSON *ports = rc_json_get(spec, "ports");
    const cJSON *volumes = rc_json_get(spec, "volumes");
    cJSON *exposed = ports ? cJSON_AddObjectToObject(config, "ExposedPorts") : NULL;
    cJSON *paths = volumes ? cJSON_AddObjectToObject(config, "Volumes") : NULL;
    RC_JSON_EACH (item, ports) {
        char *key =
            rc_format("%s%s", item->valuestring, strchr(item->valuestring, '/') ? "" : "/tcp");
        rc_json_set(exposed, key, cJSON_CreateObject());
        free(key);
    }
    RC_JSON_EACH (item, volumes)
        rc_json_set(paths, item->valuestring, cJSON_CreateObject());
    return config;
}

void dk_image_untag(dk_images *images, const char *normal)
{
    dk_image *image = rc_map_remove(&images->tags, normal);
    rc_map_put(&images->absent, normal, images);
    for (size_t i = 0; image && i < image->tags.count; i++) {
        char *tag = image->tags.items[i];
        if (strcmp(tag, normal) == 0) {
            rc_vec_remove(&image->tags, tag);
            free(tag);
            return;
        }
    }
}

static void tag(dk_images *images, dk_image *image, const char *normal)
{
    if (rc_map_get(&images->tags, normal))
        dk_image_untag(images, normal);
    rc_map_remove(&images->absent, normal);
    rc_map_put(&images->tags, normal, image);
    rc_vec_push(&image->tags, rc_strdup(normal));
}

void dk_image_made(dk_images *images, dk_image *image, const char *normal, const rc_call *call)
{
    const dk_image *before = normal ? rc_map_get(&images->tags, normal) : NULL;
    rc_ledger_tag_changed(images->core->ledger,
                          &(rc_tag_change){normal ? normal : image->id, before ? before->id : NULL,
                                           image->id, dk_get(image->config, "Labels"),
                                           dk_seq(call)});
    if (!normal)
        return;
    rc_ledger_tag_forget(images->core->ledger, image->id);
    tag(images, image, normal);
}

dk_image *dk_image_add(dk_images *images, const char *id)
{
    dk_image *image = rc_alloc(sizeof *image);
    memcpy(image->id, id, RC_ID_LENGTH);
    image->created = CREATED * DK_SECOND;
    rc_list_init(&image->users);
    rc_list_append(&images->list, &image->link);
    rc_index_add(&images->ids, image);
    return image;
}

const cJSON *dk_image_common_entry(const dk_image *image)
{
    return cJSON_GetArrayItem(rc_json_get(image->common, "images"), 0);
}

/* The world's entry wins over the shipped one, key by key. */
static void describe(const dk_images *images, dk_image *image, const char *normal)
{
    image->spec = dk_image_spec(images, normal);
    if (rc_json_bool(images->core->world, "common_images", true))
        image->common = rc_common_world_of(normal);
    cJSON *both = image->common ? cJSON_Duplicate(dk_image_common_entry(image), true) : NULL;
    if (both && image->spec)
        both = rc_json_merge_patch(both, image->spec);
    image->config = dk_image_config_of(both ? both : image->spec);
    cJSON_Delete(both);
}

dk_image *dk_image_ensure(dk_images *images, const char *normal)
{
    /* A name always gives the same id. */
    uint64_t seed = 0;
    for (const char *letter = normal; *letter; letter++)
        seed = dk_random(&seed) ^ (unsigned char)*letter;
    dk_id id;
    dk_id_make(id, &seed);
    dk_image *image = rc_index_find(&images->ids, id, NULL);
    if (!image) {
        image = dk_image_add(images, id);
        describe(images, image, normal);
    }
    tag(images, image, normal);
    return image;
}

dk_image *dk_image_by_id(const dk_images *images, const char *reference)
{
    reference += rc_starts_with(reference, ID_LEAD) ? strlen(ID_LEAD) : 0;
    return rc_index_find(&images->ids, reference, NULL);
}

dk_image *dk_image_peek(const dk_images *images, const char *reference)
{
    dk_image *image = rc_map_get(&images->tags, reference);
    char *normal = image ? NULL : rc_reference_normal(reference);
    if (normal)
        image = rc_map_get(&images->tags, normal);
    free(normal);
    return image ? image : dk_image_by_id(images, reference);
}

dk_image *dk_image_find(dk_images *images, rc_call *call, const char *reference)
{
    dk_image *image = dk_image_peek(images, reference);
    if (image)
        return image;
    const bool is_id = rc_starts_with(reference, ID_LEAD) ||
                       (rc_is_hex(reference) && strlen(reference) >= DK_SHORT_ID);
    char *normal = rc_reference_normal(reference);
    if (!normal)
        dk_refuse(call, 400, "invalid reference format");
    else if (is_id || rc_map_get(&images->absent, normal) ||
             rc_json_bool(dk_image_spec(images, normal), "missing", false))
        dk_refuse(call, 404, "No such image: %s", is_id ? reference : normal);
    else
        image = dk_image_ensure(images, normal);
    free(normal);
    return image;
}

bool dk_image_fits(const dk_image *image, const char *glob)
{
    RC_EACH (i, const char *, name, &image->tags) {
        if (rc_reference_fits(glob, name))
            return true;
    }
    return false;
}

void dk_images_init(dk_images *images, dk_core *core)
{
    images->core = core;
    rc_list_init(&images->list);
    rc_list_init(&images->pulls);
    RC_JSON_EACH (spec, rc_json_get(images->core->world, "images")) {
        const char *name = rc_json_string(spec, "name", "");
        if (!rc_is_glob(name))
            dk_image_find(images, NULL, name);
    }
}

static void free_if_unused(dk_image *image)
{
    if (!image->deleted || image->user_count > 0)
        return;
    rc_vec_free(&image->tags, free);
    rc_vec_free(&image->base_names, free);
    cJSON_Delete(image->config);
    cJSON_Delete(image->own_spec);
    cJSON_Delete(image->common);
    free(image->base_program);
    free(image);
}

void dk_image_use(dk_image *image, dk_user *user)
{
    rc_list_append(&image->users, &user->link);
    image->user_count++;
}

void dk_image_release(dk_image *image, dk_user *user)
{
    rc_list_remove(&user->link);
    image->user_count--;
    free_if_unused(image);
}

void dk_image_discard(dk_images *images, dk_image *image)
{
    rc_list_remove(&image->link);
    rc_index_remove(&images->ids, image);
    image->deleted = true;
    free_if_unused(image);
}

void dk_images_free(dk_images *images)
{
    dk_pulls_abort(images);
    for (rc_link *link; (link = rc_list_shift(&images->list));)
        dk_image_discard(images, RC_OWNER(link, dk_image, link));
    rc_map_free(&images->tags, NULL);
    rc_map_free(&images->absent, NULL);
    for (size_t i = 0; i < DK_MISSES_KEPT; i++)
        free(images->misses[i]);
}

void dk_image_event(dk_images *images, const char *action, const char *id, const char *name)
{
    char *full = rc_format(rc_is_hex(id) ? ID_LEAD "%s" : "%s", id);
    dk_event(images->core, "image", action, full, "'name':%q", name ? name : full);
    free(full);
}

const char *dk_image_name_lead(const dk_core *core, const char *normal)
{
    const size_t first = strcspn(normal, "/");
    if (!dk_behaves(core, NULL, DK_NAMES_HAVE_REGISTRY))
        return "";
    if (!normal[first])
        return "docker.io/library/";
    return strcspn(normal, ".:") < first || rc_starts_with(normal, "localhost/") ? ""
                                                                                 : "docker.io/";
}

static void put_names(rc_buf *out, const dk_core *core, const dk_image *image)
{
    dk_put(out, "'Id':'" ID_LEAD "%s'", image->id);
    for (int digests = 0; digests < 2; digests++) {
        dk_put(out, digests ? ",'RepoDigests':[" : ",'RepoTags':[");
        RC_EACH (i, const char *, name, &image->tags) {
            if ((strchr(name, '@') != NULL) == digests)
                dk_put(out, "%,'%s%e'", dk_image_name_lead(core, name), name);
        }
        dk_put(out, "]");
    }
}

void dk_images_note_miss(dk_images *images, const char *name)
{
    char **slot = &images->misses[images->miss_count++ % DK_MISSES_KEPT];
    free(*slot);
    *slot = rc_strdup(name);
}

static bool take_miss(dk_images *images, const char *name)
{
    for (size_t i = 0; i < DK_MISSES_KEPT; i++) {
        if (images->misses[i] && strcmp(images->misses[i], name) == 0) {
            free(images->misses[i]);
            images->misses[i] = NULL;
            return true;
        }
    }
    return false;
}

void dk_serve_image_inspect(dk_images *images, rc_call *call)
{
    const char *target = rc_call_target(call);
    if (take_miss(images, target) && !dk_image_peek(images, target)) {
        dk_refuse(call, 404, "No such image: %s", target);
        return;
    }
    const dk_image *image = dk_image_find(images, call, target);
    if (!image)
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "{");
    put_names(&out, images->core, image);
    dk_put(&out, ",'Parent':'','Comment':'','Created':%t,'DockerVersion':'','Author':'','Config':",
           image->created);
    dk_put_fields(&out, image->config, dk_create_fields);
    dk_put(&out,
           ",'Architecture':%q,'Os':'linux','Size':%d,'VirtualSize':%d,'GraphDriver':{'Data':{},"
           "'Name':'overlay2'},'RootFS':{'Type':'layers','Layers':['" ID_LEAD "%s']},"
           "'Metadata':{'LastTagTime':%t}}",
           dk_architecture(), DK_IMAGE_SIZE, DK_IMAGE_SIZE, image->id, INT64_C(0));
    dk_send(call, 200, &out);
}

void dk_serve_image_history(dk_images *images, rc_call *call)
{
    const dk_image *image = dk_image_find(images, call, rc_call_target(call));
    if (!image)
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out,
           "[{'Id':'" ID_LEAD "%s','Created':%l,'CreatedBy':'','Comment':'','Size':%d,'Tags':[",
           image->id, image->created / DK_SECOND, DK_IMAGE_SIZE);
    RC_EACH (i, const char *, name, &image->tags)
        dk_put(&out, "%,'%s%e'", dk_image_name_lead(images->core, name), name);
    dk_put(&out, "]}]");
    dk_send(call, 200, &out);
}

void dk_image_put_summary(rc_buf *out, const dk_images *images, const dk_image *image,
                          const rc_call *call)
{
    const bool counts_users = !call || dk_behaves(images->core, call, DK_IMAGES_COUNT_USERS);
    dk_put(out, "%,{");
    put_names(out, images->core, image);
    dk_put(out,
           ",'ParentId':'','Created':%l,'Size':%d,'SharedSize':-1,'VirtualSize':%d,"
           "'Labels':%j,'Containers':%d}",
           image->created / DK_SECOND, DK_IMAGE_SIZE, DK_IMAGE_SIZE,
           dk_get(image->config, "Labels"), counts_users ? (int)image->user_count : -1);
}

static bool has_reference(const char *value, const void *image)
{
    return dk_image_fits(image, value);
}

void dk_serve_image_list(dk_images *images, rc_call *call)
{
    dk_filters filters;
    if (!dk_filters_read(&filters, images->core, call,
                         " before dangling label reference since until ", "dangling"))
        return;
    /* A client may look for one image this way, and any image is present. */
    const char *name;
    for (size_t i = 0; (name = dk_filters_value(&filters, "reference", i)); i++)
        dk_image_find(images, NULL, name);
    /* All images are of one age. */
    const bool by_age =
        dk_filters_value(&filters, "before", 0) || dk_filters_value(&filters, "since", 0);
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    for (rc_link *link = images->list.previous; link != &images->list; link = link->previous) {
        const dk_image *image = RC_OWNER(link, dk_image, link);
        const cJSON *labels = dk_get(image->config, "Labels");
        if (by_age || !dk_flag_fits(&filters, image->tags.count == 0) ||
            !dk_filters_labels(&filters, "label", labels) ||
            !dk_filters_any(&filters, "reference", has_reference, image))
            continue;
        dk_image_put_summary(&out, images, image, call);
    }
    dk_put(&out, "]");
    dk_send_filtered(call, &filters, &out);
}

void dk_serve_image_tag(dk_images *images, rc_call *call)
{
    char *normal = rc_reference_tagged(dk_param(call, "repo"), dk_param(call, "tag"));
    dk_image *image = dk_image_find(images, call, rc_call_target(call));
    if (image && !normal) {
        dk_refuse(call, dk_bad_request(images->core), "invalid reference format");
    } else if (image) {
        dk_image_made(images, image, normal, call);
        dk_image_event(images, "tag", image->id, normal);
        dk_send_empty(call, 201);
    }
    free(normal);
}
