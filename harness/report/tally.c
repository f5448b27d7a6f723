#include "report/internal.h"

#include "base/text.h"

rc_tally rc_tally_of(const cJSON *runs)
{
    rc_tally tally = {0};
    RC_JSON_EACH (run, runs) {
        tally.by_verdict[rc_verdict_of(run)]++;
        tally.by_standing[rc_counts_as(run)]++;
        tally.known += rc_is_known_failure(run);
        tally.fixed += rc_field_is(run, "known_failure", "fixed");
        tally.total++;
        tally.duration_ms += rc_json_number(run, "duration_ms", 0);
    }
    return tally;
}

void rc_put_tally(rc_buf *out, const rc_tally *tally)
{
    const char *between = "";
    for (size_t verdict = 0; verdict <= RC_VERDICT_COUNT; verdict++) {
        if (tally->by_verdict[verdict] == 0)
            continue;
        rc_buf_printf(out, "%s%zu %s", between, tally->by_verdict[verdict],
                      verdict < RC_VERDICT_COUNT ? rc_verdict_names[verdict] : "unknown");
        between = ", ";
    }
    if (tally->known > 0)
        rc_buf_printf(out, "; %zu known failure%s", tally->known, rc_plural(tally->known));
    if (tally->fixed > 0)
        rc_buf_printf(out, "; %zu marked as failing, but passed", tally->fixed);
}

uint64_t rc_digest_plan(const cJSON *run)
{
    uint64_t sum = rc_hash(RC_HASH_START, rc_json_string(run, "name", ""));
    RC_JSON_EACH (rule, rc_json_get(run, "faults"))
        sum = rc_hash(sum, rc_text_of(rule));
    return sum;
}

uint64_t rc_digest_result(const cJSON *run)
{
    const uint64_t sum = rc_hash(rc_digest_plan(run), rc_json_string(run, "verdict", ""));
    return rc_hash(sum, rc_first_reason(run));
}

rc_standing rc_put_unfinished(rc_buf *out, const cJSON *report)
{
    const cJSON *search = rc_json_get(report, "search");
    const bool interrupted = rc_json_bool(report, "interrupted", false);
    const size_t done = rc_count(report, "runs");
    const size_t not_run = (size_t)rc_json_number(report, "not_run", 0);
    if (!rc_json_bool(search, "complete", true)) {
        rc_buf_printf(out, "The search is incomplete (%s).", rc_json_string(search, "stopped", ""));
        return interrupted || rc_field_is(search, "stopped", "error") ? RC_FAILS : RC_UNTESTED;
    }
    if (search || !(interrupted || not_run))
        return RC_PASSES;
    rc_buf_printf(out, "%s after %zu of %zu runs.", interrupted ? "Interrupted" : "Stopped", done,
                  done + not_run);
    return RC_FAILS;
}
