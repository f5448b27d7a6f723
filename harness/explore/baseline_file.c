/* A baseline's file: checked when it is read, and laid out for a reviewer when it is written. */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "explore/baseline.h"
#include "report/words.h"
#include "scenario/known_failure.h"

const char *const rc_baseline_triggers[] = {"errors", "cancels", "kills", "hangs", NULL};

static const rc_field top_fields[] = {
    {"format", RC_JSON_COUNT, true},
    {"search", RC_JSON_OBJECT, true},
    {"findings", RC_JSON_ARRAY, true},
    {NULL, 0, false},
};

static const rc_field search_fields[] = {
    {"depth", RC_JSON_COUNT, true},
    {"kinds", RC_JSON_STRINGS, true},
    {"checked", RC_JSON_STRINGS, true},
    {"pruned", RC_JSON_BOOL, true},
    {"stacks", RC_JSON_BOOL, true},
    {"only", RC_JSON_STRINGS, false},
    {"skip", RC_JSON_STRINGS, false},
    {"faults", RC_JSON_STRINGS, false},
    {"ignored", RC_JSON_STRINGS, false},
    {"handled", RC_JSON_STRINGS, false},
    {NULL, 0, false},
};

/* In the order in which they are written. */
static const rc_field entry_fields[] = {
    {"fingerprint", RC_JSON_STRING, true}, {"where", RC_JSON_STRING, false},
    {"cause", RC_JSON_STRING, false},      {"about", RC_JSON_STRING, false},
    {"fault_free", RC_JSON_BOOL, false},   {"flaky", RC_JSON_BOOL, false},
    {"on", RC_JSON_STRINGS, true},         {"most", RC_JSON_OBJECT, true},
    {"reason", RC_JSON_STRING, false},     {NULL, 0, false},
};

static bool check_entry(const rc_doc *doc, const cJSON *entry, rc_map *seen, rc_error *error)
{
    if (!rc_doc_check(doc, entry, entry_fields, error) ||
        !rc_leak_counts_check(doc, rc_json_get(entry, "most"), error))
        return false;
    RC_JSON_EACH (trigger, rc_json_get(entry, "on")) {
        if (!rc_doc_check_word(doc, trigger, rc_baseline_triggers, error))
            return false;
    }
    const cJSON *fingerprint = rc_json_get(entry, "fingerprint");
    rc_map *alike = &seen[rc_json_bool(entry, "fault_free", false)];
    return !rc_map_put(alike, fingerprint->valuestring, seen) ||
           rc_doc_fail(doc, fingerprint, error, "an earlier entry has the fingerprint \"%.80s\"",
                       fingerprint->valuestring);
}

static bool check_format(const rc_doc *doc, rc_error *error)
{
    const cJSON *root = rc_doc_root(doc);
    const cJSON *format = rc_json_get(root, "format");
    if (cJSON_IsNumber(format) && format->valuedouble != RC_BASELINE_FORMAT)
        return rc_doc_fail(doc, format, error, "the format is %g, and this version reads format %d",
                           format->valuedouble, RC_BASELINE_FORMAT);
    return rc_json_get(root, "findings") ||
           rc_doc_fail(doc, root, error, "not a baseline: it has no \"findings\"");
}

cJSON *rc_baseline_from_doc(const rc_doc *doc, rc_error *error)
{
    const cJSON *root = rc_doc_root(doc);
    rc_map seen[2] = {0};
    bool good = check_format(doc, error) && rc_doc_check(doc, root, top_fields, error) &&
                rc_doc_check(doc, rc_json_get(root, "search"), search_fields, error);
    RC_JSON_EACH (entry, rc_json_get(root, "findings"))
        good = good && check_entry(doc, entry, seen, error);
    rc_map_free(&seen[0], NULL);
    rc_map_free(&seen[1], NULL);
    return good ? cJSON_Duplicate(root, true) : NULL;
}

cJSON *rc_baseline_read(const char *path, rc_error *error)
{
    rc_doc *doc = rc_doc_read(path, error);
    cJSON *baseline = doc ? rc_baseline_from_doc(doc, error) : NULL;
    rc_doc_free(doc);
    return baseline;
}

static int compare_entries(const void *one, const void *other)
{
    static const char *const keys[] = {"where", "fingerprint"};
    const cJSON *left = *(const cJSON *const *)one;
    const cJSON *right = *(const cJSON *const *)other;
    int order = rc_json_bool(right, "fault_free", false) - rc_json_bool(left, "fault_free", false);
    for (size_t i = 0; !order && i < RC_COUNT(keys); i++)
        order = strcmp(rc_json_string(left, keys[i], ""), rc_json_string(right, keys[i], ""));
    return order;
}

/* A line for each key, so that a diff shows just what changed. */
static void put_object(rc_buf *out, const cJSON *object, const rc_field *fields, const char *indent)
{
    const char *gap = "{\n";
    for (; fields->key; fields++) {
        const cJSON *value = rc_json_get(object, fields->key);
        if (!value)
            continue;
        char *text = rc_json_print(value, false);
        rc_buf_printf(out, "%s%s  \"%s\": %s", gap, indent, fields->key, text);
        free(text);
        gap = ",\n";
    }
    rc_buf_printf(out, "\n%s}", indent);
}

void rc_baseline_print(rc_buf *out, const cJSON *baseline)
{
    rc_vec entries = {0};
    RC_JSON_EACH (entry, rc_json_get(baseline, "findings"))
        rc_vec_push(&entries, (void *)entry);
    if (entries.count > 0)
        qsort((void *)entries.items, entries.count, sizeof(void *), compare_entries);
    rc_buf_printf(out, "{\n  \"format\": %d,\n  \"search\": ", RC_BASELINE_FORMAT);
    put_object(out, rc_json_get(baseline, "search"), search_fields, "  ");
    rc_buf_puts(out, ",\n  \"findings\": [");
    RC_EACH (i, const cJSON *, entry, &entries) {
        rc_buf_puts(out, i ? ",\n    " : "\n    ");
        put_object(out, entry, entry_fields, "    ");
    }
    rc_buf_puts(out, "\n  ]\n}\n");
    rc_vec_free(&entries, NULL);
}
