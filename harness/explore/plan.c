#include "explore/plan.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

#define TEXT_LIMIT (4 * RC_KIB)

#define LONGEST_NAME 150

void rc_plan_free(void *plan)
{
    rc_plan *each = plan;
    free(each->sequence);
    rc_vec_free(&each->blames, free);
    rc_vec_free(&each->located, free);
    rc_buf_free(&each->kept);
    free(each);
}

bool rc_plan_failed(const rc_plan *plan)
{
    return plan->ran && rc_verdict_standing(plan->verdict) == RC_FAILS;
}

const rc_plan *rc_plan_least(const rc_plan *plan)
{
    while (plan->shrunk)
        plan = plan->shrunk;
    return plan;
}

static int rarity(const rc_faults *faults)
{
    unsigned sum = 0;
    for (size_t i = 0; i < faults->count; i++)
        sum += faults->at[i].row->rarity;
    return (int)sum;
}

int rc_plans_compare(const void *one, const void *other)
{
    const rc_faults *left = &(*(rc_plan *const *)one)->faults;
    const rc_faults *right = &(*(rc_plan *const *)other)->faults;
    int order = (int)left->count - (int)right->count;
    order = order ? order : rarity(left) - rarity(right);
    for (size_t i = 0; !order && i < left->count; i++)
        order = rc_fault_compare(&left->at[i], &right->at[i]);
    return order;
}

int rc_plans_compare_turns(const void *one, const void *other)
{
    const rc_plan *left = *(rc_plan *const *)one;
    const rc_plan *right = *(rc_plan *const *)other;
    int order = (int)left->faults.count - (int)right->faults.count;
    order = order ? order : (int)left->round - (int)right->round;
    order = order ? order : (int)left->turn - (int)right->turn;
    return order ? order : rc_plans_compare(one, other);
}

rc_faults rc_faults_without(const rc_faults *faults, size_t dropped)
{
    rc_faults rest = {0};
    for (size_t i = 0; i < faults->count; i++) {
        if (i != dropped)
            rest.at[rest.count++] = faults->at[i];
    }
    return rest;
}

static char *spell(const rc_faults *faults)
{
    rc_buf text = RC_BUF(TEXT_LIMIT);
    for (size_t i = 0; i < faults->count; i++) {
        rc_buf_puts(&text, i ? ";" : "");
        rc_fault_put_rule(&text, &faults->at[i]);
    }
    return rc_buf_take(&text);
}

static int compare_faults(const void *one, const void *other)
{
    return rc_fault_compare(one, other);
}

char *rc_faults_key(const rc_faults *faults)
{
    rc_faults sorted = *faults;
    qsort(sorted.at, sorted.count, sizeof *sorted.at, compare_faults);
    return spell(&sorted);
}

/* Its high bits are folded into the low ones, which a remainder looks at. */
static uint32_t hash(const char *text)
{
    const uint64_t value = rc_hash(RC_HASH_START, text);
    return (uint32_t)(value ^ (value >> 32));
}

char *rc_faults_name(const rc_faults *faults)
{
    char *rules = spell(faults);
    rc_buf name = RC_BUF(TEXT_LIMIT);
    const char *gap = "";
    for (const char *at = rules; *at && name.length < LONGEST_NAME; at++) {
        if (isalnum((unsigned char)*at)) {
            rc_buf_printf(&name, "%s%c", gap, tolower((unsigned char)*at));
            gap = "";
        } else if (!*gap) {
            gap = *at == ';' ? "-then-" : *at == '+' ? "-on-" : "-";
        }
    }
    if (name.length >= LONGEST_NAME)
        rc_buf_printf(&name, "-%08x", hash(rules));
    rc_buf_puts(&name, faults->count ? "" : "fault-free");
    free(rules);
    return rc_buf_take(&name);
}

cJSON *rc_faults_json(const rc_faults *faults)
{
    cJSON *rules = cJSON_CreateArray();
    rc_buf rule = RC_BUF(TEXT_LIMIT);
    for (size_t i = 0; i < faults->count; i++) {
        rc_buf_clear(&rule);
        rc_fault_put_rule(&rule, &faults->at[i]);
        rc_json_add_text(rules, NULL, rule.data);
    }
    rc_buf_free(&rule);
    return rules;
}

rc_scenario *rc_faults_scenario(const rc_faults *faults)
{
    char *name = rc_faults_name(faults);
    rc_scenario *scenario = rc_scenario_new(name);
    cJSON *rules = rc_faults_json(faults);
    rc_error never; /* a row is only used at calls that it fits */
    RC_JSON_EACH (rule, rules)
        rc_rules_add(&scenario->rules, rule->valuestring, &never);
    cJSON_Delete(rules);
    free(name);
    return scenario;
}

uint32_t rc_faults_hash(const rc_faults *faults)
{
    rc_buf text = RC_BUF(TEXT_LIMIT);
    for (size_t i = 0; i < faults->count; i++) {
        const rc_fault *fault = &faults->at[i];
        if (i + 1 < faults->count)
            rc_buf_printf(&text, "%s@%u;", rc_calls[fault->call].name, fault->nth);
        else
            rc_fault_put_rule(&text, fault);
    }
    const uint32_t value = hash(rc_buf_text(&text));
    rc_buf_free(&text);
    return value;
}
