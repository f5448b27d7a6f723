#include "report/internal.h"

#include "base/text.h"

rc_tally rc_tally_of(const cJSON *runs)
{
    rc_tally tally = {0};
    RC_JSON_EACH (run, runs) {
        tally.by_verdict[rc_verdict_of(run)]++;
        tally.by_standing[rc_standing_of(run)]++;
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
