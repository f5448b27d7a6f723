/* The way out for a result: it is masked, and then put into words as a run of the JSON report. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/internal.h"

static const char *plural_of(rc_resource_kind kind, uint64_t count)
{
    if (kind == RC_RESOURCE_MEMORY)
        return count == 1 ? " block" : " blocks";
    return kind == RC_RESOURCE_PROCESS && count != 1 ? "es" : rc_plural(count);
}

/* `field` starts at a "{". */
static void put_field(rc_buf *out, const char *field, const rc_reason *values)
{
    const char *kind = rc_resource_names[values->kind];
    const char *const texts[][2] = {
        {"{subject}", values->subject},          {"{detail}", values->detail},
        {"{call}", rc_calls[values->call].name}, {"{kind}", kind},
        {"{s}", rc_plural(values->number)},      {"{is}", values->number == 1 ? "is" : "are"},
    };
    for (size_t i = 0; i < RC_COUNT(texts); i++) {
        if (rc_starts_with(field, texts[i][0]))
            rc_buf_puts(out, texts[i][1]);
    }
    if (rc_starts_with(field, "{number}"))
        rc_buf_printf(out, "%" PRIu64, values->number);
    else if (rc_starts_with(field, "{seq}"))
        rc_buf_printf(out, "%" PRIu64, values->seq);
    else if (rc_starts_with(field, "{id}"))
        rc_buf_printf(out, "%.12s", values->subject);
    else if (rc_starts_with(field, "{kinds}"))
        rc_buf_printf(out, "%s%s", kind, plural_of(values->kind, values->number));
    else if (rc_starts_with(field, "{signal}"))
        rc_buf_puts(out, strsignal((int)values->number));
    else if (rc_starts_with(field, "{time}"))
        rc_put_duration(out, values->number);
}

void rc_put_wording(rc_buf *out, const char *wording, const rc_reason *values)
{
    for (const char *field; (field = strchr(wording, '{')); wording = strchr(field, '}') + 1) {
        rc_buf_add(out, wording, (size_t)(field - wording));
        put_field(out, field, values);
    }
    rc_buf_puts(out, wording);
}

static void add_ms(cJSON *object, const char *key, uint64_t us)
{
    cJSON_AddNumberToObject(object, key, (double)us / 1000);
}

/* People are shown a call's number, in which steps and notes leave no holes. One that the trace has
 * lost keeps its seq. */
static uint64_t number_of(const rc_result *result, uint64_t seq)
{
    const rc_entry *entry = rc_result_entry(result, seq);
    return entry ? entry->call.number : seq;
}

static void add_outcome(cJSON *object, const rc_entry *entry)
{
#define X(id, name) name,
    static const char *const outcomes[] = {RC_OUTCOMES(X)};
#undef X
    cJSON_AddNumberToObject(object, "seq", (double)entry->seq);
    cJSON_AddNumberToObject(object, "number", (double)entry->call.number);
    cJSON_AddStringToObject(object, "call", rc_calls[entry->call.type].name);
    rc_json_add_text(object, "query", entry->call.query);
    cJSON_AddStringToObject(object, "outcome", outcomes[entry->call.outcome]);
    if (entry->call.status)
        cJSON_AddNumberToObject(object, "status", entry->call.status);
}

static void add_call(cJSON *object, const rc_entry *entry)
{
    add_outcome(object, entry);
    cJSON_AddNumberToObject(object, "nth", (double)entry->call.nth);
    cJSON_AddStringToObject(object, "service",
                            rc_call_is(entry->call.type, RC_CAIDO) ? "caido"
                            : entry->call.port                     ? "port"
                                                                   : "docker");
    if (entry->call.port)
        cJSON_AddNumberToObject(object, "port", entry->call.port);
    rc_json_add_text(object, "method", entry->call.method);
    rc_json_add_text(object, "path", entry->call.path);
    rc_json_add_text(object, "target", entry->call.target);
    cJSON_AddNumberToObject(object, "connection", (double)entry->call.connection);
    cJSON_AddBoolToObject(object, "applied", entry->call.applied);
    if (entry->call.left)
        cJSON_AddTrueToObject(object, "left");
    if (entry->call.outcome != RC_OUTCOME_OPEN)
        add_ms(object, "end_ms", entry->call.end_us);
}

static void put_note(rc_buf *out, const rc_result *result, const rc_note *note)
{
#define X(id, wording) wording,
    static const char *const wordings[] = {RC_NOTES(X)};
#undef X
    rc_put_wording(out, wordings[note->code],
                   &(rc_reason){.number = note->number,
                                .seq = number_of(result, note->number),
                                .subject = note->subject,
                                .detail = note->detail});
}

static void add_shortfall(cJSON *run, const rc_result *result)
{
    if (result->checked[RC_RESOURCE_SOCKET] || result->sockets_shortfall.code == RC_NOTE_NONE)
        return;
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    put_note(&text, result, &result->sockets_shortfall);
    rc_json_add_text(cJSON_AddObjectToObject(run, "unchecked_because"), "socket",
                     rc_buf_text(&text));
    rc_buf_free(&text);
}

static void add_step_or_note(cJSON *object, const rc_result *result, const rc_entry *entry)
{
    const rc_note *note = &entry->note;
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    cJSON_AddNumberToObject(object, "seq", (double)entry->seq);
    if (entry->type == RC_ENTRY_STEP) {
        cJSON_AddNumberToObject(object, "of", (double)entry->step.of);
        cJSON_AddNumberToObject(object, "rule", (double)entry->step.rule);
        cJSON_AddStringToObject(object, "step", rc_step_words[entry->step.type]);
        rc_buf_printf(&text, "%s%s", entry->step.spelling, note->code == RC_NOTE_NONE ? "" : ": ");
    }
    put_note(&text, result, note);
    rc_json_add_text(object, "text", rc_buf_text(&text));
    rc_buf_free(&text);
}

static void add_history(cJSON *run, const rc_result *result)
{
    static const char *const types[] = {"call", "step", "note"};
    cJSON *resources = cJSON_AddArrayToObject(run, "resources");
    cJSON *trace = cJSON_AddArrayToObject(run, "trace");
    RC_EACH (i, const rc_lifetime *, life, &result->lifetimes) {
        cJSON *object = rc_json_append_object(resources);
        cJSON_AddStringToObject(object, "kind", rc_resource_names[life->kind]);
        rc_json_add_text(object, "id", life->id);
        rc_json_add_text(object, "name", life->name);
        if (life->auto_remove)
            cJSON_AddTrueToObject(object, "auto_remove");
        add_ms(object, "made_ms", life->made_us);
        if (life->gone)
            add_ms(object, "gone_ms", life->gone_us);
    }
    RC_EACH (i, const rc_entry *, entry, &result->trace) {
        cJSON *object = rc_json_append_object(trace);
        cJSON_AddStringToObject(object, "type", types[entry->type]);
        add_ms(object, "at_ms", entry->at_us);
        if (entry->type == RC_ENTRY_CALL)
            add_call(object, entry);
        else
            add_step_or_note(object, result, entry);
    }
    cJSON_AddNumberToObject(run, "trace_dropped", (double)result->trace_dropped);
    if (result->duration_us)
        add_ms(run, "duration_ms", result->duration_us);
}

static const char *detail_of(const rc_survivor *survivor)
{
    if (survivor->detail)
        return survivor->detail;
    if (survivor->kind == RC_RESOURCE_CONTAINER)
        return survivor->running ? "running" : "not running";
    if (survivor->kind == RC_RESOURCE_SOCKET)
        return survivor->peer_closed ? "still held, though the other end has closed" : "open";
    return survivor->anonymous ? "anonymous" : NULL;
}

static void add_survivor(cJSON *object, const rc_result *result, const rc_survivor *survivor)
{
    cJSON_AddStringToObject(object, "kind", rc_resource_names[survivor->kind]);
    rc_json_add_text(object, "id", survivor->id);
    rc_json_add_text(object, "name", survivor->name);
    rc_json_add_text(object, "detail", detail_of(survivor));
    if (survivor->gone_later)
        cJSON_AddTrueToObject(object, "gone_later");
    cJSON *attempts = cJSON_AddArrayToObject(object, "attempts");
    RC_EACH (i, const rc_entry *, attempt, &survivor->attempts) {
        cJSON *item = rc_json_append_object(attempts);
        add_outcome(item, attempt);
        if (i < survivor->early_attempts)
            cJSON_AddTrueToObject(item, "early");
    }
    if (survivor->made_seq) {
        cJSON *maker = cJSON_AddObjectToObject(object, "made_by");
        cJSON_AddNumberToObject(maker, "seq", (double)survivor->made_seq);
        cJSON_AddNumberToObject(maker, "number", (double)number_of(result, survivor->made_seq));
        cJSON_AddStringToObject(maker, "call", rc_calls[survivor->made_by].name);
        rc_add_masked_stack(object, "made_at", rc_result_stack(result, survivor->made_seq));
    }
}

static void add_reason(cJSON *run, const rc_result *result, const rc_reason *reason)
{
#define X(id, verdict, wording) wording,
    static const char *const wordings[] = {RC_REASONS(X)};
#undef X
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_reason values = *reason;
    values.seq = number_of(result, reason->seq);
    rc_put_wording(&text, wordings[reason->code], &values);
    rc_json_add_text(cJSON_GetObjectItem(run, "reasons"), NULL, rc_buf_text(&text));
    rc_buf_free(&text);
    if (reason->code == RC_REASON_UNFIRED)
        rc_json_add_text(cJSON_GetObjectItem(run, "unfired"), NULL, reason->subject);
    if (reason->code == RC_REASON_UNSUPPORTED)
        rc_json_add_text(cJSON_GetObjectItem(run, "unsupported"), NULL, reason->subject);
}

static void add_lists(cJSON *run, const rc_result *result)
{
#define X(id, key) key,
    static const char *const fates[] = {RC_FATES(X)};
    static const char *const keys[] = {"faults",    "reasons", RC_FATES(X) "checked",
                                       "unchecked", "unfired", "unsupported"};
#undef X
    for (size_t i = 0; i < RC_COUNT(keys); i++)
        cJSON_AddArrayToObject(run, keys[i]);
    RC_EACH (i, const rc_rule_result *, rule, &result->rules)
        rc_json_add_text(cJSON_GetObjectItem(run, "faults"), NULL, rule->spelling);
    RC_EACH (i, const rc_reason *, reason, &result->reasons)
        add_reason(run, result, reason);
    RC_EACH (i, const rc_survivor *, survivor, &result->survivors)
        add_survivor(rc_json_append_object(cJSON_GetObjectItem(run, fates[survivor->fate])), result,
                     survivor);
    for (rc_resource_kind kind = 0; kind < RC_RESOURCE_KIND_COUNT; kind++)
        rc_json_add_text(cJSON_GetObjectItem(run, result->checked[kind] ? "checked" : "unchecked"),
                         NULL, rc_resource_names[kind]);
}

static void add_guesses(cJSON *run, const rc_result *result)
{
#define X(id, wording) wording,
    static const char *const wordings[] = {RC_GUESSES(X)};
#undef X
    cJSON *assumed = cJSON_AddArrayToObject(run, "assumed");
    RC_EACH (i, const rc_guess *, guess, &result->guesses) {
        if (!guess->counts)
            continue;
        cJSON *object = rc_json_append_object(assumed);
        rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
        rc_put_wording(&text, wordings[guess->code],
                       &(rc_reason){.number = guess->number,
                                    .subject = guess->subject,
                                    .detail = guess->detail});
        rc_json_add_text(object, "about", text.data);
        cJSON_AddItemToObject(object, "world", rc_json_parse(guess->world, strlen(guess->world)));
        rc_buf_free(&text);
    }
}

static const char *known_failure_of(const rc_result *result)
{
    if (rc_result_reason(result, RC_REASON_KNOWN_FAILURE))
        return "matches";
    if (rc_result_reason(result, RC_REASON_KNOWN_FAILURE_FIXED))
        return "fixed";
    const bool differs = rc_result_reason(result, RC_REASON_KNOWN_FAILURE_OTHER) ||
                         rc_result_reason(result, RC_REASON_KNOWN_FAILURE_WORSE);
    return differs ? "differs" : NULL;
}

static void add_program(cJSON *run, const char *key, const rc_program_result *program)
{
    if (program->argv.count == 0)
        return;
    cJSON *object = cJSON_AddObjectToObject(run, key);
    cJSON *argv = cJSON_AddArrayToObject(object, "argv");
    RC_EACH (i, const char *, word, &program->argv)
        rc_json_add_text(argv, NULL, word);
    if (program->signal)
        cJSON_AddNumberToObject(object, "signal", program->signal);
    else
        cJSON_AddNumberToObject(object, "exit", program->exit);
    rc_json_add_text(object, "output", program->output);
    cJSON_AddNumberToObject(object, "output_dropped", (double)program->output_dropped);
}

cJSON *rc_report_run(const rc_result *unmasked)
{
    rc_masker *masker = rc_masker_new(unmasked);
    rc_result *masked = rc_masker_apply(masker, unmasked);
    const rc_result *result = masked ? masked : unmasked;
    cJSON *run = cJSON_CreateObject();
    rc_json_add_text(run, "name", result->name);
    cJSON_AddStringToObject(run, "verdict", rc_verdict_names[result->verdict]);
    if (result->would_be != result->verdict)
        cJSON_AddStringToObject(run, "would_be", rc_verdict_names[result->would_be]);
    rc_json_add_text(run, "known_failure", known_failure_of(result));
    add_lists(run, result);
    add_guesses(run, result);
    add_shortfall(run, result);
    rc_json_add_text(run, "about", result->about);
    rc_json_add_text(run, "source", result->source);
    rc_json_add_text(run, "error", result->error);
    add_history(run, result);
    add_program(run, "program", &result->program);
    add_program(run, "then", &result->then);
    rc_add_replay(run, &unmasked->replay, masker);
    rc_result_free(masked);
    rc_masker_free(masker);
    return run;
}
