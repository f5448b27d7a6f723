/* JUnit XML: one test case a run, one more if the command did not finish, and one for a baseline.
 */
#include <stdlib.h>

#include "base/map.h"
#include "report/internal.h"

typedef enum result {
    PASSED,
    FAILURE,
    ERROR,
    SKIPPED,
    RESULT_COUNT
} result;

static result result_of(const cJSON *run, bool strict)
{
    rc_standing standing = rc_counts_as(run);
    if (rc_json_get(run, "error"))
        return ERROR;
    if (rc_is_known_failure(run))
        return SKIPPED;
    if (standing == RC_UNTESTED)
        return strict ? FAILURE : SKIPPED;
    return standing == RC_FAILS ? FAILURE : PASSED;
}

/* CI systems merge cases of one name, which would hide the one repeat that failed. */
static void put_case_name(rc_buf *out, const cJSON *run, rc_map *seen)
{
    rc_buf name = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_put_title(&name, run);
    size_t *count = rc_map_get(seen, rc_buf_text(&name));
    if (!count) {
        count = rc_alloc(sizeof(*count));
        rc_map_put(seen, rc_buf_text(&name), count);
    }
    if (++*count > 1)
        rc_buf_printf(&name, " #%zu", *count);
    rc_flush_markup(out, &name);
}

/* How a finding stands to the baseline comes first. */
static void put_message(rc_buf *out, const cJSON *run)
{
    RC_EACH_FINDING (finding, run) {
        const char *note = rc_json_string(finding, "worse", rc_json_string(finding, "reason", ""));
        if (!rc_json_get(finding, "baseline"))
            continue;
        rc_buf_printf(out, "%s finding%s", rc_json_string(finding, "baseline", ""),
                      *note ? " (" : "");
        rc_put_gist(out, note);
        rc_buf_puts(out, *note ? "): " : ": ");
    }
    rc_put_gist(out, rc_first_reason(run));
}

static void put_case_body(rc_buf *out, const cJSON *run, result outcome)
{
    static const char *const tags[] = {
        [PASSED] = "system-out", [FAILURE] = "failure", [ERROR] = "error", [SKIPPED] = "skipped"};
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_printf(out, "      <%s", tags[outcome]);
    if (outcome == FAILURE || outcome == ERROR) {
        rc_buf_puts(out, " type=\"");
        rc_put_markup(out, rc_json_string(run, "verdict", "unknown"));
        rc_buf_puts(out, "\"");
    }
    if (outcome != PASSED) {
        rc_buf_puts(out, " message=\"");
        put_message(&text, run);
        rc_flush_markup(out, &text);
        rc_buf_puts(out, "\"");
    }
    rc_buf_puts(out, ">");
    if (outcome == PASSED && rc_verdict_of(run) == RC_VERDICT_CLEAN && !rc_count(run, "allowed")) {
        rc_buf_puts(&text, "clean\n");
        rc_put_assumed(&text, run, "");
        rc_put_unchecked(&text, run, "");
    } else {
        rc_report_explain(&text, run, false);
    }
    rc_flush_markup(out, &text);
    rc_buf_printf(out, "</%s>\n", tags[outcome]);
}

/* Not with %f, whose decimal point follows the locale. */
static void put_seconds(rc_buf *out, double ms)
{
    unsigned long whole = ms > 0 && ms < 1e12 ? (unsigned long)ms : 0;
    rc_buf_printf(out, " time=\"%lu.%03lu\"", whole / 1000, whole % 1000);
}

static void put_unfinished_case(rc_buf *out, rc_standing ending, const char *sentence)
{
    rc_buf_puts(out, "    <testcase classname=\"reapcheck\" name=\"all runs were made\""
                     " time=\"0.000\">\n");
    rc_buf_printf(out, "      <%s message=\"",
                  ending == RC_FAILS ? "error type=\"incomplete\"" : "skipped");
    rc_put_markup(out, sentence);
    rc_buf_puts(out, "\"/>\n    </testcase>\n");
}

/* It fails whenever the command does, also where no run is to blame. */
static void put_baseline_case(rc_buf *out, const cJSON *report)
{
    const cJSON *check = rc_json_get(report, "baseline");
    const bool passed = rc_json_bool(check, "passed", false);
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_puts(out,
                "    <testcase classname=\"reapcheck\" name=\"the baseline\" time=\"0.000\">\n");
    rc_buf_puts(out, passed ? "      <system-out" : "      <failure type=\"baseline\" message=\"");
    rc_put_markup(out, passed ? "" : rc_json_string(check, "about", ""));
    rc_buf_puts(out, passed ? ">" : "\">");
    rc_put_baseline_check(&text, report, false);
    rc_flush_markup(out, &text);
    rc_buf_printf(out, "</%s>\n    </testcase>\n", passed ? "system-out" : "failure");
}

static void put_suite_tag(rc_buf *out, const char *tag, const cJSON *report, bool strict,
                          rc_standing ending)
{
    const cJSON *runs = rc_json_get(report, "runs");
    const cJSON *check = rc_json_get(report, "baseline");
    size_t counts[RESULT_COUNT] = {
        [FAILURE] = !rc_json_bool(check, "passed", true),
        [ERROR] = ending == RC_FAILS,
        [SKIPPED] = ending == RC_UNTESTED,
    };
    rc_tally tally = rc_tally_of(runs);
    RC_JSON_EACH (run, runs)
        counts[result_of(run, strict)]++;
    rc_buf_printf(out,
                  "%s name=\"reapcheck\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
                  " skipped=\"%zu\"",
                  tag, tally.total + (ending != RC_PASSES) + (check != NULL), counts[FAILURE],
                  counts[ERROR], counts[SKIPPED]);
    put_seconds(out, tally.duration_ms);
    rc_buf_puts(out, ">\n");
}

void rc_put_junit(rc_buf *out, const cJSON *report, bool strict)
{
    const cJSON *runs = rc_json_get(report, "runs");
    rc_map seen = {0};
    rc_buf unfinished = RC_BUF(RC_KIB);
    const rc_standing ending = rc_put_unfinished(&unfinished, report);
    rc_buf_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put_suite_tag(out, "<testsuites", report, strict, ending);
    put_suite_tag(out, "  <testsuite", report, strict, ending);
    RC_JSON_EACH (run, runs) {
        rc_buf_puts(out, "    <testcase classname=\"reapcheck\" name=\"");
        put_case_name(out, run, &seen);
        rc_buf_puts(out, "\"");
        put_seconds(out, rc_json_number(run, "duration_ms", 0));
        rc_buf_puts(out, ">\n");
        put_case_body(out, run, result_of(run, strict));
        rc_buf_puts(out, "    </testcase>\n");
    }
    if (ending != RC_PASSES)
        put_unfinished_case(out, ending, rc_buf_text(&unfinished));
    if (rc_json_get(report, "baseline"))
        put_baseline_case(out, report);
    rc_buf_free(&unfinished);
    rc_buf_puts(out, "  </testsuite>\n</testsuites>\n");
    rc_map_free(&seen, free);
}
