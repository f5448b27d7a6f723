#include "base/doc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"

#define QUOTE(number) #number
#define NUMBER_TEXT(number) QUOTE(number)

struct rc_doc {
    char *name;
    cJSON *root;
    rc_buf lines; /* an unsigned for each value in order: its line, or its key's */
};

/* Turns JSON as people save it into plain JSON, keeping every line where it was. */
typedef struct scanner {
    rc_buf text; /* UTF-8, with comments and trailing commas blanked out */
    rc_buf *lines;
    const char *problem; /* NULL, or why the bytes were refused */
    unsigned line;
} scanner;

static void put_utf8(rc_buf *out, uint32_t code)
{
    static const uint32_t largest[] = {0, 0x7f, 0x7ff, 0xffff, UINT32_MAX}; /* by length */
    size_t length = 1;
    while (code > largest[length])
        length++;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3f));
    bytes[0] = (unsigned char)(length == 1 ? code : (0xff00U >> length) | code);
    rc_buf_add(out, bytes, length);
}

/* A lone surrogate, or half a unit, comes out as bad UTF-8, which the scan then places. */
static void put_utf16(rc_buf *out, const unsigned char *bytes, size_t length, size_t high)
{
    for (size_t at = 0; at + 1 < length; at += 2) {
        uint32_t code = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        if (code >> 10 == 0x36 && at + 3 < length && bytes[at + 2 + high] >> 2 == 0x37) {
            at += 2;
            code = 0x10000 +
                   ((code & 0x3ff) << 10 | (bytes[at + high] & 3U) << 8 | bytes[at + 1 - high]);
        }
        put_utf8(out, code);
    }
    if (length % 2)
        rc_buf_puts(out, "\xff");
}

static void decode(rc_buf *out, const char *bytes, size_t length)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    if (length >= 2 && ((raw[0] == 0xfe && raw[1] == 0xff) || (raw[0] == 0 && raw[1] != 0)))
        put_utf16(out, raw, length, 0);
    else if (length >= 2 && ((raw[0] == 0xff && raw[1] == 0xfe) || (raw[0] != 0 && raw[1] == 0)))
        put_utf16(out, raw, length, 1);
    else
        rc_buf_add(out, bytes, length);
    if (rc_starts_with(rc_buf_text(out), "\xef\xbb\xbf"))
        rc_buf_consume(out, 3);
}

static void count_line(unsigned *line, const char *at)
{
    if (at[0] == '\n' || (at[0] == '\r' && at[1] != '\n'))
        ++*line;
}

static void check_encoding(scanner *self)
{
    const char *end = self->text.data + self->text.length;
    for (const char *at = self->text.data; at < end && !self->problem;) {
        const size_t length = *at ? rc_utf8_length(at, (size_t)(end - at)) : 0;
        if (length == 0)
            self->problem = "this is neither UTF-8 nor UTF-16 text; save the file as UTF-8";
        count_line(&self->line, at);
        at += length;
    }
}

/* Each skip takes the first character of its token and returns the one after it. */
static char *skip_string(scanner *self, char *at)
{
    for (at++; *at != '"'; at++) {
        if (rc_starts_with(at, "\\u0000"))
            self->problem = "a string cannot hold \\u0000";
        if (at[0] == '\\' && at[1])
            at++;
        if (!*at || *at == '\n' || *at == '\r') {
            self->problem = "a string is not closed on its line";
            return at;
        }
    }
    return at + 1;
}

static char *skip_comment(scanner *self, char *at)
{
    const char *end = at + strcspn(at, "\r\n");
    if (rc_starts_with(at, "/*")) {
        end = strstr(at + 2, "*/");
        if (!end) {
            self->problem = "a comment is not closed";
            return at;
        }
        end += 2;
    }
    for (; at < end; at++) {
        count_line(&self->line, at);
        if (*at != '\n' && *at != '\r')
            *at = ' ';
    }
    return at;
}

static void scan(scanner *self)
{
    char *comma = NULL; /* the last token, if it is a comma after a value */
    char last = '[';    /* the last token's first character */
    int depth = 0;
    self->line = 1;
    for (char *at = self->text.data; *at && !self->problem;) {
        const char first = *at;
        if (isspace((unsigned char)first)) {
            count_line(&self->line, at++);
            continue;
        }
        if (first == '#' || (first == '/' && (at[1] == '/' || at[1] == '*'))) {
            at = skip_comment(self, at);
            continue;
        }
        if (!strchr("}],:", first) && last != ':')
            rc_buf_add(self->lines, &self->line, sizeof self->line);
        if (first == '}' || first == ']') {
            depth--;
            if (comma)
                *comma = ' ';
        } else if (first == '{' || first == '[') {
            depth++;
        }
        if (depth > RC_DOC_MAX_DEPTH)
            self->problem = "it is nested more than " NUMBER_TEXT(RC_DOC_MAX_DEPTH) " deep";
        comma = first == ',' && !strchr("{[,:", last) ? at : NULL;
        last = first;
        if (first == '"')
            at = skip_string(self, at);
        else
            at += strchr("{}[],:", first) ? 1 : 1 + strcspn(at + 1, "{}[],:\"/# \t\r\n");
    }
}

/* Counts the values that come before `wanted`. False if it is not under `node`. */
static bool count_before(const cJSON *node, const cJSON *wanted, size_t *count)
{
    if (node == wanted)
        return true;
    ++*count;
    for (const cJSON *child = node->child; child; child = child->next) {
        if (count_before(child, wanted, count))
            return true;
    }
    return false;
}

bool rc_doc_fail(const rc_doc *doc, const cJSON *node, rc_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = rc_vformat(format, args);
    va_end(args);
    size_t index = 0;
    unsigned line = 1;
    if (count_before(doc->root, node, &index) && index < doc->lines.length / sizeof line)
        memcpy(&line, doc->lines.data + index * sizeof line, sizeof line);
    rc_fail(error, "%s:%u: %s", doc->name, line, message);
    free(message);
    return false;
}

static bool check_keys_differ(const rc_doc *doc, cJSON *node, rc_error *error)
{
    rc_map seen = {0};
    bool good = true;
    for (cJSON *child = node->child; child && good; child = child->next) {
        if (child->string && rc_map_put(&seen, child->string, child))
            good = rc_doc_fail(doc, child, error, "the key \"%s\" stands twice", child->string);
        else
            good = check_keys_differ(doc, child, error);
    }
    rc_map_free(&seen, NULL);
    return good;
}

static void explain_syntax(const char *name, const char *text, const char *at, rc_error *error)
{
    static const char space[] = " \t\r\n";
    /* cJSON stops one byte into a key that lacks its quote, so go back to the word's start. */
    while (at > text && *at && !strchr(" \t\r\n{[,:\"", at[-1]))
        at--;
    at += strspn(at, space);
    unsigned line = 1;
    for (const char *c = text; c < at && c[strspn(c, space)]; c++) {
        const size_t blank = strspn(c, space);
        for (size_t i = 0; i < blank; i++)
            count_line(&line, c + i);
        c += blank;
    }
    const size_t shown = strcspn(at, "\r\n");
    if (!text[strspn(text, space)])
        rc_fail(error, "%s:1: the file is empty", name);
    else if (shown == 0)
        rc_fail(error, "%s:%u: broken JSON: it ends too early", name, line);
    else
        rc_fail(error, "%s:%u: broken JSON at: %.*s", name, line, shown < 40 ? (int)shown : 40, at);
}

rc_doc *rc_doc_parse(const char *name, const char *bytes, size_t length, rc_error *error)
{
    if (length > RC_DOC_MAX_SIZE) {
        rc_fail(error, "%s: the file is larger than 1 MiB", name);
        return NULL;
    }
    const size_t most = 2 * length + 4; /* bytes of UTF-8 */
    rc_doc *doc = rc_alloc(sizeof *doc);
    doc->name = rc_strdup(name);
    doc->lines = RC_BUF(most * sizeof(unsigned));
    scanner source = {.text = RC_BUF(most), .lines = &doc->lines, .line = 1};
    rc_buf_puts(&source.text, "");
    decode(&source.text, bytes, length);
    check_encoding(&source);
    if (!source.problem)
        scan(&source);
    if (source.problem) {
        rc_fail(error, "%s:%u: %s", name, source.line, source.problem);
    } else {
        const char *end = source.text.data;
        doc->root = cJSON_ParseWithOpts(source.text.data, &end, true);
        if (!doc->root)
            explain_syntax(name, source.text.data, end, error);
        rc_json_keep_digits(doc->root, source.text.data, source.text.length);
    }
    rc_buf_free(&source.text);
    if (doc->root && check_keys_differ(doc, doc->root, error))
        return doc;
    rc_doc_free(doc);
    return NULL;
}

rc_doc *rc_doc_read(const char *path, rc_error *error)
{
    rc_buf bytes = RC_BUF(RC_DOC_MAX_SIZE);
    rc_doc *doc = NULL;
    if (rc_file_read(&bytes, path, error))
        doc = rc_doc_parse(path, rc_buf_text(&bytes), bytes.length, error);
    rc_buf_free(&bytes);
    return doc;
}

void rc_doc_free(rc_doc *doc)
{
    if (!doc)
        return;
    cJSON_Delete(doc->root);
    rc_buf_free(&doc->lines);
    free(doc->name);
    free(doc);
}

const cJSON *rc_doc_root(const rc_doc *doc)
{
    return doc->root;
}

const char *rc_doc_name(const rc_doc *doc)
{
    return doc->name;
}

static unsigned types_of(const cJSON *value)
{
    uint64_t ms;
    if (cJSON_IsBool(value))
        return RC_JSON_BOOL;
    if (cJSON_IsNumber(value))
        return value->valueint >= 0 && value->valuedouble == value->valueint ? RC_JSON_COUNT : 0;
    if (cJSON_IsString(value))
        return RC_JSON_STRING | (rc_parse_duration(&ms, value->valuestring) ? RC_JSON_TIME : 0);
    if (!cJSON_IsArray(value))
        return cJSON_IsObject(value) ? RC_JSON_OBJECT : 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!cJSON_IsString(item))
            return RC_JSON_ARRAY;
    }
    return RC_JSON_ARRAY | RC_JSON_STRINGS;
}

static bool check_type(const rc_doc *doc, const cJSON *value, unsigned types, rc_error *error)
{
    static const char *const names[] = {
        "true or false",     "a whole number", "a string",  "a time such as \"200ms\" or \"2s\"",
        "a list of strings", "a list",         "an object",
    };
    if (types_of(value) & types)
        return true;
    rc_buf wanted = RC_BUF(RC_KIB);
    for (size_t i = 0; i < RC_COUNT(names); i++) {
        if (types & (1U << i))
            rc_buf_printf(&wanted, "%s%s", wanted.length ? " or " : "", names[i]);
    }
    rc_doc_fail(doc, value, error, "\"%s\" must be %s", value->string, rc_buf_text(&wanted));
    rc_buf_free(&wanted);
    return false;
}

static bool refuse_key(const rc_doc *doc, const cJSON *value, const rc_field *fields,
                       rc_error *error)
{
    size_t count = 0;
    while (fields[count].key)
        count++;
    const char **keys = rc_alloc((count + 1) * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = fields[i].key;
    rc_doc_fail(doc, value, error, "unknown key \"%.80s\"; did you mean \"%s\"?", value->string,
                count ? rc_nearest(value->string, keys) : "");
    free((void *)keys);
    return false;
}

bool rc_doc_check(const rc_doc *doc, const cJSON *node, const rc_field *fields, rc_error *error)
{
    if (!cJSON_IsObject(node))
        return rc_doc_fail(doc, node, error, "an object {...} is needed here");
    RC_JSON_EACH (value, node) {
        const rc_field *field = fields;
        while (field->key && strcmp(field->key, value->string) != 0)
            field++;
        if (!field->key)
            return refuse_key(doc, value, fields, error);
        if (!check_type(doc, value, field->types, error))
            return false;
    }
    for (; fields->key; fields++) {
        if (fields->required && !rc_json_get(node, fields->key))
            return rc_doc_fail(doc, node, error, "the key \"%s\" is missing", fields->key);
    }
    return true;
}

bool rc_doc_check_word(const rc_doc *doc, const cJSON *node, const char *const *words,
                       rc_error *error)
{
    const char *text = cJSON_IsString(node) ? node->valuestring : "";
    for (const char *const *word = words; *word; word++) {
        if (strcmp(*word, text) == 0)
            return true;
    }
    return rc_doc_fail(doc, node, error, "unknown value \"%.80s\"; did you mean \"%s\"?", text,
                       rc_nearest(text, words));
}
