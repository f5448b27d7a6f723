#include "cli/cli.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "scenario/rule.h"
#include "scenario/world.h"

#define SUFFIX ".json"

#define DEEPEST 16

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static size_t stem_length(const char *name)
{
    const size_t length = strlen(name);
    const bool has_suffix =
        length > strlen(SUFFIX) && strcasecmp(name + length - strlen(SUFFIX), SUFFIX) == 0;
    return has_suffix ? length - strlen(SUFFIX) : length;
}

/* Appends, in order, the paths of the JSON files under a folder. */
static bool walk(rc_vec *paths, const char *folder, int depth, rc_error *error)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return rc_fail(error, "cannot read %s: %s", folder, strerror(errno));
    bool good = depth < DEEPEST || rc_fail(error, "%s: folders nest too deep", folder);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = rc_format("%s%s%s", folder, rc_ends_with(folder, "/") ? "" : "/", name);
        if (name[0] != '.' && is_folder(path))
            good = good && (strcmp(name, "worlds") == 0 || walk(paths, path, depth + 1, error));
        else if (name[0] != '.' && name[stem_length(name)])
            rc_vec_push(paths, rc_strdup(path));
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return good;
}

/* `path` without its first `skipped` bytes, the slashes after them, and its suffix. */
static char *name_from(const char *path, size_t skipped)
{
    path += skipped + strspn(path + skipped, "/");
    return rc_strndup(path, stem_length(path));
}

static void rename_scenario(rc_scenario *scenario, const char *folder, const char *catalogue)
{
    char *real = catalogue ? realpath(scenario->reference, NULL) : NULL;
    const bool shipped = real && rc_starts_with(real, catalogue) && real[strlen(catalogue)] == '/';
    if (shipped || folder) {
        free(scenario->name);
        scenario->name = shipped ? name_from(real, strlen(catalogue))
                                 : name_from(scenario->reference, strlen(folder));
    }
    if (shipped && access(scenario->name, F_OK) != 0) {
        free(scenario->reference);
        scenario->reference = rc_strdup(scenario->name);
    }
    free(real);
}

/* In a folder, a world file may lie beside the scenarios that use it. */
static bool add_file(rc_vec *scenarios, const char *path, const char *folder, const char *catalogue,
                     rc_error *error)
{
    rc_error ignored;
    rc_doc *doc = rc_doc_read(path, error);
    rc_scenario *scenario = doc ? rc_scenario_from_doc(doc, catalogue, error) : NULL;
    const bool good =
        scenario || (doc && folder && rc_world_check(doc, rc_doc_root(doc), &ignored));
    rc_doc_free(doc);
    if (scenario) {
        rename_scenario(scenario, folder, catalogue);
        rc_vec_push(scenarios, scenario);
    }
    return good;
}

static bool add_folder(rc_vec *scenarios, const char *folder, const char *catalogue,
                       rc_error *error)
{
    const size_t before = scenarios->count;
    rc_vec paths = {0};
    bool good = walk(&paths, folder, 0, error);
    RC_EACH (i, const char *, path, &paths)
        good = good && add_file(scenarios, path, folder, catalogue, error);
    rc_vec_free(&paths, free);
    return good && (scenarios->count > before ||
                    rc_fail(error, "%s: the folder holds no scenario (*" SUFFIX ")", folder));
}

/* A shipped scenario answers to "class/name" and to "name", and its class to "class". */
static bool add_shipped(rc_vec *scenarios, bool *is_group, const char *operand,
                        const char *catalogue, rc_error *error)
{
    rc_vec paths = {0};
    rc_vec names = {0};
    size_t found = 0;
    char *wanted = rc_strndup(operand, stem_length(operand) - rc_ends_with(operand, "/"));
    bool good = !catalogue || walk(&paths, catalogue, 0, error);
    *is_group = false;
    RC_EACH (i, const char *, path, &paths) {
        char *name = name_from(path, strlen(catalogue));
        const size_t slash = strcspn(name, "/");
        char *class = rc_strndup(name, slash);
        char *own = rc_strdup(name + slash + (name[slash] != '\0'));
        *is_group = *is_group || strcmp(class, wanted) == 0;
        if (strcmp(class, wanted) == 0 || strcmp(name, wanted) == 0 || strcmp(own, wanted) == 0) {
            good = good && add_file(scenarios, path, NULL, catalogue, error);
            found++;
        }
        rc_vec_push(&names, name);
        rc_vec_push(&names, class);
        rc_vec_push(&names, own);
    }
    rc_vec_push(&names, NULL);
    const char *nearest = rc_nearest(wanted, (const char *const *)names.items);
    if (good && found == 0)
        good = rc_fail(error, "%s: no such file, folder or shipped scenario%s%s%s", operand,
                       nearest ? "; did you mean \"" : "", nearest ? nearest : "",
                       nearest ? "\"?" : "");
    rc_vec_free(&names, free);
    rc_vec_free(&paths, free);
    free(wanted);
    return good;
}

/* A project may well have a folder named "socket" or "exec" that holds no scenario. */
static bool has_scenarios(const char *folder)
{
    rc_vec paths = {0};
    rc_error ignored;
    const bool any = !walk(&paths, folder, 0, &ignored) || paths.count > 0;
    rc_vec_free(&paths, free);
    return any;
}

bool rc_catalogue_find(rc_vec *scenarios, bool *is_group, const char *operand,
                       const char *catalogue, rc_error *error)
{
    *is_group = true;
    if (!operand)
        return catalogue ? add_folder(scenarios, catalogue, catalogue, error)
                         : rc_fail(error, "the catalogue is not installed at %s from this program",
                                   RC_CATALOGUE_FROM_BIN);
    if (is_folder(operand)) {
        rc_error ignored;
        return (!has_scenarios(operand) &&
                add_shipped(scenarios, is_group, operand, catalogue, &ignored)) ||
               add_folder(scenarios, operand, catalogue, error);
    }
    *is_group = false;
    if (access(operand, F_OK) == 0 || errno != ENOENT || operand[0] == '/' || operand[0] == '.')
        return add_file(scenarios, operand, NULL, catalogue, error);
    return add_shipped(scenarios, is_group, operand, catalogue, error);
}

bool rc_scenario_needs_caido(const rc_scenario *scenario)
{
    RC_EACH (i, const rc_rule *, rule, &scenario->rules) {
        if (rc_call_mask_all(&rule->calls, RC_CAIDO))
            return true;
    }
    return false;
}
