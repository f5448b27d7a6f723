#include "ledger/trace.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/timer.h"

enum {
    MAX_ENTRIES = 4 * RC_TRACE_MAX_CALLS,
    LONGEST_FIELD = 1024,
};

static const char *const outcome_names[] = {
#define X(id, name) name,
    RC_OUTCOMES(X)
#undef X
};

void rc_trace_init(rc_trace *trace)
{
    *trace = (rc_trace){.start_us = rc_now_us()};
    rc_list_init(&trace->entries);
}

static void drop_oldest(rc_trace *trace)
{
    rc_entry *oldest = RC_OWNER(rc_list_shift(&trace->entries), rc_entry, link);
    trace->calls -= oldest->type == RC_ENTRY_CALL;
    trace->count--;
    trace->dropped++;
    rc_entry_unref(oldest);
}

void rc_trace_free(rc_trace *trace)
{
    while (trace->count > 0)
        drop_oldest(trace);
}

uint64_t rc_trace_now_us(const rc_trace *trace)
{
    return rc_now_us() - trace->start_us;
}

static rc_entry *append(rc_trace *trace, rc_entry_type type, size_t extra)
{
    trace->calls += type == RC_ENTRY_CALL;
    while (trace->calls > RC_TRACE_MAX_CALLS || trace->count >= MAX_ENTRIES)
        drop_oldest(trace);
    rc_entry *entry = rc_alloc(sizeof *entry + extra);
    entry->references = 1;
    entry->type = type;
    entry->seq = ++trace->last_seq;
    entry->at_us = rc_trace_now_us(trace);
    rc_list_append(&trace->entries, &entry->link);
    trace->count++;
    return entry;
}

/* A build's arguments become its containers' environment, which no report may hold. */
static size_t query_length(rc_call_type type, const char *query)
{
    const char *arguments = type == RC_CALL_IMAGE_BUILD ? strstr(query, "buildargs=") : NULL;
    return strnlen(query, arguments && arguments - query < LONGEST_FIELD
                              ? (size_t)(arguments - query)
                              : LONGEST_FIELD);
}

rc_entry *rc_trace_call(rc_trace *trace, rc_call_type type, const rc_request *request,
                        const char *target)
{
    const char *mark = strchr(request->target, '?');
    const char *query = mark ? mark + 1 : "";
    const char *const texts[] = {request->method, request->path, query, target};
    const size_t lengths[] = {strlen(request->method), strnlen(request->path, LONGEST_FIELD),
                              query_length(type, query), strnlen(target, LONGEST_FIELD)};
    rc_entry *entry =
        append(trace, RC_ENTRY_CALL, lengths[0] + lengths[1] + lengths[2] + lengths[3] + 4);
    const char **const fields[] = {NULL, &entry->call.path, &entry->call.query,
                                   &entry->call.target};
    char *at = entry->method;
    for (size_t i = 0; i < RC_COUNT(texts); i++) {
        if (fields[i])
            *fields[i] = at;
        memcpy(at, texts[i], lengths[i]);
        at += lengths[i] + 1;
    }
    entry->call.type = type;
    entry->call.nth = ++trace->arrived[type];
    return entry;
}

rc_entry *rc_trace_step(rc_trace *trace, uint64_t of, size_t rule, const char *word,
                        const char *text)
{
    rc_entry *entry = append(trace, RC_ENTRY_STEP, 0);
    entry->step.of = of;
    entry->step.rule = rule;
    entry->step.word = word;
    entry->text = rc_strndup(text, strnlen(text, LONGEST_FIELD));
    return entry;
}

void rc_trace_note(rc_trace *trace, const char *text)
{
    append(trace, RC_ENTRY_NOTE, 0)->text = rc_strndup(text, strnlen(text, LONGEST_FIELD));
}

const rc_entry *rc_trace_find(const rc_trace *trace, uint64_t seq)
{
    for (rc_link *at = trace->entries.previous; at != &trace->entries; at = at->previous) {
        const rc_entry *entry = RC_OWNER(at, rc_entry, link);
        if (entry->seq <= seq)
            return entry->seq == seq ? entry : NULL;
    }
    return NULL;
}

rc_entry *rc_entry_ref(rc_entry *entry)
{
    entry->references++;
    return entry;
}

void rc_entry_unref(void *entry)
{
    rc_entry *held = entry;
    if (held && --held->references == 0) {
        free(held->text);
        free(held);
    }
}

void rc_entry_amend(rc_entry *entry, const char *result)
{
    char *text = rc_format("%s: %s", entry->text, result);
    free(entry->text);
    entry->text = text;
}

void rc_put_ms(cJSON *object, const char *key, uint64_t us)
{
    cJSON_AddNumberToObject(object, key, (double)us / 1000);
}

void rc_entry_put_result(cJSON *object, const rc_entry *entry)
{
    cJSON_AddNumberToObject(object, "seq", (double)entry->seq);
    cJSON_AddStringToObject(object, "call", rc_calls[entry->call.type].name);
    rc_json_add_text(object, "query", entry->call.query);
    cJSON_AddStringToObject(object, "outcome", outcome_names[entry->call.outcome]);
    if (entry->call.status)
        cJSON_AddNumberToObject(object, "status", entry->call.status);
}

static void put_call(cJSON *object, const rc_entry *entry)
{
    rc_entry_put_result(object, entry);
    cJSON_AddNumberToObject(object, "nth", (double)entry->call.nth);
    cJSON_AddStringToObject(object, "service",
                            rc_call_is(entry->call.type, RC_CAIDO) ? "caido" : "docker");
    rc_json_add_text(object, "method", entry->method);
    rc_json_add_text(object, "path", entry->call.path);
    rc_json_add_text(object, "target", entry->call.target);
    cJSON_AddNumberToObject(object, "connection", (double)entry->call.connection);
    cJSON_AddBoolToObject(object, "applied", entry->call.applied);
    if (entry->call.left)
        cJSON_AddTrueToObject(object, "left");
    if (entry->call.outcome != RC_OUTCOME_OPEN)
        rc_put_ms(object, "end_ms", entry->call.end_us);
}

cJSON *rc_trace_json(const rc_trace *trace)
{
    static const char *const type_names[] = {"call", "step", "note"};
    cJSON *array = cJSON_CreateArray();
    for (rc_link *at = trace->entries.next; at != &trace->entries; at = at->next) {
        const rc_entry *entry = RC_OWNER(at, rc_entry, link);
        cJSON *object = rc_json_append_object(array);
        cJSON_AddStringToObject(object, "type", type_names[entry->type]);
        rc_put_ms(object, "at_ms", entry->at_us);
        if (entry->type == RC_ENTRY_CALL)
            put_call(object, entry);
        else
            cJSON_AddNumberToObject(object, "seq", (double)entry->seq);
        if (entry->type == RC_ENTRY_STEP) {
            cJSON_AddNumberToObject(object, "of", (double)entry->step.of);
            cJSON_AddNumberToObject(object, "rule", (double)entry->step.rule);
            cJSON_AddStringToObject(object, "step", entry->step.word);
        }
        rc_json_add_text(object, "text", entry->text);
    }
    return array;
}
