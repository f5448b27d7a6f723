#include "scenario/world.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "scenario/names.h"
#include "scenario/ports.h"

/* clang-format off */
#define BEHAVIOUR_FIELDS \
    {"stdout", RC_JSON_STRING, false}, {"stderr", RC_JSON_STRING, false}, \
    {"stdin", RC_JSON_STRING, false}, {"after", RC_JSON_TIME, false}, \
    {"exit", RC_JSON_COUNT, false}, {"never_ends", RC_JSON_BOOL, false}, \
    {"not_found", RC_JSON_BOOL, false}

static const rc_field world_fields[] = {
    {"format", RC_JSON_COUNT, false}, {"about", RC_JSON_STRING, false},
    {"api", RC_JSON_OBJECT, false}, {"version", RC_JSON_OBJECT, false},
    {"info", RC_JSON_OBJECT, false}, {"images", RC_JSON_ARRAY, false},
    {"execs", RC_JSON_ARRAY, false}, {"bystanders", RC_JSON_OBJECT, false},
    {"leftovers", RC_JSON_OBJECT, false}, {"processes", RC_JSON_ARRAY, false},
    {"build_steps", RC_JSON_ARRAY, false}, {"engine", RC_JSON_STRING, false},
    {"ports", RC_JSON_ARRAY, false}, {"common_images", RC_JSON_BOOL, false}, {0}};
static const rc_field build_step_fields[] = {
    {"line", RC_JSON_STRING, true}, {"image", RC_JSON_STRING, false},
    {"exit", RC_JSON_COUNT, false}, {"stdout", RC_JSON_STRING, false}, {0}};
static const rc_field api_fields[] = {
    {"min", RC_JSON_STRING, false}, {"max", RC_JSON_STRING, false}, {0}};
static const rc_field image_fields[] = {
    {"name", RC_JSON_STRING, true}, {"missing", RC_JSON_BOOL, false},
    {"pull_error", RC_JSON_STRING, false}, {"pull_status", RC_JSON_COUNT, false},
    {"pull_password", RC_JSON_STRING, false},
    {"pull_time", RC_JSON_TIME, false}, {"entrypoint", RC_JSON_STRINGS, false},
    {"command", RC_JSON_STRINGS, false}, {"env", RC_JSON_STRINGS, false},
    {"workdir", RC_JSON_STRING, false}, {"user", RC_JSON_STRING, false},
    {"labels", RC_JSON_OBJECT, false}, {"ports", RC_JSON_STRINGS, false},
    {"volumes", RC_JSON_STRINGS, false}, {"files", RC_JSON_OBJECT, false},
    {"health_check", RC_JSON_STRINGS, false},
    {"health", RC_JSON_STRING, false}, {"ignores_signals", RC_JSON_BOOL, false},
    {"stop_signal", RC_JSON_STRING, false}, {"ryuk", RC_JSON_BOOL, false},
    BEHAVIOUR_FIELDS, {0}};
static const rc_field exec_fields[] = {
    {"argv", RC_JSON_STRINGS, false}, {"line", RC_JSON_STRING, false},
    {"image", RC_JSON_STRING, false}, {"kills", RC_JSON_STRING, false}, BEHAVIOUR_FIELDS, {0}};
static const rc_field process_fields[] = {
    {"argv", RC_JSON_STRINGS, false}, {"line", RC_JSON_STRING, false},
    {"image", RC_JSON_STRING, false}, {"container", RC_JSON_STRING, false},
    {"ignores_signals", RC_JSON_BOOL, false}, BEHAVIOUR_FIELDS, {0}};
static const rc_field group_fields[] = {
    {"containers", RC_JSON_ARRAY, false}, {"networks", RC_JSON_ARRAY, false},
    {"volumes", RC_JSON_ARRAY, false}, {0}};
static const rc_field container_fields[] = {
    {"name", RC_JSON_STRING, true}, {"labels", RC_JSON_OBJECT, false},
    {"id", RC_JSON_STRING, false}, {"image", RC_JSON_STRING, false},
    {"command", RC_JSON_STRINGS, false}, {"state", RC_JSON_STRING, false},
    {"exit", RC_JSON_COUNT, false}, {"auto_remove", RC_JSON_BOOL, false},
    {"networks", RC_JSON_STRINGS, false}, {"volumes", RC_JSON_STRINGS, false}, {0}};
static const rc_field network_fields[] = {
    {"name", RC_JSON_STRING, true}, {"labels", RC_JSON_OBJECT, false},
    {"id", RC_JSON_STRING, false}, {0}};
static const rc_field volume_fields[] = {
    {"name", RC_JSON_STRING, true}, {"labels", RC_JSON_OBJECT, false}, {0}};
/* clang-format on */

static const char *const engines[] = {"docker", "podman", NULL};
static const char *const inputs[] = {"ignore", "read", "echo", NULL};
static const char *const healths[] = {"healthy", "unhealthy", "starting", NULL};
static const char *const states[] = {"running", "created", "paused", "exited", "dead", NULL};
static const char *const groups[] = {"bystanders", "leftovers"};

typedef struct checker {
    const rc_doc *doc;
    const cJSON *world;
    rc_error *error;
} checker;

#define REFUSE(check, node, ...) rc_doc_fail((check)->doc, (node), (check)->error, __VA_ARGS__)

static bool check_word(const checker *check, const cJSON *node, const char *key,
                       const char *const *words)
{
    const cJSON *word = rc_json_get(node, key);
    return !word || rc_doc_check_word(check->doc, word, words, check->error);
}

static bool check_string_values(const checker *check, const cJSON *node, const char *key)
{
    RC_JSON_EACH (item, rc_json_get(node, key)) {
        if (!cJSON_IsString(item))
            return REFUSE(check, item, "'%s' in '%s' must be a string", item->string, key);
    }
    return true;
}

static bool check_exit(const checker *check, const cJSON *node)
{
    return rc_json_int(node, "exit", 0) <= 255 ||
           REFUSE(check, rc_json_get(node, "exit"), "'exit' must be from 0 to 255");
}

static bool check_behaviour(const checker *check, const cJSON *node)
{
    if (rc_json_bool(node, "never_ends", false) &&
        (rc_json_get(node, "exit") || rc_json_get(node, "after")))
        return REFUSE(check, node, "'never_ends' cannot go with 'exit' or 'after'");
    return check_exit(check, node) && check_word(check, node, "stdin", inputs);
}

static bool check_api(const checker *check, const cJSON *api)
{
    if (!api)
        return true;
    if (!rc_doc_check(check->doc, api, api_fields, check->error))
        return false;
    RC_JSON_EACH (item, api) {
        const int version = rc_api_parse(item->valuestring);
        const int oldest = strcmp(item->string, "min") == 0 ? RC_API_OLDEST_CLIENT : RC_API_OLDEST;
        if (version < oldest || version > RC_API_NEWEST)
            return REFUSE(check, item, "'%s' must be an API version from 1.%d to 1.%d",
                          item->string, oldest, RC_API_NEWEST);
    }
    const char *min = rc_json_string(api, "min", NULL);
    const char *max = rc_json_string(api, "max", NULL);
    return !min || !max || rc_api_parse(min) <= rc_api_parse(max) ||
           REFUSE(check, api, "'min' is above 'max'");
}

static bool check_image(const checker *check, const cJSON *image)
{
    if (!rc_doc_check(check->doc, image, image_fields, check->error) ||
        !check_behaviour(check, image) || !check_word(check, image, "health", healths) ||
        !check_string_values(check, image, "labels") || !check_string_values(check, image, "files"))
        return false;
    const cJSON *item = rc_json_get(image, "name");
    if (!rc_is_glob(item->valuestring) && !rc_reference_valid(item->valuestring))
        return REFUSE(check, item, "'%s' is no image name", item->valuestring);
    item = rc_json_get(image, "stop_signal");
    if (item && rc_signal_parse(item->valuestring) <= 0)
        return REFUSE(check, item, "'%s' is no signal such as SIGINT", item->valuestring);
    const int status = rc_json_int(image, "pull_status", 200);
    if (status != 200 && (status < 400 || status > 599))
        return REFUSE(check, rc_json_get(image, "pull_status"),
                      "'pull_status' must be 200, or from 400 to 599");
    if (rc_json_get(image, "pull_status") && !rc_json_get(image, "pull_error"))
        return REFUSE(check, image, "'pull_status' needs 'pull_error'");
    cJSON_ArrayForEach (item, rc_json_get(image, "ports")) {
        rc_port_key port;
        if (!rc_port_parse(&port, item->valuestring))
            return REFUSE(check, item, "'%s' is no port such as 80/tcp", item->valuestring);
    }
    cJSON_ArrayForEach (item, rc_json_get(image, "volumes")) {
        if (!rc_mount_target_valid(item->valuestring))
            return REFUSE(check, item, "'%s' is no absolute path below /", item->valuestring);
    }
    cJSON_ArrayForEach (item, rc_json_get(image, "files")) {
        if (item->string[0] != '/')
            return REFUSE(check, item, "'%s' is no absolute path", item->string);
    }
    return true;
}

static bool check_exec(const checker *check, const cJSON *exec)
{
    if (!rc_doc_check(check->doc, exec, exec_fields, check->error))
        return false;
    if (!cJSON_GetArraySize(rc_json_get(exec, "argv")) && !rc_json_get(exec, "line"))
        return REFUSE(check, exec, "an answer to an exec needs 'argv' or 'line'");
    return check_behaviour(check, exec);
}

static bool check_process(const checker *check, const cJSON *process)
{
    return rc_doc_check(check->doc, process, process_fields, check->error) &&
           check_behaviour(check, process);
}

static bool check_port(const checker *check, const cJSON *entry)
{
    return rc_port_entry_check(check->doc, entry, check->error);
}

static bool check_build_step(const checker *check, const cJSON *step)
{
    return rc_doc_check(check->doc, step, build_step_fields, check->error) &&
           check_exit(check, step);
}

static bool check_each(const checker *check, const char *list,
                       bool (*check_one)(const checker *check, const cJSON *entry))
{
    RC_JSON_EACH (entry, rc_json_get(check->world, list)) {
        if (!check_one(check, entry))
            return false;
    }
    return true;
}

/* The first resource in one of the lists of either group whose `key` is `value`. */
static const cJSON *find_resource(const cJSON *world, const char *list, const char *key,
                                  const char *value)
{
    for (size_t i = 0; i < RC_COUNT(groups); i++) {
        RC_JSON_EACH (resource, rc_json_get(rc_json_get(world, groups[i]), list)) {
            const char *own = rc_json_string(resource, key, NULL);
            if (own && strcmp(own, value) == 0)
                return resource;
        }
    }
    return NULL;
}

static bool check_container(const checker *check, const cJSON *container)
{
    const cJSON *item = rc_json_get(container, "image");
    if (item && !rc_reference_valid(item->valuestring))
        return REFUSE(check, item, "'%s' is no image name", item->valuestring);
    cJSON_ArrayForEach (item, rc_json_get(container, "networks")) {
        if (strcmp(item->valuestring, "bridge") != 0 &&
            !find_resource(check->world, "networks", "name", item->valuestring))
            return REFUSE(check, item, "this world has no network '%s'", item->valuestring);
    }
    cJSON_ArrayForEach (item, rc_json_get(container, "volumes")) {
        const char *text = item->valuestring;
        const char *colon = strchr(text, ':');
        char *name = colon ? rc_strndup(text, (size_t)(colon - text)) : NULL;
        const char *path = colon ? colon + 1 : text;
        const bool valid =
            (!name || rc_name_valid(name)) && rc_mount_target_valid(path) && !strchr(path, ':');
        free(name);
        if (!valid)
            return REFUSE(check, item, "'%s' is neither NAME:/path nor /path", text);
    }
    return check_exit(check, container) && check_word(check, container, "state", states);
}

static bool check_resources(const checker *check, const cJSON *group, const char *list,
                            const rc_field *fields)
{
    RC_JSON_EACH (resource, rc_json_get(group, list)) {
        if (!rc_doc_check(check->doc, resource, fields, check->error) ||
            !check_string_values(check, resource, "labels"))
            return false;
        const cJSON *name = rc_json_get(resource, "name");
        const cJSON *id = rc_json_get(resource, "id");
        if (!rc_name_valid(name->valuestring))
            return REFUSE(check, name, "'%s' is no valid name: " RC_NAME_PATTERN " is allowed",
                          name->valuestring);
        if (find_resource(check->world, list, "name", name->valuestring) != resource ||
            (fields == network_fields && rc_network_predefined(name->valuestring)))
            return REFUSE(check, name, "the name '%s' is taken", name->valuestring);
        if (id && (strlen(id->valuestring) != RC_ID_LENGTH || !rc_is_hex(id->valuestring)))
            return REFUSE(check, id, "'id' must be 64 lower-case hexadecimal digits");
        if (id && find_resource(check->world, list, "id", id->valuestring) != resource)
            return REFUSE(check, id, "this id is taken");
        if (fields == container_fields && !check_container(check, resource))
            return false;
    }
    return true;
}

bool rc_world_check(const rc_doc *doc, const cJSON *node, rc_error *error)
{
    const checker check = {doc, node, error};
    if (!rc_doc_check(doc, node, world_fields, error))
        return false;
    const cJSON *item = rc_json_get(node, "format");
    if (item ? item->valueint != 1 : node == rc_doc_root(doc))
        return REFUSE(&check, item ? item : node, "a world needs \"format\": 1");
    if (!check_word(&check, node, "engine", engines) ||
        !check_each(&check, "build_steps", check_build_step))
        return false;
    if (!check_each(&check, "images", check_image) || !check_each(&check, "execs", check_exec) ||
        !check_each(&check, "processes", check_process) || !check_each(&check, "ports", check_port))
        return false;
    for (size_t i = 0; i < RC_COUNT(groups); i++) {
        const cJSON *group = rc_json_get(node, groups[i]);
        if (group && (!rc_doc_check(doc, group, group_fields, error) ||
                      !check_resources(&check, group, "networks", network_fields) ||
                      !check_resources(&check, group, "volumes", volume_fields) ||
                      !check_resources(&check, group, "containers", container_fields)))
            return false;
    }
    return check_api(&check, rc_json_get(node, "api"));
}

/* Whether `over` has a resource of the same name or id, which then replaces this one. */
static bool is_replaced(const cJSON *resource, const char *list, const cJSON *over)
{
    const char *id = rc_json_string(resource, "id", NULL);
    return find_resource(over, list, "name", rc_json_string(resource, "name", "")) ||
           (id && find_resource(over, list, "id", id));
}

/* Appends copies of a list's items to the same list of `into`, but for those that `over` replaces.
 */
static void join(cJSON *into, const cJSON *list, const cJSON *over)
{
    cJSON *joined = cJSON_GetObjectItemCaseSensitive(into, list->string);
    if (!joined)
        joined = cJSON_AddArrayToObject(into, list->string);
    RC_JSON_EACH (item, list) {
        if (!is_replaced(item, list->string, over))
            cJSON_AddItemToArray(joined, cJSON_Duplicate(item, true));
    }
}

cJSON *rc_world_merge(const cJSON *base, const cJSON *over)
{
    if (!base || !over)
        return cJSON_Duplicate(base ? base : over, true);
    cJSON *world = cJSON_Duplicate(over, true);
    RC_JSON_EACH (part, base) {
        cJSON *own = cJSON_GetObjectItemCaseSensitive(world, part->string);
        if (cJSON_IsArray(part)) {
            join(world, part, NULL);
        } else if (part == rc_json_get(base, groups[0]) || part == rc_json_get(base, groups[1])) {
            cJSON *group = own ? own : cJSON_AddObjectToObject(world, part->string);
            RC_JSON_EACH (list, part)
                join(group, list, over);
        } else if (!own) {
            rc_json_set(world, part->string, cJSON_Duplicate(part, true));
        } else if (cJSON_IsObject(part)) {
            RC_JSON_EACH (item, part) {
                if (!rc_json_get(own, item->string))
                    rc_json_set(own, item->string, cJSON_Duplicate(item, true));
            }
        }
    }
    return world;
}
