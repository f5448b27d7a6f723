/* The stage's part of a result. */
#include <string.h>

#include "result/judge.h"
#include "stage/internal.h"

void rc_stage_list_alive(const rc_stage *stage, rc_result *result, unsigned kinds)
{
    rc_result *all = rc_result_new("");
    rc_ledger_list_survivors(all, stage->host.ledger, &stage->allow, false, rc_injector_bars,
                             stage->injector);
    RC_EACH (i, const rc_survivor *, survivor, &all->survivors) {
        if (kinds & RC_CHECK(survivor->kind))
            rc_result_add_survivor(result, survivor);
    }
    rc_result_free(all);
}

static void add_survivors(rc_result *result, const rc_result *from)
{
    RC_EACH (i, const rc_survivor *, survivor, &from->survivors) {
        if (survivor->fate != RC_FATE_ALLOWED)
            rc_result_add_survivor(result, survivor);
    }
}

/* What a reset has wiped still counts. */
static void carry_over(rc_result *result, const rc_result *earlier)
{
    add_survivors(result, earlier);
    RC_EACH (i, const rc_guess *, guess, &earlier->guesses)
        rc_result_add_guess(result, guess);
    result->had_work = result->had_work || earlier->had_work;
    result->fired = result->fired || earlier->fired;
    RC_EACH (i, const rc_reason *, reason, &earlier->reasons) {
        if (reason->code == RC_REASON_TOUCHED || reason->code == RC_REASON_UNSUPPORTED)
            rc_result_add_reason(result, reason);
        if (reason->code == RC_REASON_CREATE_PARKED || reason->code == RC_REASON_CREATE_WIPED)
            rc_result_add_reason(result, &(rc_reason){.code = RC_REASON_CREATE_WIPED});
    }
    RC_EACH (i, const char *, secret, &earlier->secrets)
        rc_vec_push(&result->secrets, rc_strdup(secret));
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++)
        result->calls[type] += earlier->calls[type];
}

rc_result *rc_stage_history(const rc_stage *stage)
{
    rc_result *result = rc_result_new(stage->options.scenario->name);
    rc_ledger_copy_history(result, stage->host.ledger);
    return result;
}

rc_result *rc_stage_examine(const rc_stage *stage, bool hung)
{
    rc_result *result = rc_stage_history(stage);
    result->about = rc_strdup_maybe(stage->options.scenario->about);
    result->source = rc_strdup_maybe(stage->options.scenario->source);
    result->used_redirect = stage->used_second_socket;
    result->port_taken = stage->met_taken_port;
    rc_injector_examine(stage->injector, result, stage->earlier);
    rc_ledger_list_survivors(result, stage->host.ledger, &stage->allow, hung, rc_injector_bars,
                             stage->injector);
    rc_stage_add_checkpointed(stage, result);
    if (stage->earlier)
        carry_over(result, stage->earlier);
    return result;
}

void rc_stage_judge(const rc_stage *stage, rc_result *result, const rc_criteria *more)
{
    const rc_scenario *scenario = stage->options.scenario;
    rc_criteria criteria = more ? *more : (rc_criteria){0};
    criteria.allowances = &stage->allow;
    criteria.expect[0] = scenario->expect;
    criteria.known_failure = scenario->known_failure;
    criteria.best_effort = criteria.best_effort || scenario->best_effort;
    rc_judge(result, &criteria);
}

static void note_open_port(void *found, const rc_held *held)
{
    if (!held->closed && strcmp(held->label->service, RC_ENGINE_SERVICE) != 0)
        *(bool *)found = true;
}

bool rc_stage_is_stalled(rc_stage *stage)
{
    const rc_signaller *program = &stage->options.program;
    bool connected = false;
    rc_server_each_held(stage->server, note_open_port, &connected);
    return rc_ledger_is_stalled(stage->host.ledger, program->is_idle(program->arg), connected);
}
