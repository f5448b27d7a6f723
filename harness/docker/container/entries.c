/* Finds the entries that speak of a container, or of a command in it: the world's, and failing
 * those the ones that are shipped for its image. */
#include <string.h>

#include "docker/container/internal.h"

static const char *const behaviour_keys[] = {"stdout", "stderr",     "stdin", "exit",
                                             "after",  "never_ends", NULL};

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

static const cJSON *world_entry(const dk_container *container, const char *const *keys)
{
    RC_JSON_EACH (entry, rc_json_get(container->core->world, "processes")) {
        if (has_any(entry, keys) && !is_outdated(entry, container->image) &&
            dk_entry_fits(entry, container, container->command))
            return entry;
    }
    return has_any(container->image->spec, keys) ? container->image->spec : NULL;
}

static const char *first_word(const cJSON *word)
{
    const char *slash = word ? strrchr(word->valuestring, '/') : NULL;
    return slash ? slash + 1 : word ? word->valuestring : "";
}

/* Whether it runs the entry's own program. An entrypoint puts that before a leading option. */
static bool runs_program_of(const dk_container *container, const cJSON *entry)
{
    const cJSON *command = container->command;
    const cJSON *own = cJSON_GetArrayItem(rc_json_get(entry, "command"), 0);
    return command &&
           (command->valuestring[0] == '-' ? command != container->argv->child
                                           : !strcmp(first_word(command), first_word(own)));
}

static const cJSON *common_entry(const dk_container *container, const char *const *keys)
{
    const cJSON *entry = dk_image_common_entry(container->image);
    const cJSON *entrypoint = dk_get(container->image->config, "Entrypoint");
    /* Nothing is known of an entrypoint that a build or a world has put in its place. */
    if (!entry || container->from_world ||
        (cJSON_GetArraySize(entrypoint) > 0 &&
         !cJSON_Compare(entrypoint, rc_json_get(entry, "entrypoint"), true)))
        return NULL;
    RC_JSON_EACH (process, rc_json_get(container->image->common, "processes")) {
        if (has_any(process, keys) && dk_entry_fits(process, container, container->command))
            return process;
    }
    return has_any(entry, keys) && runs_program_of(container, entry) ? entry : NULL;
}

const cJSON *dk_main_behaviour(const dk_container *container)
{
    const cJSON *entry = world_entry(container, behaviour_keys);
    return entry ? entry : common_entry(container, behaviour_keys);
}

const cJSON *dk_main_setting(const dk_container *container, const char *key)
{
    const char *const keys[] = {key, NULL};
    const cJSON *entry = world_entry(container, keys);
    if (entry)
        return rc_json_get(entry, key);
    const cJSON *value = rc_json_get(common_entry(container, keys), key);
    /* A shell is deaf only as process 1, and a world's behaviour stands for some other program. */
    const bool deaf = cJSON_IsTrue(value) && strcmp(key, "ignores_signals") == 0;
    return deaf && (dk_flag(container->host_config, "Init") ||
                    world_entry(container, behaviour_keys))
               ? NULL
               : value;
}

/* The first entry that fits in a list of the world, or else of the image's shipped one. */
static const cJSON *find_entry(const dk_container *container, const char *list, int port,
                               const cJSON *argv)
{
    const cJSON *const worlds[] = {container->core->world, container->image->common};
    for (size_t i = 0; i < RC_COUNT(worlds); i++) {
        RC_JSON_EACH (entry, rc_json_get(worlds[i], list)) {
            if (rc_json_int(entry, "port", 0) == port && dk_entry_fits(entry, container, argv))
                return entry;
        }
    }
    return NULL;
}

const cJSON *dk_exec_entry(const dk_container *container, const cJSON *argv)
{
    return find_entry(container, "execs", 0, argv);
}

const cJSON *dk_port_entry(const dk_container *container, int port)
{
    return find_entry(container, "ports", port, NULL);
}
