#include "report/words.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "scenario/allow.h"

enum {
    FULL_ID = 64,
    SHORT_ID = 12,
    NAME_WIDTH = 100,
    QUERY_WIDTH = 36,
    REASON_WIDTH = 300,
    MOST_LINES = 16,
};

void rc_put_ink(rc_buf *out, bool colour, const char *ink)
{
    if (colour)
        rc_buf_printf(out, "\033[%sm", ink);
}

rc_verdict rc_verdict_of(const cJSON *run)
{
    return rc_verdict_named(rc_json_string(run, "verdict", ""));
}

rc_standing rc_standing_of(const cJSON *run)
{
    const char *would_be = rc_json_string(run, "would_be", NULL);
    const rc_verdict verdict = would_be ? rc_verdict_named(would_be) : rc_verdict_of(run);
    return verdict == RC_VERDICT_COUNT ? RC_FAILS : rc_verdict_standing(verdict);
}

bool rc_is_known_failure(const cJSON *run)
{
    return rc_field_is(run, "known_failure", "matches");
}

rc_standing rc_counts_as(const cJSON *run)
{
    if (rc_field_is(run, "known_failure", "fixed"))
        return RC_FAILS;
    return rc_is_known_failure(run) ? RC_PASSES : rc_standing_of(run);
}

void rc_standings_add_run(rc_standings *standings, const cJSON *run)
{
    standings->seen[rc_counts_as(run)] = true;
    standings->error = standings->error || rc_json_get(run, "error");
}

double rc_number_of(const cJSON *call)
{
    return rc_json_number(call, "number", rc_json_number(call, "seq", 0));
}

bool rc_field_is(const cJSON *object, const char *key, const char *value)
{
    return strcmp(rc_json_string(object, key, ""), value) == 0;
}

size_t rc_count(const cJSON *object, const char *key)
{
    return (size_t)cJSON_GetArraySize(rc_json_get(object, key));
}

bool rc_list_has(const cJSON *list, const char *text)
{
    RC_JSON_EACH (item, list) {
        if (strcmp(rc_text_of(item), text) == 0)
            return true;
    }
    return false;
}

size_t rc_size_at(const cJSON *object, const char *key)
{
    return (size_t)rc_json_number(object, key, 0);
}

const char *rc_text_of(const cJSON *node)
{
    const char *text = cJSON_GetStringValue(node);
    return text ? text : "";
}

const char *rc_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

const cJSON *rc_next_finding(const cJSON *run, const cJSON *finding)
{
    const cJSON *only = rc_json_get(run, "finding");
    if (only)
        return finding ? NULL : only;
    return finding ? finding->next : cJSON_GetArrayItem(rc_json_get(run, "fault_free_findings"), 0);
}

const char *rc_about(const cJSON *finding, const cJSON *run)
{
    return rc_json_string(finding, "about", rc_json_string(run, "about", ""));
}

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0) != 0x80;
}

size_t rc_width_of(const char *text)
{
    size_t characters = 0;
    for (; *text; text++)
        characters += starts_character(*text);
    return characters;
}

static const char *skip_characters(const char *text, size_t count)
{
    while (*text && (!starts_character(*text) || count-- > 0))
        text++;
    return text;
}

/* A text that is too long keeps its last `tail` characters, after the dots. */
static void put_within(rc_buf *out, const char *text, size_t most, size_t tail)
{
    const size_t width = rc_width_of(text);
    if (width <= most) {
        rc_put_printable(out, text);
        return;
    }
    const char *cut = skip_characters(text, most - tail - strlen("..."));
    char *start = rc_strndup(text, (size_t)(cut - text));
    rc_put_printable(out, start);
    rc_buf_puts(out, "...");
    rc_put_printable(out, skip_characters(text, width - tail));
    free(start);
}

void rc_put_clipped(rc_buf *out, const char *text, size_t most)
{
    put_within(out, text, most, 0);
}

void rc_put_abridged(rc_buf *out, const char *name, size_t most)
{
    put_within(out, name, most, most / 3);
}

void rc_put_lines(rc_buf *out, const char *text, const char *indent, size_t most)
{
    for (int lines = 1;; lines++) {
        const size_t length = strcspn(text, "\n");
        char *line = rc_strndup(text, length);
        rc_put_clipped(out, line, most);
        free(line);
        text += length + (text[length] != '\0');
        if (!*text)
            return;
        rc_buf_printf(out, "\n%s", indent);
        if (lines == MOST_LINES)
            text = "...";
    }
}

void rc_put_query(rc_buf *out, const cJSON *call)
{
    char *query = rc_query_decode(rc_json_string(call, "query", ""));
    rc_buf_puts(out, *query ? " ?" : "");
    rc_put_clipped(out, query, QUERY_WIDTH);
    free(query);
}

void rc_put_joined(rc_buf *out, const cJSON *strings, const char *between)
{
    RC_JSON_EACH (item, strings) {
        rc_put_printable(out, rc_text_of(item));
        rc_buf_puts(out, item->next ? between : "");
    }
}

void rc_put_time(rc_buf *out, double ms)
{
    if (ms < 999.5)
        rc_buf_printf(out, "%.*f ms", ms < 9.95 ? 1 : 0, ms);
    else
        rc_buf_printf(out, "%.*f s", ms < 9995 ? 2 : 1, ms / 1000);
}

size_t rc_shown_length(const char *id)
{
    const size_t length = strlen(id);
    return length == FULL_ID && strspn(id, "0123456789abcdef") == FULL_ID ? SHORT_ID : length;
}

void rc_put_id(rc_buf *out, const char *id)
{
    char *shown = rc_strndup(id, rc_shown_length(id));
    rc_put_clipped(out, shown, NAME_WIDTH);
    free(shown);
}

void rc_put_resource(rc_buf *out, const cJSON *resource)
{
    const char *name = rc_json_string(resource, "name", "");
    rc_put_printable(out, rc_json_string(resource, "kind", "?"));
    /* Valgrind's words are a sentence, where the others have a name. */
    const bool described =
        rc_field_is(resource, "kind", "memory") || rc_field_is(resource, "kind", "descriptor");
    rc_buf_puts(out, described ? ": " : " ");
    rc_put_id(out, *name ? name : rc_json_string(resource, "id", "?"));
}

void rc_put_outcome(rc_buf *out, const cJSON *call)
{
    static const char *const phrases[][2] = {
        {"dropped", "connection broken"},     {"hung", "never answered"}, {"abandoned", "given up"},
        {"aborted", "the service went away"}, {"open", "still open"},
    };
    const char *outcome = rc_json_string(call, "outcome", "open");
    int status = rc_json_int(call, "status", 0);
    bool answered = strcmp(outcome, "answered") == 0;
    const char *phrase =
        answered && rc_field_is(call, "call", "port.connect") ? "accepted" : outcome;
    for (size_t i = 0; i < RC_COUNT(phrases); i++) {
        if (strcmp(outcome, phrases[i][0]) == 0)
            phrase = phrases[i][1];
    }
    if (status && answered) {
        rc_buf_printf(out, "%d", status);
    } else if (status && strcmp(outcome, "failed") == 0) {
        rc_buf_printf(out, "failed with %d", status);
    } else {
        if (status)
            rc_buf_printf(out, "%d, ", status);
        rc_put_printable(out, phrase);
    }
    if (!answered && strcmp(outcome, "open") != 0 && rc_json_bool(call, "applied", false))
        rc_buf_puts(out, ", but it took effect");
    else if (answered && rc_json_bool(call, "left", false))
        rc_buf_puts(out, ", after the client left");
}

void rc_put_ending(rc_buf *out, const cJSON *program)
{
    const int number = rc_json_int(program, "signal", 0);
    if (rc_signal_name(number))
        rc_buf_printf(out, "died of SIG%s", rc_signal_name(number));
    else if (number > 0)
        rc_buf_printf(out, "died of signal %d", number);
    else if (rc_json_get(program, "exit"))
        rc_buf_printf(out, "exited %d", rc_json_int(program, "exit", 0));
    else
        rc_buf_puts(out, "did not run to an end");
}

void rc_put_title(rc_buf *out, const cJSON *run)
{
    const char *name = rc_json_string(run, "name", "run");
    rc_put_printable(out, name);
    if (rc_json_get(run, "about") || rc_count(run, "faults") == 0)
        return;
    rc_buf rules = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_put_joined(&rules, rc_json_get(run, "faults"), "; ");
    if (!strstr(name, rc_buf_text(&rules))) {
        rc_buf_puts(out, " [");
        rc_put_clipped(out, rc_buf_text(&rules), (size_t)2 * NAME_WIDTH);
        rc_buf_puts(out, "]");
    }
    rc_buf_free(&rules);
}

const char *rc_first_reason(const cJSON *run)
{
    return rc_json_string(run, "error",
                          rc_text_of(cJSON_GetArrayItem(rc_json_get(run, "reasons"), 0)));
}

void rc_put_gist(rc_buf *out, const char *reason)
{
    char *line = rc_strndup(reason, strcspn(reason, "\n"));
    rc_put_clipped(out, line, REASON_WIDTH);
    free(line);
}

void rc_put_verdict(rc_buf *out, const cJSON *run, int width, bool colour)
{
    static const char *const inks[] = {
        [RC_FAILS] = RC_RED, [RC_PASSES] = RC_GREEN, [RC_UNTESTED] = RC_YELLOW};
    rc_verdict verdict = rc_verdict_of(run);
    bool known = verdict != RC_VERDICT_COUNT;
    rc_put_ink(out, colour, rc_is_known_failure(run) ? RC_YELLOW : inks[rc_counts_as(run)]);
    rc_buf_printf(out, "%-*s", width, known ? rc_verdict_names[verdict] : "unknown");
    rc_put_ink(out, colour, RC_PLAIN);
}
