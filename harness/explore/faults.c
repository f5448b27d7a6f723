#include "explore/faults.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define X(id, word, usual) word,
const char *const rc_family_words[RC_FAMILY_COUNT] = {RC_FAMILIES(X)};
const char *const rc_family_choices[] = {RC_FAMILIES(X) "default", "all", NULL};
#undef X

static bool choose(rc_families *families, const char *word)
{
#define X(id, name, usual) usual,
    static const bool is_usual[] = {RC_FAMILIES(X)};
#undef X
    bool known = false;
    for (rc_family family = 0; family < RC_FAMILY_COUNT; family++) {
        if (strcasecmp(word, rc_family_words[family]) == 0 || strcasecmp(word, "all") == 0 ||
            (is_usual[family] && strcasecmp(word, "default") == 0))
            known = families->has[family] = true;
    }
    return known;
}

bool rc_families_parse(rc_families *families, const char *list, rc_error *error)
{
    char *words = rc_strdup(list ? list : "default");
    char *rest;
    const char *word = strtok_r(words, ", ", &rest);
    bool good = word || rc_fail(error, "--kinds: it names no kind of fault");
    *families = (rc_families){0};
    for (; good && word; word = strtok_r(NULL, ", ", &rest)) {
        good = choose(families, word) ||
               rc_fail(error, "--kinds: unknown kind \"%.80s\"; did you mean \"%s\"?", word,
                       rc_nearest(word, rc_family_choices));
    }
    free(words);
    return good;
}

static bool any(rc_call_type call)
{
    (void)call;
    return true;
}

static bool replies(rc_call_type call)
{
    return call != RC_CALL_PORT_CONNECT;
}

/* Only a call with an effect has a before and an after. */
static bool changes(rc_call_type call)
{
    return !rc_call_is(call, RC_READS);
}

static bool reads(rc_call_type call)
{
    return rc_call_is(call, RC_READS);
}

static bool creates(rc_call_type call)
{
    return rc_call_is(call, RC_CREATES);
}

static bool conflicts(rc_call_type call)
{
    return call == RC_CALL_CONTAINER_DELETE || call == RC_CALL_VOLUME_DELETE;
}

static bool deletes(rc_call_type call)
{
    return call == RC_CALL_CONTAINER_DELETE;
}

static bool finds(rc_call_type call)
{
    return rc_call_is(call, RC_ON_CONTAINER) && call != RC_CALL_CONTAINER_CREATE;
}

static bool starts(rc_call_type call)
{
    return call == RC_CALL_CONTAINER_START;
}

static bool finds_running(rc_call_type call)
{
    return finds(call) && !starts(call);
}

static bool ports(rc_call_type call)
{
    return rc_call_is(call, RC_GIVES_PORTS);
}

static bool builds(rc_call_type call)
{
    return rc_call_is(call, RC_BUILDS);
}

static bool execs(rc_call_type call)
{
    return rc_call_is(call, RC_RUNS_EXEC);
}

static bool streams(rc_call_type call)
{
    return rc_call_is(call, RC_STREAMS);
}

/* Where two rows come to the same thing at one call, the search goes on from the earlier. */
/* clang-format off */
#define CANCELS(sig, step, rarity, later, once, thrice) \
    {any, step, RC_FAMILY_CANCELS, once, RC_MARK_##sig, (rarity), {(later), (later) + 1}, "SIG" #sig " comes during ", ""}, \
    {changes, "apply, " step, RC_FAMILY_CANCELS, RC_VARIANT, RC_MARK_##sig, (rarity) + 1, {(later) + 2, (later) + 3}, "SIG" #sig " comes before ", " is answered"}, \
    {changes, step ", abandon", RC_FAMILY_CANCELS, 0, RC_MARK_##sig, (rarity) + 1, {(later) + 1, (later) + 3}, "SIG" #sig " comes while ", " is on its way"}, \
    {creates, step ", wait *.delete|exit|2s", RC_FAMILY_CANCELS, 0, RC_MARK_##sig, (rarity) + 2, {(later) + 1, (later) + 1}, "SIG" #sig " comes during ", ", which lands late"}, \
    {reads, step ", " step ", " step, RC_FAMILY_CANCELS, RC_THRICE | RC_ONCE_A_PLACE | (thrice), RC_MARK_##sig, (rarity) + 3, {(later) + 3, (later) + 3}, "SIG" #sig " comes three times during ", ""}, \
    {changes, step ", " step ", " step ", abandon", RC_FAMILY_CANCELS, RC_THRICE | (thrice), RC_MARK_##sig, (rarity) + 3, {(later) + 2, (later) + 3}, "SIG" #sig " comes three times while ", " is on its way"}

const rc_fault_row rc_fault_rows[] = {
    {any, "fail 500", RC_FAMILY_ERRORS, RC_PLAIN_ONLY, RC_MARK_NONE, 1, {0, 1}, "", " is refused once"},
    {conflicts, "fail 409", RC_FAMILY_ERRORS, 0, RC_MARK_NONE, 1, {1, 1}, "", " is refused once with 409"},
    {any, "fail 500", RC_FAMILY_ERRORS, RC_PLAIN_ONLY | RC_LASTING, RC_MARK_NONE, 2, {1, 2}, "", " is refused from then on"},
    {starts, "container vanish, fail 500", RC_FAMILY_ERRORS, RC_AUTO_REMOVE_ONLY, RC_MARK_VANISHED, 1, {0, 1}, "", " is refused once"},
    {starts, "container vanish, fail 500", RC_FAMILY_ERRORS, RC_AUTO_REMOVE_ONLY | RC_LASTING, RC_MARK_VANISHED, 2, {1, 2}, "", " is refused from then on"},
    {builds, "build fail", RC_FAMILY_ERRORS, 0, RC_MARK_NONE, 1, {0, 1}, "a step of ", " fails on the classic builder"},
    {replies, "apply, drop", RC_FAMILY_LOST_REPLIES, 0, RC_MARK_NONE, 5, {0, 2}, "the reply to ", " is lost"},
    {changes, "apply, fail 500", RC_FAMILY_LOST_REPLIES, RC_VARIANT, RC_MARK_NONE, 6, {2, 3}, "", " takes effect but reports an error"},
    CANCELS(INT, "cancel", 3, 0, 0, 0),
    CANCELS(TERM, "cancel TERM", 4, 1, RC_ONCE_A_PLACE, RC_VARIANT),
    {ports, "ports none", RC_FAMILY_SURPRISES, 0, RC_MARK_NONE, 1, {2, 2}, "", " shows no ports yet"},
    {ports, "ports none", RC_FAMILY_SURPRISES, RC_LASTING, RC_MARK_NONE, 2, {1, 1}, "", " never shows ports"},
    {execs, "exec exit 1", RC_FAMILY_SURPRISES, 0, RC_MARK_NONE, 1, {1, 1}, "the command of ", " exits 1"},
    {execs, "exec exit 1", RC_FAMILY_SURPRISES, RC_LASTING, RC_MARK_NONE, 2, {2, 2}, "the command of ", " exits 1 from then on"},
    {starts, "apply, container exit 1", RC_FAMILY_SURPRISES, 0, RC_MARK_EXITED, 3, {1, 1}, "the container exits straight after ", ""},
    {finds_running, "container exit 1", RC_FAMILY_SURPRISES, 0, RC_MARK_EXITED, 4, {2, 2}, "the container exits before ", ""},
    {finds, "container vanish", RC_FAMILY_SURPRISES, 0, RC_MARK_VANISHED, 5, {0, 3}, "the container is gone before ", ""},
    {deletes, "container removing", RC_FAMILY_SURPRISES, 0, RC_MARK_REMOVING, 5, {1, 1}, "", " finds a removal in progress"},
    {any, "hang", RC_FAMILY_HANGS, 0, RC_MARK_NONE, 7, {0, 1}, "", " is never answered"},
    {changes, "apply, hang", RC_FAMILY_HANGS, RC_VARIANT, RC_MARK_NONE, 8, {2, 3}, "", " takes effect but is never answered"},
    {streams, "stream open", RC_FAMILY_HANGS, 0, RC_MARK_NONE, 7, {1, 1}, "the stream of ", " never ends"},
    {any, "kill", RC_FAMILY_KILLS, 0, RC_MARK_KILL, 7, {0, 1}, "SIGKILL comes during ", ""},
    {changes, "kill, abandon", RC_FAMILY_KILLS, 0, RC_MARK_KILL, 8, {1, 3}, "SIGKILL comes while ", " is on its way"},
    {creates, "kill, wait *.delete|2s", RC_FAMILY_KILLS, 0, RC_MARK_KILL, 8, {1, 1}, "SIGKILL comes during ", ", which lands late"},
};
/* clang-format on */

const size_t rc_fault_row_count = RC_COUNT(rc_fault_rows);

bool rc_row_signals(const rc_fault_row *row)
{
    return row->family == RC_FAMILY_CANCELS || row->family == RC_FAMILY_KILLS;
}

const rc_fault_row *rc_row_sending_once(const rc_fault_row *row)
{
    for (const rc_fault_row *once = rc_fault_rows; row->traits & RC_THRICE && once < row; once++) {
        if (once->mark == row->mark && rc_ends_with(row->steps, once->steps))
            return once;
    }
    return NULL;
}

bool rc_row_only_signals(const rc_fault_row *row)
{
    return rc_row_signals(row) && !strchr(row->steps, ',');
}

int rc_fault_compare(const rc_fault *one, const rc_fault *other)
{
    if (one->nth != other->nth)
        return one->nth < other->nth ? -1 : 1;
    if (one->call != other->call)
        return one->call < other->call ? -1 : 1;
    const int order = strcmp(one->where.text, other->where.text);
    return order ? order : (one->row > other->row) - (one->row < other->row);
}

void rc_fault_put_rule(rc_buf *out, const rc_fault *fault)
{
    const bool lasting = fault->row->traits & RC_LASTING;
    rc_buf_printf(out, "%s%s", rc_calls[fault->call].name, fault->where.text);
    if (!lasting || fault->nth > 1)
        rc_buf_printf(out, "@%u%s", fault->nth, lasting ? "+" : "");
    rc_buf_printf(out, ": %s", fault->row->steps);
}

void rc_fault_put_clause(rc_buf *out, const rc_fault *fault)
{
    rc_buf_printf(out, "%s%s%s", fault->row->before, rc_calls[fault->call].name, fault->where.text);
    if (fault->nth > 1)
        rc_buf_printf(out, "@%u", fault->nth);
    rc_buf_puts(out, fault->row->after);
}
