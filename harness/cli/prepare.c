/* Checks, before any run, all that the options name. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "scenario/ports.h"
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

/* Returns 0 or an errno value. */
static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static bool find_program(const char *name, const char *hint, rc_error *error)
{
    const char *folders = getenv("PATH");
    if (strchr(name, '/')) {
        const int problem = check_executable(name);
        return !problem || rc_fail(error, "cannot run %s: %s", name, strerror(problem));
    }
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        const int length = (int)strcspn(folders, ":");
        char *path = rc_format("%.*s%s%s", length, folders, length ? "/" : "", name);
        const int problem = check_executable(path);
        free(path);
        if (!problem)
            return true;
        folders += length;
        if (!*folders)
            return rc_fail(error, "cannot run %s: it is not on PATH%s", name, hint);
    }
}

static bool prepare_program(rc_run_options *run, rc_error *error)
{
    static const char *const places[] = {"reapcheck-driver", RC_DRIVER_FROM_BIN, NULL};
    if (run->valgrind && !find_program("valgrind", "; --valgrind needs that package", error))
        return false;
    if (run->argv)
        return find_program(run->argv[0], "", error);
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

static void read_dash_as_stdout(rc_report_paths *reports)
{
    const char **const paths[] = {&reports->json, &reports->junit, &reports->html};
    for (size_t i = 0; i < RC_COUNT(paths); i++) {
        if (*paths[i] && strcmp(*paths[i], "-") == 0)
            *paths[i] = RC_STDOUT;
    }
}

bool rc_args_prepare(rc_args *args, const rc_command *command, rc_error *error)
{
    static const char *const places[] = {RC_CATALOGUE_FROM_BIN, "../share/reapcheck/faults", NULL};
    rc_run_options *run = &args->run;
    args->catalogue = find_beside(places);
    read_dash_as_stdout(&args->reports);
    if (!rc_report_check_paths(&args->reports, error) || !prepare_engine(run, error) ||
        ((command->bit & (RC_FOR_RUN | RC_FOR_EXPLORE)) && !prepare_program(run, error)))
        return false;
    if (run->world_reference)
        run->world = rc_world_load(run->world_reference, args->catalogue, error);
    return (run->world || !run->world_reference) &&
           rc_world_check_forwards(run->world, &run->forwards, error);
}
