#include "scenario/rule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "scenario/cursor.h"
#include "scenario/names.h"

#define MAX_COUNT ((uint64_t)UINT32_MAX)

/* Appends the query keys of the rule's calls, those of booleans with their `?`. */
static void list_keys(rc_vec *keys, const rc_rule *rule)
{
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        for (const char *at = rc_calls[type].keys; rule->calls.has[type] && *at;) {
            const size_t length = strcspn(at, " ");
            rc_vec_push(keys, rc_strndup(at, length));
            at += length + strspn(at + length, " ");
        }
    }
}

static bool read_key(rc_cursor *cursor, const rc_rule *rule, rc_condition *condition)
{
    rc_vec marked = {0};
    rc_vec keys = {0};
    int index = 0;
    list_keys(&marked, rule);
    RC_EACH (i, const char *, key, &marked)
        rc_vec_push(&keys, rc_strndup(key, strcspn(key, "?")));
    rc_vec_push(&keys, NULL);
    if (marked.count == 0) {
        rc_cursor_fail(cursor, "this call has no query parameter to match");
    } else if (rc_cursor_choice(cursor, &index, "key", (const char *const *)keys.items)) {
        condition->key = rc_strdup(keys.items[index]);
        condition->is_flag = rc_ends_with(marked.items[index], "?");
    }
    rc_vec_free(&marked, free);
    rc_vec_free(&keys, free);
    return condition->key != NULL;
}

static bool read_value(rc_cursor *cursor, rc_condition *condition)
{
    static const char *const flags[] = {"true", "false", "1", "0", "yes", "no", "none", NULL};
    if (rc_cursor_at_quote(cursor)) {
        condition->value = rc_cursor_quoted(cursor);
    } else {
        size_t length = strcspn(cursor->at, "]");
        while (length > 0 && strchr(" \t", cursor->at[length - 1]))
            length--;
        condition->value = rc_strndup(cursor->at, length);
        cursor->at += length;
    }
    uint64_t port;
    if (condition->value && strcmp(condition->key, "port") == 0 &&
        (!rc_parse_number(&port, condition->value, UINT16_MAX) || port == 0))
        return rc_cursor_fail(cursor, "port is a number from 1 to 65535, not \"%.40s\"",
                              condition->value);
    if (!condition->value || !condition->is_flag)
        return condition->value != NULL;
    const char *nearest = rc_nearest(condition->value, flags);
    if (*condition->value && strcasecmp(nearest, condition->value) != 0)
        return rc_cursor_fail(cursor, "%s is true or false, not \"%.40s\"; did you mean \"%s\"?",
                              condition->key, condition->value, nearest);
    const bool value = rc_flag_value(condition->value);
    free(condition->value);
    condition->value = rc_strdup(value ? "true" : "false");
    return true;
}

static bool read_condition(rc_cursor *cursor, rc_rule *rule)
{
    rc_condition *condition = rc_alloc(sizeof *condition);
    rc_vec_push(&rule->conditions, condition);
    if (!read_key(cursor, rule, condition))
        return false;
    RC_EACH (i, const rc_condition *, other, &rule->conditions) {
        if (other != condition && strcmp(other->key, condition->key) == 0)
            return rc_cursor_fail(cursor, "the key \"%s\" stands twice", other->key);
    }
    if (!rc_cursor_take(cursor, "="))
        return rc_cursor_expected(cursor, "\"=\"");
    return read_value(cursor, condition) &&
           (rc_cursor_take(cursor, "]") || rc_cursor_expected(cursor, "\"]\""));
}

static bool read_counts(rc_cursor *cursor, rc_rule *rule)
{
    if (!rc_cursor_number(cursor, &rule->first, "a count", 1, MAX_COUNT))
        return false;
    if (rc_cursor_take(cursor, ".."))
        return rc_cursor_number(cursor, &rule->last, "the last count", rule->first, MAX_COUNT);
    rule->last = rc_cursor_take(cursor, "+") ? UINT64_MAX : rule->first;
    return true;
}

static bool read_rule(rc_cursor *cursor, rc_rule *rule, rc_buf *spelling)
{
    if (!rc_cursor_calls(cursor, &rule->calls, spelling))
        return false;
    while (rc_cursor_take(cursor, "[")) {
        if (!read_condition(cursor, rule))
            return false;
    }
    if (rc_cursor_take(cursor, "@") && !read_counts(cursor, rule))
        return false;
    if (!rc_cursor_take(cursor, ":"))
        return rc_cursor_expected(cursor, "a colon and the steps");
    do {
        if (!rc_step_parse(cursor, rule))
            return false;
    } while (rc_cursor_take(cursor, ","));
    return !rc_cursor_peek(cursor) || rc_cursor_expected(cursor, "a comma or the end of the rule");
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(rc_condition *const *)a)->key, (*(rc_condition *const *)b)->key);
}

static void spell(rc_buf *out, rc_rule *rule)
{
    if (rule->conditions.count > 1)
        qsort(rule->conditions.items, rule->conditions.count, sizeof(void *), by_key);
    RC_EACH (i, const rc_condition *, condition, &rule->conditions) {
        rc_buf_printf(out, "[%s=", condition->key);
        if (strpbrk(condition->value, "]'\" \t\r\n\v\f\xc2"))
            rc_put_quoted(out, condition->value);
        else
            rc_buf_puts(out, condition->value);
        rc_buf_puts(out, "]");
    }
    if (rule->first > 1 || rule->last != UINT64_MAX)
        rc_buf_printf(out, "@%" PRIu64 "%s", rule->first, rule->last == UINT64_MAX ? "+" : "");
    if (rule->last != UINT64_MAX && rule->last != rule->first)
        rc_buf_printf(out, "..%" PRIu64, rule->last);
    RC_EACH (i, const rc_step *, step, &rule->steps)
        rc_buf_printf(out, "%s %s", i ? "," : ":", step->spelling);
}

rc_rule *rc_rule_parse(const char *text, rc_error *error)
{
    rc_cursor cursor = {.text = text, .at = text, .token = text, .error = error};
    rc_buf spelling = RC_BUF(SIZE_MAX / 2);
    rc_rule *rule = rc_alloc(sizeof *rule);
    rule->first = 1;
    rule->last = UINT64_MAX;
    const bool good = read_rule(&cursor, rule, &spelling);
    if (good)
        spell(&spelling, rule);
    rule->spelling = rc_buf_take(&spelling);
    if (good)
        return rule;
    rc_rule_free(rule);
    return NULL;
}

bool rc_rules_add(rc_vec *rules, const char *text, rc_error *error)
{
    if (rules->count == RC_MAX_RULES)
        return rc_fail(error, "there are more than %d rules", RC_MAX_RULES);
    rc_rule *rule = rc_rule_parse(text, error);
    if (rule)
        rc_vec_push(rules, rule);
    return rule != NULL;
}

static void free_condition(void *arg)
{
    rc_condition *condition = arg;
    free(condition->key);
    free(condition->value);
    free(condition);
}

void rc_rule_free(void *rule)
{
    rc_rule *each = rule;
    if (!each)
        return;
    rc_vec_free(&each->conditions, free_condition);
    rc_vec_free(&each->steps, rc_step_free);
    free(each->spelling);
    free(each);
}

static bool holds_at_port(const rc_condition *condition, const rc_request *request)
{
    if (strcmp(condition->key, "port") == 0)
        return strtol(condition->value, NULL, 10) == request->port;
    if (strcmp(condition->key, "method") == 0)
        return strcasecmp(condition->value, request->method) == 0;
    return *request->method && rc_glob(condition->value, request->path);
}

static bool holds(const rc_condition *condition, rc_call_type type, const rc_request *request)
{
    if (rc_call_is(type, RC_PORT))
        return holds_at_port(condition, request);
    const char *value = rc_request_param(request, condition->key);
    if (condition->is_flag)
        return rc_flag_value(value) == rc_flag_value(condition->value);
    if (type == RC_CALL_CONTAINER_WAIT && strcmp(condition->key, "condition") == 0 &&
        (!value || !*value))
        return !*condition->value || strcmp(condition->value, "not-running") == 0;
    if (strcmp(condition->key, "signal") != 0)
        return strcmp(value ? value : "", condition->value) == 0;
    if (!value || !*value)
        value = type == RC_CALL_CONTAINER_KILL ? "KILL" : "TERM";
    const int signal = rc_signal_parse(value);
    return signal ? signal == rc_signal_parse(condition->value)
                  : strcasecmp(value, condition->value) == 0;
}

bool rc_rule_matches(const rc_rule *rule, rc_call_type type, const rc_request *request)
{
    if (!rule->calls.has[type])
        return false;
    RC_EACH (i, const rc_condition *, condition, &rule->conditions) {
        if (!holds(condition, type, request))
            return false;
    }
    return true;
}

bool rc_rule_has_step(const rc_rule *rule, rc_step_type type)
{
    RC_EACH (i, const rc_step *, step, &rule->steps) {
        if (step->type == type)
            return true;
    }
    return false;
}

bool rc_call_mask_all(const rc_call_mask *set, unsigned flags)
{
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        if (set->has[type] && !rc_call_is(type, flags))
            return false;
    }
    return true;
}

static const char *why_lacking(unsigned capability)
{
    if (capability == RC_CAN_SECOND_PORT)
        return "the second port would not lead to the container";
    if (capability == RC_CAN_FAIL_BUILD)
        return "a real build's steps really run";
    if (capability == RC_CAN_FAIL_EXEC)
        return "a real exec's command really runs";
    if (capability == RC_CAN_RESTART)
        return "an outage only cuts the relay, and never restarts the engine";
    return "a real container can only be killed (\"container exit 137\"), paused or removed "
           "(\"container vanish\")";
}

bool rc_rule_suits_engine(const rc_rule *rule, unsigned capabilities, rc_error *error)
{
    unsigned lacking = 0;
    RC_EACH (i, const rc_step *, step, &rule->steps) {
        if (!lacking)
            lacking = step->needs & ~capabilities;
    }
    return !lacking || rc_fail(error, "the rule \"%.300s\" cannot work with --engine: %s",
                               rule->spelling, why_lacking(lacking));
}
