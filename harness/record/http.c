/* Reads a recorded connection as HTTP requests and their replies. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/doc.h"
#include "record/writer.h"
#include "result/secret.h"
#include "wire/http.h"

typedef struct side {
    rc_buf bytes;
    size_t at;
    bool cut;
} side;

typedef struct message {
    rc_request request; /* of a reply, only its headers and body */
    int status;
    bool whole;
} message;

static side side_of(const rc_seen_talk *talk, bool from_port)
{
    side all = {RC_ANY_LENGTH, .cut = talk->cut};
    RC_EACH (i, const rc_seen_turn *, turn, &talk->turns) {
        if (turn->from_port != from_port)
            continue;
        rc_buf_add(&all.bytes, rc_buf_text(&turn->bytes), turn->bytes.length);
        if (turn->bytes.overflowed) {
            all.cut = true;
            break;
        }
    }
    return all;
}

/* False if not even a head is left. */
static bool read_message(message *out, side *from, rc_http_side kind)
{
    rc_http *http = rc_http_new(kind);
    bool has_head = false;
    rc_http_step step;
    *out = (message){0};
    do {
        step =
            rc_http_feed(http, rc_buf_text(&from->bytes) + from->at, from->bytes.length - from->at);
        from->at += step.used;
        if (step.event == RC_HTTP_HEAD) {
            rc_http_head *head = rc_http_get_head(http);
            const bool asks = kind == RC_HTTP_REQUESTS;
            rc_request_init(&out->request, asks ? head->method : "", asks ? head->target : "");
            out->request.headers = head->headers;
            head->headers = (rc_vec){0};
            out->status = head->status;
            out->whole = !head->has_length && !head->chunked && !from->cut;
            has_head = true;
        } else if (step.event == RC_HTTP_BODY) {
            rc_buf_add(&out->request.body, step.body, step.body_length);
        }
    } while (step.event == RC_HTTP_HEAD || step.event == RC_HTTP_BODY);
    out->whole = out->whole || step.event == RC_HTTP_END;
    from->at = step.event == RC_HTTP_END ? from->at : from->bytes.length;
    rc_http_free(http);
    return has_head;
}

static void learn_secrets(rc_writer *writer, const rc_request *request)
{
    RC_EACH (i, const rc_pair *, header, &request->headers) {
        const char *value = header->value;
        if (!rc_names_secret(header->name, strlen(header->name)))
            continue;
        const size_t lead = strcspn(value, strcasestr(header->name, "cookie") ? "=" : " ");
        value += value[lead] ? lead + 1 : 0;
        char *secret = rc_strndup(value, strcspn(value, ";"));
        rc_secret_add(writer, secret);
        free(secret);
    }
    rc_secrets_find(writer, request->target);
    rc_secrets_find(writer, rc_buf_text(&request->body));
}

static bool is_noise(const rc_pair *header, bool is_json)
{
    static const char *const names[] = {
        "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Date",
        "Server",         "Last-Modified",     "Expires",    "Vary",       "X-Request-Id"};
    for (size_t i = 0; i < RC_COUNT(names); i++) {
        if (strcasecmp(header->name, names[i]) == 0)
            return true;
    }
    return !*header->name || strpbrk(header->name, "\r\n: \t") || strpbrk(header->value, "\r\n") ||
           !rc_is_text(header->name, strlen(header->name)) ||
           (is_json && strcasecmp(header->name, "Content-Type") == 0 &&
            strcmp(header->value, "application/json") == 0);
}

/* The body as JSON, if a world file can hold it that deep and nothing is lost. Otherwise NULL. */
static cJSON *as_json(const cJSON *body)
{
    if (!body || !cJSON_IsString(body))
        return NULL;
    char *wrapped = rc_format("[[[[[[[[%s]]]]]]]]", body->valuestring);
    rc_error ignored;
    rc_doc *doc = rc_doc_parse("", wrapped, strlen(wrapped), &ignored);
    cJSON *json = doc ? rc_json_parse(body->valuestring, strlen(body->valuestring)) : NULL;
    char *again = json ? rc_json_print(json, false) : NULL;
    char *bare = rc_strdup(body->valuestring);
    if (json)
        cJSON_Minify(bare);
    if (!again || !(cJSON_IsObject(json) || cJSON_IsArray(json)) || strcmp(again, bare) != 0) {
        cJSON_Delete(json);
        json = NULL;
    }
    free(bare);
    free(again);
    rc_doc_free(doc);
    free(wrapped);
    return json;
}

static void add_reply(rc_writer *writer, cJSON *replies, const rc_request *asked,
                      const message *answer)
{
    const rc_buf *bytes = &answer->request.body;
    cJSON *reply = rc_json_append_object(replies);
    cJSON *headers = cJSON_CreateObject();
    cJSON *body = bytes->length > 0 && bytes->length <= RC_RECORD_TEXT_MAX
                      ? rc_bytes_json(writer, bytes->data, bytes->length)
                      : NULL;
    cJSON *json = as_json(body);
    char *path = rc_glob_for(writer, asked->path, true);
    rc_json_add_text(reply, "method", asked->method);
    rc_json_add_text(reply, "path", path);
    free(path);
    if (answer->status != 200)
        cJSON_AddNumberToObject(reply, "status", answer->status);
    RC_EACH (i, const rc_pair *, header, &answer->request.headers) {
        char *value = rc_masked(writer, header->value);
        if (!is_noise(header, json != NULL) && !cJSON_GetObjectItem(headers, header->name))
            rc_json_add_text(headers, header->name, value);
        free(value);
    }
    if (headers->child)
        cJSON_AddItemToObject(reply, "headers", headers);
    else
        cJSON_Delete(headers);
    if (body)
        cJSON_AddItemToObject(reply, json ? "json" : "body", json ? json : body);
    if (json)
        cJSON_Delete(body);
}

static const char *obstacle_in(const message *answer)
{
    const char *challenge = rc_headers_get(&answer->request.headers, "WWW-Authenticate");
    const char *upgrade = rc_headers_get(&answer->request.headers, "Upgrade");
    if (answer->status == 101)
        return upgrade && strcasecmp(upgrade, "websocket") == 0 ? "WebSocket"
                                                                : "an upgraded connection";
    if (challenge && strcasestr(challenge, "nonce"))
        return "a challenge and response";
    if (answer->request.body.length > RC_RECORD_TEXT_MAX)
        return "a reply past the size limit";
    return answer->whole ? NULL : "a reply that had not ended";
}

const char *rc_read_http(rc_writer *writer, cJSON *replies, const rc_seen_talk *talk)
{
    side client = side_of(talk, false);
    side port = side_of(talk, true);
    const char *obstacle = NULL;
    message asked;
    for (bool more = true; more && read_message(&asked, &client, RC_HTTP_REQUESTS);) {
        const rc_http_side kind =
            strcmp(asked.request.method, "HEAD") == 0 ? RC_HTTP_HEAD_RESPONSES : RC_HTTP_RESPONSES;
        message answer;
        while ((more = read_message(&answer, &port, kind)) && answer.status < 200 &&
               answer.status != 101)
            rc_request_free(&answer.request);
        learn_secrets(writer, &asked.request);
        if (more) {
            learn_secrets(writer, &answer.request);
            obstacle = obstacle ? obstacle : obstacle_in(&answer);
            more = answer.status >= 200 && answer.status <= 599;
            if (more)
                add_reply(writer, replies, &asked.request, &answer);
            rc_request_free(&answer.request);
        }
        rc_request_free(&asked.request);
    }
    rc_buf_free(&client.bytes);
    rc_buf_free(&port.bytes);
    return !obstacle && (client.cut || port.cut) ? "a message past the size limit" : obstacle;
}
