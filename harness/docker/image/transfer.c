/* Save, load and push. A saved image has its configuration and one empty layer. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "docker/common/spool.h"
#include "docker/image/image.h"

#define MANIFEST "manifest.json"
#define LAYER "empty/layer.tar"
#define LAYER_SIZE 1024
#define LAYER_DIGEST "sha256:5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef"
/* In a saved configuration: no world described the image, so that its volumes are still a guess. */
#define GUESSED "reapcheck.guessed"
#define IMAGES_MAX 100

/* Takes the content over. */
static void add_file(rc_vec *files, const char *path, rc_buf *content)
{
    dk_file *file = rc_alloc(sizeof *file);
    *file = (dk_file){
        .path = rc_strdup(path), .mode = S_IFREG | 0644, .size = (int64_t)content->length};
    file->content = rc_buf_take(content);
    rc_vec_push(files, file);
}

static void add_image(rc_vec *files, rc_buf *manifest, const dk_core *core, const dk_image *image,
                      const char *name)
{
    char *path = rc_format("%s.json", image->id);
    char *normal = rc_reference_normal(name);
    rc_buf config = DK_TEXT;
    dk_put(&config,
           "{'architecture':%q,'os':'linux','created':%t,'config':%j,'" GUESSED "':%b,"
           "'rootfs':{'type':'layers','diff_ids':['" LAYER_DIGEST "']}}",
           dk_architecture(), image->created, image->config, !image->spec && !image->common);
    add_file(files, path, &config);
    dk_put(manifest, "%,{'Config':%q,'Layers':['" LAYER "'],'RepoTags':[", path);
    RC_EACH (i, const char *, tag, &image->tags) {
        if (normal && strcmp(tag, normal) == 0)
            dk_put(manifest, "'%s%e'", dk_image_name_lead(core, tag), tag);
    }
    dk_put(manifest, "]}");
    free(normal);
    free(path);
}

void dk_serve_image_save(dk_images *images, rc_call *call)
{
    rc_vec names = {0};
    rc_vec files = {0};
    rc_buf manifest = DK_TEXT;
    if (*rc_call_target(call))
        rc_vec_push(&names, rc_strdup(rc_call_target(call)));
    RC_EACH (i, const rc_pair *, pair, &rc_call_request(call)->query) {
        if (strcmp(pair->name, "names") == 0)
            rc_vec_push(&names, rc_strdup(pair->value));
    }
    bool good = names.count <= IMAGES_MAX ||
                dk_refuse(call, 400, "reapcheck saves at most %d images at once", IMAGES_MAX);
    dk_put(&manifest, "[");
    for (size_t i = 0; good && i < names.count; i++) {
        const dk_image *image = dk_image_find(images, call, names.items[i]);
        good = image != NULL;
        if (image) {
            add_image(&files, &manifest, images->core, image, names.items[i]);
            dk_image_event(images, "save", image->id, NULL);
        }
    }
    dk_put(&manifest, "]");
    add_file(&files, MANIFEST, &manifest);
    rc_buf layer = DK_TEXT;
    rc_buf_add(&layer, (const char[LAYER_SIZE]){0}, LAYER_SIZE);
    add_file(&files, LAYER, &layer);
    if (good)
        dk_send_tar(images->core, call, &files, 0, "");
    RC_EACH (i, dk_file *, file, &files)
        dk_file_clear(file);
    rc_vec_free(&files, free);
    rc_vec_free(&names, free);
}

/* NULL on error. */
static cJSON *read_json(int archive, const char *path, rc_error *error)
{
    dk_file file = {0};
    if (!dk_tar_find(&file, archive, path, RC_MIB, error))
        return NULL;
    cJSON *json = file.content ? rc_json_parse(file.content, (size_t)file.size) : NULL;
    if (!json)
        rc_fail(error, "the archive has no %.200s with at most 1 MiB of JSON", path);
    dk_file_clear(&file);
    return json;
}

static bool read_tags(rc_vec *tags, const cJSON *entry, rc_error *error)
{
    RC_JSON_EACH (tag, rc_json_get(entry, "RepoTags")) {
        char *normal = cJSON_IsString(tag) ? rc_reference_tagged(tag->valuestring, NULL) : NULL;
        if (!normal)
            return rc_fail(error, "invalid tag in " MANIFEST);
        rc_vec_push(tags, normal);
    }
    return true;
}

/* The name of an image's configuration is its id. */
static dk_image *take_in(dk_images *images, const char *path, const cJSON *saved,
                         const rc_vec *tags, const rc_call *call)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *id = rc_strndup(name, strcspn(name, "."));
    const bool is_id = strlen(id) == RC_ID_LENGTH && rc_is_hex(id);
    dk_image *image = is_id ? rc_index_find(&images->ids, id, NULL) : NULL;
    if (image) {
        RC_EACH (i, const char *, tag, tags)
            dk_image_made(images, image, tag, call);
    } else {
        image = dk_image_derive(images, NULL, is_id ? id : NULL);
        dk_image_configure(image, dk_get(saved, "config"));
        if (rc_json_bool(saved, GUESSED, false)) {
            cJSON_Delete(image->own_spec);
            image->spec = image->own_spec = NULL;
        }
        dk_image_publish(images, image, tags, call);
    }
    free(id);
    return image;
}

static bool load_one(dk_images *images, const rc_call *call, int archive, const cJSON *entry,
                     rc_buf *out, rc_error *error)
{
    const char *path = rc_json_string(entry, "Config", "Config");
    cJSON *saved = read_json(archive, path, error);
    rc_vec tags = {0};
    const bool good = saved && read_tags(&tags, entry, error) &&
                      ((cJSON_IsObject(saved) &&
                        dk_fields_check(NULL, dk_get(saved, "config"), dk_create_fields)) ||
                       rc_fail(error, "%.200s is no image's configuration", path));
    if (good) {
        const dk_image *image = take_in(images, path, saved, &tags, call);
        dk_image_event(images, "load", image->id, NULL);
        if (tags.count == 0)
            dk_put(out, "{'stream':'Loaded image ID: sha256:%s\\n'}\r\n", image->id);
        RC_EACH (i, const char *, tag, &tags)
            dk_put(out, "{'stream':'Loaded image: %s%e\\n'}\r\n",
                   dk_image_name_lead(images->core, tag), tag);
    }
    rc_vec_free(&tags, free);
    cJSON_Delete(saved);
    return good;
}

static void on_archive(void *images, rc_call *call, int archive)
{
    rc_error error;
    rc_buf out = DK_TEXT;
    cJSON *manifest = read_json(archive, MANIFEST, &error);
    bool good =
        manifest && ((cJSON_IsArray(manifest) && cJSON_GetArraySize(manifest) <= IMAGES_MAX) ||
                     rc_fail(&error, MANIFEST " is no list of up to %d images", IMAGES_MAX));
    RC_JSON_EACH (entry, manifest)
        good = good && load_one(images, call, archive, entry, &out, &error);
    cJSON_Delete(manifest);
    if (!good)
        dk_put(&out, "{'errorDetail':{'message':%q},'error':%q}\r\n", error.text, error.text);
    dk_send_messages(call, &out);
}

void dk_serve_image_load(dk_images *images, rc_call *call)
{
    dk_spool(images->core, call, on_archive, images, NULL);
}

void dk_serve_image_push(dk_images *images, rc_call *call)
{
    const char *target = rc_call_target(call);
    char *normal = rc_reference_tagged(target, dk_param(call, "tag"));
    if (!normal) {
        dk_refuse(call, 400, "invalid reference format");
        return;
    }
    const dk_image *image = dk_image_find(images, NULL, normal);
    const char *tag = rc_reference_suffix(normal) + 1;
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'status':'The push refers to repository [%e]'}\r\n", target);
    if (image) {
        dk_put(&out,
               "{'status':'Pushed','progressDetail':{},'id':'5f70bf18a086'}\r\n"
               "{'status':'%e: digest: sha256:%s size: 528'}\r\n"
               "{'progressDetail':{},'aux':{'Tag':%q,'Digest':'sha256:%s','Size':528}}\r\n",
               tag, image->id, tag, image->id);
        dk_image_event(images, "push", normal, NULL);
    } else {
        char *message = rc_format("An image does not exist locally with the tag: %s", target);
        dk_put(&out, "{'errorDetail':{'message':%q},'error':%q}\r\n", message, message);
        free(message);
    }
    dk_send_messages(call, &out);
    free(normal);
}
