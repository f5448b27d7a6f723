/* What came of holding a search to a baseline, for people. */
#include "base/text.h"
#include "report/internal.h"

static void put_findings(rc_buf *out, const cJSON *runs, const char *state, bool colour)
{
    RC_JSON_EACH (run, runs) {
        RC_EACH_FINDING (finding, run) {
            if (!rc_field_is(finding, "baseline", state))
                continue;
            rc_put_ink(out, colour, RC_RED);
            rc_buf_printf(out, "  %-7s", state);
            rc_put_ink(out, colour, RC_PLAIN);
            if (rc_json_get(finding, "at")) {
                rc_report_put_line_of(out, rc_json_get(finding, "at"));
                rc_buf_puts(out, ": ");
            }
            rc_put_printable(out, rc_json_string(finding, "worse", rc_about(finding, run)));
            rc_buf_puts(out, "\n");
        }
    }
}

static void put_entries(rc_buf *out, const char *heading, const cJSON *entries)
{
    if (cJSON_GetArraySize(entries) > 0)
        rc_buf_printf(out, "%s:\n", heading);
    RC_JSON_EACH (entry, entries) {
        rc_buf_puts(out, "  ");
        rc_put_printable(out, rc_json_string(entry, "fingerprint", ""));
        rc_buf_puts(out, "  ");
        rc_put_printable(out, rc_json_string(entry, "where", ""));
        rc_buf_puts(out, rc_field_is(entry, "where", "") ? "[" : " [");
        rc_put_printable(out, rc_json_string(entry, "cause", ""));
        rc_buf_puts(out, rc_field_is(entry, "reason", "") ? "]" : "]  reason: ");
        rc_put_printable(out, rc_json_string(entry, "reason", ""));
        rc_buf_puts(out, "\n");
    }
}

static void put_options(rc_buf *out, const char *before, const cJSON *options, const char *after)
{
    if (cJSON_GetArraySize(options) == 0)
        return;
    rc_buf_printf(out, "%s (", before);
    rc_put_joined(out, options, ", ");
    rc_buf_printf(out, ")%s\n", after);
}

void rc_put_baseline_changes(rc_buf *out, const cJSON *report, bool colour)
{
    const cJSON *check = rc_json_get(report, "baseline");
    const int better = rc_json_int(check, "better", 0);
    const int added = rc_json_int(check, "new", 0);
    const bool differs = added + rc_json_int(check, "worse", 0) > 0;
    if (!rc_json_get(check, "file"))
        return;
    if (!rc_json_get(check, "written"))
        put_entries(out,
                    added ? "No longer found, unless a new finding stands in the way"
                          : "No longer found, so these entries can be removed",
                    rc_json_get(check, "stale"));
    if (better > 0 && !rc_json_get(check, "written"))
        rc_buf_printf(out, "%d finding%s milder now; --write-baseline holds on to that.\n", better,
                      better == 1 ? " is" : "s are");
    put_options(out, "This search covers less than the baseline's", rc_json_get(check, "narrower"),
                ", so it calls no entry stale.");
    if (!differs)
        return;
    put_options(out, "The baseline's search covered less than this one",
                rc_json_get(check, "wider"), ", so these may be old.");
    rc_buf_puts(out, "Not in the baseline:\n");
    put_findings(out, rc_json_get(report, "runs"), "new", colour);
    put_findings(out, rc_json_get(report, "runs"), "worse", colour);
}

void rc_put_baseline_check(rc_buf *out, const cJSON *report, bool colour)
{
    const cJSON *check = rc_json_get(report, "baseline");
    rc_put_baseline_changes(out, report, colour);
    put_entries(out, "Not found by this search, and dropped from the file",
                rc_json_get(check, "dropped"));
    rc_put_ink(out, colour, rc_json_bool(check, "passed", false) ? RC_GREEN : RC_RED);
    rc_put_printable(out, rc_json_string(check, "about", ""));
    rc_put_ink(out, colour, RC_PLAIN);
    rc_buf_puts(out, "\n");
}
