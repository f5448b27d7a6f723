#include "report/tally.h"

#include "base/json.h"
#include "report/words.h"

rc_standing rc_standing_of(const cJSON *run)
{
    rc_verdict verdict = rc_verdict_of(run);
    return verdict == RC_VERDICT_COUNT ? RC_FAILS : rc_verdict_standing(verdict);
}

rc_tally rc_tally_of(const cJSON *runs)
{
    rc_tally tally = {0};
    const cJSON *run;
    cJSON_ArrayForEach (run, runs) {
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

/* FNV-1a, with the text's end. */
static uint64_t digest(uint64_t sum, const char *text)
{
    do {
        sum = (sum ^ (unsigned char)*text) * 0x100000001b3;
    } while (*text++);
    return sum;
}

uint64_t rc_digest_plan(const cJSON *run)
{
    uint64_t sum = digest(0xcbf29ce484222325, rc_json_string(run, "name", ""));
    const cJSON *rule;
    cJSON_ArrayForEach (rule, rc_json_get(run, "faults"))
        sum = digest(sum, rc_text_of(rule));
    return sum;
}

uint64_t rc_digest_result(const cJSON *run)
{
    const uint64_t sum = digest(rc_digest_plan(run), rc_json_string(run, "verdict", ""));
    return digest(sum, rc_first_reason(run));
}
