#include "report/internal.h"

#include <string.h>

enum {
    LONGEST_PERIOD = 8,
    FEWEST_FOLDED = 3, /* repeats; fewer are shorter to show than to explain */
    HEAD_ROWS = 30,
    TAIL_ROWS = 40,
    MIDDLE_ROWS = 40, /* faults, and the calls that met them */
};

/* Entries are in order of seq. */
static rc_row *find_row(const rc_outline *outline, double seq)
{
    size_t low = 0;
    size_t high = outline->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        double found = rc_json_number(outline->rows[middle].entry, "seq", 0);
        if (found == seq)
            return &outline->rows[middle];
        if (found < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void mark_makers(const rc_outline *outline, const cJSON *survivors)
{
    size_t shown = 0;
    RC_JSON_EACH (survivor, survivors) {
        if (shown++ == RC_SURVIVORS_SHOWN)
            break;
        const cJSON *maker = rc_json_get(survivor, "made_by");
        rc_row *row = find_row(outline, rc_json_number(maker, "seq", -1));
        if (row && (!row->made || rc_field_is(survivor, "kind", "container"))) {
            row->made = survivor;
            row->made_is_alive = strcmp(survivors->string, "alive") == 0;
        }
    }
}

static rc_outline list_entries(const cJSON *run)
{
    const cJSON *trace = rc_json_get(run, "trace");
    rc_outline outline = {rc_alloc((rc_count(run, "trace") + 1) * sizeof(rc_row)), 0};
    RC_JSON_EACH (entry, trace) {
        rc_row row = {.entry = entry};
        if (rc_field_is(entry, "type", "step")) {
            const rc_row *call = find_row(&outline, rc_json_number(entry, "of", -1));
            row.call = call ? call->entry : NULL;
        }
        outline.rows[outline.count++] = row;
    }
    mark_makers(&outline, rc_json_get(run, "alive"));
    mark_makers(&outline, rc_json_get(run, "blocked"));
    mark_makers(&outline, rc_json_get(run, "leaks"));
    return outline;
}

/* An exec has a new id each time, which makes no difference to a reader. */
static bool same_target(const cJSON *a, const cJSON *b)
{
    return strncmp(rc_json_string(a, "call", ""), "exec.", strlen("exec.")) == 0 ||
           rc_field_is(a, "target", rc_json_string(b, "target", ""));
}

static bool alike(const rc_row *a, const rc_row *b)
{
    static const char *const keys[] = {"call", "text", "type", "outcome", "query"};
    if (a->made || b->made)
        return false;
    for (size_t i = 0; i < RC_COUNT(keys); i++) {
        if (!rc_field_is(a->entry, keys[i], rc_json_string(b->entry, keys[i], "")))
            return false;
    }
    if (rc_json_int(a->entry, "port", 0) != rc_json_int(b->entry, "port", 0) ||
        (rc_json_get(a->entry, "port") &&
         !rc_field_is(a->entry, "path", rc_json_string(b->entry, "path", ""))))
        return false;
    return rc_json_int(a->entry, "status", 0) == rc_json_int(b->entry, "status", 0) &&
           same_target(a->entry, b->entry);
}

/* The gap that could follow the first round of a repeat that starts at `rows`. */
static rc_row find_repeat(const rc_row *rows, size_t count)
{
    rc_row best = {0};
    for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
        size_t matched = 0;
        while (period + matched < count && alike(&rows[matched], &rows[period + matched]))
            matched++;
        size_t repeats = matched / period;
        if (repeats >= FEWEST_FOLDED && repeats * period + period > best.skipped + best.period)
            best = (rc_row){.skipped = repeats * period, .period = period};
    }
    return best;
}

static void fold_repeats(rc_outline *outline)
{
    rc_row *rows = outline->rows;
    size_t kept = 0;
    for (size_t at = 0; at < outline->count;) {
        rc_row gap = find_repeat(rows + at, outline->count - at);
        size_t shown = gap.period ? gap.period : 1;
        memmove(rows + kept, rows + at, shown * sizeof(*rows));
        kept += shown;
        at += shown + gap.skipped;
        if (gap.period)
            rows[kept++] = gap;
    }
    outline->count = kept;
}

static bool shows_fault(const rc_outline *outline, size_t at)
{
    return rc_field_is(outline->rows[at].entry, "type", "step") ||
           (at + 1 < outline->count && rc_field_is(outline->rows[at + 1].entry, "type", "step"));
}

static void cut_middle(rc_outline *outline)
{
    if (outline->count <= HEAD_ROWS + MIDDLE_ROWS + TAIL_ROWS)
        return;
    rc_row *rows = outline->rows;
    size_t kept = HEAD_ROWS;
    size_t faults = 0;
    for (size_t at = HEAD_ROWS; at < outline->count; at++) {
        rc_row row = rows[at];
        rc_row *last = &rows[kept - 1];
        bool wanted = row.entry && (at + TAIL_ROWS >= outline->count || row.made ||
                                    (shows_fault(outline, at) && faults++ < MIDDLE_ROWS));
        /* "The rows above, again" holds only if none of them has been cut. */
        bool repeats_kept_rows = row.period > 0;
        for (size_t back = 1; back <= row.period; back++)
            repeats_kept_rows = repeats_kept_rows && rows[kept - back].entry;
        size_t entries = row.entry ? 1 : row.skipped;
        if (wanted || repeats_kept_rows)
            rows[kept++] = row;
        else if (!last->entry && last->period == 0)
            last->skipped += entries;
        else
            rows[kept++] = (rc_row){.skipped = entries};
    }
    outline->count = kept;
}

rc_outline rc_outline_of(const cJSON *run)
{
    rc_outline outline = list_entries(run);
    fold_repeats(&outline);
    cut_middle(&outline);
    return outline;
}
