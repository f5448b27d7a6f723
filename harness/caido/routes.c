/* Caido's HTTP routes, and Caido as an rc_service. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/graphql.h"
#include "caido/instance.h"

/* The body of a POST to /graphql. */
typedef struct query {
    cJSON *json;
    rc_gql_document *document;
    const rc_gql_node *operation;
} query;

typedef struct caller {
    rc_caido *caido;
    bool authorized;
    bool refused;
} caller;

static cJSON *error_body(const char *message)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddNullToObject(body, "data");
    cJSON *error = rc_json_append_object(cJSON_AddArrayToObject(body, "errors"));
    rc_json_add_text(error, "message", message);
    return body;
}

static bool is_route(const rc_request *request, const char *method, const char *path)
{
    return strcmp(request->method, method) == 0 && strcmp(request->path, path) == 0;
}

static bool is_health(const rc_request *request)
{
    return is_route(request, "GET", "/health") || is_route(request, "HEAD", "/health");
}

/* Returns 0, or the status with which to refuse it. Release it either way. */
static int read_query(query *q, const rc_request *request, rc_error *error)
{
    *q = (query){.json = rc_json_parse(rc_buf_text(&request->body), request->body.length)};
    const char *text = rc_json_string(q->json, "query", NULL);
    if (!text) {
        rc_fail(error, "the body must be a JSON object with a string under \"query\"");
        return 400;
    }
    q->document = rc_gql_parse(text, strlen(text), error);
    if (q->document)
        q->operation =
            rc_gql_operation(q->document, rc_json_string(q->json, "operationName", NULL), error);
    return q->operation ? 0 : 200;
}

static void release_query(query *q)
{
    rc_gql_free(q->document);
    cJSON_Delete(q->json);
}

/* The first root field that is a call of its own. `budget` bounds fragments that form a cycle. */
static rc_call_type first_call(const query *q, const rc_gql_node *parent, int *budget)
{
    RC_EACH (i, const rc_gql_node *, node, &parent->selections) {
        const rc_gql_node *target = rc_gql_follow(q->document, node);
        rc_call_type type = RC_CALL_CAIDO_OTHER;
        if (node->type == RC_GQL_FIELD) {
            type = rc_caido_field_call(node->name);
        } else if (target && *budget > 0) {
            --*budget;
            type = first_call(q, target, budget);
        }
        if (type != RC_CALL_CAIDO_OTHER)
            return type;
    }
    return RC_CALL_CAIDO_OTHER;
}

rc_call_type rc_caido_classify(const rc_request *request)
{
    if (is_health(request))
        return RC_CALL_CAIDO_HEALTH;
    if (!is_route(request, "POST", "/graphql"))
        return RC_CALL_CAIDO_OTHER;
    query q;
    rc_error ignored;
    int budget = RC_GQL_MAX_DEPTH;
    rc_call_type type = read_query(&q, request, &ignored) == 0
                            ? first_call(&q, q.operation, &budget)
                            : RC_CALL_CAIDO_OTHER;
    release_query(&q);
    return type;
}

/* Takes `what` over. */
static rc_caido_reply lacking(char *what)
{
    char *message = rc_format("the fake Caido lacks %s", what);
    rc_caido_reply reply = {.status = 501, .body = error_body(message), .lacking = what};
    free(message);
    return reply;
}

static cJSON *resolve(void *arg, const char *field, const cJSON *arguments, rc_error *error)
{
    caller *who = arg;
    if (who->authorized || rc_caido_field_call(field) == RC_CALL_CAIDO_LOGIN)
        return rc_caido_resolve(who->caido, field, arguments, error);
    who->refused = true;
    rc_fail(error, "Operation error: the token is missing or invalid");
    return NULL;
}

static void add_token_error(cJSON *body)
{
    cJSON *error = cJSON_GetObjectItemCaseSensitive(body, "errors")->child;
    cJSON *detail = cJSON_AddObjectToObject(cJSON_AddObjectToObject(error, "extensions"), "CAIDO");
    cJSON_AddStringToObject(detail, "code", "AUTHORIZATION");
    cJSON_AddStringToObject(detail, "reason", "INVALID_TOKEN");
}

static rc_caido_reply run_query(const query *q, caller *who)
{
    rc_error error;
    rc_gql_validity validity = rc_gql_validate(q->document, q->operation, &error);
    if (validity == RC_GQL_LACKING)
        return lacking(rc_strdup(error.text));
    rc_gql_execution execution = {q->document, q->operation, rc_json_get(q->json, "variables"),
                                  resolve, who};
    cJSON *data = validity == RC_GQL_VALID ? rc_gql_execute(&execution, &error) : NULL;
    cJSON *body = data ? cJSON_CreateObject() : error_body(error.text);
    if (data)
        rc_json_set(body, "data", data);
    if (who->refused)
        add_token_error(body);
    return (rc_caido_reply){.status = 200, .body = body};
}

static rc_caido_reply answer_graphql(rc_caido *caido, const rc_request *request)
{
    const char *authorization = rc_headers_get(&request->headers, "Authorization");
    caller who = {.caido = caido, .authorized = rc_caido_authorized(caido, authorization)};
    query q;
    rc_error error;
    int refusal = read_query(&q, request, &error);
    rc_caido_reply reply = refusal
                               ? (rc_caido_reply){.status = refusal, .body = error_body(error.text)}
                               : run_query(&q, &who);
    release_query(&q);
    return reply;
}

static rc_caido_reply answer_health(void)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "name", "caido");
    cJSON_AddStringToObject(body, "version", RC_CAIDO_VERSION);
    cJSON_AddTrueToObject(body, "ready");
    return (rc_caido_reply){.status = 200, .body = body};
}

rc_caido_reply rc_caido_answer(rc_caido *caido, const rc_request *request)
{
    if (is_health(request))
        return answer_health();
    if (is_route(request, "POST", "/graphql"))
        return answer_graphql(caido, request);
    return lacking(rc_format("%s %s", request->method, request->path));
}

static void *open_caido(const rc_service_site *site)
{
    return rc_caido_new(site->host->ledger);
}

static void serve(void *caido, rc_call *call)
{
    rc_caido_reply reply = rc_caido_answer(caido, rc_call_request(call));
    if (reply.lacking)
        rc_call_unsupported(call, reply.lacking);
    rc_call_reply_json(call, reply.status, reply.body);
    free(reply.lacking);
}

const rc_service rc_caido_service = {
    .open = open_caido,
    .close = rc_caido_free,
    .serve = serve,
    .error_body = error_body,
    .patch = rc_json_overlay, /* GraphQL gives null for a field, and never leaves it out */
};
