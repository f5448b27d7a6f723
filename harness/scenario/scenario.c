#include "scenario/scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "scenario/allow.h"
#include "scenario/driver.h"
#include "scenario/expect.h"
#include "scenario/known_failure.h"
#include "scenario/rule.h"
#include "scenario/world.h"

static const rc_field fields[] = {
    {"format", RC_JSON_COUNT, true},
    {"about", RC_JSON_STRING, false},
    {"source", RC_JSON_STRING, false},
    {"faults", RC_JSON_STRINGS, false},
    {"world", RC_JSON_OBJECT | RC_JSON_STRING, false},
    {"driver", RC_JSON_OBJECT, false},
    {"allow", RC_JSON_STRINGS, false},
    {"check", RC_JSON_STRING, false},
    {"best_effort", RC_JSON_BOOL, false},
    {"expect", RC_JSON_OBJECT, false},
    {"known_failure", RC_JSON_OBJECT, false},
    {"program", RC_JSON_STRING, false},
    {NULL, 0, false},
};

rc_scenario *rc_scenario_new(const char *name)
{
    rc_scenario *scenario = rc_alloc(sizeof *scenario);
    scenario->name = rc_strdup(name);
    return scenario;
}

void rc_scenario_free(void *scenario)
{
    rc_scenario *each = scenario;
    if (!each)
        return;
    free(each->name);
    free(each->reference);
    free(each->about);
    free(each->source);
    rc_vec_free(&each->rules, rc_rule_free);
    rc_vec_free(&each->allow, free);
    cJSON_Delete(each->world);
    cJSON_Delete(each->driver);
    cJSON_Delete(each->expect);
    cJSON_Delete(each->known_failure);
    free(each);
}

static cJSON *read_world(const char *path, rc_error *error)
{
    rc_doc *doc = rc_doc_read(path, error);
    cJSON *world = NULL;
    if (doc && rc_world_check(doc, rc_doc_root(doc), error))
        world = cJSON_Duplicate(rc_doc_root(doc), true);
    rc_doc_free(doc);
    return world;
}

/* A relative path starts from the first `base_length` bytes of `base`. */
static cJSON *find_world(const char *reference, const char *base, int base_length,
                         const char *catalogue, rc_error *error)
{
    char *path = rc_format("%.*s%s", reference[0] == '/' ? 0 : base_length, base, reference);
    char *shipped = rc_format("%s/worlds/%s%s", catalogue ? catalogue : "", reference,
                              rc_ends_with(reference, ".json") ? "" : ".json");
    /* A folder of that name, such as a project's own, is no world. */
    char *inside = rc_format("%s/.", path);
    const bool is_file = access(path, F_OK) == 0 && access(inside, F_OK) != 0;
    cJSON *world =
        read_world(!is_file && catalogue && access(shipped, F_OK) == 0 ? shipped : path, error);
    free(inside);
    free(shipped);
    free(path);
    return world;
}

cJSON *rc_world_load(const char *reference, const char *catalogue, rc_error *error)
{
    return find_world(reference, "", 0, catalogue, error);
}

static bool take_world(rc_scenario *scenario, const rc_doc *doc, const cJSON *world,
                       const char *catalogue, rc_error *error)
{
    if (!cJSON_IsString(world)) {
        scenario->world = cJSON_Duplicate(world, true);
        return !world || rc_world_check(doc, world, error);
    }
    const char *file = rc_doc_name(doc);
    const char *slash = strrchr(file, '/');
    scenario->world =
        find_world(world->valuestring, file, slash ? (int)(slash - file) + 1 : 0, catalogue, error);
    return scenario->world || rc_doc_fail(doc, world, error, "in its world: %s", error->text);
}

static bool take_lists(rc_scenario *scenario, const rc_doc *doc, rc_error *error)
{
    RC_JSON_EACH (item, rc_json_get(rc_doc_root(doc), "faults")) {
        if (!rc_rules_add(&scenario->rules, item->valuestring, error))
            return rc_doc_fail(doc, item, error, "%s", error->text);
    }
    RC_JSON_EACH (item, rc_json_get(rc_doc_root(doc), "allow")) {
        if (!rc_allow_check(item->valuestring, error))
            return rc_doc_fail(doc, item, error, "%s", error->text);
        rc_vec_push(&scenario->allow, rc_strdup(item->valuestring));
    }
    const cJSON *check = rc_json_get(rc_doc_root(doc), "check");
    return !check || rc_checks_parse(&scenario->checks, check->valuestring, error) ||
           rc_doc_fail(doc, check, error, "%s", error->text);
}

static bool check_shape(const rc_doc *doc, rc_error *error)
{
    static const char *const subjects[] = {"required", "driver", NULL};
    const cJSON *root = rc_doc_root(doc);
    const cJSON *format = rc_json_get(root, "format");
    const cJSON *program = rc_json_get(root, "program");
    const cJSON *driver = rc_json_get(root, "driver");
    /* Before the keys, which a later format may have added to. */
    if (cJSON_IsNumber(format) && format->valuedouble != RC_SCENARIO_FORMAT)
        return rc_doc_fail(doc, format, error, "the format is %g, and this version reads format %d",
                           format->valuedouble, RC_SCENARIO_FORMAT);
    return rc_doc_check(doc, root, fields, error) &&
           (!program || rc_doc_check_word(doc, program, subjects, error)) &&
           rc_expect_check(doc, rc_json_get(root, "expect"), error) &&
           rc_known_failure_check(doc, rc_json_get(root, "known_failure"), error) &&
           (!driver || (rc_driver_check(doc, driver, error) &&
                        rc_expect_check(doc, rc_json_get(driver, "expect"), error)));
}

rc_scenario *rc_scenario_from_doc(const rc_doc *doc, const char *catalogue, rc_error *error)
{
    if (!check_shape(doc, error))
        return NULL;
    const cJSON *root = rc_doc_root(doc);
    const char *slash = strrchr(rc_doc_name(doc), '/');
    const char *program = rc_json_string(root, "program", NULL);
    rc_scenario *scenario = rc_scenario_new(slash ? slash + 1 : rc_doc_name(doc));
    if (rc_ends_with(scenario->name, ".json"))
        *strrchr(scenario->name, '.') = '\0';
    scenario->reference = rc_strdup(rc_doc_name(doc));
    scenario->about = rc_strdup_maybe(rc_json_string(root, "about", NULL));
    scenario->source = rc_strdup_maybe(rc_json_string(root, "source", NULL));
    scenario->driver = cJSON_Duplicate(rc_json_get(root, "driver"), true);
    scenario->expect = cJSON_Duplicate(rc_json_get(root, "expect"), true);
    scenario->known_failure = cJSON_Duplicate(rc_json_get(root, "known_failure"), true);
    scenario->best_effort = rc_json_bool(root, "best_effort", false);
    if (program)
        scenario->subject =
            strcmp(program, "driver") == 0 ? RC_DRIVER_REQUIRED : RC_PROGRAM_REQUIRED;
    if (take_lists(scenario, doc, error) &&
        take_world(scenario, doc, rc_json_get(root, "world"), catalogue, error))
        return scenario;
    rc_scenario_free(scenario);
    return NULL;
}

rc_scenario *rc_scenario_read(const char *path, const char *catalogue, rc_error *error)
{
    rc_doc *doc = rc_doc_read(path, error);
    rc_scenario *scenario = doc ? rc_scenario_from_doc(doc, catalogue, error) : NULL;
    rc_doc_free(doc);
    return scenario;
}
