#include "explore/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/writing.h"

bool rc_save_prepare(const char *folder, rc_error *error)
{
    char *path = rc_format("%s/.", folder);
    int problem = 0;
    for (char *slash = strchr(path + 1, '/'); slash && !problem; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        char *place = rc_path_behind_links(path);
        problem = mkdir(place, 0777) == 0 || errno == EEXIST ? 0 : errno;
        free(place);
        *slash = '/';
    }
    if (!problem && access(path, W_OK | X_OK) != 0)
        problem = errno;
    free(path);
    return !problem || rc_fail(error, "--save: cannot write to %s: %s", folder, strerror(problem));
}

static char *scenario_text(const cJSON *run, const rc_run_options *options)
{
    cJSON *scenario = cJSON_CreateObject();
    cJSON_AddNumberToObject(scenario, "format", RC_SCENARIO_FORMAT);
    rc_json_add_text(scenario, "about", rc_json_string(run, "about", NULL));
    cJSON_AddStringToObject(scenario, "program", options->argv ? "required" : "driver");
    cJSON_AddItemToObject(scenario, "faults", cJSON_Duplicate(rc_json_get(run, "faults"), true));
    cJSON *allow = options->allow.count ? cJSON_AddArrayToObject(scenario, "allow") : NULL;
    RC_EACH (i, const char *, allowance, &options->allow)
        rc_json_add_text(allow, NULL, allowance);
    if (options->checks) {
        rc_buf checks = RC_BUF(RC_KIB);
        rc_put_checks(&checks, options->checks);
        rc_json_add_text(scenario, "check", checks.data);
        rc_buf_free(&checks);
    }
    if (options->best_effort)
        cJSON_AddTrueToObject(scenario, "best_effort");
    if (options->world)
        cJSON_AddItemToObject(scenario, "world", cJSON_Duplicate(options->world, true));
    char *json = rc_json_print(scenario, true);
    char *text = rc_format("%s\n", json);
    free(json);
    cJSON_Delete(scenario);
    return text;
}

static bool is_free_for(const char *path, const char *text)
{
    struct stat status;
    rc_buf old = RC_BUF(strlen(text) + 1);
    rc_error ignored;
    const bool is_free = lstat(path, &status) != 0 ||
                         (S_ISREG(status.st_mode) && rc_file_read(&old, path, &ignored) &&
                          strcmp(rc_buf_text(&old), text) == 0);
    rc_buf_free(&old);
    return is_free;
}

/* The command needs only the options that a scenario file cannot hold. */
static void add_replay(cJSON *run, char *path, rc_run_options options)
{
    options.allow = options.faults = (rc_vec){0};
    options.world_reference = options.assumed = NULL;
    options.best_effort = false;
    options.checks = 0;
    const char *program = rc_json_string(run, "replay_program", "");
    char *start = rc_replay_options(&options, &(rc_scenario){.reference = path});
    char *replay = rc_format("%s%s%s", start, *program ? " " : "", program);
    free(start);
    rc_json_add_text(run, "saved", path);
    rc_json_add_text(run, "saved_replay", replay);
    free(replay);
}

bool rc_save_run(cJSON *run, const char *folder, const rc_run_options *options, rc_error *error)
{
    char *text = scenario_text(run, options);
    char *stem = rc_format("%s%s%s", folder, rc_ends_with(folder, "/") ? "" : "/",
                           rc_json_string(run, "name", "finding"));
    char *path = rc_format("%s.json", stem);
    for (unsigned number = 2; !is_free_for(path, text); number++) {
        free(path);
        path = rc_format("%s.%u.json", stem, number);
    }
    const bool written = rc_file_write(path, text, strlen(text), error);
    if (written)
        add_replay(run, path, *options);
    free(path);
    free(stem);
    free(text);
    return written;
}
