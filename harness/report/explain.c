/* The account of one run: its sections, in the order in which a reader needs them. */
#include "report/internal.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define UNDER_LEAD "             "

enum {
    VERDICT_WIDTH = 9,
    LIST_LINES = 20,
    LINE_WIDTH = 500,
    OUTPUT_LINES = 15,
    ALL_FRAMES = 12,
};

static void put_heading(rc_buf *out, const char *heading, bool colour)
{
    rc_buf_puts(out, "\n  ");
    rc_put_ink(out, colour, RC_BOLD);
    rc_buf_puts(out, heading);
    rc_put_ink(out, colour, RC_PLAIN);
}

void rc_put_field(rc_buf *out, const char *lead, const char *text)
{
    if (!*text)
        return;
    rc_buf_puts(out, lead);
    rc_put_lines(out, text, UNDER_LEAD, LINE_WIDTH);
    rc_buf_puts(out, "\n");
}

void rc_put_fields(rc_buf *out, const char *lead, const cJSON *strings)
{
    size_t count = 0;
    RC_JSON_EACH (item, strings) {
        if (count++ < LIST_LINES)
            rc_put_field(out, lead, rc_text_of(item));
    }
    if (count > LIST_LINES)
        rc_buf_printf(out, "%s... and %zu more\n", lead, count - LIST_LINES);
}

void rc_put_engine(rc_buf *out, const cJSON *finding)
{
    const cJSON *engine = rc_json_get(finding, "engine");
    if (rc_json_bool(engine, "confirmed", false))
        rc_put_field(out, "  Engine   ", "confirmed on a real engine");
    else
        rc_put_field(out, "  Engine   not confirmed on a real engine: ",
                     rc_json_string(engine, "reason", ""));
}

static void put_preamble(rc_buf *out, const cJSON *run, bool colour)
{
    const char *error = rc_json_string(run, "error", "");
    const cJSON *reasons = rc_json_get(run, "reasons");
    const cJSON *finding = rc_json_get(run, "finding");
    rc_put_field(out, "  About    ", rc_json_string(run, "about", ""));
    rc_put_engine(out, finding);
    rc_put_field(out, "  Source   ", rc_json_string(run, "source", ""));
    rc_put_fields(out, "  Fault    ", rc_json_get(run, "faults"));
    rc_report_put_stack(out, finding, "fault_at", "  Fault at ", ALL_FRAMES, colour);
    rc_put_field(out, "  Fix      ", rc_json_string(finding, "fix", ""));
    if (strcmp(error, rc_text_of(cJSON_GetArrayItem(reasons, 0))) != 0)
        rc_put_field(out, "  Error    ", error);
    rc_put_fields(out, "  Why      ", reasons);
    rc_put_fields(out, "  Unfired  ", rc_json_get(run, "unfired"));
    if (rc_json_get(run, "would_be"))
        rc_buf_printf(out, "  Fails    but for what the fake lacks, the verdict would be %s\n",
                      rc_json_string(run, "would_be", ""));
}

static void put_survivor_lists(rc_buf *out, const cJSON *run, bool colour)
{
    static const char *const lists[][2] = {
        {"leaks", "Leaked"},
        {"blocked", "Survived, because the faults made removal impossible"},
        {"alive", "Alive when the program was killed"},
        {"allowed", "Allowed to stay"},
    };
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        if (rc_count(run, lists[i][0]) == 0)
            continue;
        put_heading(out, lists[i][1], colour);
        rc_buf_puts(out, "\n");
        rc_put_survivors(out, rc_json_get(run, lists[i][0]), colour);
    }
}

/* Where the last OUTPUT_LINES lines before `end` start. */
static const char *find_tail(const char *output, const char *end)
{
    int lines = 1;
    for (const char *at = end; at > output; at--) {
        if (at[-1] == '\n' && lines++ == OUTPUT_LINES)
            return at;
    }
    return output;
}

static void put_output_line(rc_buf *out, const char *start, size_t length)
{
    char *line = rc_strndup(start, length - (length > 0 && start[length - 1] == '\r'));
    for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    rc_buf_puts(out, *line ? "    | " : "    |");
    rc_put_clipped(out, line, LINE_WIDTH);
    rc_buf_puts(out, "\n");
    free(line);
}

static void put_program(rc_buf *out, const char *who, const cJSON *program, bool colour)
{
    if (!program)
        return;
    rc_buf folded = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_put_folded_output(&folded, rc_json_string(program, "output", ""));
    const char *output = rc_buf_text(&folded);
    const char *end = output + strlen(output);
    while (end > output && strchr("\r\n", end[-1]))
        end--;
    const char *tail = find_tail(output, end);
    put_heading(out, who, colour);
    rc_buf_puts(out, " ");
    rc_put_ending(out, program);
    if (end == output)
        rc_buf_puts(out, " and printed nothing\n");
    else if (tail > output || rc_json_number(program, "output_dropped", 0) > 0)
        rc_buf_puts(out, "; its output ends with\n");
    else
        rc_buf_puts(out, " and printed\n");
    while (tail < end) {
        size_t length = strcspn(tail, "\n");
        put_output_line(out, tail, length);
        tail += length + (tail[length] != '\0');
    }
    rc_buf_free(&folded);
}

void rc_put_headline(rc_buf *out, const cJSON *run, bool colour)
{
    rc_put_verdict(out, run, VERDICT_WIDTH, colour);
    rc_buf_puts(out, "  ");
    rc_put_title(out, run);
    if (rc_json_get(run, "duration_ms")) {
        rc_put_ink(out, colour, RC_DIM);
        rc_buf_puts(out, "  (");
        rc_put_time(out, rc_json_number(run, "duration_ms", 0));
        rc_buf_puts(out, ")");
        rc_put_ink(out, colour, RC_PLAIN);
    }
    rc_buf_puts(out, "\n");
}

void rc_put_account(rc_buf *out, const cJSON *run, bool colour)
{
    put_preamble(out, run, colour);
    put_heading(out, rc_count(run, "trace") ? "Calls" : "No call reached the engine", colour);
    rc_buf_puts(out, "\n");
    rc_put_calls(out, run, colour);
    put_survivor_lists(out, run, colour);
    put_program(out, "The program", rc_json_get(run, "program"), colour);
    put_program(out, "The --then command", rc_json_get(run, "then"), colour);
    if (rc_count(run, "unchecked") + rc_count(run, "assumed") > 0) {
        rc_buf_puts(out, "\n");
        rc_put_assumed(out, run, "  ");
        rc_put_unchecked(out, run, "  ");
    }
    if (!rc_field_is(run, "replay", "")) {
        put_heading(out, "Replay", colour);
        rc_buf_puts(out, "\n    ");
        rc_put_printable(out, rc_json_string(run, "replay", ""));
        rc_buf_puts(out, "\n");
        rc_put_replay_secrets(out, run);
    }
}

void rc_report_explain(rc_buf *out, const cJSON *run, bool colour)
{
    rc_put_headline(out, run, colour);
    rc_put_account(out, run, colour);
}
