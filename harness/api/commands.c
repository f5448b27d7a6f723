/* What a test can ask of a running fake. Each run_ function is on the fake's thread. */
#include <stdlib.h>
#include <string.h>

#include "api/fake.h"
#include "base/json.h"
#include "ledger/internal.h"
#include "report/report.h"
#include "scenario/expect.h"

struct reapcheck_result {
    rc_result *run;
    char *text;
    char *json;
};

static reapcheck_result no_memory = {
    .text = (char[]){RC_NO_MEMORY "\n"},
    .json = (char[]){"{\"verdict\":\"unreached\",\"error\":\"" RC_NO_MEMORY "\"}"},
};

static rc_injector *injector_of(const rc_api_command *command)
{
    return rc_stage_injector(command->fake->stage);
}

static void run_add_rule(rc_api_command *command)
{
    const rc_vec rules = {.items = (void *[]){(void *)command->text}, .count = 1};
    rc_command_finish(command, rc_stage_add_rules(command->fake->stage, &rules, &command->error));
}

int reapcheck_add_rule(reapcheck *fake, const char *rule, reapcheck_error *error)
{
    return rc_command_send(fake, &(rc_api_command){.run = run_add_rule, .text = rule}, error);
}

static void run_clear_rules(rc_api_command *command)
{
    rc_injector_clear_rules(injector_of(command));
    rc_command_finish(command, true);
}

void reapcheck_clear_rules(reapcheck *fake)
{
    rc_command_send(fake, &(rc_api_command){.run = run_clear_rules}, NULL);
}

static void run_allow(rc_api_command *command)
{
    rc_command_finish(command,
                      rc_stage_allow(command->fake->stage, command->text, &command->error));
}

int reapcheck_allow(reapcheck *fake, const char *what, reapcheck_error *error)
{
    return rc_command_send(fake, &(rc_api_command){.run = run_allow, .text = what}, error);
}

static void on_awaited(void *command, bool happened)
{
    rc_command_finish(command, happened);
}

static void run_await(rc_api_command *command)
{
    rc_injector_await(injector_of(command), &command->awaited, on_awaited, command);
}

static void run_await_parked(rc_api_command *command)
{
    if (rc_call_mask_parse(&command->awaited.calls, command->text, &command->error))
        run_await(command);
    else
        rc_command_finish(command, false);
}

int reapcheck_wait_parked(reapcheck *fake, const char *call, unsigned count, unsigned timeout_ms,
                          reapcheck_error *error)
{
    rc_api_command command = {.run = run_await_parked,
                              .text = call,
                              .awaited = {.count = count, .timeout_ms = timeout_ms}};
    rc_fail(&command.error, "%u of %s had not parked after %u ms", count, call, timeout_ms);
    return rc_command_send(fake, &command, error);
}

int reapcheck_wait_event(reapcheck *fake, const char *event, unsigned timeout_ms,
                         reapcheck_error *error)
{
    rc_api_command command = {.run = run_await,
                              .awaited = {.event = event, .timeout_ms = timeout_ms}};
    rc_fail(&command.error, "the event \"%s\" had not been raised after %u ms", event, timeout_ms);
    return rc_command_send(fake, &command, error);
}

static void run_open(rc_api_command *command)
{
    rc_injector_raise(injector_of(command), command->text);
    rc_command_finish(command, true);
}

int reapcheck_open(reapcheck *fake, const char *event, reapcheck_error *error)
{
    return rc_command_send(fake, &(rc_api_command){.run = run_open, .text = event}, error);
}

static void run_count_calls(rc_api_command *command)
{
    const rc_trace *trace = &rc_stage_ledger(command->fake->stage)->trace;
    command->number = rc_count_calls(trace->arrived, command->text);
    rc_command_finish(command, true);
}

long reapcheck_count_calls(reapcheck *fake, const char *call)
{
    rc_api_command command = {.run = run_count_calls, .text = call, .number = -1};
    rc_command_send(fake, &command, NULL);
    return command.number;
}

static void run_trace(rc_api_command *command)
{
    rc_result *history = rc_stage_history(command->fake->stage);
    cJSON *run = rc_report_run(history);
    command->result = rc_json_print(rc_json_get(run, "trace"), false);
    cJSON_Delete(run);
    rc_result_free(history);
    rc_command_finish(command, true);
}

char *reapcheck_trace(reapcheck *fake)
{
    rc_api_command command = {.run = run_trace};
    rc_command_send(fake, &command, NULL);
    return command.result;
}

static void on_drained(void *arg)
{
    rc_api_command *command = arg;
    const reapcheck *fake = command->fake;
    rc_result *judged = rc_stage_examine(fake->stage, false);
    rc_stage_examine_sockets(fake->stage, judged);
    if (fake->descriptors_known)
        rc_descriptors_examine(&fake->descriptors, judged);
    rc_stage_judge(fake->stage, judged, NULL);
    cJSON *run = rc_report_run(judged);
    rc_buf text = RC_BUF(16 * RC_MIB);
    rc_report_explain(&text, run, false);
    reapcheck_result *result = rc_alloc(sizeof *result);
    *result = (reapcheck_result){judged, rc_buf_take(&text), rc_json_print(run, false)};
    cJSON_Delete(run);
    command->result = result;
    rc_command_finish(command, true);
}

static void run_judge(rc_api_command *command)
{
    rc_stage_drain(command->fake->stage, true, on_drained, command);
}

reapcheck_result *reapcheck_judge(reapcheck *fake)
{
    rc_api_command command = {.run = run_judge};
    return rc_command_send(fake, &command, NULL) == 0 ? command.result : &no_memory;
}

void reapcheck_result_free(reapcheck_result *result)
{
    if (!result || result == &no_memory)
        return;
    rc_result_free(result->run);
    free(result->text);
    free(result->json);
    free(result);
}

const char *reapcheck_result_verdict(const reapcheck_result *result)
{
    return rc_verdict_names[result->run ? result->run->verdict : RC_VERDICT_UNREACHED];
}

size_t reapcheck_result_leaks(const reapcheck_result *result, const char *kind)
{
    if (result == &no_memory)
        return SIZE_MAX;
    size_t count = 0;
    RC_EACH (i, const rc_survivor *, survivor, &result->run->survivors) {
        if (survivor->fate == RC_FATE_LEAKED &&
            (!kind || strcmp(rc_resource_names[survivor->kind], kind) == 0))
            count++;
    }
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
