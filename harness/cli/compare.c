/* reapcheck compare */
#include "base/json.h"
#include "base/text.h"
#include "cli/cli.h"
#include "explore/comparison.h"
#include "report/words.h"

#define TEXT_LIMIT (1024 * RC_MIB)

#define ITEMS_SHOWN 10

static const struct {
    const char *heading;
    const char *count;
} words[] = {
#define X(id, key, heading, count) {heading, count},
    RC_CHANGES(X)
#undef X
};

static void put_detail(rc_buf *out, const char *text)
{
    if (!*text)
        return;
    rc_buf_puts(out, "      ");
    rc_put_printable(out, text);
    rc_buf_puts(out, "\n");
}

static void put_item(rc_buf *out, const cJSON *item, rc_change change)
{
    rc_buf_printf(out, "  %s -> %s  ", rc_json_string(item, "before", "not run"),
                  rc_json_string(item, "after", "not run"));
    rc_put_title(out, item);
    if (rc_json_get(item, "worse"))
        rc_buf_printf(out, "  (worse: %s)", rc_json_string(item, "worse", ""));
    if (rc_field_is(item, "known_failure", "fixed"))
        rc_buf_puts(out, "  (still marked as a known failure)");
    rc_buf_puts(out, "\n");
    if (change == RC_CHANGE_FIXED || change >= RC_CHANGE_NOT_RUN)
        return;
    put_detail(out, rc_json_string(item, "why", ""));
    put_detail(out, rc_json_string(item, "replay", ""));
}

static bool failed_before(const cJSON *item)
{
    const char *verdict =
        rc_json_string(item, "before_would_be", rc_json_string(item, "before", ""));
    return rc_verdict_standing(rc_verdict_named(verdict)) == RC_FAILS;
}

/* What failed before comes first: it is what the change was meant for. */
static void put_section(rc_buf *out, const cJSON *items, rc_change change, bool colour,
                        bool verbose)
{
    const size_t count = (size_t)cJSON_GetArraySize(items);
    size_t shown = 0;
    if (count == 0 || (change >= RC_CHANGE_NEW && !verbose))
        return;
    rc_put_ink(out, colour, change == RC_CHANGE_BROKE ? RC_RED : RC_BOLD);
    rc_buf_printf(out, "%s (%zu)", words[change].heading, count);
    rc_put_ink(out, colour, RC_PLAIN);
    rc_buf_puts(out, "\n");
    for (int pass = 0; pass < 2; pass++) {
        RC_JSON_EACH (item, items) {
            if (failed_before(item) == (pass == 0) && (verbose || shown++ < ITEMS_SHOWN))
                put_item(out, item, change);
        }
    }
    if (shown > ITEMS_SHOWN)
        rc_buf_printf(out, "  ... and %zu more (--verbose lists all)\n", shown - ITEMS_SHOWN);
    rc_buf_puts(out, "\n");
}

static void put_counts(rc_buf *out, const cJSON *changes)
{
    size_t matched = 0;
    for (rc_change change = 0; change < RC_CHANGE_COUNT; change++) {
        const size_t count = rc_count(changes, rc_change_keys[change]);
        if (count > 0 || change <= RC_CHANGE_FIXED)
            rc_buf_printf(out, "%s%zu %s", change ? ", " : "", count, words[change].count);
        RC_JSON_EACH (item, rc_json_get(changes, rc_change_keys[change]))
            matched += rc_json_get(item, "before") && rc_json_get(item, "after");
    }
    rc_buf_puts(out, ".\n");
    if (matched == 0)
        rc_buf_puts(out, "The reports have no run in common, so nothing was compared.\n");
}

static bool fails(const cJSON *changes, bool strict)
{
    RC_JSON_EACH (item, rc_json_get(changes, rc_change_keys[RC_CHANGE_NEW_FAILURE])) {
        if (strict && !rc_is_known_failure(item))
            return true;
    }
    return rc_count(changes, rc_change_keys[RC_CHANGE_BROKE]) > 0;
}

static int tell(const rc_args *args, const cJSON *before, const cJSON *after)
{
    const rc_console console = rc_args_console(args);
    cJSON *changes = rc_compare_reports(before, after);
    cJSON *report = rc_report_new();
    rc_buf out = RC_BUF(TEXT_LIMIT);
    for (rc_change change = 0; change < RC_CHANGE_COUNT; change++)
        put_section(&out, rc_json_get(changes, rc_change_keys[change]), change, console.colour,
                    args->verbose);
    put_counts(&out, changes);
    fputs(rc_buf_text(&out), console.out);
    fflush(console.out);
    rc_buf_free(&out);
    const bool failed = fails(changes, args->strict);
    cJSON_DeleteItemFromObject(report, "runs");
    cJSON_AddItemToObject(report, "changes", changes);
    const int status = rc_write_reports(args, report, failed ? RC_EXIT_FAILED : RC_EXIT_PASSED);
    cJSON_Delete(report);
    return status;
}

static cJSON *read_report(const char *path, rc_error *error)
{
    cJSON *report = rc_report_read(path, error);
    if (report && !rc_comparison_check(report, path, error)) {
        cJSON_Delete(report);
        return NULL;
    }
    return report;
}

int rc_command_compare(rc_args *args)
{
    rc_error error;
    if (args->operands.count != 2)
        return rc_complain("compare takes two reports: reapcheck compare BEFORE.json AFTER.json");
    cJSON *before = read_report(args->operands.items[0], &error);
    cJSON *after = before ? read_report(args->operands.items[1], &error) : NULL;
    const int status = after ? tell(args, before, after) : rc_complain("%s", error.text);
    cJSON_Delete(before);
    cJSON_Delete(after);
    return status;
}
