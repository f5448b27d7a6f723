#include "explore/work_done.h"

#include <string.h>

#include "base/text.h"

size_t rc_stages_reached(const rc_result *result)
{
    return result->lifetimes.count + result->calls[RC_CALL_CONTAINER_START] +
           (result->calls[RC_CALL_EXEC_START] > 0 ? 1 : 0);
}

size_t rc_work_done(const rc_result *result)
{
    static const rc_call_type uses[] = {
        RC_CALL_CONTAINER_ARCHIVE, RC_CALL_CONTAINER_DOWNLOAD, RC_CALL_CONTAINER_EXPORT,
        RC_CALL_IMAGE_BUILD,       RC_CALL_IMAGE_COMMIT,       RC_CALL_PORT_REQUEST,
    };
    size_t work = rc_stages_reached(result);
    for (size_t i = 0; i < RC_COUNT(uses); i++)
        work += result->calls[uses[i]] > 0 ? 1 : 0;
    /* There is one such guess for each command, however often it ran. */
    RC_EACH (i, const rc_guess *, guess, &result->guesses)
        work += guess->code == RC_GUESS_EXEC_SUCCEEDS ? 1 : 0;
    return work;
}

static bool asked_for_exit(const rc_result *result, const rc_guess *guess)
{
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        if (entry->type == RC_ENTRY_CALL && entry->call.type == RC_CALL_CONTAINER_WAIT &&
            (rc_starts_with(guess->container, entry->call.target) ||
             strcmp(guess->subject, entry->call.target) == 0))
            return true;
    }
    return false;
}

bool rc_may_have_skipped(const rc_result *after, const rc_result *before, const rc_guess *guess)
{
    if (rc_work_done(after) != rc_work_done(before))
        return rc_work_done(after) < rc_work_done(before);
    /* To a program that did not ask for it, the exit of a container may be bad news. */
    return guess->code == RC_GUESS_MAIN_RUNS_ON && !asked_for_exit(before, guess) &&
           after->calls[RC_CALL_CONTAINER_WAIT] <= before->calls[RC_CALL_CONTAINER_WAIT];
}
