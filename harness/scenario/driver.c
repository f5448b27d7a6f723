#include "scenario/driver.h"

#include "base/json.h"

static const rc_field fields[] = {
    {"actions", RC_JSON_STRINGS, false},        {"scans", RC_JSON_COUNT, false},
    {"callers", RC_JSON_COUNT, false},          {"execs", RC_JSON_COUNT, false},
    {"caido", RC_JSON_STRING, false},           {"on_signal", RC_JSON_STRING, false},
    {"image", RC_JSON_STRING, false},           {"network", RC_JSON_STRING, false},
    {"files", RC_JSON_STRINGS, false},          {"command", RC_JSON_STRINGS, false},
    {"input", RC_JSON_STRING, false},           {"timeouts", RC_JSON_OBJECT, false},
    {"guardian", RC_JSON_BOOL, false},          {"expect", RC_JSON_OBJECT, false},
    {"orphans", RC_JSON_COUNT, false},          {"tun", RC_JSON_BOOL, false},
    {"terminal", RC_JSON_BOOL, false},          {"defer", RC_JSON_BOOL, false},
    {"pass_through", RC_JSON_BOOL, false},      {"credentials", RC_JSON_STRING, false},
    {"entrypoint_wait", RC_JSON_STRING, false}, {NULL, 0, false},
};

#define TIMEOUT_FIELD(key, field, ms) {key, RC_JSON_TIME, false},
static const rc_field timeout_fields[] = {RC_DRIVER_TIMEOUTS(TIMEOUT_FIELD){NULL, 0, false}};

#define ACTION_WORD(name) #name,
static const char *const action_words[] = {RC_DRIVER_ACTIONS(ACTION_WORD) NULL};
static const char *const caido_words[] = {"wait", "background", "none", NULL};
static const char *const credentials_words[] = {"file", "helper", "helper-fails", "helper-hangs",
                                                NULL};
static const char *const entrypoint_words[] = {"skip", "try", "require", NULL};
static const char *const signal_words[] = {"cancel", "cleanup", NULL};

static bool check_word(const rc_doc *doc, const cJSON *value, const char *const *words,
                       rc_error *error)
{
    return !value || rc_doc_check_word(doc, value, words, error);
}

static bool check_count(const rc_doc *doc, const cJSON *value, rc_error *error)
{
    if (value && (value->valuedouble < 1 || value->valuedouble > RC_DRIVER_MAX_COUNT))
        return rc_doc_fail(doc, value, error, "\"%s\" must be from 1 to %d", value->string,
                           RC_DRIVER_MAX_COUNT);
    return true;
}

static bool check_length(const rc_doc *doc, const cJSON *list, rc_error *error)
{
    if (list && (!list->child || cJSON_GetArraySize(list) > RC_DRIVER_MAX_COUNT))
        return rc_doc_fail(doc, list, error, "\"%s\" must hold 1 to %d strings", list->string,
                           RC_DRIVER_MAX_COUNT);
    return true;
}

static bool check_actions(const rc_doc *doc, const cJSON *actions, rc_error *error)
{

    RC_JSON_EACH (action, actions) {
        if (!rc_doc_check_word(doc, action, action_words, error))
            return false;
    }
    return check_length(doc, actions, error);
}

bool rc_driver_check(const rc_doc *doc, const cJSON *node, rc_error *error)
{
    if (!rc_doc_check(doc, node, fields, error))
        return false;

    const cJSON *timeouts = rc_json_get(node, "timeouts");
    return (!timeouts || rc_doc_check(doc, timeouts, timeout_fields, error)) &&
           check_actions(doc, rc_json_get(node, "actions"), error) &&
           check_count(doc, rc_json_get(node, "scans"), error) &&
           check_count(doc, rc_json_get(node, "callers"), error) &&
           check_count(doc, rc_json_get(node, "execs"), error) &&
           check_count(doc, rc_json_get(node, "orphans"), error) &&
           check_length(doc, rc_json_get(node, "files"), error) &&
           check_length(doc, rc_json_get(node, "command"), error) &&
           check_word(doc, rc_json_get(node, "caido"), caido_words, error) &&
           check_word(doc, rc_json_get(node, "entrypoint_wait"), entrypoint_words, error) &&
           check_word(doc, rc_json_get(node, "credentials"), credentials_words, error) &&
           check_word(doc, rc_json_get(node, "on_signal"), signal_words, error);
}
