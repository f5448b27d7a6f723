/* The HTML report: one page with no script, which loads nothing. */
#include "report/internal.h"

/* More open timelines than this would bury the list of runs. */
#define RUNS_OPEN 3

static const char *const standing_classes[] = {
    [RC_FAILS] = "fails", [RC_PASSES] = "passes", [RC_UNTESTED] = "untested"};

static void put_head(rc_buf *out, const rc_tally *tally)
{
    rc_buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\""
                     " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<title>reapcheck: ");
    rc_put_tally(out, tally);
    rc_buf_printf(out, "</title>\n<style>\n%s", rc_page_style);
    for (size_t verdict = 0; verdict < RC_VERDICT_COUNT; verdict++)
        rc_buf_printf(out, "#show-%zu:not(:checked)~main .v%zu{display:none}\n", verdict, verdict);
    rc_buf_puts(out, "</style>\n</head>\n<body>\n");
}

static void put_heading(rc_buf *out, const rc_tally *tally, bool strict, bool interrupted)
{
    size_t untested = tally->by_standing[RC_UNTESTED];
    size_t failed = tally->by_standing[RC_FAILS];
    const char *runs = tally->total == 1 ? "run" : "runs";
    if (interrupted)
        rc_buf_printf(out, "<h1 class=\"%s\">Interrupted after %zu %s, of which %zu failed",
                      failed ? "fails" : "untested", tally->total, runs, failed);
    else if (failed > 0)
        rc_buf_printf(out, "<h1 class=\"fails\">%zu of %zu %s failed", failed, tally->total, runs);
    else if (untested == tally->total)
        rc_buf_puts(out, "<h1 class=\"untested\">Nothing was tested");
    else if (untested > 0)
        rc_buf_printf(out, "<h1 class=\"%s\">%zu of %zu runs passed; the rest tested nothing",
                      strict ? "fails" : "untested", tally->total - untested, tally->total);
    else
        rc_buf_printf(out, "<h1 class=\"passes\">%zu %s passed", tally->total, runs);
    if (tally->known > 0)
        rc_buf_printf(out, " (%zu known failure%s)", tally->known, rc_plural(tally->known));
    rc_buf_puts(out, "</h1>\n");
}

static void put_baseline_heading(rc_buf *out, const cJSON *check)
{
    rc_buf_printf(out, "<h1 class=\"%s\">",
                  rc_json_bool(check, "passed", false) ? "passes" : "fails");
    rc_put_markup(out, rc_json_string(check, "about", ""));
    rc_buf_puts(out, "</h1>\n");
}

static void put_summary(rc_buf *out, const cJSON *report, const rc_tally *tally)
{
    rc_buf phrase = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_printf(&phrase, "reapcheck %s\n", rc_json_string(report, "version", ""));
    size_t tried = rc_count(report, "tried");
    if (tried > 0)
        rc_buf_printf(&phrase, "%zu plan%s tried; the fault-free run and the findings are shown\n",
                      tried, rc_plural(tried));
    if (rc_put_unfinished(&phrase, report) != RC_PASSES)
        rc_buf_puts(&phrase, "\n");
    rc_put_baseline_changes(&phrase, report, false);
    rc_put_assumed(&phrase, rc_json_get(report, "runs"), "");
    rc_put_unchecked(&phrase, rc_json_get(report, "runs"), "");
    rc_buf_puts(out, "<p class=\"notes\">");
    rc_flush_markup(out, &phrase);
    rc_buf_puts(out, "</p>\n");
    rc_put_grid(out, report);
    for (size_t verdict = 0; verdict < RC_VERDICT_COUNT; verdict++) {
        if (tally->by_verdict[verdict] == 0)
            continue;
        rc_buf_printf(out,
                      "<input type=\"checkbox\" id=\"show-%zu\" checked>"
                      "<label for=\"show-%zu\" class=\"%s\" title=\"Show or hide these runs\">"
                      "<b>%zu</b> %s</label>\n",
                      verdict, verdict, standing_classes[rc_verdict_standing((rc_verdict)verdict)],
                      tally->by_verdict[verdict], rc_verdict_names[verdict]);
    }
}

/* The grid links to a finding by its number, which is that of the terminal. */
static size_t number_of(const cJSON *runs, const cJSON *run)
{
    size_t number = 1;
    for (const cJSON *earlier = runs->child; earlier != run; earlier = earlier->next)
        number += rc_json_get(earlier, "finding") != NULL;
    return number;
}

static void put_name(rc_buf *out, const cJSON *runs, const cJSON *run)
{
    const cJSON *finding = rc_json_get(run, "finding");
    rc_buf phrase = RC_BUF(RC_ACCOUNT_LIMIT);
    if (finding)
        rc_buf_printf(out, "<b id=\"finding-%zu\">#%zu ", number_of(runs, run),
                      number_of(runs, run));
    else
        rc_buf_puts(out, "<b>");
    if (rc_json_get(finding, "at"))
        rc_report_put_line_of(&phrase, rc_json_get(finding, "at"));
    else
        rc_put_title(&phrase, run);
    if (rc_json_get(finding, "baseline"))
        rc_buf_printf(&phrase, " (%s)", rc_json_string(finding, "baseline", ""));
    rc_flush_markup(out, &phrase);
    rc_buf_puts(out, "</b>");
}

/* The line to fix comes before the timeline; the account has the whole stacks. */
static void put_lines_to_fix(rc_buf *out, const cJSON *run)
{
    rc_buf phrase = RC_BUF(RC_ACCOUNT_LIMIT);
    RC_EACH_FINDING (finding, run) {
        const cJSON *at = rc_json_get(finding, "at");
        rc_buf_puts(out, "<p class=\"fix\">");
        if (at) {
            rc_report_put_line_of(&phrase, at);
            rc_buf_printf(&phrase, " in %s\n    %s", rc_json_string(at, "function", "?"),
                          rc_json_string(at, "source", ""));
            rc_buf_puts(out, "<code>");
            rc_flush_markup(out, &phrase);
            rc_buf_puts(out, "</code>");
        }
        rc_buf_printf(&phrase, "%s %s", rc_about(finding, run), rc_json_string(finding, "fix", ""));
        if (rc_json_get(finding, "reason"))
            rc_buf_printf(&phrase, "\nThe baseline says: %s",
                          rc_json_string(finding, "reason", ""));
        rc_flush_markup(out, &phrase);
        rc_buf_puts(out, "</p>\n");
    }
}

static void put_run(rc_buf *out, const cJSON *runs, const cJSON *run, bool open)
{
    rc_buf phrase = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_printf(out, "<details class=\"v%d\"%s><summary><span class=\"verdict %s\">",
                  (int)rc_verdict_of(run), open ? " open" : "",
                  rc_is_known_failure(run) ? "known" : standing_classes[rc_counts_as(run)]);
    rc_put_verdict(out, run, 0, false);
    rc_buf_puts(out, "</span>");
    put_name(out, runs, run);
    rc_buf_puts(out, "<span class=\"why\">");
    const char *reason = rc_json_get(run, "finding") ? "" : rc_first_reason(run);
    rc_put_gist(&phrase, *reason ? reason : rc_json_string(run, "about", ""));
    rc_flush_markup(out, &phrase);
    rc_buf_puts(out, "</span><span class=\"took\">");
    rc_put_time(out, rc_json_number(run, "duration_ms", 0));
    rc_buf_puts(out, "</span></summary>\n");
    put_lines_to_fix(out, run);
    rc_put_timeline(out, run);
    rc_buf_puts(out, "<pre>");
    rc_put_account(&phrase, run, false);
    rc_flush_markup(out, &phrase);
    rc_buf_puts(out, "</pre></details>\n");
}

static const cJSON *find_verdict(const cJSON *run, rc_verdict verdict, rc_standing standing)
{
    while (run && (rc_verdict_of(run) != verdict || rc_counts_as(run) != standing))
        run = run->next;
    return run;
}

/* Folds away the runs that ended as `first` did. Returns the next other one with its verdict. */
static const cJSON *put_repeats(rc_buf *out, const cJSON *runs, const cJSON *first)
{
    const rc_verdict verdict = rc_verdict_of(first);
    const uint64_t result = rc_digest_result(first);
    const cJSON *const second = find_verdict(first->next, verdict, rc_counts_as(first));
    const cJSON *end = second;
    size_t count = 0;
    for (; end && rc_digest_result(end) == result;
         end = find_verdict(end->next, verdict, rc_counts_as(first)))
        count++;
    if (count == 0)
        return end;
    rc_buf_printf(out,
                  "<details class=\"repeats v%d\"><summary>%zu repeat%s ended the same way"
                  "</summary>\n",
                  (int)verdict, count, rc_plural(count));
    for (const cJSON *run = second; run != end;
         run = find_verdict(run->next, verdict, rc_counts_as(first)))
        put_run(out, runs, run, false);
    rc_buf_puts(out, "</details>\n");
    return end;
}

void rc_put_html(rc_buf *out, const cJSON *report, bool strict)
{
    static const rc_standing order[] = {RC_FAILS, RC_UNTESTED, RC_PASSES};
    const cJSON *runs = rc_json_get(report, "runs");
    rc_tally tally = rc_tally_of(runs);
    put_head(out, &tally);
    if (rc_json_get(report, "baseline"))
        put_baseline_heading(out, rc_json_get(report, "baseline"));
    else
        put_heading(out, &tally, strict, rc_json_bool(report, "interrupted", false));
    put_summary(out, report, &tally);
    rc_buf_puts(out, "<main>\n");
    for (size_t i = 0; i < RC_COUNT(order); i++) {
        const bool open =
            tally.total == 1 || (order[i] == RC_FAILS && tally.by_standing[RC_FAILS] <= RUNS_OPEN);
        for (rc_verdict verdict = 0; verdict <= RC_VERDICT_COUNT; verdict++) {
            const cJSON *run = find_verdict(runs->child, verdict, order[i]);
            for (; run; run = put_repeats(out, runs, run))
                put_run(out, runs, run, open);
        }
    }
    rc_buf_puts(out, "</main>\n</body>\n</html>\n");
}
