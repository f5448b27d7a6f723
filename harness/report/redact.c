/* A secret may be as short as "1" or as common as "true". Hiding those would hide nothing and
 * garble the report, so trivial values stay, and short ones go only where they stand as a word. */
#include "report/redact.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"
#include "base/text.h"
#include "result/secret.h"
#include "wire/request.h"

#define SPELLING_LIMIT (128 * RC_MIB)

enum {
    SHORTEST = 4,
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

typedef struct spelling {
    const struct spelling *stem; /* the longest other one that this one starts with, or NULL */
    size_t length;
    char text[];
} spelling;

struct rc_masker {
    rc_vec spellings;      /* sorted, and each once */
    uint64_t starts[1024]; /* a bit for the first two bytes of each, which spares most searches */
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

static unsigned start_of(const char *text)
{
    return (unsigned)(unsigned char)text[0] << 8 | (unsigned char)text[1];
}

static void add_spelling(rc_masker *masker, const char *text)
{
    const size_t length = strlen(text);
    spelling *added = rc_alloc(sizeof *added + length + 1);
    added->length = length;
    memcpy(added->text, text, length + 1);
    rc_vec_push(&masker->spellings, added);
    masker->starts[start_of(text) / 64] |= (uint64_t)1 << start_of(text) % 64;
}

typedef enum quoting {
    IN_SHELL,
    IN_JSON,
    IN_GLOB,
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
    else if (how == IN_GLOB && strchr("*?[\\", c))
        rc_buf_printf(out, "\\%c", c);
    else if (how == IN_FORM && c == ' ')
        rc_buf_puts(out, "+");
    else if ((how == IN_URL || how == IN_FORM) && !isalnum(c) && !strchr("-._~", c))
        rc_buf_printf(out, "%%%02X", c);
    else
        rc_buf_add(out, &c, 1);
}

/* A secret reaches the report as it is, or quoted in a shell line, JSON, a glob or a query. */
static void add_secret(void *masker, const char *secret)
{
    if (is_trivial(secret))
        return;
    rc_buf quoted = RC_BUF(SPELLING_LIMIT);
    char *as_reported = rc_utf8_copy(secret, strlen(secret));
    add_spelling(masker, secret);
    if (strcmp(as_reported, secret) != 0)
        add_spelling(masker, as_reported);
    for (quoting how = 0; how < QUOTING_COUNT; how++) {
        rc_buf_clear(&quoted);
        for (const char *c = secret; *c; c++)
            put_quoted(&quoted, (unsigned char)*c, how);
        if (strcmp(rc_buf_text(&quoted), secret) != 0)
            add_spelling(masker, rc_buf_text(&quoted));
    }
    free(as_reported);
    rc_buf_free(&quoted);
}

static int compare_spellings(const void *one, const void *other)
{
    return strcmp((*(spelling *const *)one)->text, (*(spelling *const *)other)->text);
}

/* The longest of `from` and its stems that the text starts with, or NULL. */
static const spelling *stem_of(const char *text, const spelling *from)
{
    size_t shared = 0;
    while (from && from->text[shared] && from->text[shared] == text[shared])
        shared++;
    while (from && from->length > shared)
        from = from->stem;
    return from;
}

static void sort_spellings(rc_vec *spellings)
{
    const spelling *last = NULL;
    size_t kept = 0;
    if (spellings->count > 0)
        qsort((void *)spellings->items, spellings->count, sizeof(void *), compare_spellings);
    RC_EACH (i, spelling *, each, spellings) {
        each->stem = stem_of(each->text, last);
        if (each->stem && each->stem->length == each->length)
            free(each);
        else
            last = spellings->items[kept++] = each;
    }
    spellings->count = kept;
}

rc_masker *rc_masker_new(const rc_result *result)
{
    rc_masker *masker = rc_alloc(sizeof *masker);
    RC_EACH (i, const char *, secret, &result->secrets)
        add_secret(masker, secret);
    /* A fault may have ended the program before it could show these to the engine. */
    RC_EACH (i, const char *, word, &result->replay.argv) {
        if (rc_variable_is_named_secret(word))
            rc_variable_secrets(word, add_secret, masker);
    }
    sort_spellings(&masker->spellings);
    return masker;
}

void rc_masker_free(rc_masker *masker)
{
    rc_vec_free(&masker->spellings, free);
    free(masker);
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

/* The length of the longest secret at this place, which is not the text's end, or 0. Whatever the
 * rest starts with is the last spelling that sorts no later than the rest, or a stem of that. */
static size_t secret_at(const rc_masker *masker, const char *text, size_t at)
{
    const char *rest = text + at;
    const spelling *found = NULL;
    if (!(masker->starts[start_of(rest) / 64] >> start_of(rest) % 64 & 1))
        return 0;
    for (size_t low = 0, high = masker->spellings.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const spelling *tried = masker->spellings.items[middle];
        if (strcmp(tried->text, rest) <= 0) {
            found = tried;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (found = stem_of(rest, found); found; found = found->stem) {
        if (found->length >= WORD_LENGTH ||
            (starts_word(text, at) && !joins(rest + found->length - 1)))
            return found->length;
    }
    return 0;
}

const char *rc_masker_find(const rc_masker *masker, const char *text, const char *from,
                           size_t *length)
{
    size_t start = (size_t)(from - text);
    while (text[start] && (*length = secret_at(masker, text, start)) == 0)
        start++;
    if (!text[start])
        return NULL;
    for (size_t inside = 1; inside < *length; inside++) {
        const size_t reach = inside + secret_at(masker, text, start + inside);
        *length = reach > *length ? reach : *length;
    }
    return text + start;
}

/* The text with `instead` for each secret, or NULL if it has none. */
static char *replace_secrets(const rc_masker *masker, const char *text, const char *instead)
{
    rc_buf clean = RC_BUF(SIZE_MAX / 2);
    const char *rest = text;
    size_t length;
    for (const char *secret; (secret = rc_masker_find(masker, text, rest, &length));) {
        rc_buf_add(&clean, rest, (size_t)(secret - rest));
        rc_buf_puts(&clean, instead);
        rest = secret + length;
    }
    if (rest == text)
        return NULL;
    rc_buf_puts(&clean, rest);
    return rc_buf_take(&clean);
}

static char *mask(const void *masker, const char *text)
{
    return replace_secrets(masker, text, RC_MASK);
}

cJSON *rc_masker_world(const rc_masker *masker, const rc_guess *guess)
{
    cJSON *world = rc_json_parse(guess->world, strlen(guess->world));
    for (const cJSON *list = world ? world->child : NULL; list; list = list->next) {
        const cJSON *argv = cJSON_IsArray(list) ? rc_json_get(list->child, "argv") : NULL;
        for (cJSON *word = cJSON_GetArrayItem(argv, 1); word; word = word->next) {
            char *glob = replace_secrets(masker, word->valuestring, "*");
            if (glob)
                cJSON_SetValuestring(word, glob);
            free(glob);
        }
    }
    return world;
}

static void mask_worlds(const rc_masker *masker, const rc_vec *guesses, const rc_vec *unmasked)
{
    RC_EACH (i, rc_guess *, guess, guesses) {
        cJSON *world = rc_masker_world(masker, unmasked->items[i]);
        char *text = rc_json_print(world, false);
        char *masked = mask(masker, text);
        free((void *)guess->world);
        guess->world = rc_strdup(masked ? masked : text);
        free(masked);
        free(text);
        cJSON_Delete(world);
    }
}

/* Clients differ in what they percent-encode, and reports for people show a query decoded. */
static void mask_queries(const rc_masker *masker, const rc_vec *entries)
{
    RC_EACH (i, rc_entry *, entry, entries) {
        char *decoded = rc_query_decode(entry->call.query ? entry->call.query : "");
        char *masked = mask(masker, decoded);
        if (masked) {
            free((void *)entry->call.query);
            entry->call.query = masked;
        }
        free(decoded);
    }
}

rc_result *rc_masker_apply(const rc_masker *masker, const rc_result *result)
{
    if (masker->spellings.count == 0)
        return NULL;
    rc_result *masked = rc_result_rewrite(result, mask, masker);
    mask_worlds(masker, &masked->guesses, &result->guesses);
    mask_queries(masker, &masked->trace);
    RC_EACH (i, const rc_survivor *, survivor, &masked->survivors)
        mask_queries(masker, &survivor->attempts);
    return masked;
}
