#include "docker/filters.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/pattern.h"
#include "base/text.h"
#include "docker/names.h"

/* The C library's compiler takes time and memory that multiply with each repetition. */
#define PATTERN_MAX 512
#define REPEATS_MAX 8
#define COPIES_MAX 256

typedef struct term {
    char *key;
    char *value;
    enum {
        UNTRIED,
        COMPILED,
        UNUSABLE
    } state;
    regex_t pattern;
} term;

static void term_free(void *item)
{
    term *self = item;
    if (self->state == COMPILED)
        regfree(&self->pattern);
    free(self->key);
    free(self->value);
    free(self);
}

void dk_filters_free(dk_filters *filters)
{
    rc_vec_free(&filters->terms, term_free);
}

static bool is_known(const char *known, const char *key)
{
    char *word = rc_format(" %s ", key);
    const bool found = !known || (!strchr(key, ' ') && strstr(known, word));
    free(word);
    return found;
}

static bool add_terms(dk_filters *filters, const cJSON *values, const char *known, rc_error *error)
{
    const bool listed = cJSON_IsArray(values);
    if (!listed && !cJSON_IsObject(values) && !cJSON_IsNull(values))
        return rc_fail(error, DK_FILTERS_UNREADABLE);
    if (!is_known(known, values->string))
        return rc_fail(error, "invalid filter '%s'", values->string);
    const cJSON *item;
    cJSON_ArrayForEach (item, values) {
        if (listed ? !cJSON_IsString(item) : !cJSON_IsBool(item))
            return rc_fail(error, DK_FILTERS_UNREADABLE);
        term *added = rc_alloc(sizeof *added);
        added->key = rc_strdup(values->string);
        added->value = rc_strdup(listed ? item->valuestring : item->string);
        rc_vec_push(&filters->terms, added);
    }
    return true;
}

bool dk_filters_parse(dk_filters *filters, const char *text, const char *known, rc_error *error)
{
    *filters = (dk_filters){0};
    if (!*text)
        return true;
    cJSON *json = rc_json_parse(text, strlen(text));
    bool good = cJSON_IsObject(json) || cJSON_IsNull(json) || rc_fail(error, DK_FILTERS_UNREADABLE);
    for (const cJSON *values = json ? json->child : NULL; good && values; values = values->next)
        good = add_terms(filters, values, known, error);
    cJSON_Delete(json);
    if (!good)
        dk_filters_free(filters);
    return good;
}

const char *dk_filters_value(const dk_filters *filters, const char *key, size_t index)
{
    const term *item;
    RC_EACH (i, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && index-- == 0)
            return item->value;
    }
    return NULL;
}

bool dk_filters_any(const dk_filters *filters, const char *key,
                    bool (*fits)(const char *value, const void *arg), const void *arg)
{
    bool used = false;
    const term *item;
    RC_EACH (i, item, &filters->terms) {
        if (strcmp(item->key, key) != 0)
            continue;
        if (fits(item->value, arg))
            return true;
        used = true;
    }
    return !used;
}

static bool equals(const char *value, const void *text)
{
    return strcmp(value, text) == 0;
}

static bool begins(const char *value, const void *text)
{
    return rc_starts_with(text, value);
}

bool dk_filters_exact(const dk_filters *filters, const char *key, const char *text)
{
    return dk_filters_any(filters, key, equals, text);
}

bool dk_filters_prefix(const dk_filters *filters, const char *key, const char *text)
{
    return dk_filters_any(filters, key, begins, text);
}

/* Spells Go's \d, "(?:" and "(?i)" the POSIX way. False if the pattern is too costly. */
static bool translate(rc_buf *out, int *flags, const char *text)
{
    unsigned long copies = 1;
    int repeats = 0;
    bool in_set = false;
    if (rc_starts_with(text, "(?i)")) {
        *flags |= REG_ICASE;
        text += 4;
    }
    for (; *text; text++) {
        if (*text == '\\' && text[1]) {
            if (*++text == 'd')
                rc_buf_puts(out, in_set ? "0-9" : "[0-9]");
            else if (*text >= '0' && *text <= '9')
                return false;
            else
                rc_buf_add(out, text - !in_set, in_set ? 1 : 2);
            continue;
        }
        in_set = *text == '[' || (in_set && *text != ']');
        rc_buf_add(out, text, 1);
        repeats += strchr("*+?{", *text) != NULL;
        if (*text == '{') {
            char *end;
            const unsigned long least = strtoul(text + 1, &end, 10);
            const unsigned long most = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
            if (least > COPIES_MAX || most > COPIES_MAX)
                return false;
            copies *= (most > least ? most : least) + 1;
        }
        if (repeats > REPEATS_MAX || copies > COPIES_MAX)
            return false;
        if (rc_starts_with(text, "(?:"))
            text += 2;
    }
    return !out->overflowed && !rc_pattern_explodes(rc_buf_text(out));
}

static bool finds(term *self, const char *text)
{
    if (!strpbrk(self->value, "\\^$.|?*+()[]{}"))
        return strstr(text, self->value) != NULL;
    if (self->state == UNTRIED) {
        rc_buf posix = RC_BUF(PATTERN_MAX);
        int flags = REG_EXTENDED | REG_NOSUB;
        const bool usable = translate(&posix, &flags, self->value) &&
                            regcomp(&self->pattern, rc_buf_text(&posix), flags) == 0;
        self->state = usable ? COMPILED : UNUSABLE;
        rc_buf_free(&posix);
    }
    return equals(self->value, text) ||
           (self->state == COMPILED && regexec(&self->pattern, text, 0, NULL, 0) == 0);
}

bool dk_filters_search(const dk_filters *filters, const char *key, const char *text)
{
    term *item;
    RC_EACH (i, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && finds(item, text))
            return true;
    }
    return !dk_filters_value(filters, key, 0);
}

static bool has_label(const cJSON *labels, const char *wanted)
{
    const size_t length = strcspn(wanted, "=");
    const cJSON *label;
    cJSON_ArrayForEach (label, labels) {
        if (strncmp(label->string, wanted, length) == 0 && !label->string[length])
            return !wanted[length] || equals(label->valuestring, wanted + length + 1);
    }
    return false;
}

bool dk_filters_labels(const dk_filters *filters, const char *key, const cJSON *labels)
{
    const term *item;
    RC_EACH (i, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && !has_label(labels, item->value))
            return false;
    }
    return true;
}

bool dk_filters_bool(int *value, const dk_filters *filters, const char *key, rc_error *error)
{
    const char *text = dk_filters_value(filters, key, 0);
    *value = -1;
    if (!text)
        return true;
    const bool yes = dk_filters_exact(filters, key, "true") || dk_filters_exact(filters, key, "1");
    const bool no = dk_filters_exact(filters, key, "false") || dk_filters_exact(filters, key, "0");
    *value = yes;
    return yes != no || rc_fail(error, "invalid filter '%s=%s'", key, text);
}

bool dk_prune_parse(dk_prune *prune, const char *text, const char *known, rc_error *error)
{
    if (!dk_filters_parse(&prune->filters, text, known, error))
        return false;
    const char *until = dk_filters_value(&prune->filters, "until", 0);
    prune->until = INT64_MAX;
    if (dk_filters_value(&prune->filters, "until", 1))
        rc_fail(error, "more than one until filter specified");
    else if (until && !dk_moment_parse(&prune->until, until))
        rc_fail(error, "failed to parse value as time or duration: \"%s\"", until);
    else
        return true;
    dk_filters_free(&prune->filters);
    return false;
}

bool dk_prune_takes(const dk_prune *prune, const cJSON *labels, int64_t created)
{
    const dk_filters *filters = &prune->filters;
    return created <= prune->until && dk_filters_labels(filters, "label", labels) &&
           !(dk_filters_value(filters, "label!", 0) &&
             dk_filters_labels(filters, "label!", labels));
}
