#include "cli/baseline_options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/writing.h"
#include "explore/baseline.h"
#include "explore/baseline_check.h"
#include "report/words.h"

static bool check_not_a_report(const rc_args *args, const char *path, rc_error *error)
{
    const rc_report_paths *paths = &args->reports;
    const char *const reports[] = {paths->json, paths->junit, paths->html, paths->sarif};
    for (size_t i = 0; path && i < RC_COUNT(reports); i++) {
        if (reports[i] && rc_paths_collide(reports[i], path))
            return rc_fail(error, "a report would be written over the baseline %s", path);
    }
    return true;
}

static bool read_known(rc_baseline_files *files, const char *path, rc_error *error)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return rc_fail(error, "--baseline: there is no %s; --write-baseline makes one", path);
    files->baseline = rc_baseline_read(path, error);
    return files->baseline != NULL;
}

/* A file that is there may hold reasons, which only its reading can save. */
static bool read_replaced(rc_baseline_files *files, const char *path, rc_error *error)
{
    struct stat status;
    const int obstacle = rc_file_obstacle(path);
    if (files->args->shards > 1)
        return rc_fail(error,
                       "--write-baseline needs the whole search, so it cannot go with --shard");
    if (obstacle)
        return rc_fail(error, "cannot write the baseline %s: %s", path, strerror(obstacle));
    if (rc_path_is_stream(path) || stat(path, &status) != 0 || status.st_size == 0)
        return true;
    files->replaced = rc_baseline_read(path, error);
    return files->replaced ||
           rc_fail(error, "%s; mend or remove the file, which --write-baseline would replace",
                   error->text);
}

bool rc_baseline_open(rc_baseline_files *files, const rc_args *args, rc_error *error)
{
    *files = (rc_baseline_files){.args = args};
    return check_not_a_report(args, args->baseline, error) &&
           check_not_a_report(args, args->write_baseline, error) &&
           (!args->baseline || read_known(files, args->baseline, error)) &&
           (!args->write_baseline || read_replaced(files, args->write_baseline, error));
}

void rc_baseline_close(rc_baseline_files *files)
{
    cJSON_Delete(files->baseline);
    cJSON_Delete(files->replaced);
}

int rc_baseline_mark(const rc_baseline_files *files, cJSON *report, int status)
{
    if (!files->baseline && !files->args->write_baseline)
        return status;
    cJSON *facts = cJSON_AddObjectToObject(report, "baseline");
    if (!files->baseline)
        return status;
    rc_json_add_text(facts, "file", files->args->baseline);
    return rc_baseline_judge(report, files->baseline, status, files->args->strict);
}

/* A baseline must not come to accept what it has just refused. */
static bool may_write(const rc_args *args, int status)
{
    return !args->baseline || status == RC_EXIT_PASSED ||
           !rc_paths_collide(args->baseline, args->write_baseline);
}

static int write_baseline(const rc_baseline_files *files, cJSON *report, int status)
{
    const rc_args *args = files->args;
    cJSON *facts = cJSON_GetObjectItem(report, "baseline");
    if (rc_baseline_obstacle(report, &status) || !may_write(args, status))
        return status;
    rc_error error;
    rc_buf text = RC_BUF(RC_DOC_MAX_SIZE);
    cJSON *fresh = rc_baseline_of(report);
    cJSON *dropped = rc_baseline_inherit(fresh, files->replaced);
    cJSON_Delete(rc_baseline_inherit(fresh, files->baseline));
    rc_baseline_print(&text, fresh);
    if (text.overflowed
            ? rc_fail(&error, "the baseline %s would be over 1 MiB", args->write_baseline)
            : rc_file_write(args->write_baseline, text.data, text.length, &error)) {
        status = files->baseline ? status : rc_baseline_judge(report, fresh, status, args->strict);
        rc_json_add_text(facts, "written", args->write_baseline);
        cJSON_AddItemToObject(facts, "dropped", dropped);
    } else {
        status = rc_complain("%s", error.text);
        cJSON_Delete(dropped);
    }
    cJSON_Delete(fresh);
    rc_buf_free(&text);
    return status;
}

int rc_baseline_conclude(const rc_baseline_files *files, const rc_console *console, cJSON *report,
                         int status)
{
    if (!rc_json_get(report, "baseline"))
        return status;
    if (files->args->write_baseline)
        status = write_baseline(files, report, status);
    rc_baseline_sum_up(report, status, files->args->write_baseline);
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_puts(&text, "\n");
    rc_put_baseline_check(&text, report, console->colour);
    fputs(rc_buf_text(&text), console->out);
    fflush(console->out);
    rc_buf_free(&text);
    return status;
}
