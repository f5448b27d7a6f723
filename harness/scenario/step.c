/* Reads a step, checks that it can apply, and spells it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/doc.h"
#include "base/json.h"
#include "base/text.h"
#include "call/engine.h"
#include "scenario/cursor.h"

const char *const rc_step_words[] = {
#define X(id, word, arguments, about) word,
    RC_STEP_TYPES(X)
#undef X
        NULL};

typedef struct reading {
    rc_cursor *cursor;
    rc_step *step;
    rc_buf spelling;
} reading;

static bool at_end(rc_cursor *cursor)
{
    return rc_cursor_peek(cursor) == '\0' || *cursor->at == ',';
}

/* With `optional`, the first word is the default, and is left out of the spelling. */
static bool read_variant(reading *r, const char *what, const char *const *words, bool optional)
{
    if (optional && at_end(r->cursor))
        return true;
    if (!rc_cursor_choice(r->cursor, &r->step->variant, what, words))
        return false;
    if (!optional || r->step->variant > 0)
        rc_buf_printf(&r->spelling, " %s", words[r->step->variant]);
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
    *(index == 1 ? &gate->on_hangup : &gate->on_exit) = true;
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
    static const char *const signals[] = {"INT", "TERM", "HUP", NULL};
    rc_cursor_peek(r->cursor);
    if (strncasecmp(r->cursor->at, "SIG", 3) == 0 && isalpha((unsigned char)r->cursor->at[3]))
        r->cursor->at += 3;
    return read_variant(r, "signal", signals, true);
}

static bool read_container(reading *r)
{
    static const char *const changes[] = {"exit", "vanish", "dead", "removing", NULL};
    if (!read_variant(r, "change", changes, false))
        return false;
    if (r->step->variant != RC_CONTAINER_EXIT)
        return true;
    return read_number(r, "an exit code", 0, 255) &&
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
        r->step->patch = cJSON_ParseWithOpts(cursor->at, &cursor->at, false);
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
    static const char *const words[] = {"restart", NULL};
    rc_buf_puts(&r->spelling, " ");
    if (!read_time(r))
        return false;
    if (at_end(r->cursor))
        return true;
    if (!read_variant(r, "word", words, false))
        return false;
    r->step->variant = 1;
    return true;
}

static bool read_arguments(reading *r)
{
    static const char *const drops[] = {"reset", "close", "truncate", "garbage", NULL};
    static const char *const ports[] = {"none", "null", "split", NULL};
    static const char *const streams[] = {"open", "cut", "flood", NULL};
    switch (r->step->type) {
    case RC_STEP_FAIL:
        return read_fail(r);
    case RC_STEP_DROP:
        return read_variant(r, "way to drop", drops, true);
    case RC_STEP_DELAY:
        return rc_buf_puts(&r->spelling, " ") && read_time(r);
    case RC_STEP_WAIT:
        return read_wait(r);
    case RC_STEP_OPEN:
        return read_open(r);
    case RC_STEP_CANCEL:
        return read_cancel(r);
    case RC_STEP_CONTAINER:
        return read_container(r);
    case RC_STEP_PORTS:
        return read_variant(r, "change of ports", ports, false);
    case RC_STEP_PATCH:
        return read_patch(r);
    case RC_STEP_STREAM:
        return read_variant(r, "kind of stream", streams, false);
    case RC_STEP_OUTAGE:
        return read_outage(r);
    default:
        return true;
    }
}

const char *rc_step_misfit(const rc_step *step, rc_call_type type)
{
    switch (step->type) {
    case RC_STEP_FAIL:
        if (step->number >= 300 ||
            (step->number == 200 && (rc_call_is(type, RC_CAIDO) || type == RC_CALL_IMAGE_PULL)))
            return NULL;
        return "only Caido and image.pull can fail with status 200, and nothing else below 300";
    case RC_STEP_CONTAINER:
        return rc_call_is(type, RC_CONTAINER) ? NULL : "the call is not about one container";
    case RC_STEP_PORTS:
        return rc_call_is(type, RC_PORTS) ? NULL
                                          : "only container.inspect and container.list show ports";
    case RC_STEP_PATCH:
        return rc_call_is(type, RC_JSON) ? NULL : "the reply is not one JSON value";
    case RC_STEP_STREAM:
        return rc_call_is(type, RC_STREAMS)
                   ? NULL
                   : "only exec.start, container.attach and container.logs stream output";
    default:
        return NULL;
    }
}

bool rc_step_ends_call(const rc_step *step)
{
    return step->type == RC_STEP_FAIL || step->type == RC_STEP_DROP || step->type == RC_STEP_HANG;
}

bool rc_step_needs_call(const rc_step *step)
{
    return rc_step_ends_call(step) || step->type == RC_STEP_APPLY ||
           step->type == RC_STEP_ABANDON || step->type == RC_STEP_PORTS ||
           step->type == RC_STEP_PATCH || step->type == RC_STEP_STREAM;
}

static const char *why_not(const rc_rule *rule, const rc_step *step)
{
    const char *why = NULL;
    const rc_step *earlier;
    RC_EACH (i, earlier, &rule->steps) {
        if (rc_step_ends_call(earlier) && rc_step_needs_call(step))
            return "an earlier step has ended the call";
    }
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (!rule->calls.has[type])
            continue;
        why = rc_step_misfit(step, type);
        if (step->type == RC_STEP_CONTAINER && type == RC_CALL_CONTAINER_CREATE &&
            !rc_rule_has_step(rule, RC_STEP_APPLY))
            why = "the container does not exist yet; put \"apply\" first";
        if (!why)
            break;
    }
    return why;
}

bool rc_step_parse(rc_cursor *cursor, rc_rule *rule)
{
    int kind;
    if (!rc_cursor_choice(cursor, &kind, "step", rc_step_words))
        return false;
    const char *start = cursor->token;
    reading r = {cursor, rc_alloc(sizeof *r.step), RC_BUF(SIZE_MAX / 2)};
    r.step->type = (rc_step_type)kind;
    rc_buf_puts(&r.spelling, rc_step_words[kind]);
    bool good = read_arguments(&r);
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
