#include "caido/lexer.h"

#include <string.h>

#include "base/buf.h"
#include "base/json.h"

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
#define BLOCK_QUOTE "\"\"\""
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool begins(const char *at, const char *end, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(end - at) >= length && memcmp(at, text, length) == 0;
}

static bool one_of(const char *at, const char *end, const char *set)
{
    return at < end && *at != '\0' && strchr(set, *at) != NULL;
}

static const char *skip_all(const char *at, const char *end, const char *set)
{
    while (one_of(at, end, set))
        at++;
    return at;
}

static const char *line_end(const char *at, const char *end)
{
    while (at < end && !one_of(at, end, "\r\n"))
        at++;
    return at;
}

static const char *skip_ignored(const char *at, const char *end)
{
    for (;;) {
        at = skip_all(at, end, " \t\r\n,");
        if (begins(at, end, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK);
        else if (begins(at, end, "#"))
            at = line_end(at, end);
        else
            return at;
    }
}

/* Each of these gives the end of its token, or NULL if that is malformed. */

static const char *digits_end(const char *at, const char *end)
{
    return one_of(at, end, DIGITS) ? skip_all(at, end, DIGITS) : NULL;
}

static const char *number_end(const char *at, const char *end)
{
    at = digits_end(*at == '-' ? at + 1 : at, end);
    if (at && one_of(at, end, "."))
        at = digits_end(at + 1, end);
    if (at && one_of(at, end, "eE"))
        at = digits_end(one_of(at + 1, end, "+-") ? at + 2 : at + 1, end);
    return at && !one_of(at, end, "." LETTERS) ? at : NULL;
}

static const char *string_end(const char *at, const char *end)
{
    for (at++; at < end && *at != '\0' && !one_of(at, end, "\r\n"); at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && one_of(at + 1, end, "\\\""))
            at++;
    }
    return NULL;
}

static const char *block_string_end(const char *at, const char *end)
{
    for (at += 3; at < end && *at != '\0'; at++) {
        if (begins(at, end, BLOCK_QUOTE))
            return at + 3;
        if (begins(at, end, "\\" BLOCK_QUOTE))
            at += 3;
    }
    return NULL;
}

static const char *token_end(rc_gql_token_type *type, const char *at, const char *end)
{
    if (at == end) {
        *type = RC_GQL_END;
        return at;
    }
    if (one_of(at, end, LETTERS)) {
        *type = RC_GQL_NAME;
        return skip_all(at, end, LETTERS DIGITS);
    }
    if (one_of(at, end, "-" DIGITS)) {
        *type = RC_GQL_NUMBER;
        return number_end(at, end);
    }
    if (begins(at, end, BLOCK_QUOTE)) {
        *type = RC_GQL_BLOCK_STRING;
        return block_string_end(at, end);
    }
    if (*at == '"') {
        *type = RC_GQL_STRING;
        return string_end(at, end);
    }
    *type = RC_GQL_PUNCTUATOR;
    if (begins(at, end, "..."))
        return at + 3;
    return one_of(at, end, "!$():=@[]{}") ? at + 1 : NULL;
}

void rc_gql_advance(rc_gql_lexer *lexer)
{
    lexer->at = skip_ignored(lexer->at + lexer->length, lexer->end);
    const char *after = token_end(&lexer->type, lexer->at, lexer->end);
    if (!after)
        lexer->type = RC_GQL_INVALID;
    lexer->length = after ? (size_t)(after - lexer->at) : 0;
}

bool rc_gql_at(const rc_gql_lexer *lexer, const char *text)
{
    return lexer->length == strlen(text) && memcmp(lexer->at, text, lexer->length) == 0;
}

/* The indentation that all lines but the first share, blank ones aside. */
static size_t shared_indent(const char *at, const char *end)
{
    size_t least = (size_t)(end - at);
    while ((at = line_end(at, end)) < end) {
        const char *text = skip_all(++at, end, " \t");
        if (line_end(text, end) > text && (size_t)(text - at) < least)
            least = (size_t)(text - at);
    }
    return least;
}

static void add_block_line(rc_buf *out, const char *at, const char *end)
{
    for (; at < end; at++)
        if (!begins(at, end, "\\" BLOCK_QUOTE))
            rc_buf_add(out, at, 1);
}

/* The lines without their shared indentation, and without blank ones at either end. */
static char *block_value(const char *at, const char *end)
{
    rc_buf out = RC_BUF((size_t)(end - at) + 1);
    size_t indent = shared_indent(at, end);
    size_t kept = 0;
    for (size_t skip = 0; at < end; skip = indent) {
        const char *stop = line_end(at, end);
        bool blank = skip_all(at, stop, " \t") == stop;
        if (kept > 0)
            rc_buf_puts(&out, "\n");
        if ((kept > 0 || !blank) && (size_t)(stop - at) > skip)
            add_block_line(&out, at + skip, stop);
        if (!blank)
            kept = out.length;
        at = stop + (begins(stop, end, "\r\n") ? 2 : 1);
    }
    char *value = rc_buf_take(&out);
    value[kept] = '\0';
    return value;
}

char *rc_gql_string_value(const rc_gql_lexer *lexer)
{
    if (lexer->type == RC_GQL_BLOCK_STRING)
        return block_value(lexer->at + 3, lexer->at + lexer->length - 3);
    /* The escapes are JSON's. */
    cJSON *string = rc_json_parse(lexer->at, lexer->length);
    char *value = rc_strdup_maybe(cJSON_GetStringValue(string));
    cJSON_Delete(string);
    return value;
}

bool rc_gql_expected(const rc_gql_lexer *lexer, const char *what, rc_error *error)
{
    size_t line = 1;
    size_t column = 1;
    for (const char *at = lexer->start; at < lexer->at; at++) {
        if (*at == '\n')
            line++;
        column = *at == '\n' ? 1 : column + 1;
    }
    return rc_fail(error, "line %zu, column %zu: expected %s", line, column, what);
}
