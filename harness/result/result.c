/* One table says where each struct of a result points to more. Freeing, copying and encoding all
 * walk it. A struct is encoded as its own bytes, followed by what it points to. */
#include "result/result.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define NO_TEXT SIZE_MAX

/* A member is a string, or else an rc_vec of `items`. */
typedef struct member {
    size_t offset;
    const struct layout *items;
    bool (*is_public)(const void *record); /* without it, the text may hold a secret */
} member;

typedef struct layout {
    size_t size;
    const member *members;
    size_t count;
} layout;

static bool always(const void *record)
{
    (void)record;
    return true;
}

/* The engine shows these names to all, and a reader needs them to find what survived. */
static bool is_engines(const void *survivor)
{
    const rc_resource_kind kind = ((const rc_survivor *)survivor)->kind;
    return kind < RC_ENGINE_KINDS || kind == RC_RESOURCE_IMAGE;
}

/* Whether a reason's texts are rules, steps, verdicts, calls or such names. */
static bool quotes_us(const void *record)
{
    const rc_reason *reason = record;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (reason->subject && !reason->detail && strcmp(reason->subject, rc_calls[type].name) == 0)
            return true;
    }
    return reason->code == RC_REASON_GATE_SHUT || reason->code == RC_REASON_KNOWN_FAILURE_OTHER ||
           reason->code == RC_REASON_UNFIRED || reason->code == RC_REASON_TOUCHED ||
           reason->code == RC_REASON_UNEXPECTED_EXIT ||
           reason->code == RC_REASON_UNEXPECTED_CALLS ||
           reason->code == RC_REASON_UNEXPECTED_VERDICT;
}

static bool names_an_event(const void *entry)
{
    const rc_note_code code = ((const rc_entry *)entry)->note.code;
    return code == RC_NOTE_GATE_EVENT || code == RC_NOTE_TEST_RAISED_EVENT;
}

/* TEXT is from outside, and reports mask the secrets in it. PUBLIC is our own words, or a name. */
/* clang-format off */
#define TEXT(type, name) {offsetof(type, name), NULL, NULL}
#define PUBLIC_IF(test, type, name) {offsetof(type, name), NULL, test}
#define PUBLIC(type, name) PUBLIC_IF(always, type, name)
#define LIST(type, name, items) {offsetof(type, name), &(items), NULL}
#define LAYOUT(type, ...) \
    {sizeof(type), (const member[]){__VA_ARGS__}, RC_COUNT(((const member[]){__VA_ARGS__}))}

static const layout string = {0};
static const layout entry_layout = LAYOUT(rc_entry,
    PUBLIC(rc_entry, call.method), TEXT(rc_entry, call.path), TEXT(rc_entry, call.query),
    PUBLIC(rc_entry, call.target), PUBLIC(rc_entry, step.spelling),
    PUBLIC_IF(names_an_event, rc_entry, note.subject), TEXT(rc_entry, note.detail));
static const layout reason_layout = LAYOUT(rc_reason,
    PUBLIC_IF(quotes_us, rc_reason, subject), PUBLIC_IF(quotes_us, rc_reason, detail));
static const layout survivor_layout = LAYOUT(rc_survivor,
    PUBLIC_IF(is_engines, rc_survivor, id), PUBLIC_IF(is_engines, rc_survivor, name),
    TEXT(rc_survivor, detail),
    LIST(rc_survivor, attempts, entry_layout));
static const layout lifetime_layout = LAYOUT(rc_lifetime, PUBLIC(rc_lifetime, id), PUBLIC(rc_lifetime, name));
static const layout rule_layout = LAYOUT(rc_rule_result, PUBLIC(rc_rule_result, spelling));
static const layout guess_layout = LAYOUT(rc_guess,
    PUBLIC(rc_guess, container), PUBLIC(rc_guess, subject), TEXT(rc_guess, detail), TEXT(rc_guess, world));
static const layout frame_layout = LAYOUT(rc_frame,
    PUBLIC(rc_frame, file), PUBLIC(rc_frame, module), PUBLIC(rc_frame, function), TEXT(rc_frame, source));
static const layout stack_layout = LAYOUT(rc_stack,
    PUBLIC(rc_stack, process), LIST(rc_stack, frames, frame_layout));
static const layout result_layout = LAYOUT(rc_result,
    PUBLIC(rc_result, name), PUBLIC(rc_result, about), PUBLIC(rc_result, source),
    PUBLIC(rc_result, replay.options), TEXT(rc_result, replay.then), LIST(rc_result, replay.argv, string),
    TEXT(rc_result, error), LIST(rc_result, reasons, reason_layout),
    LIST(rc_result, survivors, survivor_layout), LIST(rc_result, rules, rule_layout),
    LIST(rc_result, lifetimes, lifetime_layout), LIST(rc_result, trace, entry_layout),
    LIST(rc_result, stacks, stack_layout),
    LIST(rc_result, secrets, string), LIST(rc_result, guesses, guess_layout),
    TEXT(rc_result, sockets_shortfall.subject), TEXT(rc_result, sockets_shortfall.detail),
    TEXT(rc_result, recorded_world), LIST(rc_result, record_remarks, string),
    LIST(rc_result, program.argv, string), TEXT(rc_result, program.output),
    LIST(rc_result, then.argv, string), TEXT(rc_result, then.output));
/* clang-format on */

static void release(const layout *type, void *record)
{
    for (size_t m = 0; record && m < type->count; m++) {
        void *field = (char *)record + type->members[m].offset;
        if (!type->members[m].items) {
            free(*(char **)field);
            continue;
        }
        RC_EACH (i, void *, item, (rc_vec *)field)
            release(type->members[m].items, item);
        rc_vec_free(field, NULL);
    }
    free(record);
}

static void encode(rc_buf *out, const layout *type, const void *record)
{
    if (type == &string) {
        const size_t length = record ? strlen(record) : NO_TEXT;
        rc_buf_add(out, &length, sizeof length);
        rc_buf_puts(out, record ? record : "");
        return;
    }
    rc_buf_add(out, record, type->size);
    for (size_t m = 0; m < type->count; m++) {
        const void *field = (const char *)record + type->members[m].offset;
        if (!type->members[m].items) {
            encode(out, &string, *(char *const *)field);
            continue;
        }
        RC_EACH (i, const void *, item, (const rc_vec *)field)
            encode(out, type->members[m].items, item);
    }
}

typedef struct input {
    const char *at;
    size_t left;
    bool cut_short;
} input;

/* A copy of the next bytes with a NUL after them, or NULL. */
static void *take(input *in, size_t length)
{
    in->cut_short = in->cut_short || length > in->left;
    if (in->cut_short)
        return NULL;
    in->at += length;
    in->left -= length;
    return rc_strndup(in->at - length, length);
}

static void *decode(input *in, const layout *type)
{
    if (type == &string) {
        size_t *length = take(in, sizeof *length);
        char *text = length && *length != NO_TEXT ? take(in, *length) : NULL;
        free(length);
        return text;
    }
    char *record = take(in, type->size);
    for (size_t m = 0; record && m < type->count; m++) {
        void *field = record + type->members[m].offset;
        if (!type->members[m].items) {
            *(char **)field = decode(in, &string);
            continue;
        }
        const size_t count = ((rc_vec *)field)->count;
        *(rc_vec *)field = (rc_vec){0};
        for (size_t i = 0; i < count && !in->cut_short; i++)
            rc_vec_push(field, decode(in, type->members[m].items));
    }
    return record;
}

static void *copy(const layout *type, const void *record)
{
    rc_buf bytes = RC_BUF(SIZE_MAX / 2);
    encode(&bytes, type, record);
    void *made = decode(&(input){bytes.data, bytes.length, false}, type);
    rc_buf_free(&bytes);
    assert(made);
    return made;
}

/* Takes the record over, and returns it or, for a string, what stands in its place. */
static void *rewrite(const layout *type, void *record,
                     char *(*change)(const void *arg, const char *text), const void *arg)
{
    char *changed = type == &string && record ? change(arg, record) : NULL;
    if (changed) {
        free(record);
        return changed;
    }
    for (size_t m = 0; record && m < type->count; m++) {
        const member *each = &type->members[m];
        void *field = (char *)record + each->offset;
        if (each->items) {
            RC_EACH (i, void *, item, (rc_vec *)field)
                ((rc_vec *)field)->items[i] = rewrite(each->items, item, change, arg);
        } else if (!each->is_public || !each->is_public(record)) {
            *(char **)field = rewrite(&string, *(char **)field, change, arg);
        }
    }
    return record;
}

rc_result *rc_result_rewrite(const rc_result *result,
                             char *(*change)(const void *arg, const char *text), const void *arg)
{
    return rewrite(&result_layout, copy(&result_layout, result), change, arg);
}

rc_result *rc_result_new(const char *name)
{
    rc_result *result = rc_alloc(sizeof *result);
    result->name = rc_strdup(name);
    result->verdict = result->would_be = RC_VERDICT_UNREACHED;
    return result;
}

void rc_result_free(rc_result *result)
{
    release(&result_layout, result);
}

void rc_result_add_reason(rc_result *result, const rc_reason *reason)
{
    rc_vec_push(&result->reasons, copy(&reason_layout, reason));
}

void rc_result_add_survivor(rc_result *result, const rc_survivor *survivor)
{
    rc_vec_push(&result->survivors, copy(&survivor_layout, survivor));
}

void rc_result_add_lifetime(rc_result *result, const rc_lifetime *lifetime)
{
    rc_vec_push(&result->lifetimes, copy(&lifetime_layout, lifetime));
}

void rc_result_add_guess(rc_result *result, const rc_guess *guess)
{
    rc_vec_push(&result->guesses, copy(&guess_layout, guess));
}

void rc_result_replace_guess(rc_result *result, size_t at, const rc_guess *guess)
{
    rc_guess *old = result->guesses.items[at];
    result->guesses.items[at] = copy(&guess_layout, guess);
    release(&guess_layout, old);
}

void rc_result_add_stack(rc_result *result, const rc_stack *stack)
{
    rc_vec_push(&result->stacks, rc_stack_copy(stack));
}

void rc_result_add_rule(rc_result *result, const rc_rule_result *rule)
{
    rc_vec_push(&result->rules, copy(&rule_layout, rule));
    result->fired = result->fired || rule->fired;
}

rc_entry *rc_entry_copy(const rc_entry *entry)
{
    return copy(&entry_layout, entry);
}

void rc_entry_free(void *entry)
{
    release(&entry_layout, entry);
}

rc_stack *rc_stack_copy(const rc_stack *stack)
{
    return copy(&stack_layout, stack);
}

void rc_stack_free(void *stack)
{
    release(&stack_layout, stack);
}

const rc_stack *rc_result_stack(const rc_result *result, uint64_t seq)
{
    RC_EACH (i, const rc_stack *, stack, &result->stacks) {
        if (stack->seq == seq)
            return stack;
    }
    return NULL;
}

const rc_entry *rc_result_entry(const rc_result *result, uint64_t seq)
{
    const rc_entry *first = result->trace.count > 0 ? result->trace.items[0] : NULL;
    if (!first || seq < first->seq || seq - first->seq >= result->trace.count)
        return NULL;
    return result->trace.items[seq - first->seq];
}

const rc_reason *rc_result_reason(const rc_result *result, rc_reason_code code)
{
    RC_EACH (i, const rc_reason *, reason, &result->reasons) {
        if (reason->code == code)
            return reason;
    }
    return NULL;
}

const rc_survivor *rc_result_survivor(const rc_result *result, rc_fate fate)
{
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors) {
        if (survivor->fate == fate)
            return survivor;
    }
    return NULL;
}

void rc_result_encode(rc_buf *out, const rc_result *result)
{
    encode(out, &result_layout, result);
}

rc_result *rc_result_decode(const char *bytes, size_t length)
{
    input in = {bytes, length, false};
    rc_result *result = decode(&in, &result_layout);
    if (!in.cut_short)
        return result;
    rc_result_free(result);
    return NULL;
}
