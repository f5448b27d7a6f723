/* The account of a finding without its trace. */
#include "base/text.h"
#include "report/internal.h"

enum {
    FEWEST_FRAMES = 2,
    MOST_FRAMES = 6,
};

static const cJSON *survivor_of(const cJSON *run, const cJSON *facts)
{
    const cJSON *leaks = rc_json_get(run, "leaks");
    const double made = rc_json_number(facts, "made_seq", 0);
    RC_JSON_EACH (leak, leaks) {
        if (rc_json_number(rc_json_get(leak, "made_by"), "seq", 0) == made)
            return leak;
    }
    return cJSON_GetArrayItem(leaks, 0);
}

static bool same_function(const cJSON *one, const cJSON *other)
{
    return one && other && rc_field_is(one, "function", rc_json_string(other, "function", "")) &&
           rc_field_is(one, "file", rc_json_string(other, "file", ""));
}

/* The inner frames of a helper through which two different calls went tell nothing. */
static size_t count_helpers(const cJSON *one, const cJSON *other, const cJSON *at)
{
    size_t count = 0;
    one = cJSON_GetArrayItem(one, 0);
    other = cJSON_GetArrayItem(other, 0);
    for (; same_function(one, other) && !same_function(one, at); count++) {
        one = one->next;
        other = other->next;
    }
    return one && other ? count : 0;
}

/* It goes out to the function to fix, and from a library on to the program's own code. Returns
 * whether it has that function. */
static bool put_stack(rc_buf *out, const cJSON *object, const char *key, const char *lead,
                      size_t helpers, const cJSON *at, bool colour)
{
    cJSON *copy = cJSON_Duplicate(object, true);
    cJSON *frames = cJSON_GetObjectItem(copy, key);
    size_t count = 0;
    size_t needed = 0;
    bool passed = false;
    while (helpers-- > 0)
        cJSON_DeleteItemFromArray(frames, 0);
    RC_JSON_EACH (frame, frames) {
        count++;
        passed = passed || same_function(frame, at);
        if (passed && needed == 0 && !rc_json_bool(frame, "library", false))
            needed = count;
    }
    if (needed < FEWEST_FRAMES)
        needed = passed ? FEWEST_FRAMES : FEWEST_FRAMES + 1;
    rc_report_put_stack(out, copy, key, lead, needed < MOST_FRAMES ? needed : MOST_FRAMES, colour);
    cJSON_Delete(copy);
    return passed;
}

static void put_line_to_fix(rc_buf *out, const cJSON *at, bool colour)
{
    cJSON *holder = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(holder, "at"), cJSON_Duplicate(at, true));
    rc_report_put_stack(out, holder, "at", "  Fix at   ", 1, colour);
    cJSON_Delete(holder);
}

void rc_report_brief(rc_buf *out, const cJSON *run, const cJSON *facts, bool colour)
{
    const cJSON *survivor = survivor_of(run, facts);
    const cJSON *at = rc_json_get(facts, "at");
    const size_t helpers =
        count_helpers(rc_json_get(survivor, "made_at"), rc_json_get(facts, "fault_at"), at);
    bool shown = false;
    rc_put_field(out, "  About    ",
                 rc_json_string(facts, "about", rc_json_string(run, "about", "")));
    rc_put_engine(out, facts);
    if (survivor) {
        rc_buf_puts(out, "  Leaked   ");
        rc_put_resource(out, survivor);
        if (rc_count(run, "leaks") > 1)
            rc_buf_printf(out, ", and %zu more that the replay lists", rc_count(run, "leaks") - 1);
        rc_buf_puts(out, "\n");
        shown = put_stack(out, survivor, "made_at", "  Made at  ", helpers, at, colour);
    } else {
        rc_put_fields(out, "  Why      ", rc_json_get(run, "reasons"));
    }
    rc_put_fields(out, "  Fault    ", rc_json_get(run, "faults"));
    shown = put_stack(out, facts, "fault_at", "  Fault at ", helpers, at, colour) || shown;
    if (at && !shown)
        put_line_to_fix(out, at, colour);
    rc_put_field(out, "  Fix      ", rc_json_string(facts, "fix", ""));
    rc_buf_puts(out, "  Replay   ");
    rc_put_printable(out, rc_json_string(run, "replay", ""));
    rc_buf_puts(out, "\n");
    rc_put_replay_secrets(out, run);
}
