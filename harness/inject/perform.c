/* What each step does. */
#include <signal.h>
#include <unistd.h>

#include "base/json.h"
#include "inject/injection.h"

#define DEFAULT_MESSAGE "fault injected by reapcheck"
#define JSON_TYPE "application/json"
#define LONGEST_POLL_MS 16

static cJSON *error_body(const rc_service *service, int status, const char *message)
{
    if (service && service->error_body)
        return service->error_body(message);
    cJSON *body = cJSON_CreateObject();
    if (status == 200) { /* a pull reports its error inside its progress */
        rc_json_add_text(cJSON_AddObjectToObject(body, "errorDetail"), "message", message);
        rc_json_add_text(body, "error", message);
    } else {
        rc_json_add_text(body, "message", message);
    }
    return body;
}

static void fail(rc_injection *injection, const rc_step *step)
{
    if (injection->call.route.type == RC_CALL_PORT_CONNECT) {
        rc_conn_close(rc_injection_take_client(injection), true);
        rc_injection_end(injection, RC_OUTCOME_FAILED, 0);
        return;
    }
    cJSON *body =
        error_body(injection->service, step->number, step->text ? step->text : DEFAULT_MESSAGE);
    rc_conn *conn = rc_injection_take_client(injection);
    if (!injection->service) /* whatever the framing of an answer that this replaces */
        rc_conn_chunk_above(conn, RC_ENGINE_CHUNKS_ABOVE);
    rc_conn_reply_json(conn, step->number, body);
    rc_injection_end(injection, RC_OUTCOME_FAILED, step->number);
}

/* A change that was not made is never given a status that says it was. */
static void truncate_reply(const rc_injection *injection, rc_conn *conn)
{
    static const char stub[] = "{\"message\":\"" DEFAULT_MESSAGE "\"}\n";
    const rc_call *call = &injection->call;
    const rc_buf *body = &call->answer.body;
    if (call->answer.status && !call->answer.is_stream) {
        const rc_reply_head head = rc_call_head(call);
        rc_conn_reply_truncated(conn, &head, body->data, body->length, body->length / 2);
        return;
    }
    const bool harmless = injection->served || rc_call_is(call->route.type, RC_READS);
    rc_conn_reply_truncated(conn, &(rc_reply_head){harmless ? 200 : 500, JSON_TYPE, NULL}, stub,
                            sizeof stub - 1, sizeof stub / 2);
}

static void drop(rc_injection *injection, rc_drop how)
{
    static const char garbage[] = "\x15\x03\x01\xfe\xff this is not HTTP\r\n\r\n";
    const rc_injector_host *host = &injection->injector->host;
    if (rc_injection_is_connected(injection)) {
        host->cut(host->arg, injection->entry->call.connection, how == RC_DROP_RESET);
        return;
    }
    rc_conn *conn = rc_injection_take_client(injection);
    if (how == RC_DROP_GARBAGE)
        rc_conn_write(conn, garbage, sizeof garbage - 1);
    if (how == RC_DROP_TRUNCATE && injection->call.route.type != RC_CALL_PORT_CONNECT)
        truncate_reply(injection, conn);
    else
        rc_conn_close(conn, how == RC_DROP_RESET);
    rc_injection_end(injection, RC_OUTCOME_DROPPED, 0);
}

static void hang(rc_injection *injection)
{
    rc_injection_keep(injection, rc_injection_take_client(injection), NULL);
    rc_injection_end(injection, RC_OUTCOME_HUNG, 0);
    rc_injection_park(injection);
}

static void abandon(rc_injection *injection)
{
    if (!rc_conn_has_left(injection->call.conn)) {
        rc_entry_amend(injection->step_entry, RC_NOTE(ABANDON_CLIENT_STAYED));
        return;
    }
    rc_entry_amend(injection->step_entry,
                   injection->served ? RC_NOTE(ABANDON_TOO_LATE) : RC_NOTE(ABANDON_CALL_LOST));
    rc_conn_close(rc_injection_take_client(injection), false);
    rc_injection_end(injection, RC_OUTCOME_ABANDONED, 0);
}

/* A program that sleeps on a request which we have yet to read is not done with the signal. */
static bool program_rests(const rc_injector_host *host)
{
    return host->program.is_idle(host->program.arg) && host->is_quiet(host->arg);
}

static void poll_program(void *arg)
{
    rc_injection *injection = arg;
    const rc_injector_host *host = &injection->injector->host;
    const uint64_t waited_ms = (rc_now_us() - injection->signalled_us) / 1000;
    if (program_rests(host))
        rc_injection_resume(injection, RC_NOTE(NONE));
    else if (waited_ms >= host->program.idle_wait_ms)
        rc_injection_resume(injection, RC_NOTE(SIGNAL_STILL_BUSY));
    else
        rc_timer_start(&injection->timer, host->loop,
                       waited_ms / 8 < LONGEST_POLL_MS ? 1 + waited_ms / 8 : LONGEST_POLL_MS,
                       poll_program, injection);
}

/* Real signals take turns, also those of different calls, or they would merge. */
static void send_signal(void *arg)
{
    static const int cancels[] = {
        [RC_CANCEL_INT] = SIGINT, [RC_CANCEL_TERM] = SIGTERM, [RC_CANCEL_HUP] = SIGHUP};
    rc_injection *injection = arg;
    rc_injector *injector = injection->injector;
    const rc_signaller *program = &injector->host.program;
    const rc_step *step = injection->step;
    const int number = step->type == RC_STEP_KILL ? SIGKILL : cancels[step->variant];
    const pid_t client = rc_call_client(&injection->call);
    injection->step_entry->step.at_caller = client > 0 && getpgid(client) == client;
    injection->pause = RC_SIGNALLING;
    if (injector->signalling && program->can_kill) {
        rc_timer_start(&injection->timer, injector->host.loop, 1, send_signal, injection);
    } else if (injector->draining || !program->signal(program->arg, number)) {
        rc_injection_resume(injection, RC_NOTE(SIGNAL_TOO_LATE));
    } else {
        injector->signalling = injection;
        injection->signalled_us = rc_now_us();
        rc_timer_yield(&injection->timer, injector->host.loop, poll_program, injection);
    }
}

static void on_changed(void *arg)
{
    rc_injection_resume(arg, RC_NOTE(NONE));
}

void rc_step_perform(rc_injection *injection, const rc_step *step)
{
    const rc_injector_host *host = &injection->injector->host;
    switch (step->type) {
    case RC_STEP_FAIL:
        fail(injection, step);
        break;
    case RC_STEP_DROP:
        drop(injection, (rc_drop)step->variant);
        break;
    case RC_STEP_HANG:
        hang(injection);
        break;
    case RC_STEP_APPLY:
        rc_injection_serve(injection, true);
        break;
    case RC_STEP_DELAY:
    case RC_STEP_WAIT:
        rc_gate_enter(injection);
        break;
    case RC_STEP_OPEN:
        rc_injector_raise(injection->injector, step->text);
        break;
    case RC_STEP_CANCEL:
    case RC_STEP_KILL:
        send_signal(injection);
        break;
    case RC_STEP_ABANDON:
        abandon(injection);
        break;
    case RC_STEP_CONTAINER:
        injection->pause = RC_CHANGING_CONTAINER;
        (*host->engine)
            ->ops->change_container(*host->engine, &injection->call,
                                    (rc_container_change)step->variant, step->number, on_changed,
                                    injection);
        break;
    case RC_STEP_PORTS:
    case RC_STEP_PATCH:
        rc_vec_push(&injection->edits, (void *)step);
        break;
    case RC_STEP_STREAM:
        injection->stream = step;
        break;
    case RC_STEP_OUTAGE:
        host->outage(host->arg, step->ms, step->variant != 0);
        break;
    case RC_STEP_BUILD:
        injection->call.failing_step = step->number ? step->number : RC_LAST_RUN;
        break;
    case RC_STEP_EXEC:
        injection->call.failing_exit = step->number;
        break;
    case RC_STEP_TYPE_COUNT:
        break;
    }
}
