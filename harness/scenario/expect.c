#include "scenario/expect.h"

#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/pattern.h"
#include "base/text.h"
#include "scenario/rule.h"

enum {
    LONGEST_PATTERN = 1024,
    MOST_REPEATS = 10000,
};

/* The first of a value that may be one item or a list of them; next_of gives the others. */
static const cJSON *first_of(const cJSON *value)
{
    return value && cJSON_IsArray(value) ? value->child : value;
}

static const cJSON *next_of(const cJSON *value, const cJSON *item)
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

/* regcomp copies what is repeated, so nested repeats could take all memory. */
static bool repeats_too_much(const char *pattern)
{
    unsigned long copies = 1;
    for (const char *at = pattern; *at && copies <= MOST_REPEATS; at++) {
        char *end;
        if (at[0] == '+' && at > pattern && strchr(")+*?}", at[-1]))
            copies *= 2;
        if (at[0] != '{')
            continue;
        unsigned long count = strtoul(at + 1, &end, 10);
        if (*end == ',' && strtoul(end + 1, NULL, 10) > count)
            count = strtoul(end + 1, NULL, 10);
        copies *= (count > MOST_REPEATS ? MOST_REPEATS : count) + 1;
    }
    return copies > MOST_REPEATS;
}

static bool compile(regex_t *regex, const char *pattern, rc_error *error)
{
    char why[200];
    if (strlen(pattern) > LONGEST_PATTERN || repeats_too_much(pattern) ||
        rc_pattern_explodes(pattern))
        return rc_fail(error, "it is longer than %d bytes, or repeats too much", LONGEST_PATTERN);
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
    if (exit && !first_of(exit))
        return rc_doc_fail(doc, exit, error, "\"exit\" lists no status");
    for (const cJSON *item = first_of(exit); item; item = next_of(exit, item)) {
        uint64_t least = 0;
        uint64_t most = 0;
        if (!cJSON_IsNumber(item) || !read_range(item, &least, &most) || most > 255)
            return rc_doc_fail(doc, item, error, "an exit status is a number from 0 to 255");
    }
    return true;
}

static bool check_output(const rc_doc *doc, const cJSON *output, rc_error *error)
{
    for (const cJSON *item = first_of(output); item; item = next_of(output, item)) {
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
    const cJSON *count;
    cJSON_ArrayForEach (count, calls) {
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

static void disappoint(rc_judgement *judgement, const cJSON *expected, const char *found)
{
    char *text = cJSON_PrintUnformatted(expected);
    rc_judgement_reason(judgement, RC_VERDICT_WRONG, "%s, and the scenario expects %s", found,
                        text ? text : "otherwise");
    cJSON_free(text);
}

static void judge_exit(const cJSON *exit, const cJSON *program, rc_judgement *judgement)
{
    const int status = rc_json_int(program, "exit", 128 + rc_json_int(program, "signal", 0));
    for (const cJSON *item = first_of(exit); item; item = next_of(exit, item)) {
        if (cJSON_IsString(item) ? status != 0 : status == item->valueint)
            return;
    }
    char *found = rc_format("the exit status was %d", status);
    disappoint(judgement, exit, found);
    free(found);
}

static void judge_output(const cJSON *output, const cJSON *program, rc_judgement *judgement)
{
    for (const cJSON *item = first_of(output); item; item = next_of(output, item)) {
        regex_t regex;
        rc_error ignored;
        const bool compiled = compile(&regex, item->valuestring, &ignored);
        if (!compiled || regexec(&regex, rc_json_string(program, "output", ""), 0, NULL, 0) != 0)
            rc_judgement_reason(judgement, RC_VERDICT_WRONG,
                                "the output does not match the scenario's pattern: %s",
                                item->valuestring);
        if (compiled)
            regfree(&regex);
    }
}

uint64_t rc_count_calls(const rc_trace *trace, const rc_call_mask *calls)
{
    uint64_t count = 0;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        count += calls->has[type] ? trace->earlier[type] + trace->arrived[type] : 0;
    return count;
}

static void judge_calls(const cJSON *calls, const rc_trace *trace, rc_judgement *judgement)
{
    const cJSON *expected;
    cJSON_ArrayForEach (expected, calls) {
        rc_call_mask set;
        rc_error ignored;
        uint64_t least = 0;
        uint64_t most = 0;
        rc_call_mask_parse(&set, expected->string, &ignored);
        read_range(expected, &least, &most);
        const uint64_t count = rc_count_calls(trace, &set);
        if (count >= least && count <= most)
            continue;
        char *found = rc_format("%s was called %" PRIu64 " time%s", expected->string, count,
                                count == 1 ? "" : "s");
        disappoint(judgement, expected, found);
        free(found);
    }
}

void rc_expect_judge(const cJSON *expect, const rc_trace *trace, rc_judgement *judgement)
{
    const cJSON *program = rc_json_get(judgement->run, "program");
    if (program && rc_json_get(expect, "exit"))
        judge_exit(rc_json_get(expect, "exit"), program, judgement);
    if (program)
        judge_output(rc_json_get(expect, "output"), program, judgement);
    judge_calls(rc_json_get(expect, "calls"), trace, judgement);

    const rc_verdict found = rc_judgement_verdict(judgement);
    const rc_verdict expected = rc_verdict_of(expect);
    if (expected != RC_VERDICT_COUNT && found != expected &&
        rc_verdict_standing(found) == RC_PASSES)
        rc_judgement_reason(judgement, RC_VERDICT_WRONG,
                            "the verdict would be %s, and the scenario expects %s",
                            rc_verdict_names[found], rc_verdict_names[expected]);
}
