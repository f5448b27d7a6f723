/* Images that the program makes. What is known of one comes in layers, and the later wins: its
 * base, what the program says of it, and the world's entry for its name. */
#include <stdlib.h>
#include <string.h>

#include "docker/image/image.h"

/* The keys of a world's entry that say what the image's own command does. */
static const char *const behaviour_keys[] = {
    "stdout", "stderr", "stdin", "exit", "after", "never_ends", "not_found", "ignores_signals"};

/* Those that are about a name, or that the configuration has taken in. */
static const char *const spent_keys[] = {
    "name",    "missing",     "pull_error",   "pull_status",  "pull_time", "entrypoint",
    "command", "env",         "workdir",      "user",         "labels",    "ports",
    "volumes", "stop_signal", "health_check", "pull_password"};

/* Which program a configuration starts, whatever its options. */
static char *program_of(const cJSON *config)
{
    char *entrypoint = dk_join(dk_get(config, "Entrypoint"));
    const char *first = cJSON_GetStringValue(cJSON_GetArrayItem(dk_get(config, "Cmd"), 0));
    char *program = rc_format("%s\n%s", entrypoint, first ? first : "");
    free(entrypoint);
    return program;
}

static void add_names(dk_image *image, const rc_vec *names)
{
    RC_EACH (i, const char *, name, names)
        rc_vec_push(&image->base_names, rc_strdup(name));
}

dk_image *dk_image_derive(dk_images *images, const dk_image *base, const char *id)
{
    dk_id fresh;
    dk_id_make(fresh, &images->core->random);
    dk_image *image = dk_image_add(images, id ? id : fresh);
    image->created = dk_clock_now(&images->core->clock);
    if (!base) {
        image->config = cJSON_CreateObject();
        image->spec = image->own_spec = cJSON_CreateObject();
        return image;
    }
    image->config = cJSON_Duplicate(base->config, true);
    image->common = cJSON_Duplicate(base->common, true);
    image->spec = image->own_spec = cJSON_Duplicate(base->spec, true);
    for (size_t i = 0; i < RC_COUNT(spent_keys); i++)
        cJSON_DeleteItemFromObject(image->own_spec, spent_keys[i]);
    image->base_program =
        base->base_program ? rc_strdup(base->base_program) : program_of(base->config);
    add_names(image, &base->tags);
    add_names(image, &base->base_names);
    return image;
}

static void add_members(cJSON *config, const char *key, const cJSON *members)
{
    if (!dk_get(config, key))
        dk_set(config, key, cJSON_CreateObject());
    RC_JSON_EACH (item, members)
        rc_json_set(dk_get(config, key), item->string, cJSON_Duplicate(item, true));
}

void dk_image_configure(dk_image *image, const cJSON *config)
{
    static const char *const replaced[] = {"User",       "WorkingDir",  "Cmd",   "Entrypoint",
                                           "StopSignal", "Healthcheck", "Shell", "OnBuild"};
    static const char *const joined[] = {"Labels", "ExposedPorts", "Volumes"};
    for (size_t i = 0; i < RC_COUNT(replaced); i++) {
        const cJSON *value = dk_get(config, replaced[i]);
        if (!cJSON_IsString(value) || *value->valuestring)
            dk_copy(image->config, replaced[i], value);
    }
    for (size_t i = 0; i < RC_COUNT(joined); i++) {
        if (dk_get(config, joined[i]))
            add_members(image->config, joined[i], dk_get(config, joined[i]));
    }
    RC_JSON_EACH (pair, dk_get(config, "Env")) {
        if (!dk_get(image->config, "Env"))
            dk_set(image->config, "Env", cJSON_CreateArray());
        dk_env_set(dk_get(image->config, "Env"), pair->valuestring);
    }
}

static void apply_entry(dk_image *image, const cJSON *entry)
{
    cJSON *config = dk_image_config_of(entry);
    if (!rc_json_get(entry, "command"))
        cJSON_DeleteItemFromObject(config, "Cmd");
    cJSON_DeleteItemFromObject(config, "Env");
    dk_copy(config, "Env", rc_json_get(entry, "env"));
    if (rc_json_get(entry, "ports"))
        cJSON_DeleteItemFromObject(image->config, "ExposedPorts");
    if (rc_json_get(entry, "volumes"))
        cJSON_DeleteItemFromObject(image->config, "Volumes");
    dk_image_configure(image, config);
    cJSON_Delete(config);
    image->spec = image->own_spec =
        rc_json_merge_patch(image->own_spec ? image->own_spec : cJSON_CreateObject(), entry);
}

void dk_image_publish(dk_images *images, dk_image *image, const rc_vec *tags, const rc_call *call)
{
    char *program = program_of(image->config);
    image->has_own_program = image->base_program && strcmp(program, image->base_program) != 0;
    free(program);
    for (size_t i = 0; image->has_own_program && i < RC_COUNT(behaviour_keys); i++)
        cJSON_DeleteItemFromObject(image->own_spec, behaviour_keys[i]);
    const cJSON *entry = NULL;
    RC_EACH (i, const char *, tag, tags)
        entry = entry ? entry : dk_image_spec(images, tag);
    if (entry)
        apply_entry(image, entry);
    if (tags->count == 0)
        dk_image_made(images, image, NULL, call);
    RC_EACH (i, const char *, tag, tags) {
        dk_image_made(images, image, tag, call);
        dk_image_event(images, "tag", image->id, tag);
    }
}

bool dk_image_descends(const dk_image *image, const char *glob)
{
    RC_EACH (i, const char *, name, &image->base_names) {
        if (rc_reference_fits(glob, name))
            return true;
    }
    return false;
}
