#include "ledger/verdict.h"

#include <string.h>

#include "base/json.h"

const char *const rc_verdict_names[] = {
#define X(id, name, standing) name,
    RC_VERDICTS(X)
#undef X
        NULL};

rc_standing rc_verdict_standing(rc_verdict verdict)
{
    static const rc_standing standings[] = {
#define X(id, name, standing) standing,
        RC_VERDICTS(X)
#undef X
    };
    return verdict < RC_VERDICT_COUNT ? standings[verdict] : RC_UNTESTED;
}

rc_verdict rc_verdict_of(const cJSON *run)
{
    const char *name = rc_json_string(run, "verdict", "");
    rc_verdict verdict = 0;
    while (verdict < RC_VERDICT_COUNT && strcmp(rc_verdict_names[verdict], name) != 0)
        verdict++;
    return verdict;
}

void rc_run_add_error(cJSON *run, const char *error)
{
    if (!error)
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(run, "error");
    rc_json_add_text(run, "error", error);
    if (rc_verdict_standing(rc_verdict_of(run)) == RC_PASSES)
        rc_json_set(run, "verdict", cJSON_CreateString(rc_verdict_names[RC_VERDICT_UNREACHED]));
}

int rc_exit_status(const cJSON *runs, bool strict)
{
    bool seen[3] = {false};
    const cJSON *run;
    cJSON_ArrayForEach (run, runs) {
        if (rc_json_get(run, "error"))
            return RC_EXIT_USAGE;
        seen[rc_verdict_standing(rc_verdict_of(run))] = true;
    }
    if (seen[RC_FAILS])
        return RC_EXIT_FAILED;
    return !seen[RC_PASSES] || (strict && seen[RC_UNTESTED]) ? RC_EXIT_UNTESTED : RC_EXIT_PASSED;
}
