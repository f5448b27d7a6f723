/* The trace as a table. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/internal.h"

enum {
    TARGET_WIDTH = 24,
    PATH_WIDTH = 56,
    TEXT_WIDTH = 300,
};

typedef struct table {
    rc_buf *out;
    bool colour;
    int time_width;
    int seq_width;
    size_t name_width;
    size_t subject_width;
    const cJSON *run;
    const cJSON *last_call;
} table;

/* The trace may name a container by its id, which a reader would have to look up. */
static const char *name_of(const cJSON *run, const char *target)
{
    RC_JSON_EACH (resource, rc_json_get(run, "resources")) {
        if (rc_field_is(resource, "id", target) && !rc_field_is(resource, "name", ""))
            return rc_json_string(resource, "name", "");
    }
    return target;
}

/* ":8000 GET /health" */
static void put_port(rc_buf *out, const cJSON *call)
{
    rc_buf_printf(out, ":%d", rc_json_int(call, "port", 0));
    if (rc_field_is(call, "method", ""))
        return;
    char *request =
        rc_format(" %s %s", rc_json_string(call, "method", ""), rc_json_string(call, "path", ""));
    rc_put_abridged(out, request, PATH_WIDTH);
    free(request);
}

/* "web ?force=1": what a call was about. */
static void put_object(rc_buf *out, const cJSON *run, const cJSON *call)
{
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    const char *target = rc_json_string(call, "target", "");
    const char *query = rc_json_string(call, "query", "");
    if (rc_ends_with(rc_json_string(call, "call", ""), ".other")) {
        rc_buf_printf(&text, " %s %s", rc_json_string(call, "method", ""),
                      rc_json_string(call, "path", ""));
        rc_put_abridged(out, rc_buf_text(&text), PATH_WIDTH);
    } else if (*target) {
        const char *name = name_of(run, target);
        rc_buf_add(&text, name, rc_shown_length(name));
        rc_buf_puts(out, " ");
        rc_put_abridged(out, rc_buf_text(&text), TARGET_WIDTH);
    }
    if (rc_json_get(call, "port"))
        put_port(out, call);
    if (!*target || !rc_starts_with(query, "name=") || strchr(query, '&'))
        rc_put_query(out, call);
    rc_buf_free(&text);
}

/* "container.delete  web ?force=1". Returns its width. */
static size_t put_subject(rc_buf *out, const table *t, const cJSON *call)
{
    const size_t start = out->length;
    rc_put_printable(out, rc_json_string(call, "call", "?"));
    while (out->length - start <= t->name_width && rc_buf_puts(out, " "))
        continue;
    put_object(out, t->run, call);
    return rc_width_of(rc_buf_text(out) + start);
}

static void measure(table *t, const rc_outline *outline)
{
    rc_buf scratch = RC_BUF(RC_ACCOUNT_LIMIT);
    for (size_t i = 0; i < outline->count; i++) {
        const size_t width = strlen(rc_json_string(outline->rows[i].entry, "call", ""));
        if (width > t->name_width)
            t->name_width = width;
    }
    for (size_t i = 0; i < outline->count; i++) {
        const cJSON *entry = outline->rows[i].entry;
        rc_buf_clear(&scratch);
        rc_buf_printf(&scratch, "%.1f", rc_json_number(entry, "at_ms", 0));
        if ((int)scratch.length > t->time_width)
            t->time_width = (int)scratch.length;
        if (!rc_field_is(entry, "type", "call"))
            continue;
        rc_buf_clear(&scratch);
        rc_buf_printf(&scratch, "%.0f", rc_number_of(entry));
        if ((int)scratch.length > t->seq_width)
            t->seq_width = (int)scratch.length;
        size_t width = put_subject(&scratch, t, entry);
        if (width > t->subject_width)
            t->subject_width = width;
    }
    rc_buf_free(&scratch);
}

static void put_margin(const table *t, const cJSON *entry)
{
    rc_put_ink(t->out, t->colour, RC_DIM);
    if (entry)
        rc_buf_printf(t->out, "    %*.1f ms  ", t->time_width, rc_json_number(entry, "at_ms", 0));
    else
        rc_buf_printf(t->out, "    %*s     ", t->time_width, "");
    if (rc_field_is(entry, "type", "call"))
        rc_buf_printf(t->out, "#%-*.0f  ", t->seq_width, rc_number_of(entry));
    else
        rc_buf_printf(t->out, " %*s  ", t->seq_width, "");
    rc_put_ink(t->out, t->colour, RC_PLAIN);
}

static void put_call(table *t, const rc_row *row)
{
    size_t width = put_subject(t->out, t, row->entry);
    rc_buf_printf(t->out, "%*s  ", (int)(t->subject_width - width), "");
    if (!rc_field_is(row->entry, "outcome", "answered"))
        rc_put_ink(t->out, t->colour, RC_YELLOW);
    rc_put_outcome(t->out, row->entry);
    if (row->made) {
        rc_put_ink(t->out, t->colour, RC_RED);
        rc_buf_printf(t->out, "  <- %s the ",
                      rc_field_is(row->made, "kind", "socket") ? "opened" : "made");
        rc_put_printable(t->out, rc_json_string(row->made, "kind", "?"));
        rc_buf_puts(t->out, row->made_is_alive ? " that was still there" : " that survived");
    }
    t->last_call = row->entry;
}

static void put_step(const table *t, const rc_row *row)
{
    rc_put_ink(t->out, t->colour, RC_YELLOW);
    rc_buf_puts(t->out, "  ! ");
    rc_put_clipped(t->out, rc_json_string(row->entry, "text", ""), TEXT_WIDTH);
    if (row->call && row->call != t->last_call) {
        rc_buf_printf(t->out, "  (on #%.0f ", rc_number_of(row->call));
        rc_put_printable(t->out, rc_json_string(row->call, "call", "?"));
        rc_buf_puts(t->out, ")");
    }
}

static void put_gap(const table *t, const rc_row *gap)
{
    rc_put_ink(t->out, t->colour, RC_DIM);
    if (gap->period == 1)
        rc_buf_printf(t->out, "... the line above, %zu more times", gap->skipped);
    else if (gap->period > 1)
        rc_buf_printf(t->out, "... the %zu lines above, %zu more times", gap->period,
                      gap->skipped / gap->period);
    else
        rc_buf_printf(t->out, "... %zu more line%s, which --json keeps", gap->skipped,
                      rc_plural(gap->skipped));
}

void rc_put_calls(rc_buf *out, const cJSON *run, bool colour)
{
    rc_outline outline = rc_outline_of(run);
    table t = {.out = out, .colour = colour, .run = run};
    measure(&t, &outline);
    double dropped = rc_json_number(run, "trace_dropped", 0);
    if (dropped > 0)
        rc_buf_printf(out, "    ... the first %.0f entries were dropped\n", dropped);
    for (size_t i = 0; i < outline.count; i++) {
        const rc_row *row = &outline.rows[i];
        put_margin(&t, row->entry);
        if (!row->entry) {
            put_gap(&t, row);
        } else if (rc_field_is(row->entry, "type", "call")) {
            put_call(&t, row);
        } else if (rc_field_is(row->entry, "type", "step")) {
            put_step(&t, row);
        } else {
            rc_buf_puts(out, "-- ");
            rc_put_clipped(out, rc_json_string(row->entry, "text", ""), TEXT_WIDTH);
        }
        rc_put_ink(out, colour, RC_PLAIN);
        rc_buf_puts(out, "\n");
    }
    free(outline.rows);
}
