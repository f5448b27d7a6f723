/* What each step does. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/caido.h"
#include "inject/passage.h"

#define DEFAULT_MESSAGE "fault injected by reapcheck"
#define JSON_TYPE "application/json"

enum {
    LONGEST_LOOK_MS = 16
};

static cJSON *error_body(rc_kind kind, int status, const char *message)
{
    if (rc_kind_has(kind, RC_CAIDO))
        return rc_caido_error(message);
    cJSON *body = cJSON_CreateObject();
    if (status == 200) { /* a pull reports its error inside its progress */
        rc_json_add_text(cJSON_AddObjectToObject(body, "errorDetail"), "message", message);
        rc_json_add_text(body, "error", message);
    } else {
        rc_json_add_text(body, "message", message);
    }
    return body;
}

static void fail(rc_passage *passage, const rc_step *step)
{
    cJSON *body = error_body(passage->call.route.kind, step->number,
                             step->text ? step->text : DEFAULT_MESSAGE);
    char *json = cJSON_PrintUnformatted(body);
    char *line = rc_format("%s\n", json ? json : "{}");
    rc_conn_reply(rc_passage_take_client(passage), &(rc_reply_head){step->number, JSON_TYPE, NULL},
                  line, strlen(line));
    free(line);
    cJSON_free(json);
    cJSON_Delete(body);
    rc_passage_end(passage, RC_OUTCOME_FAILED, step->number);
}

/* A change that was not made is never given a status that says it was. */
static void truncate_reply(const rc_passage *passage, rc_conn *conn)
{
    static const char stub[] = "{\"message\":\"" DEFAULT_MESSAGE "\"}\n";
    const rc_call *call = &passage->call;
    const rc_buf *body = &call->answer.body;
    if (call->answer.status && !call->answer.is_stream) {
        const rc_reply_head head = rc_call_head(call);
        rc_conn_reply_truncated(conn, &head, body->data, body->length, body->length / 2);
        return;
    }
    const bool harmless = passage->served || rc_kind_has(call->route.kind, RC_READS);
    rc_conn_reply_truncated(conn, &(rc_reply_head){harmless ? 200 : 500, JSON_TYPE, NULL}, stub,
                            sizeof stub - 1, sizeof stub / 2);
}

static void drop(rc_passage *passage, rc_drop how)
{
    static const char garbage[] = "\x15\x03\x01\xfe\xff this is not HTTP\r\n\r\n";
    rc_conn *conn = rc_passage_take_client(passage);
    if (how == RC_DROP_GARBAGE)
        rc_conn_write(conn, garbage, sizeof garbage - 1);
    if (how == RC_DROP_TRUNCATE)
        truncate_reply(passage, conn);
    else
        rc_conn_close(conn, how == RC_DROP_RESET);
    rc_passage_end(passage, RC_OUTCOME_DROPPED, 0);
}

static void hang(rc_passage *passage)
{
    rc_passage_keep(passage, rc_passage_take_client(passage), NULL);
    rc_passage_end(passage, RC_OUTCOME_HUNG, 0);
    rc_passage_park(passage);
}

static void abandon(rc_passage *passage)
{
    if (!rc_conn_has_left(passage->call.conn)) {
        rc_entry_amend(passage->step_entry, "the client is still there, so the call goes on");
        return;
    }
    rc_entry_amend(passage->step_entry, passage->served
                                            ? "the client had hung up, after the effect"
                                            : "the client had hung up, so the call is lost");
    rc_conn_close(rc_passage_take_client(passage), false);
    rc_passage_end(passage, RC_OUTCOME_ABANDONED, 0);
}

static void look_at_program(void *arg)
{
    rc_passage *passage = arg;
    const rc_injector_host *host = &passage->injector->host;
    const uint64_t waited_ms = (rc_now_us() - passage->signalled_us) / 1000;
    if (host->program.has_settled(host->program.arg))
        rc_passage_resume(passage, NULL);
    else if (waited_ms >= host->program.settle_ms)
        rc_passage_resume(passage, "the program had not settled in time");
    else
        rc_timer_start(&passage->timer, host->loop,
                       waited_ms / 8 < LONGEST_LOOK_MS ? 1 + waited_ms / 8 : LONGEST_LOOK_MS,
                       look_at_program, passage);
}

/* Real signals take turns, also those of different calls, or they would merge. */
static void send_signal(void *arg)
{
    static const int cancels[] = {SIGINT, SIGTERM, SIGHUP};
    rc_passage *passage = arg;
    rc_injector *injector = passage->injector;
    const rc_signaller *program = &injector->host.program;
    const rc_step *step = passage->step;
    passage->pause = RC_SIGNALLING;
    if (injector->signalling && program->can_kill) {
        rc_timer_start(&passage->timer, injector->host.loop, 1, send_signal, passage);
    } else if (injector->hurried ||
               !program->signal(program->arg,
                                step->kind == RC_STEP_KILL ? SIGKILL : cancels[step->variant])) {
        rc_passage_resume(passage, "the program had ended");
    } else {
        injector->signalling = passage;
        passage->signalled_us = rc_now_us();
        rc_timer_yield(&passage->timer, injector->host.loop, look_at_program, passage);
    }
}

static void on_disturbed(void *arg)
{
    rc_passage_resume(arg, NULL);
}

void rc_step_perform(rc_passage *passage, const rc_step *step)
{
    const rc_injector_host *host = &passage->injector->host;
    switch (step->kind) {
    case RC_STEP_FAIL:
        fail(passage, step);
        break;
    case RC_STEP_DROP:
        drop(passage, (rc_drop)step->variant);
        break;
    case RC_STEP_HANG:
        hang(passage);
        break;
    case RC_STEP_APPLY:
        rc_passage_serve(passage, true);
        break;
    case RC_STEP_DELAY:
    case RC_STEP_WAIT:
        rc_gate_enter(passage);
        break;
    case RC_STEP_OPEN:
        rc_injector_raise(passage->injector, step->text);
        break;
    case RC_STEP_CANCEL:
    case RC_STEP_KILL:
        send_signal(passage);
        break;
    case RC_STEP_ABANDON:
        abandon(passage);
        break;
    case RC_STEP_CONTAINER:
        passage->pause = RC_DISTURBING;
        host->disturb(host->arg, &passage->call, (rc_mishap)step->variant, step->number,
                      on_disturbed, passage);
        break;
    case RC_STEP_PORTS:
    case RC_STEP_PATCH:
        rc_vec_push(&passage->edits, (void *)step);
        break;
    case RC_STEP_STREAM:
        passage->stream = step;
        break;
    case RC_STEP_OUTAGE:
        host->outage(host->arg, step->ms, step->variant != 0);
        break;
    case RC_STEP_KIND_COUNT:
        break;
    }
}
