/* One run as a picture: a lane each for the program, Docker and Caido, and a bar for each life.
 *
 * A run is a long wait with bursts of calls that take microseconds, so a true time axis would show
 * a few hairlines. The axis gives each moment at which something happened its own place instead. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/internal.h"

enum {
    WIDTH = 10000, /* places are in hundredths of a per cent */
    CALL_ROOM = 5, /* how much wider than any other step the start of a call is */
    TICKS = 8,
    MOST_LIVES = 24,
    MOST_TIERS = 6,
    TIER_PIXELS = 21,
    LETTER_WIDTH = 66,
    LABEL_LETTERS = 56,
};

typedef struct moment {
    double ms;
    int room; /* up to the next moment */
    int place;
} moment;

/* Something that was made, and what became of it. */
typedef struct life {
    const cJSON *resource;
    const char *fate; /* the list that it survives in, or NULL if it went */
    double from;
    double to;
} life;

typedef struct timeline {
    rc_buf *out;
    const cJSON *run;
    rc_outline outline;
    life lives[MOST_LIVES];
    size_t life_count;
    size_t lives_left_out;
    moment *moments;
    size_t moment_count;
    double end_ms;
    /* The lane being drawn. Marks that would overlap go on tiers of their own. */
    rc_buf marks;
    int tier_ends[MOST_TIERS];
    int tiers;
} timeline;

static double birth_of(const cJSON *run, const cJSON *survivor)
{
    RC_JSON_EACH (item, rc_json_get(run, "resources")) {
        if (rc_field_is(item, "id", rc_json_string(survivor, "id", "")))
            return rc_json_number(item, "made_ms", 0);
    }
    double seq = rc_json_number(rc_json_get(survivor, "made_by"), "seq", -1);
    RC_JSON_EACH (item, rc_json_get(run, "trace")) {
        if (rc_json_number(item, "seq", 0) == seq)
            return rc_json_number(item, "at_ms", 0);
    }
    return 0;
}

static bool has_room_for_life(timeline *t)
{
    t->lives_left_out += t->life_count == MOST_LIVES;
    return t->life_count < MOST_LIVES;
}

/* Survivors come first, so that they are never the ones left out. */
static void gather_lives(timeline *t)
{
    static const char *const fates[] = {"leaks", "blocked", "alive", "allowed"};
    for (size_t i = 0; i < RC_COUNT(fates); i++) {
        RC_JSON_EACH (item, rc_json_get(t->run, fates[i])) {
            if (has_room_for_life(t))
                t->lives[t->life_count++] = (life){item, fates[i], birth_of(t->run, item), 0};
        }
    }
    RC_JSON_EACH (item, rc_json_get(t->run, "resources")) {
        if (rc_json_get(item, "gone_ms") && has_room_for_life(t))
            t->lives[t->life_count++] = (life){item, NULL, rc_json_number(item, "made_ms", 0),
                                               rc_json_number(item, "gone_ms", 0)};
    }
}

static int compare_moments(const void *a, const void *b)
{
    const moment *first = a;
    const moment *second = b;
    if (first->ms != second->ms)
        return first->ms < second->ms ? -1 : 1;
    return second->room - first->room;
}

static void add_moment(timeline *t, double ms, int room)
{
    t->moments[t->moment_count++] = (moment){.ms = ms, .room = room};
}

static void build_axis(timeline *t)
{
    t->moments = rc_alloc(2 * (t->outline.count + t->life_count + 1) * sizeof(moment));
    add_moment(t, 0, 1);
    add_moment(t, rc_json_number(t->run, "duration_ms", 0), 1);
    for (size_t i = 0; i < t->outline.count; i++) {
        const cJSON *entry = t->outline.rows[i].entry;
        bool is_step = rc_field_is(entry, "type", "step");
        add_moment(t, rc_json_number(entry, "at_ms", 0), entry && !is_step ? CALL_ROOM : 1);
        add_moment(t, rc_json_number(entry, "end_ms", 0), 1);
    }
    for (size_t i = 0; i < t->life_count; i++) {
        add_moment(t, t->lives[i].from, 1);
        add_moment(t, t->lives[i].to, 1);
    }
    qsort(t->moments, t->moment_count, sizeof(moment), compare_moments);
    t->moments[0].room = 1;
    size_t kept = 1;
    int total = 0;
    for (size_t i = 1; i < t->moment_count; i++) {
        if (t->moments[i].ms == t->moments[kept - 1].ms)
            continue;
        total += t->moments[kept - 1].room;
        t->moments[i].place = total;
        t->moments[kept++] = t->moments[i];
    }
    t->moment_count = kept;
    t->end_ms = t->moments[kept - 1].ms;
    for (size_t i = 1; i < kept; i++)
        t->moments[i].place = t->moments[i].place * WIDTH / total;
}

static const moment *moment_at(const timeline *t, double ms)
{
    size_t at = 0;
    while (at + 1 < t->moment_count && t->moments[at].ms < ms)
        at++;
    return &t->moments[at];
}

static int take_tier(timeline *t, int left, int right)
{
    int tier = 0;
    while (tier < t->tiers && tier + 1 < MOST_TIERS && t->tier_ends[tier] > left)
        tier++;
    if (tier == t->tiers)
        t->tiers++;
    t->tier_ends[tier] = right;
    return tier;
}

/* A `right` of WIDTH + 1 runs off the end. `hint` is shown on hovering. */
static void put_mark(timeline *t, const char *style, int left, int right, const char *label,
                     const char *hint)
{
    rc_buf *out = &t->marks;
    rc_buf_printf(out, "<i class=\"%s\" style=\"left:%d.%02d%%", style, left / 100, left % 100);
    if (right <= WIDTH && right > left)
        rc_buf_printf(out, ";width:%d.%02d%%", (right - left) / 100, (right - left) % 100);
    int tier = take_tier(t, left, right);
    if (tier > 0)
        rc_buf_printf(out, ";--row:%d", tier);
    rc_buf_puts(out, "\" title=\"");
    rc_put_markup(out, hint);
    rc_buf_puts(out, "\">");
    rc_put_markup(out, label);
    rc_buf_puts(out, "</i>");
}

static void end_lane(timeline *t, const char *name)
{
    rc_buf_puts(t->out, "<span title=\"");
    rc_put_markup(t->out, name);
    rc_buf_puts(t->out, "\">");
    rc_put_markup(t->out, name);
    rc_buf_puts(t->out, "</span><div class=\"lane\"");
    if (t->tiers > 1)
        rc_buf_printf(t->out, " style=\"height:%dpx\"", t->tiers * TIER_PIXELS + 4);
    rc_buf_printf(t->out, ">%s</div>\n", rc_buf_text(&t->marks));
    rc_buf_clear(&t->marks);
    t->tiers = 0;
}

/* A step or a note: a line at its moment, with its words after it, or near the end before it. */
static void put_flag(timeline *t, const char *style, const cJSON *entry)
{
    const char *text = rc_json_string(entry, "text", "");
    size_t letters = strlen(text) < LABEL_LETTERS ? strlen(text) : LABEL_LETTERS;
    int at = moment_at(t, rc_json_number(entry, "at_ms", 0))->place;
    int room = ((int)letters + 2) * LETTER_WIDTH;
    bool before = at + room > WIDTH;
    char *styles = rc_format("%s%s", style, before ? " before" : "");
    put_mark(t, styles, before ? at - room : at, before ? at : at + room, text, text);
    free(styles);
}

/* How many times in a row the outline's row happened. */
static size_t count_rounds(const rc_outline *outline, size_t at)
{
    size_t gap = at;
    while (gap < outline->count && outline->rows[gap].entry)
        gap++;
    if (gap == outline->count || outline->rows[gap].period == 0 ||
        gap - at > outline->rows[gap].period)
        return 1;
    return 1 + outline->rows[gap].skipped / outline->rows[gap].period;
}

static void put_call(timeline *t, const char *service, const cJSON *call, size_t rounds)
{
    const char *name = rc_json_string(call, "call", "?");
    const char *verb = strchr(name, '.');
    rc_buf hint = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_buf_printf(&hint, "#%.0f %s: ", rc_number_of(call), name);
    rc_put_outcome(&hint, call);
    const moment *from = moment_at(t, rc_json_number(call, "at_ms", 0));
    const moment *to = moment_at(t, rc_json_number(call, "end_ms", t->end_ms));
    int right = to->place;
    /* One that ended as it began takes most of the room that it was given. */
    if (to == from && to->ms < t->end_ms)
        right += (to[1].place - to->place) * (CALL_ROOM - 1) / CALL_ROOM;
    bool plain = rc_field_is(call, "outcome", "answered") || rc_field_is(call, "outcome", "open");
    bool says_noun = !verb || rc_starts_with(name, "exec.") || rc_starts_with(name, "image.") ||
                     rc_starts_with(name, "network.") || rc_starts_with(name, "volume.");
    rc_buf label = RC_BUF(RC_ACCOUNT_LIMIT);
    if (rounds > 1)
        rc_buf_printf(&label, "%zu\u00D7 ", rounds);
    rc_buf_puts(&label, says_noun ? name : verb + 1);
    put_mark(t, plain ? service : "faulted", from->place, right, rc_buf_text(&label),
             rc_buf_text(&hint));
    rc_buf_free(&label);
    rc_buf_free(&hint);
}

static bool is_signal(const cJSON *entry)
{
    return rc_field_is(entry, "step", "cancel") || rc_field_is(entry, "step", "kill");
}

static void put_program_lane(timeline *t)
{
    const cJSON *program = rc_json_get(t->run, "program");
    if (program) {
        rc_buf label = RC_BUF(RC_ACCOUNT_LIMIT);
        const char *path = rc_text_of(cJSON_GetArrayItem(rc_json_get(program, "argv"), 0));
        const char *slash = strrchr(path, '/');
        rc_buf_printf(&label, "%s ", slash ? slash + 1 : path);
        rc_put_ending(&label, program);
        put_mark(t, "program", 0, WIDTH, rc_buf_text(&label), rc_buf_text(&label));
        rc_buf_free(&label);
    }
    for (size_t i = 0; i < t->outline.count; i++) {
        const cJSON *entry = t->outline.rows[i].entry;
        if (is_signal(entry))
            put_flag(t, "signal", entry);
        else if (rc_field_is(entry, "type", "note"))
            put_flag(t, "note", entry);
    }
    end_lane(t, "Program");
}

static void put_service_lane(timeline *t, const char *service, const char *name)
{
    const rc_row *rows = t->outline.rows;
    for (size_t i = 0; i < t->outline.count; i++) {
        if (rc_field_is(rows[i].entry, "service", service))
            put_call(t, service, rows[i].entry, count_rounds(&t->outline, i));
    }
    for (size_t i = 0; i < t->outline.count; i++) {
        if (rc_field_is(rows[i].call, "service", service) && !is_signal(rows[i].entry))
            put_flag(t, "fault", rows[i].entry);
    }
    end_lane(t, name);
}

static void put_life(timeline *t, const life *one)
{
    rc_buf name = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_put_resource(&name, one->resource);
    int left = moment_at(t, one->from)->place;
    if (one->fate)
        put_mark(t, one->fate, left, WIDTH + 1,
                 strcmp(one->fate, "leaks") == 0 ? "leaked" : one->fate, rc_buf_text(&name));
    else
        put_mark(t, "life", left, moment_at(t, one->to)->place, "removed", rc_buf_text(&name));
    end_lane(t, rc_buf_text(&name));
    rc_buf_free(&name);
}

static void put_axis(timeline *t)
{
    rc_buf label = RC_BUF(RC_KIB);
    int next = 0;
    for (size_t i = 0; i < t->moment_count; i++) {
        int place = t->moments[i].place;
        if (place < next || place > WIDTH - WIDTH / TICKS / 3)
            continue;
        rc_buf_clear(&label);
        rc_buf_printf(&label, "%.1f ms", t->moments[i].ms);
        put_mark(t, "tick", place, place, rc_buf_text(&label), "");
        next = place + WIDTH / TICKS;
    }
    rc_buf_free(&label);
    end_lane(t, "Time, not to scale");
}

void rc_put_timeline(rc_buf *out, const cJSON *run)
{
    timeline t = {
        .out = out, .run = run, .outline = rc_outline_of(run), .marks = RC_BUF(RC_ACCOUNT_LIMIT)};
    gather_lives(&t);
    build_axis(&t);
    rc_buf_puts(out, "<div class=\"timeline\">\n");
    put_axis(&t);
    put_program_lane(&t);
    put_service_lane(&t, "docker", "Docker");
    put_service_lane(&t, "caido", "Caido");
    put_service_lane(&t, "port", "Ports");
    for (size_t i = 0; i < t.life_count; i++)
        put_life(&t, &t.lives[i]);
    if (t.lives_left_out > 0)
        rc_buf_printf(out, "<span>and %zu more</span><div class=\"lane\"></div>\n",
                      t.lives_left_out);
    rc_buf_puts(out, "</div>\n");
    rc_buf_free(&t.marks);
    free(t.moments);
    free(t.outline.rows);
}
