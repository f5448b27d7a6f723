/* Reads a step, checks that it can apply, and spells it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/doc.h"
#include "base/json.h"
#include "base/text.h"
#include "scenario/cursor.h"

const char *const rc_step_words[] = {
#define X(id, word, arguments, about) word,
    RC_STEP_TYPES(X)
#undef X
        NULL};

#define KILLED 137

typedef struct reading {
    rc_cursor *cursor;
    rc_step *step;
    rc_buf spelling;
} reading;

/* A row of the table of steps. */
typedef struct step_info {
    bool (*read)(reading *r); /* its arguments; NULL if it has none */
    const char *what;         /* what an error calls its variants */
    const char *const *words; /* of the variants, NULL-terminated */
    const unsigned *needs;    /* by variant */
    bool optional;            /* the first variant is the default, and is not spelt */
    bool ends_call;
    bool needs_call;     /* it means nothing once the call has ended */
    unsigned call_flag;  /* what a call must have for the step to apply, or 0 */
    const char *why_not; /* said of a call to which it does not apply */
} step_info;

static const step_info steps[RC_STEP_TYPE_COUNT];

static bool at_end(rc_cursor *cursor)
{
    return rc_cursor_peek(cursor) == '\0' || *cursor->at == ',';
}

static bool read_variant(reading *r)
{
    rc_step *step = r->step;
    const step_info *info = &steps[step->type];
    if (info->optional && at_end(r->cursor))
        return true;
    if (!rc_cursor_choice(r->cursor, &step->variant, info->what, info->words))
        return false;
    step->needs = info->needs[step->variant];
    if (!info->optional || step->variant > 0)
        rc_buf_printf(&r->spelling, " %s", info->words[step->variant]);
    return true;
}

static bool read_number(reading *r, const char *what, uint64_t least, uint64_t most)
{
    uint64_t number;
    if (!rc_cursor_number(r->cursor, &number, what, least, most))
        return false;
    r->step->number = (int)number;
    return true;
}

static bool read_time(reading *r)
{
    if (!rc_cursor_time(r->cursor, &r->step->ms))
        return false;
    rc_put_duration(&r->spelling, r->step->ms);
    return true;
}

static bool read_delay(reading *r)
{
    rc_buf_puts(&r->spelling, " ");
    return read_time(r);
}

static bool read_fail(reading *r)
{
    r->step->number = 500;
    if (!at_end(r->cursor) && !rc_cursor_at_quote(r->cursor)) {
        if (!isdigit((unsigned char)*r->cursor->at))
            return rc_cursor_expected(r->cursor, "a status or a 'quoted message'");
        if (!read_number(r, "a status", 200, 599))
            return false;
    }
    rc_buf_printf(&r->spelling, " %d", r->step->number);
    if (!rc_cursor_at_quote(r->cursor))
        return true;
    r->step->text = rc_cursor_quoted(r->cursor);
    if (!r->step->text)
        return false;
    rc_buf_puts(&r->spelling, " ");
    rc_put_quoted(&r->spelling, r->step->text);
    return true;
}

/* What follows the word `event`. The caller frees the name. */
static char *read_event(reading *r)
{
    if (!rc_cursor_take(r->cursor, ":")) {
        rc_cursor_expected(r->cursor, "a colon and the event's name");
        return NULL;
    }
    const char *name = rc_cursor_word(r->cursor);
    if (!*name) {
        rc_cursor_expected(r->cursor, "the event's name");
        return NULL;
    }
    rc_buf_printf(&r->spelling, "event:%s", name);
    return rc_strdup(name);
}

static bool read_opener(reading *r)
{
    static const char *const words[] = {"event", "hangup", "exit", NULL};
    rc_gate *gate = r->step->gate;
    rc_cursor ahead = *r->cursor;
    const char *word = rc_cursor_word(&ahead);
    if (isdigit((unsigned char)*word) || *word == '.') {
        if (gate->on_time)
            return rc_cursor_fail(&ahead, "a wait takes one time");
        gate->on_time = true;
        return read_time(r);
    }
    if (strpbrk(word, ".*")) {
        gate->on_call = true;
        return rc_cursor_calls(r->cursor, &gate->calls, &r->spelling);
    }
    int index;
    if (!*word)
        return rc_cursor_expected(r->cursor, "event:NAME, a call, hangup, exit or a time");
    if (!rc_cursor_choice(r->cursor, &index, "thing to wait for", words))
        return rc_fail(r->cursor->error, "%s (An event is written event:NAME.)",
                       r->cursor->error->text);
    if (index == 0) {
        char *name = read_event(r);
        if (name)
            rc_vec_push(&gate->events, name);
        return name != NULL;
    }
    if (index == 1)
        gate->on_hangup = true;
    else
        gate->on_exit = true;
    return rc_buf_puts(&r->spelling, words[index]);
}

static bool read_wait(reading *r)
{
    r->step->gate = rc_alloc(sizeof *r->step->gate);
    rc_buf_puts(&r->spelling, " ");
    while (read_opener(r)) {
        if (!rc_cursor_take(r->cursor, "|"))
            return true;
        rc_buf_puts(&r->spelling, "|");
    }
    return false;
}

static bool read_open(reading *r)
{
    rc_cursor ahead = *r->cursor;
    if (strcasecmp(rc_cursor_word(&ahead), "event") != 0)
        return rc_cursor_expected(r->cursor, "event:NAME");
    *r->cursor = ahead;
    rc_buf_puts(&r->spelling, " ");
    r->step->text = read_event(r);
    return r->step->text != NULL;
}

static bool read_cancel(reading *r)
{
    rc_cursor_peek(r->cursor);
    if (strncasecmp(r->cursor->at, "SIG", 3) == 0 && isalpha((unsigned char)r->cursor->at[3]))
        r->cursor->at += 3;
    return read_variant(r);
}

static bool read_container(reading *r)
{
    if (!read_variant(r))
        return false;
    if (r->step->variant != RC_CONTAINER_EXIT)
        return true;
    if (!read_number(r, "an exit code", 0, 255))
        return false;
    if (r->step->number == KILLED)
        r->step->needs = RC_CAN_KILL;
    return rc_buf_printf(&r->spelling, " %d", r->step->number);
}

static bool read_build(reading *r)
{
    if (!read_variant(r))
        return false;
    return at_end(r->cursor) || (read_number(r, "a step's number", 1, UINT16_MAX) &&
                                 rc_buf_printf(&r->spelling, " %d", r->step->number));
}

static bool read_exec(reading *r)
{
    return read_variant(r) && read_number(r, "an exit code", 1, 255) &&
           rc_buf_printf(&r->spelling, " %d", r->step->number);
}

static bool is_shallow(const cJSON *json, int levels)
{
    if (levels == 0 && (cJSON_IsObject(json) || cJSON_IsArray(json)))
        return false;
    for (const cJSON *child = json->child; child; child = child->next) {
        if (!is_shallow(child, levels - 1))
            return false;
    }
    return true;
}

static bool read_patch(reading *r)
{
    rc_cursor *cursor = r->cursor;
    if (rc_cursor_peek(cursor) == '\'') {
        char *text = rc_cursor_quoted(cursor);
        if (!text)
            return false;
        r->step->patch = rc_json_parse(text, strlen(text));
        free(text);
    } else {
        const char *start = cursor->at;
        r->step->patch = cJSON_ParseWithOpts(start, &cursor->at, false);
        rc_json_keep_digits(r->step->patch, start, (size_t)(cursor->at - start));
    }
    if (!r->step->patch)
        return rc_cursor_fail(cursor, "the patch is not valid JSON");
    if (!is_shallow(r->step->patch, RC_DOC_MAX_DEPTH))
        return rc_cursor_fail(cursor, "the patch is nested more than %d deep", RC_DOC_MAX_DEPTH);
    char *text = rc_json_print(r->step->patch, false);
    rc_buf_printf(&r->spelling, " %s", text);
    free(text);
    return true;
}

static bool read_outage(reading *r)
{
    if (!read_delay(r))
        return false;
    if (at_end(r->cursor))
        return true;
    const bool good = read_variant(r);
    r->step->variant = 1;
    return good;
}

#define WORD(id, word, argument, needs) word,
#define NEEDS(id, word, argument, needs) needs,
#define VARIANTS(name, list)                                                                       \
    .what = (name), .words = (const char *const[]){list(WORD, ) NULL}, .needs = (const unsigned[]) \
    {                                                                                              \
        list(NEEDS, )                                                                              \
    }
#define OUTAGES(X, OR) X(RESTART, "restart", "", RC_CAN_RESTART)
#define BUILD_FAULTS(X, OR) X(FAIL, "fail", "", RC_CAN_FAIL_BUILD)
#define EXEC_FAULTS(X, OR) X(EXIT, "exit", " N", RC_CAN_FAIL_EXEC)

/* clang-format off */
static const step_info steps[RC_STEP_TYPE_COUNT] = {
    [RC_STEP_FAIL] = {read_fail, .ends_call = true,
        .why_not = "only Caido and image.pull can fail with status 200, and nothing else below 300"},
    [RC_STEP_DROP] = {read_variant, VARIANTS("way to drop", RC_DROPS), .optional = true,
        .ends_call = true},
    [RC_STEP_HANG] = {.ends_call = true},
    [RC_STEP_APPLY] = {.needs_call = true},
    [RC_STEP_DELAY] = {.read = read_delay},
    [RC_STEP_WAIT] = {.read = read_wait},
    [RC_STEP_OPEN] = {.read = read_open},
    [RC_STEP_CANCEL] = {read_cancel, VARIANTS("signal", RC_CANCELS), .optional = true},
    [RC_STEP_ABANDON] = {.needs_call = true},
    [RC_STEP_CONTAINER] = {read_container, VARIANTS("change", RC_CONTAINER_CHANGES),
        .call_flag = RC_ON_CONTAINER, .why_not = "the call is not about one container"},
    [RC_STEP_PORTS] = {read_variant, VARIANTS("change of ports", RC_PORT_CHANGES),
        .needs_call = true, .call_flag = RC_GIVES_PORTS,
        .why_not = "only container.inspect and container.list show ports"},
    [RC_STEP_PATCH] = {read_patch, .needs_call = true, .call_flag = RC_GIVES_JSON,
        .why_not = "the reply is not one JSON value"},
    [RC_STEP_STREAM] = {read_variant, VARIANTS("kind of stream", RC_STREAM_FAULTS),
        .needs_call = true, .call_flag = RC_STREAMS,
        .why_not = "only exec.start, container.attach and container.logs stream output; "
                   "system.events, named in full, can be cut or kept open"},
    [RC_STEP_OUTAGE] = {read_outage, VARIANTS("word", OUTAGES)},
    [RC_STEP_BUILD] = {read_build, VARIANTS("word", BUILD_FAULTS), .needs_call = true,
        .call_flag = RC_BUILDS, .why_not = "only image.build has steps"},
    [RC_STEP_EXEC] = {read_exec, VARIANTS("word", EXEC_FAULTS), .needs_call = true,
        .call_flag = RC_RUNS_EXEC, .why_not = "only exec.start runs a command"},
};
/* clang-format on */

bool rc_step_fits(const rc_step *step, rc_call_type type)
{
    const unsigned flag = steps[step->type].call_flag;
    if (step->type == RC_STEP_FAIL && step->number < 300)
        return step->number == 200 && (rc_call_is(type, RC_CAIDO) || type == RC_CALL_IMAGE_PULL);
    if (step->on_events)
        return type == RC_CALL_SYSTEM_EVENTS && step->variant != RC_STREAM_FLOOD;
    return !flag || rc_call_is(type, flag);
}

bool rc_step_ends_call(const rc_step *step)
{
    return steps[step->type].ends_call;
}

bool rc_step_needs_call(const rc_step *step)
{
    return steps[step->type].ends_call || steps[step->type].needs_call;
}

static const char *why_not(const rc_rule *rule, const rc_step *step)
{
    const char *why = NULL;
    RC_EACH (i, const rc_step *, earlier, &rule->steps) {
        if (rc_step_ends_call(earlier) && rc_step_needs_call(step))
            return "an earlier step has ended the call";
        if (earlier->type == RC_STEP_APPLY && step->type == RC_STEP_BUILD)
            return "the build is over; put it before \"apply\"";
        if (earlier->type == RC_STEP_APPLY && step->type == RC_STEP_EXEC)
            return "the command has begun; put it before \"apply\"";
    }
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (!rule->calls.has[type])
            continue;
        why = rc_step_fits(step, type) ? NULL : steps[step->type].why_not;
        if (step->type == RC_STEP_CONTAINER && type == RC_CALL_CONTAINER_CREATE &&
            !rc_rule_has_step(rule, RC_STEP_APPLY))
            why = "the container does not exist yet; put \"apply\" first";
        if (!why)
            break;
    }
    return why;
}

/* A pattern such as `*` means only the streams of output. */
static bool is_for_events_alone(const rc_rule *rule)
{
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (rule->calls.has[type] != (type == RC_CALL_SYSTEM_EVENTS))
            return false;
    }
    return true;
}

bool rc_step_parse(rc_cursor *cursor, rc_rule *rule)
{
    int type;
    if (!rc_cursor_choice(cursor, &type, "step", rc_step_words))
        return false;
    const char *start = cursor->token;
    reading r = {cursor, rc_alloc(sizeof *r.step), RC_BUF(SIZE_MAX / 2)};
    r.step->type = (rc_step_type)type;
    r.step->on_events = type == RC_STEP_STREAM && is_for_events_alone(rule);
    rc_buf_puts(&r.spelling, rc_step_words[type]);
    bool good = !steps[type].read || steps[type].read(&r);
    r.step->spelling = rc_buf_take(&r.spelling);
    const char *why = good ? why_not(rule, r.step) : NULL;
    if (why) {
        cursor->token = start;
        good = rc_cursor_fail(cursor, "\"%.80s\" cannot apply here: %s", r.step->spelling, why);
    }
    rc_vec_push(&rule->steps, r.step);
    return good;
}

void rc_step_free(void *step)
{
    rc_step *each = step;
    if (each->gate)
        rc_vec_free(&each->gate->events, free);
    free(each->gate);
    cJSON_Delete(each->patch);
    free(each->text);
    free(each->spelling);
    free(each);
}
