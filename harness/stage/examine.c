/* Checkpoints, and the stage's part of a verdict. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "report/report.h"
#include "scenario/expect.h"
#include "stage/internal.h"

typedef struct census {
    rc_stage *stage;
    cJSON *held;
} census;

static void count_held(void *arg, const rc_conn_label *label, bool closed)
{
    const census *taking = arg;
    char id[24];
    /* It was last used before a reset, which wiped it with the rest. */
    if (label->last_seq && label->last_seq <= taking->stage->seq_at_reset) {
        taking->stage->excused_socket = true;
        return;
    }
    snprintf(id, sizeof id, "%" PRIu64, label->number);
    cJSON *survivor =
        rc_survivor_new(RC_RESOURCE_SOCKET, id, label->service,
                        closed ? "still held, though the other end has closed" : "open");
    rc_survivor_set_maker(survivor, label->first_seq, label->first_call);
    cJSON_AddItemToObject(taking->held, id, survivor);
}

cJSON *rc_stage_held_sockets(rc_stage *stage)
{
    census taking = {stage, cJSON_CreateObject()};
    stage->excused_socket = false;
    rc_server_each_held(stage->server, count_held, &taking);
    return taking.held;
}

void rc_stage_checkpoint(rc_stage *stage, const cJSON *held)
{
    const int count = cJSON_GetArraySize(held);
    const cJSON *survivor;
    cJSON_ArrayForEach (survivor, held)
        rc_json_set(stage->held_sockets, survivor->string, cJSON_Duplicate(survivor, true));
    if (!stage->program_ended)
        stage->sockets_checked = !(stage->options.remembers && stage->excused_socket);
    rc_ledger_note(stage->host.ledger, "checkpoint: %d connection%s held", count,
                   count == 1 ? " is" : "s are");
}

static void add_copies(rc_judgement *judgement, const cJSON *survivors, rc_fate fate)
{
    const cJSON *survivor;
    cJSON_ArrayForEach (survivor, survivors)
        rc_judgement_survivor(judgement, cJSON_Duplicate(survivor, true), fate);
}

void rc_stage_examine_sockets(rc_stage *stage, rc_judgement *judgement)
{
    cJSON *held = rc_stage_held_sockets(stage);
    const cJSON *known;
    cJSON_ArrayForEach (known, stage->held_sockets)
        cJSON_DeleteItemFromObjectCaseSensitive(held, known->string);
    add_copies(judgement, held, RC_LEAKED);
    judgement->checked[RC_RESOURCE_SOCKET] = true;
    cJSON_Delete(held);
}

/* The rules of an earlier run that did fire. */
static cJSON *fired_in(const cJSON *run)
{
    cJSON *fired = cJSON_CreateArray();
    const cJSON *unfired = cJSON_GetArrayItem(rc_json_get(run, "unfired"), 0);
    const cJSON *rule;
    cJSON_ArrayForEach (rule, rc_json_get(run, "faults")) {
        if (unfired && strcmp(unfired->valuestring, rule->valuestring) == 0)
            unfired = unfired->next;
        else
            rc_json_add_text(fired, NULL, rule->valuestring);
    }
    return fired;
}

static void carry_over(rc_judgement *judgement, const cJSON *earlier)
{
    const cJSON *item;
    add_copies(judgement, rc_json_get(earlier, "leaks"), RC_LEAKED);
    add_copies(judgement, rc_json_get(earlier, "blocked"), RC_BLOCKED);
    judgement->tested = judgement->tested || rc_json_bool(earlier, "tested", false);
    judgement->fired = judgement->fired || rc_json_bool(earlier, "fired", false);
    if (rc_verdict_of(earlier) == RC_VERDICT_WRONG)
        rc_judgement_reason(judgement, RC_VERDICT_WRONG, "%s",
                            cJSON_GetStringValue(rc_json_get(earlier, "reasons")->child));
    cJSON_ArrayForEach (item, rc_json_get(earlier, "unsupported")) {
        rc_json_add_text(cJSON_GetObjectItem(judgement->run, "unsupported"), NULL,
                         item->valuestring);
        rc_judgement_reason(judgement, RC_VERDICT_UNREACHED, "the fake lacks %s",
                            item->valuestring);
    }
    cJSON_ArrayForEach (item, rc_json_get(earlier, "secrets"))
        rc_json_add_text(cJSON_GetObjectItem(judgement->run, "secrets"), NULL, item->valuestring);
}

void rc_stage_examine(rc_stage *stage, rc_judgement *judgement, bool hung)
{
    const rc_scenario *scenario = stage->options.scenario;
    cJSON *fired_before = fired_in(stage->earlier);
    rc_judgement_init(judgement, scenario->name, &stage->allow);
    rc_json_add_text(judgement->run, "about", scenario->about);
    rc_json_add_text(judgement->run, "source", scenario->source);
    rc_injector_judge(stage->injector, judgement, fired_before);
    rc_judge_ledger(judgement, stage->host.ledger, hung, rc_injector_bars, stage->injector);
    add_copies(judgement, stage->held_sockets, RC_LEAKED);
    judgement->checked[RC_RESOURCE_SOCKET] = stage->sockets_checked;
    carry_over(judgement, stage->earlier);
    if (stage->lost_create)
        rc_judgement_reason(judgement, RC_VERDICT_UNREACHED,
                            "a reset wiped a create that was still parked, and might have leaked");
    cJSON_Delete(fired_before);
}

cJSON *rc_stage_conclude(const rc_stage *stage, rc_judgement *judgement, const cJSON *expect)
{
    const rc_trace *trace = &stage->host.ledger->trace;
    if (!judgement->tested && !judgement->fired)
        rc_judgement_reason(judgement, RC_VERDICT_UNREACHED, "%s",
                            trace->calls ? "the program made nothing, and no rule fired"
                                         : "the program never called the engine");
    rc_expect_judge(stage->options.scenario->expect, trace, judgement);
    rc_expect_judge(expect, trace, judgement);
    return rc_judgement_finish(judgement);
}

cJSON *rc_stage_trace(const rc_stage *stage)
{
    cJSON *run = cJSON_CreateObject();
    cJSON_AddItemToObject(run, "trace", rc_trace_json(&stage->host.ledger->trace));
    cJSON_AddItemToObject(run, "secrets", rc_ledger_secrets_json(stage->host.ledger));
    rc_report_redact(run);
    cJSON *trace = cJSON_DetachItemFromObject(run, "trace");
    cJSON_Delete(run);
    return trace;
}
