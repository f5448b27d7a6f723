/* Report files: made, read back, and written. */

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/writing.h"
#include "report/internal.h"

#define REPORT_LIMIT (2047 * RC_MIB)

cJSON *rc_report_new(void)
{
    cJSON *report = cJSON_CreateObject();
    cJSON_AddNumberToObject(report, "format", RC_REPORT_FORMAT);
    cJSON_AddStringToObject(report, "version", RC_VERSION);
    cJSON_AddArrayToObject(report, "runs");
    return report;
}

static bool check_shape(const cJSON *report, const char *path, rc_error *error)
{
    if (!report)
        return rc_fail(error, "%s: not a report: it is not valid JSON", path);
    if (!cJSON_IsArray(rc_json_get(report, "runs")) ||
        !cJSON_IsNumber(rc_json_get(report, "format")))
        return rc_fail(
            error, "%s: not a report: it lacks \"format\" or \"runs\" (--json writes one)", path);
    double format = rc_json_number(report, "format", 0);
    if (format != RC_REPORT_FORMAT)
        return rc_fail(error, "%s: the report has format %g, and this version reads format %d",
                       path, format, RC_REPORT_FORMAT);
    return true;
}

cJSON *rc_report_read(const char *path, rc_error *error)
{
    rc_buf text = RC_BUF(REPORT_LIMIT);
    cJSON *report = NULL;
    if (rc_file_read(&text, path, error)) {
        report = rc_json_parse(rc_buf_text(&text), text.length);
        if (!check_shape(report, path, error)) {
            cJSON_Delete(report);
            report = NULL;
        }
    }
    rc_buf_free(&text);
    return report;
}

bool rc_report_check_paths(const rc_report_paths *paths, rc_error *error)
{
    const char *all[] = {paths->json, paths->junit, paths->html, paths->sarif};
    for (size_t i = 0; i < RC_COUNT(all); i++) {
        if (!all[i])
            continue;
        int obstacle = rc_file_obstacle(all[i]);
        if (obstacle)
            return rc_fail(error, "cannot write the report %s: %s", all[i], strerror(obstacle));
        for (size_t j = 0; j < i; j++) {
            if (all[j] && rc_paths_collide(all[i], all[j]))
                return rc_fail(error, "two reports would be written to %s", all[i]);
        }
    }
    return true;
}

static void put_json(rc_buf *out, const cJSON *report, bool strict)
{
    (void)strict;
    char *text = rc_json_print(report, true);
    rc_buf_printf(out, "%s\n", text);
    free(text);
}

bool rc_report_write(const cJSON *report, const rc_report_paths *paths, bool strict,
                     rc_error *error)
{
    const struct {
        const char *path;
        void (*put)(rc_buf *out, const cJSON *report, bool strict);
    } files[] = {
        {paths->json, put_json},
        {paths->junit, rc_put_junit},
        {paths->html, rc_put_html},
        {paths->sarif, rc_put_sarif},
    };
    bool all_written = true;
    bool written[RC_COUNT(files)] = {false};
    /* Streams have the second round, so that a reader who never comes costs no file. */
    for (size_t turn = 0; turn < 2 * RC_COUNT(files); turn++) {
        const size_t i = turn % RC_COUNT(files);
        if (!files[i].path || written[i] || (turn == i && rc_path_is_stream(files[i].path)))
            continue;
        written[i] = true;
        rc_error later;
        rc_error *where = all_written ? error : &later;
        rc_buf text = RC_BUF(REPORT_LIMIT);
        files[i].put(&text, report, strict);
        if (text.overflowed)
            all_written = rc_fail(
                where, "cannot write the report %s: it is over 2 GiB; use --shard", files[i].path);
        else if (!rc_file_write(files[i].path, rc_buf_text(&text), text.length, where))
            all_written = false;
        rc_buf_free(&text);
    }
    return all_written;
}
