#include "result/verdict.h"

#include <string.h>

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

rc_verdict rc_verdict_named(const char *name)
{
    rc_verdict verdict = 0;
    while (verdict < RC_VERDICT_COUNT && strcmp(rc_verdict_names[verdict], name) != 0)
        verdict++;
    return verdict;
}

void rc_standings_add(rc_standings *standings, rc_verdict verdict, bool error)
{
    standings->seen[rc_verdict_standing(verdict)] = true;
    standings->error = standings->error || error;
}

int rc_exit_status(const rc_standings *standings, bool strict)
{
    const bool *seen = standings->seen;
    if (standings->error)
        return RC_EXIT_USAGE;
    if (seen[RC_FAILS])
        return RC_EXIT_FAILED;
    return !seen[RC_PASSES] || (strict && seen[RC_UNTESTED]) ? RC_EXIT_UNTESTED : RC_EXIT_PASSED;
}
