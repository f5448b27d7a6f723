/* The steps that change an answer on its way to the client: `ports`, `patch` and `stream`. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "inject/injection.h"

/* A flood has an end, so that a client which keeps it all cannot take the machine's memory. */
#define FLOOD_BYTES ((uint64_t)1024 * RC_MIB)

enum {
    FRAME_HEAD = 8,
    FLOOD_FRAME = 32768,
    FRAMES_A_TURN = 8,
    FLOOD_LINE = 64,
};

static int second_port(const rc_injection *injection, const cJSON *container, int inner, int outer)
{
    const rc_injector_host *host = &injection->injector->host;
    const int port = host->second_port(host->arg, rc_json_string(container, "Id", ""), inner);
    return port && port != outer ? port : outer % 65535 + 1;
}

static void split_bindings(const rc_injection *injection, const cJSON *container, cJSON *bindings)
{
    const char *first = rc_json_string(cJSON_GetArrayItem(bindings, 0), "HostPort", NULL);
    if (!first)
        return;
    const int outer = (int)strtol(first, NULL, 10);
    while (cJSON_GetArraySize(bindings) > 1)
        cJSON_DeleteItemFromArray(bindings, 1);
    cJSON *second = rc_json_append_object(bindings);
    cJSON_AddStringToObject(second, "HostIp", "::");
    rc_json_add_format(
        second, "HostPort", "%d",
        second_port(injection, container, (int)strtol(bindings->string, NULL, 10), outer));
}

static void edit_inspected(const rc_injection *injection, cJSON *container, rc_ports how)
{
    cJSON *settings = cJSON_GetObjectItem(container, "NetworkSettings");
    cJSON *ports = cJSON_GetObjectItem(settings, "Ports");
    if (!cJSON_IsObject(ports))
        return;
    cJSON *edited = cJSON_CreateObject();
    for (cJSON *port = ports->child; port && how != RC_PORTS_NONE; port = port->next) {
        if (how == RC_PORTS_SPLIT)
            split_bindings(injection, container, port);
        cJSON_AddItemToObject(edited, port->string,
                              how == RC_PORTS_NULL ? cJSON_CreateNull()
                                                   : cJSON_Duplicate(port, true));
    }
    rc_json_set(settings, "Ports", edited);
}

static void edit_listed(const rc_injection *injection, cJSON *container, rc_ports how)
{
    cJSON *edited = cJSON_CreateArray();
    RC_JSON_EACH (port, rc_json_get(container, "Ports")) {
        const int outer = rc_json_int(port, "PublicPort", 0);
        if (how == RC_PORTS_NONE || strchr(rc_json_string(port, "IP", ""), ':'))
            continue;
        cJSON *copy = cJSON_Duplicate(port, true);
        cJSON_AddItemToArray(edited, copy);
        if (how == RC_PORTS_NULL) {
            cJSON_DeleteItemFromObject(copy, "IP");
            cJSON_DeleteItemFromObject(copy, "PublicPort");
        } else if (outer) {
            const int inner = rc_json_int(port, "PrivatePort", 0);
            copy = cJSON_Duplicate(port, true);
            rc_json_set(copy, "IP", cJSON_CreateString("::"));
            rc_json_set(copy, "PublicPort",
                        cJSON_CreateNumber(second_port(injection, container, inner, outer)));
            cJSON_AddItemToArray(edited, copy);
        }
    }
    rc_json_set(container, "Ports", edited);
}

static void edit_reply(rc_injection *injection)
{
    rc_buf *body = &injection->call.answer.body;
    cJSON *json = rc_json_parse(rc_buf_text(body), body->length);
    cJSON *container;
    if (!json)
        return;
    RC_EACH (i, const rc_step *, step, &injection->edits) {
        if (step->type == RC_STEP_PATCH) {
            json = injection->service ? injection->service->patch(json, step->patch)
                                      : rc_json_merge_patch(json, step->patch);
        } else if (cJSON_IsArray(json)) {
            cJSON_ArrayForEach (container, json)
                edit_listed(injection, container, (rc_ports)step->variant);
        } else {
            edit_inspected(injection, json, (rc_ports)step->variant);
        }
    }
    char *text = rc_json_print(json, false);
    rc_buf_clear(body);
    rc_buf_printf(body, "%s\n", text);
    free(text);
    cJSON_Delete(json);
}

/* Fills in a frame of standard output. */
static void make_frame(char *frame, size_t size)
{
    const size_t length = size - FRAME_HEAD;
    const unsigned char head[FRAME_HEAD] = {
        1, 0, 0, 0, 0, 0, (unsigned char)(length >> 8), (unsigned char)length};
    memcpy(frame, head, sizeof head);
    memset(frame + FRAME_HEAD, 'x', length);
    for (size_t at = FRAME_HEAD + FLOOD_LINE - 1; at < size; at += FLOOD_LINE)
        frame[at] = '\n';
}

static void flood(void *arg)
{
    rc_injection *injection = arg;
    char frame[FRAME_HEAD + FLOOD_FRAME];
    make_frame(frame, sizeof frame);
    for (int i = 0; i < FRAMES_A_TURN && injection->flooded < FLOOD_BYTES; i++) {
        if (rc_conn_congested(injection->kept))
            return;
        rc_conn_write(injection->kept, frame, sizeof frame);
        injection->flooded += FLOOD_FRAME;
    }
    if (injection->flooded < FLOOD_BYTES)
        rc_timer_yield(&injection->flood_timer, injection->injector->host.loop, flood, injection);
    else
        rc_injection_close_kept(injection);
}

/* Takes the client, and sends it the stream's head and nothing of the service's output. */
static rc_conn *begin_own_stream(rc_injection *injection)
{
    const rc_reply_head head = rc_call_head(&injection->call);
    rc_conn *conn = rc_injection_take_client(injection);
    rc_conn_begin(conn, &head, injection->call.answer.framing == RC_HIJACKED);
    return conn;
}

static void break_stream(rc_injection *injection)
{
    static const rc_conn_events flooding = {.drained = flood, .left = rc_injection_close_kept};
    rc_call *call = &injection->call;
    if (injection->stream->variant == RC_STREAM_OPEN) {
        call->kept_open = true;
        rc_call_release(call);
        if (call->finished)
            rc_injection_keep(injection, rc_injection_take_client(injection), NULL);
    } else if (injection->stream->variant == RC_STREAM_CUT) {
        char frame[FRAME_HEAD + FLOOD_LINE];
        rc_conn *conn = begin_own_stream(injection);
        make_frame(frame, sizeof frame);
        if (!injection->stream->on_events)
            rc_conn_write(conn, frame, sizeof frame / 2);
        rc_conn_close(conn, false);
        rc_injection_end(injection, RC_OUTCOME_DROPPED, call->answer.status);
    } else {
        rc_injection_keep(injection, begin_own_stream(injection), &flooding);
        flood(injection);
    }
}

void rc_injection_deliver(rc_injection *injection)
{
    const rc_answer *answer = &injection->call.answer;
    if (answer->is_stream)
        injection->entry->call.status = answer->status;
    if (answer->is_stream && injection->stream) {
        break_stream(injection);
        return;
    }
    if (!answer->is_stream && answer->status / 100 == 2 && injection->edits.count > 0)
        edit_reply(injection);
    rc_call_release(&injection->call);
}
