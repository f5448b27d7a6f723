/* Makes the world of a recording: its images, and the text of the whole. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/writer.h"
#include "result/secret.h"
#include "scenario/names.h"

/* Kept back for the keys and brackets that no entry pays for. */
#define RESERVE (8 * RC_KIB)

enum {
    MOST_REMARKS = 50,
    LINE_WIDTH = 100,
    /* Deeper values stay on one line, so that an entry's size is known when it is added. */
    DEEPEST_BROKEN = 4,
    ENTRY_OVERHEAD = 96,
};

void rc_writer_remark(rc_writer *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *remark = rc_vformat(format, args);
    va_end(args);
    bool wanted = writer->remarks->count < MOST_REMARKS;
    RC_EACH (i, const char *, known, writer->remarks)
        wanted = wanted && strcmp(known, remark) != 0;
    if (wanted)
        rc_vec_push(writer->remarks, remark);
    else
        free(remark);
}

static void put_flat(rc_buf *out, const cJSON *json)
{
    char *text = rc_json_print(json, false);
    bool quoted = false;
    for (const char *c = text; *c; c++) {
        rc_buf_add(out, c, 1);
        if (*c == '\\')
            rc_buf_add(out, ++c, 1);
        else if (*c == '"')
            quoted = !quoted;
        else if (!quoted && (*c == ',' || *c == ':'))
            rc_buf_puts(out, " ");
    }
    free(text);
}

/* A value stands on one line if it fits there. */
static void put_laid_out(rc_buf *out, const cJSON *json, int depth)
{
    rc_buf flat = RC_ANY_LENGTH;
    put_flat(&flat, json);
    const bool is_words = cJSON_IsArray(json) && cJSON_IsString(json->child);
    if (!json->child || is_words || depth > DEEPEST_BROKEN ||
        (depth > 1 && flat.length + 2 * (size_t)depth < LINE_WIDTH)) {
        rc_buf_add(out, flat.data, flat.length);
        rc_buf_free(&flat);
        return;
    }
    rc_buf_free(&flat);
    rc_buf_puts(out, cJSON_IsArray(json) ? "[" : "{");
    RC_JSON_EACH (item, json) {
        rc_buf_printf(out, "\n%*s", 2 * depth + 2, "");
        if (cJSON_IsObject(json)) {
            put_flat(out, &(cJSON){.type = cJSON_String, .valuestring = item->string});
            rc_buf_puts(out, ": ");
        }
        put_laid_out(out, item, depth + 1);
        rc_buf_puts(out, item->next ? "," : "");
    }
    rc_buf_printf(out, "\n%*s%s", 2 * depth, "", cJSON_IsArray(json) ? "]" : "}");
}

bool rc_writer_add(rc_writer *writer, cJSON *parent, const char *key, cJSON *item)
{
    rc_buf text = RC_ANY_LENGTH;
    put_laid_out(&text, item, DEEPEST_BROKEN);
    if (key)
        put_flat(&text, &(cJSON){.type = cJSON_String, .valuestring = (char *)key});
    const size_t size = text.length + ENTRY_OVERHEAD;
    rc_buf_free(&text);
    if (size > writer->room) {
        rc_writer_remark(writer, "the world has reached its limit of %zu KiB, and lacks the rest",
                         RC_RECORD_WORLD_MAX / RC_KIB);
        cJSON_Delete(item);
        return false;
    }
    writer->room -= size;
    if (key)
        cJSON_AddItemToObject(parent, key, item);
    else
        cJSON_AddItemToArray(parent, item);
    return true;
}

bool rc_same_at(const cJSON *one, const cJSON *other, const char *key)
{
    const cJSON *first = rc_json_get(one, key);
    const cJSON *second = rc_json_get(other, key);
    if (!first || cJSON_IsNull(first))
        return !second || cJSON_IsNull(second);
    return cJSON_Compare(first, second, true);
}

void rc_move_last(cJSON *list, bool (*goes_last)(const cJSON *entry))
{
    cJSON *entry = list ? list->child : NULL;
    for (int left = cJSON_GetArraySize(list); left > 0 && entry; left--) {
        cJSON *next = entry->next;
        if (goes_last(entry))
            cJSON_AddItemToArray(list, cJSON_DetachItemViaPointer(list, entry));
        entry = next;
    }
}

/* The name that the program used, or else the image's first. NULL if it has none. */
static char *image_name(const rc_seen_container *container)
{
    const char *given = rc_json_string(rc_json_get(container->inspected, "Config"), "Image", "");
    const char *id = rc_json_string(container->inspected, "Image", "");
    if (rc_starts_with(given, "sha256:") || (rc_is_hex(given) && strstr(id, given)))
        given =
            cJSON_GetStringValue(cJSON_GetArrayItem(rc_json_get(container->image, "RepoTags"), 0));
    return given ? rc_reference_normal(given) : NULL;
}

/* A name stays as it is if its glob would fit another image of the run too. */
char *rc_image_glob(const rc_writer *writer, const rc_seen_container *container)
{
    char *name = image_name(container);
    if (!name)
        return rc_strdup("*");
    char *glob = rc_glob_for_name(name);
    bool ambiguous = false;
    RC_EACH (i, const rc_seen_container *, other, &writer->recording->containers) {
        char *other_name = strchr(glob, '*') ? image_name(other) : NULL;
        ambiguous = ambiguous || (other_name && rc_reference_fits(glob, other_name) &&
                                  !rc_same_at(container->inspected, other->inspected, "Image"));
        free(other_name);
    }
    free(ambiguous ? glob : name);
    return ambiguous ? name : glob;
}

static char *name_glob(const rc_seen_container *container)
{
    const char *name = rc_json_string(container->inspected, "Name", "");
    return rc_glob_for_name(container->named ? name + (*name == '/') : "");
}

/* Only a name tells apart containers that run the same, and the last of them stands for any. */
static bool needs_name(const rc_writer *writer, const rc_seen_container *container,
                       const char *glob)
{
    bool is_later = false;
    bool needed = false;
    RC_EACH (i, const rc_seen_container *, other, &writer->recording->containers) {
        if (is_later && rc_same_at(container->inspected, other->inspected, "Image")) {
            char *other_glob = name_glob(other);
            needed = strcmp(glob, other_glob) != 0;
            free(other_glob);
        }
        is_later = is_later || other == container;
    }
    return needed;
}

cJSON *rc_entry_for(const rc_writer *writer, const rc_seen_container *container, bool by_name)
{
    cJSON *entry = cJSON_CreateObject();
    char *image = rc_image_glob(writer, container);
    char *name = name_glob(container);
    if (strcmp(image, "*") != 0)
        rc_json_add_text(entry, "image", image);
    if (by_name && *name && needs_name(writer, container, name))
        rc_json_add_text(entry, "container", name);
    free(name);
    free(image);
    return entry;
}

static void add_words(const rc_writer *writer, cJSON *image, const char *key, const cJSON *words)
{
    cJSON *list = cJSON_GetArraySize(words) ? cJSON_AddArrayToObject(image, key) : NULL;
    RC_JSON_EACH (word, words) {
        char *masked = rc_masked(writer, cJSON_IsString(word) ? word->valuestring : "");
        rc_json_add_text(list, NULL, masked);
        free(masked);
    }
}

static bool is_port(const char *text)
{
    rc_port_key port;
    return rc_port_parse(&port, text);
}

static void add_keys(cJSON *image, const char *key, const cJSON *set, bool (*valid)(const char *))
{
    cJSON *list = cJSON_GetArraySize(set) ? cJSON_AddArrayToObject(image, key) : NULL;
    RC_JSON_EACH (item, set) {
        if (item->string && valid(item->string))
            rc_json_add_text(list, NULL, item->string);
    }
}

/* The environment and labels are left out: they are long, and may hold secrets. */
static void add_settings(const rc_writer *writer, cJSON *image, const cJSON *config)
{
    add_words(writer, image, "entrypoint", rc_json_get(config, "Entrypoint"));
    add_words(writer, image, "command", rc_json_get(config, "Cmd"));
    add_keys(image, "ports", rc_json_get(config, "ExposedPorts"), is_port);
    add_keys(image, "volumes", rc_json_get(config, "Volumes"), rc_mount_target_valid);
    /* Or else a common image of this name would lend its own. */
    if (config && !rc_json_get(image, "volumes"))
        cJSON_AddArrayToObject(image, "volumes");
    if (rc_signal_parse(rc_json_string(config, "StopSignal", "")) > 0)
        rc_json_add_text(image, "stop_signal", rc_json_string(config, "StopSignal", ""));
    add_words(writer, image, "health_check",
              rc_json_get(rc_json_get(config, "Healthcheck"), "Test"));
    if (*rc_json_string(config, "WorkingDir", ""))
        rc_json_add_text(image, "workdir", rc_json_string(config, "WorkingDir", ""));
    if (*rc_json_string(config, "User", ""))
        rc_json_add_text(image, "user", rc_json_string(config, "User", ""));
}

static cJSON *image_of(rc_writer *writer, cJSON *list, const rc_seen_container *container)
{
    cJSON *wanted = cJSON_CreateObject();
    char *glob = rc_image_glob(writer, container);
    cJSON *image;
    rc_json_add_text(wanted, "name", glob);
    if (strcmp(glob, "*") != 0)
        add_settings(writer, wanted, rc_json_get(container->image, "Config"));
    free(glob);
    cJSON_ArrayForEach (image, list) {
        if (rc_same_at(image, wanted, "name")) {
            cJSON_Delete(wanted);
            return image;
        }
    }
    return rc_writer_add(writer, list, NULL, wanted) ? wanted : NULL;
}

static bool is_general(const cJSON *image)
{
    return rc_is_glob(rc_json_string(image, "name", ""));
}

static bool is_for_any(const cJSON *image)
{
    return strcmp(rc_json_string(image, "name", ""), "*") == 0;
}

static void write_images(rc_writer *writer, cJSON *list)
{
    RC_EACH (i, const rc_seen_container *, container, &writer->recording->containers) {
        cJSON *image = image_of(writer, list, container);
        if (image && container->unhealthy)
            rc_json_set(image, "health", cJSON_CreateString("unhealthy"));
    }
    rc_move_last(list, is_general);
    rc_move_last(list, is_for_any);
}

static void write_files(rc_writer *writer, cJSON *images)
{
    RC_EACH (i, const rc_seen_container *, container, &writer->recording->containers) {
        cJSON *image = image_of(writer, images, container);
        if (image)
            rc_write_files(writer, image, container);
    }
}

static void find_secrets(rc_writer *writer, const cJSON *argv, const rc_seen_process *process)
{
    rc_buf line = RC_ANY_LENGTH;
    RC_JSON_EACH (word, argv) {
        const char *text = cJSON_IsString(word) ? word->valuestring : "";
        rc_buf_printf(&line, "%s ", text);
        if (*text == '-' && rc_names_secret(text, strlen(text)) && cJSON_IsString(word->next) &&
            *word->next->valuestring != '-')
            rc_secret_add(writer, word->next->valuestring);
    }
    rc_secrets_find(writer, rc_buf_text(&line));
    rc_buf_free(&line);
    for (size_t i = 0; process && i < RC_COUNT(process->output); i++)
        rc_secrets_find(writer, rc_buf_text(&process->output[i]));
}

static void learn_secrets(rc_writer *writer, const rc_seen_container *container)
{
    const cJSON *config = rc_json_get(container->inspected, "Config");
    RC_JSON_EACH (variable, rc_json_get(config, "Env"))
        rc_secrets_find(writer, cJSON_IsString(variable) ? variable->valuestring : "");
    find_secrets(writer, rc_json_get(config, "Cmd"), &container->main);
    find_secrets(writer, rc_json_get(config, "Entrypoint"), NULL);
    config = rc_json_get(container->image, "Config");
    find_secrets(writer, rc_json_get(config, "Cmd"), NULL);
    find_secrets(writer, rc_json_get(config, "Entrypoint"), NULL);
    find_secrets(writer, rc_json_get(rc_json_get(config, "Healthcheck"), "Test"), NULL);
    RC_EACH (i, const rc_seen_process *, exec, &container->execs)
        find_secrets(writer, exec->argv, exec);
}

/* Files come last, as the likeliest to use up the room. */
static cJSON *make_world(rc_writer *writer)
{
    cJSON *world = cJSON_CreateObject();
    writer->room = RC_RECORD_WORLD_MAX - RESERVE;
    cJSON_AddNumberToObject(world, "format", 1);
    cJSON_AddStringToObject(world, "about", "Recorded from a real engine by reapcheck record.");
    cJSON *images = cJSON_AddArrayToObject(world, "images");
    write_images(writer, images);
    rc_write_processes(writer, cJSON_AddArrayToObject(world, "processes"));
    rc_write_execs(writer, cJSON_AddArrayToObject(world, "execs"));
    rc_write_ports(writer, cJSON_AddArrayToObject(world, "ports"));
    write_files(writer, images);
    for (cJSON *list = images, *next; list; list = next) {
        next = list->next;
        if (!list->child)
            cJSON_Delete(cJSON_DetachItemViaPointer(world, list));
    }
    return world;
}

char *rc_recording_world(const rc_recording *recording, const rc_vec *secrets, rc_vec *remarks)
{
    rc_vec early_remarks = {0};
    rc_writer writer = {recording, .remarks = remarks};
    rc_buf text = RC_ANY_LENGTH;
    RC_EACH (i, const char *, secret, secrets)
        rc_vec_push(&writer.secrets, rc_strdup(secret));
    RC_EACH (i, const rc_seen_container *, container, &recording->containers)
        learn_secrets(&writer, container);
    /* Files and ports give secrets away too, which what was written before them may hold. */
    writer.remarks = &early_remarks;
    rc_secrets_apply(&writer);
    cJSON_Delete(make_world(&writer));
    rc_secrets_apply(&writer);
    writer.remarks = remarks;
    if (recording->full)
        rc_writer_remark(&writer, "the run said too much to be kept whole");
    cJSON *world = make_world(&writer);
    put_laid_out(&text, world, 0);
    rc_buf_puts(&text, "\n");
    cJSON_Delete(world);
    rc_vec_free(&early_remarks, free);
    rc_masker_free(writer.masker);
    rc_vec_free(&writer.secrets, free);
    return rc_buf_take(&text);
}
