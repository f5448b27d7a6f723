#include "explore/tell_findings.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "report/report.h"
#include "report/words.h"

/* No further brief account is begun after this many lines. */
#define SCREEN_LINES 45

static void put_place(rc_buf *out, const cJSON *facts, bool colour)
{
    const cJSON *at = rc_json_get(facts, "at");
    if (!at)
        return;
    rc_put_ink(out, colour, RC_BOLD);
    rc_report_put_line_of(out, at);
    rc_put_ink(out, colour, RC_PLAIN);
    rc_buf_puts(out, ": ");
}

void rc_put_news(rc_buf *out, const cJSON *run, bool colour)
{
    rc_buf_puts(out, "Found  ");
    put_place(out, rc_json_get(run, "finding"), colour);
    rc_put_printable(out, rc_json_string(run, "about", ""));
    rc_buf_puts(out, "\n");
}

static void put_saved(rc_buf *out, const cJSON *run)
{
    if (!rc_json_get(run, "saved"))
        return;
    rc_buf_puts(out, "  Saved as a regression test\n    ");
    rc_put_printable(out, rc_json_string(run, "saved_replay", ""));
    rc_buf_puts(out, "\n");
}

static void put_heading(rc_buf *out, const cJSON *finding, size_t number, bool colour)
{
    const size_t plans = rc_size_at(finding, "plans");
    const size_t reruns = rc_size_at(finding, "reruns");
    rc_put_ink(out, colour, RC_BOLD);
    rc_buf_printf(out, "Finding %zu. ", number);
    rc_put_ink(out, colour, RC_PLAIN);
    if (rc_json_bool(finding, "flaky", false))
        rc_buf_printf(out, "Flaky: %zu of %zu rerun%s failed alike.",
                      rc_size_at(finding, "reruns_alike"), reruns, rc_plural(reruns));
    else if (reruns > 0)
        rc_buf_printf(out, "Confirmed by %zu rerun%s.", reruns, rc_plural(reruns));
    else
        rc_buf_puts(out, "Not confirmed: the search stopped first.");
    if (plans > 1) {
        rc_buf_printf(out, " %zu plans fail in this way, with a fault at ", plans);
        rc_put_joined(out, rc_json_get(finding, "calls"), ", ");
        rc_buf_puts(out, ".");
    }
    rc_buf_puts(out, "\n");
}

static size_t count_lines(const rc_buf *out)
{
    size_t lines = 0;
    for (const char *at = rc_buf_text(out); (at = strchr(at, '\n')); at++)
        lines++;
    return lines;
}

static bool is_known(const cJSON *facts)
{
    return rc_field_is(facts, "baseline", "known");
}

static const cJSON *first_unknown(const cJSON *list)
{
    RC_JSON_EACH (facts, list) {
        if (!is_known(facts))
            return facts;
    }
    return NULL;
}

/* A run that ends the search gets its whole account, since that is all there is to go on. */
static void put_other_run(rc_buf *out, const cJSON *run, bool goes_on, bool colour, bool verbose)
{
    const cJSON *facts = first_unknown(rc_json_get(run, "fault_free_findings"));
    if (verbose || (rc_standing_of(run) != RC_PASSES && !goes_on))
        rc_report_explain(out, run, colour);
    else if (facts)
        rc_report_brief(out, run, facts, colour);
    else
        return;
    put_saved(out, run);
    rc_buf_puts(out, "\n");
}

void rc_put_findings(rc_buf *out, const cJSON *report, bool colour, bool verbose)
{
    const cJSON *runs = rc_json_get(report, "runs");
    const bool beyond = rc_json_bool(rc_json_get(report, "search"), "beyond_fault_free", false);
    size_t number = 0;
    RC_JSON_EACH (run, runs) {
        const cJSON *finding = rc_json_get(run, "finding");
        if (!finding) {
            put_other_run(out, run, beyond && run == runs->child, colour, verbose);
            continue;
        }
        number++;
        const bool is_minor =
            is_known(finding) || (rc_json_bool(finding, "general", false) && out->length > 0);
        if (!verbose && (is_minor || count_lines(out) > SCREEN_LINES))
            continue;
        put_heading(out, finding, number, colour);
        if (verbose)
            rc_report_explain(out, run, colour);
        else
            rc_report_brief(out, run, finding, colour);
        put_saved(out, run);
        rc_buf_puts(out, "\n");
    }
}

static void put_remarks(rc_buf *out, const cJSON *facts)
{
    const char *status = rc_json_string(facts, "status", "confirmed");
    const cJSON *engine = rc_json_get(facts, "engine");
    if (strcmp(status, "confirmed") != 0)
        rc_buf_printf(out, " (%s)", status);
    if (rc_json_get(facts, "baseline"))
        rc_buf_printf(out, " (%s)", rc_json_string(facts, "baseline", ""));
    if (engine)
        rc_buf_printf(out, " (%sconfirmed on the engine)",
                      rc_json_bool(engine, "confirmed", false) ? "" : "not ");
}

static bool is_first_of_cause(const cJSON *runs, const cJSON *run)
{
    const char *cause = rc_json_string(rc_json_get(run, "finding"), "cause", "");
    for (const cJSON *earlier = runs->child; earlier != run; earlier = earlier->next) {
        if (rc_field_is(rc_json_get(earlier, "finding"), "cause", cause))
            return false;
    }
    return true;
}

void rc_put_finding_list(rc_buf *out, const cJSON *runs, bool colour)
{
    size_t number = 0;
    bool in_general = false;
    RC_JSON_EACH (facts, rc_json_get(runs->child, "fault_free_findings")) {
        rc_buf_puts(out, "  -  ");
        rc_put_verdict(out, runs->child, (int)strlen("crash "), colour);
        rc_buf_puts(out, " ");
        put_place(out, facts, colour);
        rc_put_printable(out, rc_json_string(facts, "about", ""));
        put_remarks(out, facts);
        rc_buf_puts(out, "\n");
    }
    RC_JSON_EACH (run, runs) {
        const cJSON *finding = rc_json_get(run, "finding");
        if (!finding)
            continue;
        if (!in_general && rc_json_bool(finding, "general", false)) {
            rc_buf_puts(out, "Nearly any program has these; --ignore CAUSE drops one:\n");
            in_general = true;
        }
        rc_buf_printf(out, "%3zu. ", ++number);
        rc_put_verdict(out, run, (int)strlen("crash "), colour);
        rc_buf_puts(out, " ");
        put_place(out, finding, colour);
        rc_put_printable(out, rc_json_string(run, "about", ""));
        put_remarks(out, finding);
        if (in_general && is_first_of_cause(runs, run))
            rc_buf_printf(out, " %s", rc_json_string(finding, "fix", ""));
        rc_buf_printf(out, " [%s]\n", rc_json_string(finding, "cause", ""));
    }
}
