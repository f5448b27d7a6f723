#include "docker/common/filters.h"

#include <stdlib.h>
#include <string.h>

#include "docker/common/regex.h"

typedef struct term {
    char *key;
    char *value;
    bool denied;     /* it was given as false, which Docker does not look at */
    dk_regex *regex; /* once it has been searched for */
} term;

static void term_free(void *item)
{
    term *self = item;
    dk_regex_free(self->regex);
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

static bool fail_unreadable(dk_filters *filters, rc_error *error)
{
    filters->unreadable = true;
    return rc_fail(error, "invalid filter");
}

static bool add_terms(dk_filters *filters, const cJSON *values, const char *known, rc_error *error)
{
    const bool listed = cJSON_IsArray(values);
    if (!listed && !cJSON_IsObject(values) && !cJSON_IsNull(values))
        return fail_unreadable(filters, error);
    if (!is_known(known, values->string))
        return rc_fail(error, "invalid filter '%s'", values->string);
    RC_JSON_EACH (item, values) {
        if (listed ? !cJSON_IsString(item) : !cJSON_IsBool(item))
            return fail_unreadable(filters, error);
        term *added = rc_alloc(sizeof *added);
        added->key = rc_strdup(values->string);
        added->value = rc_strdup(listed ? item->valuestring : item->string);
        added->denied = cJSON_IsFalse(item);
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
    bool good = cJSON_IsObject(json) || cJSON_IsNull(json) || fail_unreadable(filters, error);
    for (const cJSON *values = json ? json->child : NULL; good && values; values = values->next)
        good = add_terms(filters, values, known, error);
    cJSON_Delete(json);
    if (!good)
        dk_filters_free(filters);
    return good;
}

const char *dk_filters_value(const dk_filters *filters, const char *key, size_t index)
{
    RC_EACH (i, const term *, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && index-- == 0)
            return item->value;
    }
    return NULL;
}

bool dk_filters_any(const dk_filters *filters, const char *key,
                    bool (*fits)(const char *value, const void *arg), const void *arg)
{
    bool used = false;
    RC_EACH (i, const term *, item, &filters->terms) {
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

static bool finds(term *self, const char *text)
{
    if (!strpbrk(self->value, "\\^$.|?*+()[]{}"))
        return strstr(text, self->value) != NULL;
    if (!self->regex)
        self->regex = dk_regex_new(self->value);
    return equals(self->value, text) || dk_regex_search(self->regex, text);
}

bool dk_filters_search(const dk_filters *filters, const char *key, const char *text)
{
    RC_EACH (i, term *, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && finds(item, text))
            return true;
    }
    return !dk_filters_value(filters, key, 0);
}

static bool has_label(const cJSON *labels, const char *wanted, bool lax)
{
    const size_t length = strcspn(wanted, "=");
    RC_JSON_EACH (label, labels) {
        if (strncmp(label->string, wanted, length) == 0 && !label->string[length])
            return !wanted[length] || (lax && !wanted[length + 1]) ||
                   equals(label->valuestring, wanted + length + 1);
    }
    return false;
}

bool dk_filters_labels(const dk_filters *filters, const char *key, const cJSON *labels)
{
    RC_EACH (i, const term *, item, &filters->terms) {
        if (strcmp(item->key, key) == 0 && !has_label(labels, item->value, filters->lax_labels))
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

static bool refuse(dk_filters *filters, const dk_core *core, rc_call *call, const rc_error *error)
{
    dk_filters_free(filters);
    const int invalid = dk_behaves(core, call, DK_REFUSALS_ARE_500) ? 500 : 400;
    return dk_refuse(call, filters->unreadable ? dk_bad_request(core) : invalid, "%s", error->text);
}

static void read_as_podman(dk_filters *filters)
{
    rc_vec all = filters->terms;
    filters->terms = (rc_vec){0};
    filters->lax_labels = true;
    RC_EACH (i, term *, item, &all) {
        if (item->denied)
            term_free(item);
        else
            rc_vec_push(&filters->terms, item);
    }
    rc_vec_free(&all, NULL);
}

bool dk_filters_read(dk_filters *filters, const dk_core *core, rc_call *call, const char *known,
                     const char *flag)
{
    rc_error error;
    if (!dk_filters_parse(filters, dk_param(call, "filters"), known, &error))
        return refuse(filters, core, call, &error);
    if (dk_behaves(core, call, DK_PODMAN_FILTERS))
        read_as_podman(filters);
    return !flag || dk_filters_bool(&filters->flag, filters, flag, &error) ||
           refuse(filters, core, call, &error);
}

bool dk_flag_fits(const dk_filters *filters, bool value)
{
    return filters->flag < 0 || filters->flag == value;
}

void dk_send_filtered(rc_call *call, dk_filters *filters, rc_buf *out)
{
    char *gap = NULL;
    RC_EACH (i, const term *, item, &filters->terms) {
        if (!gap && item->regex && dk_regex_undecided(item->regex))
            gap = rc_format("the pattern '%.200s' in a filter", item->value);
    }
    if (gap)
        dk_unsupported(call, gap);
    else
        dk_send(call, 200, out);
    free(gap);
    rc_buf_free(out);
    dk_filters_free(filters);
}

bool dk_prune_until(dk_filters *filters, int64_t now, rc_error *error)
{
    const char *until = dk_filters_value(filters, "until", 0);
    filters->until = INT64_MAX;
    if (dk_filters_value(filters, "until", 1))
        return rc_fail(error, "more than one until filter specified");
    return !until || dk_moment_parse(&filters->until, until, now) ||
           rc_fail(error, "failed to parse value as time or duration: \"%s\"", until);
}

bool dk_prune_read(dk_filters *filters, const dk_core *core, rc_call *call, const char *known)
{
    rc_error error;
    if (!dk_filters_read(filters, core, call, known, "all"))
        return false;
    return dk_prune_until(filters, dk_clock_now(&core->clock), &error) ||
           refuse(filters, core, call, &error);
}

bool dk_prune_takes(const dk_filters *filters, const cJSON *labels, int64_t created)
{
    return created <= filters->until && dk_filters_labels(filters, "label", labels) &&
           !(dk_filters_value(filters, "label!", 0) &&
             dk_filters_labels(filters, "label!", labels));
}
