/* Checks, before any run, all that the options name. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "run/redirect.h"
#include "scenario/ports.h"
#include "scenario/world.h"
#include "stack/tools.h"
#include "stage/stage.h"

/* The first of these paths, taken from this program's folder, that exists. NULL if none does. */
static char *find_beside(const char *const *relatives)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *found = NULL;
    for (; self && *relatives && !found; relatives++) {
        char *path = rc_format("%.*s/%s", (int)(strrchr(self, '/') - self), self, *relatives);
        found = realpath(path, NULL);
        free(path);
    }
    free(self);
    return found;
}

char *rc_catalogue_locate(void)
{
    static const char *const places[] = {RC_CATALOGUE_FROM_BIN, "../share/reapcheck/faults", NULL};
    return find_beside(places);
}

/* Returns 0 or an errno value. */
static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/* Its path, for the caller to free. NULL on error. */
static char *find_program(const char *name, const char *hint, rc_error *error)
{
    const char *folders = getenv("PATH");
    if (strchr(name, '/')) {
        const int problem = check_executable(name);
        if (problem)
            rc_fail(error, "cannot run %s: %s", name, strerror(problem));
        return problem ? NULL : rc_strdup(name);
    }
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        const int length = (int)strcspn(folders, ":");
        char *path = rc_format("%.*s%s%s", length, folders, length ? "/" : "", name);
        if (check_executable(path) == 0)
            return path;
        free(path);
        folders += length;
        if (!*folders) {
            rc_fail(error, "cannot run %s: it is not on PATH%s", name, hint);
            return NULL;
        }
    }
}

static bool prepare_program(rc_run_options *run, rc_error *error)
{
    static const char *const places[] = {"reapcheck-driver", RC_DRIVER_FROM_BIN, NULL};
    if (run->valgrind) {
        char *valgrind = find_program("valgrind", "; --valgrind needs that package", error);
        if (!valgrind)
            return false;
        free(valgrind);
    }
    if (run->argv) {
        char *path = find_program(run->argv[0], "", error);
        if (!path)
            return false;
        run->is_compiled = !rc_may_lead_to_python(path);
        free(path);
        return true;
    }
    run->is_compiled = true;
    run->driver = find_beside(places);
    return run->driver ||
           rc_fail(error, "the built-in driver is not installed at %s from this program",
                   RC_DRIVER_FROM_BIN);
}

static bool prepare_engine(const rc_run_options *run, rc_error *error)
{
    const rc_engine_ops *engine = rc_stage_engine(run->engine != NULL);
    if (run->keep && !(engine->capabilities & RC_CAN_KEEP))
        return rc_fail(error, "--keep needs --engine: the fake keeps nothing");
    if (run->world_reference && !(engine->capabilities & RC_CAN_WORLD))
        return rc_fail(error, "--world describes the fake, so it cannot go with --engine");
    RC_EACH (i, const rc_rule *, rule, &run->faults) {
        if (!rc_rule_suits_engine(rule, engine->capabilities, error))
            return false;
    }
    return !engine->probe || engine->probe(run->engine, error);
}

static bool prepare_confirm(const rc_args *args, rc_error *error)
{
    if (args->confirm && args->run.engine)
        return rc_fail(
            error, "--confirm checks what was found on the fake, so it cannot go with --engine");
    if (args->confirm && strncmp(args->confirm, "unix:///", strlen("unix:///")) != 0)
        return rc_fail(error, "--confirm takes unix:///PATH, with three slashes, not \"%.200s\"",
                       args->confirm);
    return !args->confirm || rc_stage_engine(true)->probe(args->confirm, error) ||
           rc_fail(error, "--confirm: %s", error->text);
}

static void read_dash_as_stdout(rc_args *args)
{
    rc_report_paths *reports = &args->reports;
    const char **const paths[] = {&reports->json, &reports->junit, &reports->html, &reports->sarif,
                                  &args->write_baseline};
    for (size_t i = 0; i < RC_COUNT(paths); i++) {
        if (*paths[i] && strcmp(*paths[i], "-") == 0)
            *paths[i] = RC_STDOUT;
    }
}

static bool add_assumed(rc_run_options *run, rc_error *error)
{
    if (!run->assumed)
        return true;
    if (run->engine)
        return rc_fail(error, "--assume describes the fake, so it cannot go with --engine");
    rc_doc *doc = rc_doc_parse("--assume", run->assumed, strlen(run->assumed), error);
    const bool good = doc && rc_world_check(doc, rc_doc_root(doc), error);
    if (good) {
        cJSON *both = rc_world_merge(run->world, rc_doc_root(doc));
        cJSON_Delete(run->world);
        run->world = both;
    }
    rc_doc_free(doc);
    return good;
}

static bool prepare_redirect(rc_args *args, const rc_command *command, rc_error *error)
{
    rc_run_options *run = &args->run;
    if (run->needs_redirect && args->no_redirect)
        return rc_fail(error, "--redirect cannot go with --no-redirect");
    if (!run->argv || args->no_redirect || (!run->needs_redirect && command->bit != RC_FOR_EXPLORE))
        return true;
    run->redirect = rc_redirect_probe(error);
    if (!run->redirect)
        rc_complain("warning: a program that ignores DOCKER_HOST will not reach this run: %s",
                    error->text);
    return true;
}

bool rc_args_prepare(rc_args *args, const rc_command *command, rc_error *error)
{
    rc_run_options *run = &args->run;
    args->catalogue = rc_catalogue_locate();
    read_dash_as_stdout(args);
    if (!rc_report_check_paths(&args->reports, error) || !prepare_engine(run, error) ||
        !prepare_confirm(args, error) ||
        ((command->bit & (RC_FOR_RUN | RC_FOR_EXPLORE | RC_FOR_RECORD)) &&
         !prepare_program(run, error)))
        return false;
    if (run->world_reference)
        run->world = rc_world_load(run->world_reference, args->catalogue, error);
    if (run->world_reference && !run->world)
        return false;
    return add_assumed(run, error) && rc_world_check_forwards(run->world, &run->forwards, error) &&
           prepare_redirect(args, command, error);
}
