/* Finds the entries of a world that speak of a container, or of a command in it. */
#include <string.h>

#include "docker/container/internal.h"

static bool argv_fits(const cJSON *globs, const cJSON *arg)
{
    for (const cJSON *glob = globs->child; glob; glob = glob->next, arg = arg->next) {
        if (!glob->next && strcmp(glob->valuestring, "...") == 0)
            return true;
        if (!arg || !rc_glob(glob->valuestring, arg->valuestring))
            return false;
    }
    return !arg;
}

bool dk_line_fits(const char *glob, const cJSON *argv)
{
    rc_buf line = DK_TEXT;
    for (; argv; argv = argv->next)
        rc_buf_printf(&line, "%s%s", argv->valuestring, argv->next ? " " : "");
    const bool fits = rc_glob(glob, rc_buf_text(&line));
    rc_buf_free(&line);
    return fits;
}

bool dk_entry_fits(const cJSON *entry, const dk_container *container, const cJSON *argv)
{
    const cJSON *globs = rc_json_get(entry, "argv");
    const char *line = rc_json_string(entry, "line", NULL);
    const char *image = rc_json_string(entry, "image", NULL);
    const char *name = rc_json_string(entry, "container", NULL);
    return (!globs || argv_fits(globs, argv)) && (!line || dk_line_fits(line, argv)) &&
           (!image || dk_image_fits(container->image, image) ||
            dk_image_descends(container->image, image)) &&
           (!name || rc_glob(name, container->name));
}

static bool has_any(const cJSON *entry, const char *const *keys)
{
    while (*keys && !rc_json_get(entry, *keys))
        keys++;
    return *keys != NULL;
}

/* Whether an entry speaks only of what an image's base runs, where the image runs something else.
 */
static bool is_outdated(const cJSON *entry, const dk_image *image)
{
    const char *glob = rc_json_string(entry, "image", NULL);
    return image->has_own_program && glob && !dk_image_fits(image, glob) &&
           !has_any(entry, (const char *const[]){"argv", "line", "container", NULL});
}

const cJSON *dk_main_entry(const dk_container *container, const char *const *keys)
{
    RC_JSON_EACH (entry, rc_json_get(container->core->world, "processes")) {
        if (has_any(entry, keys) && !is_outdated(entry, container->image) &&
            dk_entry_fits(entry, container, container->command))
            return entry;
    }
    return has_any(container->image->spec, keys) ? container->image->spec : NULL;
}

const cJSON *dk_main_setting(const dk_container *container, const char *key)
{
    return rc_json_get(dk_main_entry(container, (const char *const[]){key, NULL}), key);
}

const cJSON *dk_port_entry(const dk_container *container, int port)
{
    RC_JSON_EACH (entry, rc_json_get(container->core->world, "ports")) {
        if (rc_json_int(entry, "port", 0) == port && dk_entry_fits(entry, container, NULL))
            return entry;
    }
    return NULL;
}
