#include "scenario/cursor.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

bool rc_cursor_fail(const rc_cursor *cursor, const char *format, ...)
{
    size_t column = 1;
    for (const char *c = cursor->text; c < cursor->token; c++) {
        if ((*c & 0xc0) != 0x80) /* not a continuation byte of UTF-8 */
            column++;
    }
    va_list args;
    va_start(args, format);
    char *message = rc_vformat(format, args);
    va_end(args);
    rc_fail(cursor->error, "in the rule \"%.300s\", column %zu: %s", cursor->text, column, message);
    free(message);
    return false;
}

bool rc_cursor_expected(rc_cursor *cursor, const char *wanted)
{
    if (!rc_cursor_peek(cursor))
        return rc_cursor_fail(cursor, "it ends where %s should follow", wanted);
    /* U+2000 to U+203F, which word processors put in. */
    const bool typographic = rc_starts_with(cursor->at, "\xe2\x80");
    return rc_cursor_fail(cursor, "expected %s, not \"%.40s\"%s", wanted, cursor->at,
                          typographic ? " (a curly quote or a dash: use the plain one)" : "");
}

char rc_cursor_peek(rc_cursor *cursor)
{
    while (isspace((unsigned char)*cursor->at) || rc_starts_with(cursor->at, NO_BREAK_SPACE))
        cursor->at += (*cursor->at & 0x80) ? 2 : 1;
    cursor->token = cursor->at;
    return *cursor->at;
}

bool rc_cursor_take(rc_cursor *cursor, const char *mark)
{
    rc_cursor_peek(cursor);
    const bool found = rc_starts_with(cursor->at, mark);
    cursor->at += found ? strlen(mark) : 0;
    return found;
}

/* Appends to the word what stands next, for as long as `fits` says. */
static void gather(rc_cursor *cursor, bool (*fits)(const char *at))
{
    size_t length = strlen(cursor->word);
    for (; length + 1 < sizeof cursor->word && *cursor->at && fits(cursor->at); cursor->at++)
        cursor->word[length++] = *cursor->at;
    cursor->word[length] = '\0';
}

static const char *read_word(rc_cursor *cursor, bool (*fits)(const char *at))
{
    rc_cursor_peek(cursor);
    cursor->word[0] = '\0';
    gather(cursor, fits);
    return cursor->word;
}

static bool in_name(const char *at)
{
    return isalnum((unsigned char)*at) || strchr("_-.*", *at) ||
           ((*at & 0x80) && !rc_starts_with(at, NO_BREAK_SPACE));
}

static bool in_number(const char *at)
{
    return isdigit((unsigned char)*at);
}

const char *rc_cursor_word(rc_cursor *cursor)
{
    return read_word(cursor, in_name);
}

bool rc_cursor_choice(rc_cursor *cursor, int *index, const char *what, const char *const *words)
{
    const char *word = rc_cursor_word(cursor);
    for (*index = 0; words[*index]; ++*index) {
        if (strcasecmp(words[*index], word) == 0)
            return true;
    }
    if (*word)
        return rc_cursor_fail(cursor, "unknown %s \"%s\"; did you mean \"%s\"?", what, word,
                              rc_nearest(word, words));
    char wanted[128];
    snprintf(wanted, sizeof wanted, "a %s, such as \"%s\"%s", what, words[0],
             *cursor->at ? "" : ",");
    return rc_cursor_expected(cursor, wanted);
}

bool rc_cursor_number(rc_cursor *cursor, uint64_t *number, const char *what, uint64_t least,
                      uint64_t most)
{
    const char *digits = read_word(cursor, in_number);
    if (!*digits)
        return rc_cursor_expected(cursor, what);
    if (rc_parse_number(number, digits, most) && *number >= least)
        return true;
    return rc_cursor_fail(cursor, "%s must be from %" PRIu64 " to %" PRIu64 ", not %s", what, least,
                          most, digits);
}

bool rc_cursor_time(rc_cursor *cursor, uint64_t *ms)
{
    if (!*rc_cursor_word(cursor))
        return rc_cursor_expected(cursor, "a time");
    if (rc_parse_duration(ms, cursor->word))
        return true;
    /* The unit may stand apart. */
    rc_cursor longer = *cursor;
    rc_cursor_peek(&longer);
    gather(&longer, in_name);
    if (!rc_parse_duration(ms, longer.word))
        return rc_cursor_fail(cursor, "\"%s\" is no time: write it like 200ms or 2s, up to 24h",
                              cursor->word);
    cursor->at = longer.at;
    return true;
}

bool rc_call_mask_parse(rc_call_mask *set, const char *pattern, rc_error *error)
{
    const char *names[RC_CALL_TYPE_COUNT + 1] = {NULL};
    bool any = false;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        names[type] = rc_calls[type].name;
        set->has[type] =
            !strpbrk(pattern, "?[\\") && fnmatch(pattern, names[type], FNM_CASEFOLD) == 0 &&
            (!rc_call_is(type, RC_PORT) || strncasecmp(pattern, "port.", strlen("port.")) == 0);
        any = any || set->has[type];
    }
    if (any)
        return true;
    /* The clients' own words for a delete are nearer to other calls. */
    const bool removes = rc_ends_with(pattern, ".remove") || rc_ends_with(pattern, ".rm");
    char *meant = removes
                      ? rc_format("%.*s.delete", (int)(strrchr(pattern, '.') - pattern), pattern)
                      : rc_strdup(pattern);
    rc_fail(error, "unknown call \"%.80s\"; did you mean \"%s\"?", pattern,
            rc_nearest(meant, names));
    free(meant);
    return false;
}

bool rc_cursor_calls(rc_cursor *cursor, rc_call_mask *set, rc_buf *spelling)
{
    rc_call_mask named;
    if (!*rc_cursor_word(cursor))
        return rc_cursor_expected(cursor, "a call, such as container.delete");
    if (!rc_call_mask_parse(&named, cursor->word, cursor->error))
        return rc_cursor_fail(cursor, "%s", cursor->error->text);
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        set->has[type] = set->has[type] || named.has[type];
    for (const char *c = cursor->word; *c; c++)
        rc_buf_printf(spelling, "%c", tolower((unsigned char)*c));
    return true;
}

bool rc_cursor_at_quote(rc_cursor *cursor)
{
    return rc_cursor_peek(cursor) == '\'' || *cursor->at == '"';
}

char *rc_cursor_quoted(rc_cursor *cursor)
{
    const char quote = rc_cursor_peek(cursor);
    rc_buf text = RC_BUF(strlen(cursor->at));
    for (const char *at = cursor->at + 1; *at; at++) {
        if (*at == quote && at[1] != quote) {
            cursor->at = at + 1;
            return rc_buf_take(&text);
        }
        if (*at == quote)
            at++;
        rc_buf_add(&text, at, 1);
    }
    rc_buf_free(&text);
    rc_cursor_fail(cursor, "this quote is not closed (inside quotes, write '' for a quote)");
    return NULL;
}

void rc_put_quoted(rc_buf *spelling, const char *text)
{
    rc_buf_puts(spelling, "'");
    for (; *text; text++)
        rc_buf_add(spelling, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
    rc_buf_puts(spelling, "'");
}
