#include "scenario/expect.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "scenario/rule.h"

#define LONGEST_PATTERN 1024

const cJSON *rc_expect_first(const cJSON *value)
{
    return value && cJSON_IsArray(value) ? value->child : value;
}

const cJSON *rc_expect_next(const cJSON *value, const cJSON *item)
{
    return item == value ? NULL : item->next;
}

/* A count, "N+" or "N..M". */
static bool read_range(const cJSON *value, uint64_t *least, uint64_t *most)
{
    if (cJSON_IsNumber(value)) {
        *least = *most = (uint64_t)(value->valueint < 0 ? 0 : value->valueint);
        return value->valuedouble == (double)*least;
    }
    if (!cJSON_IsString(value))
        return false;
    const size_t digits = strspn(value->valuestring, "0123456789");
    const char *rest = value->valuestring + digits;
    char *first = rc_strndup(value->valuestring, digits);
    const bool good = rc_parse_number(least, first, UINT32_MAX);
    free(first);
    *most = *rest ? UINT64_MAX : *least;
    return good && (!*rest || strcmp(rest, "+") == 0 ||
                    (rc_starts_with(rest, "..") && rc_parse_number(most, rest + 2, UINT32_MAX) &&
                     *most >= *least));
}

static bool compile(regex_t *regex, const char *pattern, rc_error *error)
{
    char why[200];
    if (strlen(pattern) > LONGEST_PATTERN)
        return rc_fail(error, "it is longer than %d bytes", LONGEST_PATTERN);
    const int problem = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE);
    if (!problem)
        return true;
    regerror(problem, regex, why, sizeof why);
    return rc_fail(error, "%s", why);
}

static bool check_exit(const rc_doc *doc, const cJSON *exit, rc_error *error)
{
    static const char *const words[] = {"nonzero", NULL};
    if (cJSON_IsString(exit))
        return rc_doc_check_word(doc, exit, words, error);
    if (exit && !rc_expect_first(exit))
        return rc_doc_fail(doc, exit, error, "\"exit\" lists no status");
    for (const cJSON *item = rc_expect_first(exit); item; item = rc_expect_next(exit, item)) {
        uint64_t least = 0;
        uint64_t most = 0;
        if (!cJSON_IsNumber(item) || !read_range(item, &least, &most) || most > 255)
            return rc_doc_fail(doc, item, error, "an exit status is a number from 0 to 255");
    }
    return true;
}

static bool check_output(const rc_doc *doc, const cJSON *output, rc_error *error)
{
    for (const cJSON *item = rc_expect_first(output); item; item = rc_expect_next(output, item)) {
        regex_t regex;
        if (!compile(&regex, item->valuestring, error))
            return rc_doc_fail(doc, item, error, "\"%.80s\" is no extended regular expression: %s",
                               item->valuestring, error->text);
        regfree(&regex);
    }
    return true;
}

static bool check_calls(const rc_doc *doc, const cJSON *calls, rc_error *error)
{
    RC_JSON_EACH (count, calls) {
        rc_call_mask set;
        uint64_t least = 0;
        uint64_t most = 0;
        if (!rc_call_mask_parse(&set, count->string, error))
            return rc_doc_fail(doc, count, error, "%s", error->text);
        if (!read_range(count, &least, &most))
            return rc_doc_fail(doc, count, error,
                               "a count of calls is a whole number, \"N+\" or \"N..M\"");
    }
    return true;
}

bool rc_expect_check(const rc_doc *doc, const cJSON *expect, rc_error *error)
{
    static const char *const verdicts[] = {"clean", "blocked", NULL};
    static const rc_field fields[] = {
        {"exit", RC_JSON_COUNT | RC_JSON_STRING | RC_JSON_ARRAY, false},
        {"output", RC_JSON_STRING | RC_JSON_STRINGS, false},
        {"calls", RC_JSON_OBJECT, false},
        {"verdict", RC_JSON_STRING, false},
        {NULL, 0, false},
    };
    const cJSON *verdict = rc_json_get(expect, "verdict");
    return !expect || (rc_doc_check(doc, expect, fields, error) &&
                       check_exit(doc, rc_json_get(expect, "exit"), error) &&
                       check_output(doc, rc_json_get(expect, "output"), error) &&
                       check_calls(doc, rc_json_get(expect, "calls"), error) &&
                       (!verdict || rc_doc_check_word(doc, verdict, verdicts, error)));
}

bool rc_expect_takes_exit(const cJSON *exit, int status)
{
    for (const cJSON *item = rc_expect_first(exit); item; item = rc_expect_next(exit, item)) {
        if (cJSON_IsString(item) ? status != 0 : status == item->valueint)
            return true;
    }
    return false;
}

bool rc_expect_takes_output(const cJSON *pattern, const char *output)
{
    regex_t regex;
    rc_error ignored;
    if (!compile(&regex, pattern->valuestring, &ignored))
        return false;
    const bool matches = regexec(&regex, output, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

bool rc_expect_takes_count(const cJSON *range, uint64_t count)
{
    uint64_t least = 0;
    uint64_t most = 0;
    return read_range(range, &least, &most) && count >= least && count <= most;
}

long rc_count_calls(const uint64_t *counts, const char *call)
{
    rc_call_mask named;
    rc_error ignored;
    uint64_t sum = 0;
    if (!rc_call_mask_parse(&named, call, &ignored))
        return -1;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        sum += named.has[type] ? counts[type] : 0;
    return (long)sum;
}
