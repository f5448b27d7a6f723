/* Takes credentials, tokens and environment values out of a run's free text.
 *
 * An environment holds "1", "true" and "8080" as well as passwords. Hiding those would hide nothing
 * and garble the report, so trivial values stay, and short ones go only where they stand as a word.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/map.h"
#include "base/text.h"
#include "base/vec.h"
#include "report/report.h"
#include "wire/request.h"

#define MASK "[redacted]"
#define SPELLING_LIMIT (128 * RC_MIB)

enum {
    SHORTEST = 4,     /* also the length of the prefix that secrets are filed under */
    PORT_DIGITS = 5,  /* a number this short is a port, a count or a status */
    WORD_LENGTH = 12, /* a secret shorter than this may be part of an innocent word */
};

static const char *const common_values[] = {
    "true",       "false",     "null",      "none",    "auto",      "always",  "never",
    "enabled",    "disabled",  "default",   "debug",   "info",      "warn",    "warning",
    "error",      "trace",     "test",      "local",   "prod",      "root",    "development",
    "production", "localhost", "127.0.0.1", "0.0.0.0", "utf-8",     "C.UTF-8", "xterm",
    "/tmp",       "/root",     "/bin/sh",   "docker",  "container", "network", "volume",
    "socket",     "process",   "reapcheck", "sandman", "latest",
};

/* Fields that programs match on. They hold our own words, or names that the engine shows to all. */
static const char *const structural_keys[] = {
    "verdict", "would_be", "faults",  "unfired", "checked", "unchecked", "kind",  "id",   "name",
    "call",    "type",     "service", "method",  "outcome", "target",    "about", "step",
};

static bool is_among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(word, words[i]) == 0)
            return true;
    }
    return false;
}

static bool is_trivial(const char *value)
{
    size_t length = strlen(value);
    if (length < SHORTEST || strspn(value, " \t\r\n") == length)
        return true;
    if (length <= PORT_DIGITS && strspn(value, "0123456789") == length)
        return true;
    return is_among(value, common_values, RC_COUNT(common_values));
}

/* The index maps a prefix to an rc_vec of the spellings that start with it. */
static void index_spelling(rc_map *index, const char *spelling)
{
    if (strlen(spelling) < SHORTEST)
        return;
    char prefix[SHORTEST + 1] = {0};
    memcpy(prefix, spelling, SHORTEST);
    rc_vec *spellings = rc_map_get(index, prefix);
    if (!spellings) {
        spellings = rc_alloc(sizeof(*spellings));
        rc_map_put(index, prefix, spellings);
    }
    rc_vec_push(spellings, rc_strdup(spelling));
}

static void free_spellings(void *spellings)
{
    rc_vec_free(spellings, free);
    free(spellings);
}

typedef enum quoting {
    IN_SHELL,
    IN_JSON,
    IN_URL,
    IN_FORM,
    QUOTING_COUNT
} quoting;

static void put_quoted(rc_buf *out, unsigned char c, quoting how)
{
    static const char json_specials[] = "\"\\\n\r\t";
    const char *special = strchr(json_specials, c);
    if (how == IN_SHELL && c == '\'')
        rc_buf_puts(out, "'\\''");
    else if (how == IN_JSON && special)
        rc_buf_printf(out, "\\%c", "\"\\nrt"[special - json_specials]);
    else if (how == IN_FORM && c == ' ')
        rc_buf_puts(out, "+");
    else if ((how == IN_URL || how == IN_FORM) && !isalnum(c) && !strchr("-._~", c))
        rc_buf_printf(out, "%%%02X", c);
    else
        rc_buf_add(out, &c, 1);
}

/* A secret reaches the report as it is, or quoted in a replay line, a JSON log or a query. */
static void index_secret(rc_map *index, const char *secret)
{
    rc_buf spelling = RC_BUF(SPELLING_LIMIT);
    index_spelling(index, secret);
    for (quoting how = 0; how < QUOTING_COUNT; how++) {
        rc_buf_clear(&spelling);
        for (const char *c = secret; *c; c++)
            put_quoted(&spelling, (unsigned char)*c, how);
        if (strcmp(rc_buf_text(&spelling), secret) != 0)
            index_spelling(index, rc_buf_text(&spelling));
    }
    rc_buf_free(&spelling);
}

static bool joins(const char *pair)
{
    return isalnum((unsigned char)pair[0]) && isalnum((unsigned char)pair[1]);
}

static bool starts_word(const char *text, size_t at)
{
    if (at == 0 || !joins(text + at - 1))
        return true;
    /* The last character of an escape (%3D, \n, a colour code) is no part of a word. */
    return (at >= 3 && text[at - 3] == '%') || (at >= 2 && text[at - 2] == '\\') ||
           (at >= 2 && text[at - 1] == 'm' && isdigit((unsigned char)text[at - 2]));
}

/* The length of the longest secret at this place, or 0. At least SHORTEST bytes are left. */
static size_t secret_at(const rc_map *index, const char *text, size_t at)
{
    char prefix[SHORTEST + 1] = {0};
    memcpy(prefix, text + at, SHORTEST);
    const rc_vec *spellings = rc_map_get(index, prefix);
    if (!spellings)
        return 0;
    size_t longest = 0;
    RC_EACH (i, const char *, spelling, spellings) {
        if (!rc_starts_with(text + at, spelling))
            continue;
        size_t length = strlen(spelling);
        bool whole = starts_word(text, at) && !joins(text + at + length - 1);
        if (length > longest && (length >= WORD_LENGTH || whole))
            longest = length;
    }
    return longest;
}

/* If `text` holds a secret, the node becomes that text with each one masked. */
static void scrub_string(const rc_map *index, cJSON *node, const char *text)
{
    size_t length = strlen(text);
    rc_buf clean = RC_BUF(length * sizeof(MASK) + sizeof(MASK));
    size_t done = 0; /* the text before this has been copied or masked */
    for (size_t at = 0; at + SHORTEST <= length; at++) {
        size_t found = secret_at(index, text, at);
        if (found == 0)
            continue;
        if (at >= done) {
            rc_buf_add(&clean, text + done, at - done);
            rc_buf_puts(&clean, MASK);
        }
        if (at + found > done)
            done = at + found;
    }
    if (done > 0) {
        rc_buf_puts(&clean, text + done);
        if (!cJSON_SetValuestring(node, rc_buf_text(&clean)))
            node->valuestring[0] = '\0';
    }
    rc_buf_free(&clean);
}

/* Clients differ in what they percent-encode, and reports for people show a query decoded. */
static void scrub_query(const rc_map *index, cJSON *node)
{
    char *decoded = rc_query_decode(node->valuestring);
    char *text = rc_utf8_copy(decoded, strlen(decoded));
    scrub_string(index, node, text);
    free(text);
    free(decoded);
}

static void scrub(const rc_map *index, cJSON *parent)
{
    cJSON *node;
    cJSON_ArrayForEach (node, parent) {
        if (node->string && is_among(node->string, structural_keys, RC_COUNT(structural_keys)))
            continue;
        if (!cJSON_IsString(node)) {
            scrub(index, node);
            continue;
        }
        scrub_string(index, node, node->valuestring);
        if (node->string && strcmp(node->string, "query") == 0)
            scrub_query(index, node);
    }
}

void rc_report_redact(cJSON *run, const rc_vec *secrets)
{
    rc_map index = {0};
    RC_EACH (i, const char *, secret, secrets) {
        char *as_reported = rc_utf8_copy(secret, strlen(secret));
        if (!is_trivial(as_reported))
            index_secret(&index, as_reported);
        free(as_reported);
    }
    if (index.count > 0)
        scrub(&index, run);
    rc_map_free(&index, free_spellings);
}
