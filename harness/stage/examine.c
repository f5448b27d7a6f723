/* Checkpoints, and the stage's part of a result. */
#include <inttypes.h>
#include <stdio.h>

#include "ledger/execs.h"
#include "result/judge.h"
#include "stage/internal.h"

typedef struct socket_search {
    rc_stage *stage;
    rc_result *held;
} socket_search;

static void add_held(void *arg, const rc_conn_label *label, bool closed)
{
    const socket_search *search = arg;
    char id[24];
    /* It was last used before a reset, which wiped it with the rest. */
    if (label->last_seq && label->last_seq <= search->stage->seq_at_reset) {
        search->stage->excused_socket = true;
        return;
    }
    snprintf(id, sizeof id, "%" PRIu64, label->number);
    rc_survivor socket = {RC_RESOURCE_SOCKET, .id = id, .name = label->service,
                          .peer_closed = closed, .made_seq = label->first_seq};
    if (label->first_seq)
        socket.made_by = rc_call_named(label->first_call);
    rc_result_add_survivor(search->held, &socket);
}

rc_result *rc_stage_held_sockets(rc_stage *stage)
{
    socket_search search = {stage, rc_result_new("")};
    stage->excused_socket = false;
    rc_server_each_held(stage->server, add_held, &search);
    return search.held;
}

void rc_stage_checkpoint(rc_stage *stage, const rc_result *held)
{
    const rc_vec *found = &stage->checkpoints->survivors;
    RC_EACH (i, const rc_survivor *, socket, &held->survivors) {
        rc_survivor *known = rc_map_get(&stage->checkpointed, socket->id);
        if (known) {
            known->peer_closed = socket->peer_closed;
        } else {
            rc_result_add_survivor(stage->checkpoints, socket);
            rc_map_put(&stage->checkpointed, socket->id, found->items[found->count - 1]);
        }
    }
    if (!stage->program_ended)
        stage->sockets_checked = !(stage->options.remembers && stage->excused_socket);
    rc_ledger_checkpoint_execs(stage->host.ledger);
    rc_ledger_note(stage->host.ledger,
                   (rc_note){RC_NOTE_CHECKPOINT, .number = held->survivors.count});
}

void rc_stage_examine_sockets(rc_stage *stage, rc_result *result)
{
    rc_result *held = rc_stage_held_sockets(stage);
    RC_EACH (i, const rc_survivor *, socket, &held->survivors) {
        if (!rc_map_get(&stage->checkpointed, socket->id))
            rc_result_add_survivor(result, socket);
    }
    result->checked[RC_RESOURCE_SOCKET] = true;
    rc_result_free(held);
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
    result->port_taken = stage->met_taken_port;
    rc_injector_examine(stage->injector, result, stage->earlier);
    rc_ledger_list_survivors(result, stage->host.ledger, &stage->allow, hung, rc_injector_bars,
                             stage->injector);
    add_survivors(result, stage->checkpoints);
    result->checked[RC_RESOURCE_SOCKET] = stage->sockets_checked;
    if (stage->earlier)
        carry_over(result, stage->earlier);
    return result;
}

void rc_stage_judge(const rc_stage *stage, rc_result *result, const cJSON *expect, bool best_effort)
{
    const rc_scenario *scenario = stage->options.scenario;
    rc_judge(result, &(rc_criteria){&stage->allow,
                                    {scenario->expect, expect},
                                    best_effort || scenario->best_effort});
}
