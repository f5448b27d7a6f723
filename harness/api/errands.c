/* What a test can ask of a running fake. Each run_ function is on the fake's thread. */
#include <stdlib.h>
#include <string.h>

#include "api/census.h"
#include "api/fake.h"
#include "base/json.h"
#include "inject/expect.h"
#include "ledger/books.h"
#include "report/report.h"

struct reapcheck_result {
    cJSON *run;
    char *text;
    char *json;
};

static rc_injector *injector_of(const rc_errand *errand)
{
    return rc_stage_injector(errand->fake->stage);
}

static void run_add_rule(rc_errand *errand)
{
    const rc_vec rules = {.items = (void *[]){(void *)errand->text}, .count = 1};
    rc_errand_finish(errand, rc_stage_add_rules(errand->fake->stage, &rules, &errand->error));
}

int reapcheck_add_rule(reapcheck *fake, const char *rule, reapcheck_error *error)
{
    return rc_errand_send(fake, &(rc_errand){.run = run_add_rule, .text = rule}, error);
}

static void run_clear_rules(rc_errand *errand)
{
    rc_injector_clear_rules(injector_of(errand));
    rc_errand_finish(errand, true);
}

void reapcheck_clear_rules(reapcheck *fake)
{
    rc_errand_send(fake, &(rc_errand){.run = run_clear_rules}, NULL);
}

static void run_allow(rc_errand *errand)
{
    rc_errand_finish(errand, rc_stage_allow(errand->fake->stage, errand->text, &errand->error));
}

int reapcheck_allow(reapcheck *fake, const char *what, reapcheck_error *error)
{
    return rc_errand_send(fake, &(rc_errand){.run = run_allow, .text = what}, error);
}

static void on_awaited(void *errand, bool happened)
{
    rc_errand_finish(errand, happened);
}

static void run_await(rc_errand *errand)
{
    rc_injector_await(injector_of(errand), &errand->awaited, on_awaited, errand);
}

int reapcheck_wait_parked(reapcheck *fake, const char *call, unsigned count, unsigned timeout_ms,
                          reapcheck_error *error)
{
    rc_errand errand = {.run = run_await, .awaited = {.count = count, .timeout_ms = timeout_ms}};
    if (!rc_kind_set_parse(&errand.awaited.calls, call, &errand.error))
        return rc_pass_error(error, &errand.error);
    rc_fail(&errand.error, "%u of %s had not parked after %u ms", count, call, timeout_ms);
    return rc_errand_send(fake, &errand, error);
}

int reapcheck_wait_event(reapcheck *fake, const char *event, unsigned timeout_ms,
                         reapcheck_error *error)
{
    rc_errand errand = {.run = run_await, .awaited = {.event = event, .timeout_ms = timeout_ms}};
    rc_fail(&errand.error, "the event \"%s\" had not been raised after %u ms", event, timeout_ms);
    return rc_errand_send(fake, &errand, error);
}

static void run_open(rc_errand *errand)
{
    rc_injector_raise(injector_of(errand), errand->text);
    rc_errand_finish(errand, true);
}

int reapcheck_open(reapcheck *fake, const char *event, reapcheck_error *error)
{
    return rc_errand_send(fake, &(rc_errand){.run = run_open, .text = event}, error);
}

static void run_count_calls(rc_errand *errand)
{
    const rc_trace *trace = &rc_stage_ledger(errand->fake->stage)->trace;
    errand->number = (long)rc_count_calls(trace, &errand->awaited.calls);
    rc_errand_finish(errand, true);
}

long reapcheck_count_calls(reapcheck *fake, const char *call)
{
    rc_errand errand = {.run = run_count_calls, .number = -1};
    if (rc_kind_set_parse(&errand.awaited.calls, call, &errand.error))
        rc_errand_send(fake, &errand, NULL);
    return errand.number;
}

/* The test may have given cJSON an allocator of its own, and frees our strings with free(). */
static char *print(const cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    char *copy = rc_strdup(text ? text : "null");
    cJSON_free(text);
    return copy;
}

static void run_trace(rc_errand *errand)
{
    errand->json = rc_stage_trace(errand->fake->stage);
    rc_errand_finish(errand, true);
}

char *reapcheck_trace(reapcheck *fake)
{
    rc_errand errand = {.run = run_trace};
    rc_errand_send(fake, &errand, NULL);
    char *text = print(errand.json);
    cJSON_Delete(errand.json);
    return text;
}

static void on_settled(void *arg)
{
    rc_errand *errand = arg;
    const reapcheck *fake = errand->fake;
    rc_judgement judgement;
    rc_stage_examine(fake->stage, &judgement, false);
    rc_stage_examine_sockets(fake->stage, &judgement);
    if (fake->descriptors_known)
        rc_census_judge(&fake->descriptors, &judgement);
    errand->json = rc_stage_conclude(fake->stage, &judgement, NULL);
    rc_errand_finish(errand, true);
}

static void run_judge(rc_errand *errand)
{
    rc_stage_settle(errand->fake->stage, true, on_settled, errand);
}

reapcheck_result *reapcheck_judge(reapcheck *fake)
{
    rc_errand errand = {.run = run_judge};
    rc_buf text = RC_BUF(16 * RC_MIB);
    rc_errand_send(fake, &errand, NULL);
    rc_report_redact(errand.json);
    rc_report_explain(&text, errand.json, false);
    reapcheck_result *result = rc_alloc(sizeof *result);
    *result = (reapcheck_result){errand.json, rc_buf_take(&text), print(errand.json)};
    return result;
}

void reapcheck_result_free(reapcheck_result *result)
{
    if (!result)
        return;
    cJSON_Delete(result->run);
    free(result->text);
    free(result->json);
    free(result);
}

const char *reapcheck_result_verdict(const reapcheck_result *result)
{
    return rc_json_string(result->run, "verdict", rc_verdict_names[RC_VERDICT_UNREACHED]);
}

size_t reapcheck_result_leaks(const reapcheck_result *result, const char *kind)
{
    size_t count = 0;
    const cJSON *leak;
    cJSON_ArrayForEach (leak, rc_json_get(result->run, "leaks"))
        count += !kind || strcmp(rc_json_string(leak, "kind", ""), kind) == 0;
    return count;
}

const char *reapcheck_result_text(const reapcheck_result *result)
{
    return result->text;
}

const char *reapcheck_result_json(const reapcheck_result *result)
{
    return result->json;
}
