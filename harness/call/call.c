#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "call/handling.h"

#define BUFFER_CONGESTED (64 * RC_KIB)

static void on_input(void *arg, const char *data, size_t length)
{
    const rc_call *call = arg;
    if (call->events && call->events->input)
        call->events->input(call->events_arg, data, length);
}

static void on_input_end(void *arg)
{
    const rc_call *call = arg;
    if (call->events && call->events->input_end)
        call->events->input_end(call->events_arg);
}

static void on_drained(void *arg)
{
    const rc_call *call = arg;
    if (call->events && call->events->drained && !rc_call_congested(call))
        call->events->drained(call->events_arg);
}

static void on_left(void *arg)
{
    const rc_call *call = arg;
    call->hooks->left(call->hooks_arg);
}

static void on_exhausted(void *arg)
{
    rc_call *call = arg;
    call->exhausted = true;
    if (!call->events || call->told_hangup)
        return;
    call->told_hangup = true;
    if (call->events->hangup)
        call->events->hangup(call->events_arg);
}

static void on_event_timer(void *arg)
{
    const rc_call *call = arg;
    if (call->exhausted)
        on_exhausted(arg);
    else
        on_drained(arg);
}

static void schedule_event(rc_call *call)
{
    if (call->events)
        rc_timer_start(&call->event_timer, call->loop, 0, on_event_timer, call);
}

void rc_call_init(rc_call *call, uv_loop_t *loop, rc_conn *conn, const rc_request *request,
                  rc_route route)
{
    static const rc_conn_events events = {on_input, on_input_end, on_drained, on_left,
                                          on_exhausted};
    *call = (rc_call){.loop = loop, .conn = conn, .request = *request, .route = route};
    call->answer.body = RC_BUF(SIZE_MAX / 2);
    call->client = rc_conn_client(conn);
    if (!rc_call_is(route.type, RC_CAIDO | RC_PORT))
        rc_conn_chunk_above(conn, RC_ENGINE_CHUNKS_ABOVE);
    rc_conn_watch(conn, &events, call);
}

void rc_call_destroy(rc_call *call)
{
    if (call->conn)
        rc_conn_close(call->conn, false);
    rc_timer_cancel(&call->event_timer);
    rc_request_free(&call->request);
    rc_vec_free(&call->headers, free);
    rc_buf_free(&call->answer.body);
    free(call->answer.type);
    free(call->route.target);
    free(call->container);
}

rc_call_type rc_call_type_of(const rc_call *call)
{
    return call->route.type;
}

const rc_request *rc_call_request(const rc_call *call)
{
    return &call->request;
}

const char *rc_call_target(const rc_call *call)
{
    return call->route.target ? call->route.target : "";
}

const char *rc_call_version(const rc_call *call)
{
    return call->route.version;
}

pid_t rc_call_client(const rc_call *call)
{
    return call->client;
}

uint64_t rc_call_seq(const rc_call *call)
{
    return call->seq;
}

const char *rc_call_container(const rc_call *call)
{
    return call->container;
}

void rc_call_set_container(rc_call *call, const char *id)
{
    char *copy = rc_strdup_maybe(id);
    free(call->container);
    call->container = copy;
}

int rc_call_failing_step(const rc_call *call)
{
    return call->failing_step;
}

int rc_call_failing_exit(const rc_call *call)
{
    return call->failing_exit;
}

void rc_call_unsupported(rc_call *call, const char *what)
{
    call->hooks->unsupported(call->hooks_arg, what);
}

void rc_call_header(rc_call *call, const char *name, const char *value)
{
    rc_pairs_add(&call->headers, name, value);
}

const void *rc_call_server(const rc_call *call)
{
    return call->server;
}

void rc_call_set_server(rc_call *call, const void *server)
{
    call->server = server;
}

void rc_call_set_chunked(rc_call *call, bool chunked)
{
    if (call->conn)
        rc_conn_chunk_above(call->conn, chunked ? 0 : SIZE_MAX);
}

rc_reply_head rc_call_head(const rc_call *call)
{
    return (rc_reply_head){call->answer.status, call->answer.type, &call->headers};
}

rc_conn *rc_call_take_conn(rc_call *call)
{
    rc_conn *conn = call->conn;
    call->conn = NULL;
    call->buffered = false;
    call->exhausted = true;
    schedule_event(call);
    return conn;
}

/* Ends, for the client, an answer that the service has finished. */
static void end_for_client(rc_call *call)
{
    if (!call->conn || call->buffered || (call->kept_open && call->answer.is_stream))
        return;
    if (call->answer.aborted)
        rc_conn_close(call->conn, false);
    else
        rc_conn_end(call->conn);
    call->conn = NULL;
}

/* The call may be gone afterwards. */
static void finish(rc_call *call)
{
    assert(!call->finished);
    call->finished = true;
    call->events = NULL;
    rc_timer_cancel(&call->event_timer);
    call->hooks->finished(call->hooks_arg);
}

void rc_call_reply(rc_call *call, int status, const char *type, const void *body, size_t length)
{
    assert(!call->finished && !call->answer.is_stream);
    call->answer.status = status;
    if (call->buffered) {
        call->answer.type = rc_strdup_maybe(type);
        rc_buf_add(&call->answer.body, body, length);
    } else if (call->conn) {
        rc_conn_reply(call->conn, &(rc_reply_head){status, type, &call->headers}, body, length);
        call->conn = NULL;
    }
    finish(call);
}

void rc_call_reply_json(rc_call *call, int status, cJSON *json)
{
    char *text = rc_json_print(json, false);
    cJSON_Delete(json);
    const size_t length = strlen(text);
    text[length] = '\n';
    rc_call_reply(call, status, "application/json", text, length + 1);
    free(text);
}

void rc_call_begin(rc_call *call, int status, const char *type, rc_framing framing)
{
    const bool again = call->answer.is_stream;
    assert(!call->finished && (!again || framing == RC_VERBATIM));
    call->answer.status = status;
    if (again)
        return;
    call->answer.is_stream = true;
    call->answer.framing = framing;
    if (call->buffered) {
        call->answer.type = rc_strdup_maybe(type);
    } else if (call->conn && framing != RC_VERBATIM) {
        rc_conn_begin(call->conn, &(rc_reply_head){status, type, &call->headers},
                      framing == RC_HIJACKED);
    }
    call->hooks->began(call->hooks_arg);
}

void rc_call_write(rc_call *call, const void *data, size_t length)
{
    assert(call->answer.is_stream && !call->finished);
    if (call->buffered)
        rc_buf_add(&call->answer.body, data, length);
    else if (call->conn)
        rc_conn_write(call->conn, data, length);
}

bool rc_call_congested(const rc_call *call)
{
    if (call->buffered)
        return call->answer.body.length >= BUFFER_CONGESTED;
    return call->conn && rc_conn_congested(call->conn);
}

void rc_call_end(rc_call *call)
{
    assert(call->answer.is_stream || call->answer.aborted);
    end_for_client(call);
    finish(call);
}

void rc_call_abort(rc_call *call)
{
    call->answer.aborted = true;
    rc_call_end(call);
}

rc_conn *rc_call_accept(rc_call *call)
{
    static const rc_conn_events none;
    rc_conn *conn = rc_call_take_conn(call);
    assert(call->route.type == RC_CALL_PORT_CONNECT && conn);
    rc_conn_watch(conn, &none, NULL);
    finish(call);
    return conn;
}

bool rc_call_is_held_back(const rc_call *call)
{
    return call->buffered;
}

void rc_call_release(rc_call *call)
{
    const rc_reply_head head = rc_call_head(call);
    rc_answer *answer = &call->answer;
    if (!call->buffered)
        return;
    assert(call->conn && (call->finished || answer->is_stream));
    call->buffered = false;
    if (answer->is_stream) {
        if (answer->framing != RC_VERBATIM)
            rc_conn_begin(call->conn, &head, answer->framing == RC_HIJACKED);
        rc_conn_write(call->conn, answer->body.data, answer->body.length);
        schedule_event(call);
    } else if (answer->status) {
        rc_conn_reply(call->conn, &head, answer->body.data, answer->body.length);
        call->conn = NULL;
    }
    rc_buf_free(&answer->body);
    if (call->finished)
        end_for_client(call);
}

void rc_call_watch(rc_call *call, const rc_call_events *events, void *arg)
{
    call->events = events;
    call->events_arg = arg;
    if (call->exhausted)
        schedule_event(call);
    rc_call_pause_input(call, call->input_paused);
}

void rc_call_pause_input(rc_call *call, bool paused)
{
    call->input_paused = paused;
    if (call->conn)
        rc_conn_want_input(call->conn, call->events && !paused);
}
