/* A thing is known again by its name. Where the program makes names up, it is known by its place
 * among the things of its kind. */
#include "result/fault_free.h"

#include <string.h>

static const char *name_of(const rc_survivor *survivor)
{
    return survivor->name ? survivor->name : survivor->id;
}

static bool has_name(const rc_result *result, const rc_survivor *known)
{
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        if (survivor->kind == known->kind && strcmp(name_of(survivor), name_of(known)) == 0)
            return true;
    }
    return false;
}

void rc_mark_varying_names(const rc_result *fault_free, const rc_result *again)
{
    RC_EACH (i, rc_survivor *, known, &fault_free->survivors)
        known->name_varies = !has_name(again, known);
}

static bool is_same(const rc_survivor *survivor, const rc_survivor *known)
{
    if (survivor->kind != known->kind)
        return false;
    if (!known->name_varies)
        return strcmp(name_of(survivor), name_of(known)) == 0;
    return survivor->ordinal == known->ordinal && survivor->anonymous == known->anonymous;
}

void rc_allow_fault_free(const rc_result *result, const rc_result *fault_free)
{
    RC_EACH (i, const rc_survivor *, known, &fault_free->survivors) {
        if (known->fate != RC_FATE_LEAKED)
            continue;
        RC_EACH (j, rc_survivor *, survivor, &result->survivors) {
            if (survivor->fate != RC_FATE_ALLOWED && is_same(survivor, known)) {
                survivor->fate = RC_FATE_ALLOWED;
                break;
            }
        }
    }
}
