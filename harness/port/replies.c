/* A port that answers HTTP requests from a world, and one that says nothing. */
#include <stdlib.h>
#include <string.h>

#include "port/port.h"
#include "port/script.h"
#include "scenario/names.h"
#include "scenario/ports.h"

typedef struct replier {
    const rc_service_site *site;
    rc_script script;
} replier;

static void *open_replier(const rc_service_site *site)
{
    replier *self = rc_alloc(sizeof *self);
    self->site = site;
    rc_script_init(&self->script, rc_json_get(site->entry, "http"), "method", "path");
    return self;
}

static void close_replier(void *state)
{
    rc_script_free(&((replier *)state)->script);
    free(state);
}

static bool fits(const cJSON *reply, const void *arg)
{
    const rc_request *request = arg;
    return rc_glob(rc_json_string(reply, "method", "*"), request->method) &&
           rc_glob(rc_json_string(reply, "path", "*"), request->path);
}

static void answer(rc_call *call, const cJSON *reply)
{
    const cJSON *headers = rc_json_get(reply, "headers");
    const cJSON *json = rc_json_get(reply, "json");
    const bool add_type = json && !cJSON_GetObjectItem(headers, "Content-Type");
    rc_buf body = RC_BUF(SIZE_MAX / 2);
    RC_JSON_EACH (header, headers)
        rc_call_header(call, header->string, header->valuestring);
    rc_put_bytes(&body, rc_json_get(reply, "body"));
    if (json) {
        char *text = rc_json_print(json, false);
        rc_buf_puts(&body, text);
        free(text);
    }
    rc_call_reply(call, rc_json_int(reply, "status", 200), add_type ? "application/json" : NULL,
                  rc_buf_text(&body), body.length);
    rc_buf_free(&body);
}

static void serve(void *state, rc_call *call)
{
    replier *self = state;
    const rc_request *request = rc_call_request(call);
    const cJSON *reply = rc_script_next(&self->script, fits, request);
    if (reply) {
        answer(call, reply);
    } else if (cJSON_IsNumber(self->script.replies)) {
        rc_call_reply_json(call, self->script.replies->valueint, cJSON_CreateObject());
    } else {
        cJSON *body = cJSON_CreateObject();
        cJSON_AddStringToObject(body, "message", "reapcheck's world has no reply to this request");
        if (self->site->request_missed)
            self->site->request_missed(self->site, request);
        rc_call_reply_json(call, 404, body);
    }
}

const rc_service rc_replies_service = {
    .open = open_replier, .close = close_replier, .serve = serve};

static void say_nothing(void *state, rc_conn *conn)
{
    (void)state;
    rc_conn_discard(conn);
}

const rc_service rc_silent_service = {.connect = say_nothing};
