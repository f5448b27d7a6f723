#include "scenario/known_failure.h"

#include <string.h>

#include "scenario/allow.h"
#include "scenario/expect.h"

bool rc_leak_counts_check(const rc_doc *doc, const cJSON *counts, rc_error *error)
{
#define X(id, name) {name, RC_JSON_COUNT, false},
    static const rc_field kinds[] = {RC_RESOURCE_KINDS(X){NULL, 0, false}};
#undef X
    return rc_doc_check(doc, counts, kinds, error);
}

bool rc_known_failure_has(const cJSON *known, const char *verdict)
{
    const cJSON *list = rc_json_get(known, "verdict");
    for (const cJSON *item = rc_expect_first(list); item; item = rc_expect_next(list, item)) {
        if (strcmp(item->valuestring, verdict) == 0)
            return true;
    }
    return false;
}

bool rc_known_failure_check(const rc_doc *doc, const cJSON *known, rc_error *error)
{
    static const char *const failures[] = {"leak", "crash", "hang", "wrong", NULL};
    static const rc_field fields[] = {
        {"verdict", RC_JSON_STRING | RC_JSON_STRINGS, true},
        {"most", RC_JSON_OBJECT, false},
        {"reason", RC_JSON_STRING, false},
        {NULL, 0, false},
    };
    const cJSON *list = rc_json_get(known, "verdict");
    const cJSON *most = rc_json_get(known, "most");
    if (!known || !rc_doc_check(doc, known, fields, error))
        return !known;
    if (!rc_expect_first(list))
        return rc_doc_fail(doc, list, error, "\"verdict\" lists no verdict");
    for (const cJSON *item = rc_expect_first(list); item; item = rc_expect_next(list, item)) {
        if (!rc_doc_check_word(doc, item, failures, error))
            return false;
    }
    if (rc_known_failure_has(known, "leak") != (most != NULL))
        return rc_doc_fail(doc, most ? most : known, error, "%s",
                           most ? "\"most\" counts leaks, so \"verdict\" must have \"leak\""
                                : "a known leak needs the most that may survive, such as "
                                  "\"most\": {\"container\": 1}");
    return !most || rc_leak_counts_check(doc, most, error);
}
