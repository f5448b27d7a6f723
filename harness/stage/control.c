/* The control API: the routes under /_reapcheck/. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "report/report.h"
#include "stage/internal.h"

#define DEFAULT_TIMEOUT_MS 10000

typedef struct control_request {
    rc_stage *stage;
    rc_conn *conn;
    rc_request request;
    const char *name; /* what a route's `*` stood for */
    rc_await *await;
    unsigned kinds; /* what a checkpoint judges besides sockets */
    bool looked;    /* a checkpoint has had its first look */
} control_request;

/* Takes `body` over, and frees the request. */
static void answer(control_request *control, int status, cJSON *body)
{
    rc_conn_reply_json(control->conn, status, body);
    rc_request_free(&control->request);
    free(control);
}

static void answer_with(control_request *control, const char *key, cJSON *value)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddItemToObject(body, key, value);
    answer(control, 200, body);
}

static void refuse(control_request *control, int status, const char *message)
{
    cJSON *body = cJSON_CreateObject();
    rc_json_add_text(body, "message", message);
    answer(control, status, body);
}

/* Reads a body of the form {KEY: string or list of strings}, and has `use` act on the strings. */
static bool use_strings(const control_request *control, const char *key,
                        bool (*use)(rc_stage *stage, const rc_vec *strings, rc_error *error),
                        rc_error *error)
{
    const rc_field fields[] = {{key, RC_JSON_STRING | RC_JSON_STRINGS, true}, {NULL, 0, false}};
    const rc_buf *body = &control->request.body;
    rc_doc *doc = rc_doc_parse("the request's body", rc_buf_text(body), body->length, error);
    bool good = doc && rc_doc_check(doc, rc_doc_root(doc), fields, error);
    if (good) {
        const cJSON *value = rc_json_get(rc_doc_root(doc), key);
        rc_vec strings = {0};
        for (const cJSON *item = cJSON_IsArray(value) ? value->child : value; item;
             item = item->next)
            rc_vec_push(&strings, item->valuestring);
        good = use(control->stage, &strings, error);
        rc_vec_free(&strings, NULL);
    }
    rc_doc_free(doc);
    return good;
}

static void list_rules(control_request *control)
{
    answer_with(control, "rules", rc_injector_rules_json(control->stage->injector));
}

static void add_rules(control_request *control)
{
    rc_error error;
    if (use_strings(control, "rules", rc_stage_add_rules, &error))
        list_rules(control);
    else
        refuse(control, 400, error.text);
}

static void clear_rules(control_request *control)
{
    rc_injector_clear_rules(control->stage->injector);
    list_rules(control);
}

static bool allow_each(rc_stage *stage, const rc_vec *allowances, rc_error *error)
{
    RC_EACH (i, const char *, allowance, allowances) {
        if (!rc_allow_check(allowance, error))
            return false;
    }
    RC_EACH (i, const char *, allowance, allowances)
        rc_stage_allow(stage, allowance, error);
    return true;
}

static void allow(control_request *control)
{
    rc_error error;
    if (use_strings(control, "allow", allow_each, &error))
        answer(control, 200, cJSON_CreateObject());
    else
        refuse(control, 400, error.text);
}

static void raise_event(control_request *control)
{
    rc_ledger_note(control->stage->host.ledger,
                   (rc_note){RC_NOTE_TEST_RAISED_EVENT, .subject = control->name});
    rc_injector_raise(control->stage->injector, control->name);
    answer(control, 200, cJSON_CreateObject());
}

static void on_awaited(void *arg, bool happened)
{
    control_request *control = arg;
    if (happened)
        answer(control, 200, cJSON_CreateObject());
    else
        refuse(control, 408,
               control->name ? "the event was not raised in time"
                             : "the calls were not parked in time");
}

static void on_waiter_left(void *arg)
{
    control_request *control = arg;
    rc_await_cancel(control->await);
    on_awaited(control, false);
}

static void await(control_request *control, rc_awaited *awaited)
{
    static const rc_conn_events events = {.left = on_waiter_left};
    const char *timeout = rc_request_param(&control->request, "timeout");
    awaited->timeout_ms = DEFAULT_TIMEOUT_MS;
    if (timeout && !rc_parse_duration(&awaited->timeout_ms, timeout)) {
        refuse(control, 400, "\"timeout\" must be a time such as 200ms or 2s");
        return;
    }
    control->await = rc_injector_await(control->stage->injector, awaited, on_awaited, control);
    rc_conn_watch(control->conn, &events, control);
}

static void await_event(control_request *control)
{
    await(control, &(rc_awaited){.event = control->name});
}

static void await_parked(control_request *control)
{
    const char *call = rc_request_param(&control->request, "call");
    const char *count_text = rc_request_param(&control->request, "count");
    rc_awaited awaited = {0};
    rc_error error;
    uint64_t count = 1;
    if (!rc_call_mask_parse(&awaited.calls, call ? call : "*", &error)) {
        refuse(control, 400, error.text);
    } else if (count_text && (!rc_parse_number(&count, count_text, INT32_MAX) || count == 0)) {
        refuse(control, 400, "\"count\" must be a whole number from 1");
    } else {
        awaited.count = (unsigned)count;
        await(control, &awaited);
    }
}

/* One field of a result's report. It frees the result. */
static cJSON *take_field(rc_result *result, const char *key)
{
    cJSON *run = rc_report_run(result);
    cJSON *field = cJSON_DetachItemFromObject(run, key);
    cJSON_Delete(run);
    rc_result_free(result);
    return field;
}

static void give_trace(control_request *control)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddItemToObject(body, "trace", take_field(rc_stage_history(control->stage), "trace"));
    cJSON_AddNumberToObject(body, "trace_dropped",
                            (double)control->stage->host.ledger->trace.dropped);
    answer(control, 200, body);
}

static void take_checkpoint(void *arg)
{
    control_request *control = arg;
    rc_result *held = rc_stage_held_sockets(control->stage);
    const bool any = held->survivors.count > 0;
    /* A close may be on its way, as in a child between its fork and its exec. */
    if (any && !control->looked && control->stage->engine) {
        control->looked = true;
        rc_result_free(held);
        rc_stage_await_idle(control->stage, take_checkpoint, control);
        return;
    }
    /* A program that did not wait for the answer may have closed its sockets by exiting. */
    if (rc_conn_has_left(control->conn) && !any)
        rc_ledger_note(control->stage->host.ledger, RC_NOTE(CHECKPOINT_VOID));
    else
        rc_stage_checkpoint(control->stage, held);
    cJSON *body = cJSON_CreateObject();
    cJSON_AddItemToObject(body, "sockets", take_field(held, "leaks"));
    if (control->kinds)
        cJSON_AddItemToObject(
            body, "leaks",
            take_field(rc_stage_checkpoint_kinds(control->stage, control->kinds), "leaks"));
    answer(control, 200, body);
}

static void checkpoint(control_request *control)
{
    rc_error error;
    RC_EACH (i, const rc_pair *, pair, &control->request.query) {
        if (!rc_checkpoint_kinds_parse(&control->kinds, pair->value, &error)) {
            refuse(control, 400, error.text);
            return;
        }
    }
    rc_stage_drain(control->stage, false, take_checkpoint, control);
}

static void give_verdict(void *arg)
{
    control_request *control = arg;
    rc_buf text = RC_BUF(16 * RC_MIB);
    rc_result *result = rc_stage_examine(control->stage, false);
    rc_stage_judge(control->stage, result, NULL);
    cJSON *run = rc_report_run(result);
    rc_result_free(result);
    rc_report_explain(&text, run, false);
    rc_json_add_text(run, "text", rc_buf_text(&text));
    rc_buf_free(&text);
    answer(control, 200, run);
}

static void verdict(control_request *control)
{
    rc_stage_drain(control->stage, strcmp(control->request.method, "POST") == 0, give_verdict,
                   control);
}

static void on_reset(void *arg)
{
    control_request *control = arg;
    if (control->stage->host.ledger->error)
        refuse(control, 500, control->stage->host.ledger->error);
    else
        answer(control, 200, cJSON_CreateObject());
}

static void reset(control_request *control)
{
    rc_stage_reset(control->stage, on_reset, control);
}

static const struct {
    const char *method;
    const char *path;
    const char *const *keys;
    void (*serve)(control_request *control);
} routes[] = {
    {"GET", "rules", NULL, list_rules},
    {"POST", "rules", NULL, add_rules},
    {"DELETE", "rules", NULL, clear_rules},
    {"POST", "allow", NULL, allow},
    {"POST", "events/*", NULL, raise_event},
    {"GET", "events/*", (const char *const[]){"timeout", NULL}, await_event},
    {"GET", "parked", (const char *const[]){"call", "count", "timeout", NULL}, await_parked},
    {"GET", "trace", NULL, give_trace},
    {"GET", "checkpoint", (const char *const[]){"check", NULL}, checkpoint},
    {"POST", "checkpoint", (const char *const[]){"check", NULL}, checkpoint},
    {"GET", "verdict", NULL, verdict},
    {"POST", "verdict", NULL, verdict},
    {"POST", "reset", NULL, reset},
};

static bool check_keys(const rc_request *request, const char *const *keys, rc_error *error)
{
    RC_EACH (i, const rc_pair *, pair, &request->query) {
        if (!keys)
            return rc_fail(error, "this route takes no parameter, so not \"%.80s\"", pair->name);
        const char *nearest = rc_nearest(pair->name, keys);
        if (strcmp(nearest, pair->name) != 0)
            return rc_fail(error, "unknown parameter \"%.80s\"; did you mean \"%s\"?", pair->name,
                           nearest);
    }
    return true;
}

/* An event that no rule could name would open nothing. */
static bool check_event(const char *name, rc_error *error)
{
    if (!name)
        return true;
    const char *bare = rc_starts_with(name, "event:") ? name + strlen("event:") : name;
    bool good = *bare != '\0';
    for (const char *at = bare; *at; at++)
        good = good && (isalnum((unsigned char)*at) || strchr("_-.*", *at) || (*at & 0x80));
    return good ||
           rc_fail(error, "\"%.80s\" cannot be an event's name: use letters, digits, _, - and .",
                   name);
}

void rc_control_serve(rc_stage *stage, rc_conn *conn, rc_request *request)
{
    control_request *control = rc_alloc(sizeof *control);
    *control = (control_request){.stage = stage, .conn = conn, .request = *request};
    const char *path = strstr(request->path, RC_CONTROL_PREFIX) + strlen(RC_CONTROL_PREFIX);
    const char *paths[RC_COUNT(routes) + 1] = {NULL};
    int status = 404;
    rc_error error;
    for (size_t i = 0; i < RC_COUNT(routes); i++) {
        const size_t fixed = strcspn(paths[i] = routes[i].path, "*");
        const bool named = paths[i][fixed] == '*';
        if (strncmp(path, paths[i], fixed) != 0 || named != (path[fixed] != '\0'))
            continue;
        status = 405;
        if (strcmp(request->method, routes[i].method) != 0)
            continue;
        control->name = named ? path + fixed : NULL;
        if (check_keys(request, routes[i].keys, &error) && check_event(control->name, &error))
            routes[i].serve(control);
        else
            refuse(control, 400, error.text);
        return;
    }
    if (status == 404)
        rc_fail(&error, "unknown route \"%.80s\"; did you mean \"%s\"?", path,
                rc_nearest(path, paths));
    else
        rc_fail(&error, "the route \"%.80s\" does not take %s", path, request->method);
    refuse(control, status, error.text);
}
