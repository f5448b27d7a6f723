/* The reads of a sequence that come from the same place in the code as an earlier one. */
#include "explore/locator.h"
#include "explore/sequence.h"

/* Earlier sites than this many are not compared. */
#define LOOK_BACK 256

/* Such a call is about no container, so it has the same effect from anywhere. */
static bool asks_about_engine(rc_call_type call)
{
    return call == RC_CALL_SYSTEM_PING || call == RC_CALL_SYSTEM_VERSION ||
           call == RC_CALL_SYSTEM_INFO;
}

static bool is_plain_read(const rc_site *site)
{
    return rc_call_is(site->call, RC_READS) && !rc_call_is(site->call, RC_PORT) && !site->repeats;
}

void rc_sequence_want_places(const rc_sequence *sequence, rc_locator *locator)
{
    size_t count[RC_CALL_TYPE_COUNT] = {0};
    for (size_t i = 0; i < sequence->count; i++)
        count[sequence->sites[i].call]++;
    for (const rc_site *site = sequence->sites; site < sequence->sites + sequence->count; site++) {
        if (rc_call_is(site->call, RC_CREATES) ||
            (is_plain_read(site) && !asks_about_engine(site->call) && count[site->call] > 1))
            rc_locator_want(locator, site->lookup);
    }
}

/* A stack that was not asked for may or may not be there by now. */
static const rc_stack *stack_of(const rc_site *site)
{
    return asks_about_engine(site->call) ? NULL : rc_lookup_stack(site->lookup);
}

static bool is_same_turn(const rc_site *one, const rc_site *other)
{
    return rc_stacks_are_alike(stack_of(one), stack_of(other)) && one->target == other->target &&
           one->status == other->status;
}

void rc_sequence_mark_places(rc_sequence *sequence)
{
    for (size_t at = 0; at < sequence->count; at++) {
        rc_site *site = &sequence->sites[at];
        bool changed = false;
        for (size_t back = 1; is_plain_read(site) && back <= at && back <= LOOK_BACK; back++) {
            rc_site *earlier = site - back;
            changed = changed || !rc_call_is(earlier->call, RC_READS);
            if (earlier->call != site->call || !is_plain_read(earlier))
                continue;
            if (!changed && is_same_turn(earlier, site)) {
                site->place = RC_PLACE_SAME_POLL;
                earlier->place =
                    earlier->place == RC_PLACE_SAME_POLL ? RC_PLACE_MID_POLL : earlier->place;
                break;
            }
            if (asks_about_engine(site->call))
                site->place = RC_PLACE_SAME_QUESTION;
            else if (rc_stacks_count_alike(stack_of(earlier), stack_of(site)) > 0)
                site->place = RC_PLACE_SAME_LINE;
        }
    }
}
