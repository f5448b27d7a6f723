/* What a client sends to the fakes, one parser at a time. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "caido/caido.h"
#include "docker/common/filters.h"
#include "docker/container/ryuk.h"
#include "docker/process/curl.h"
#include "docker/process/shell.h"
#include "fuzz.h"
#include "port/framing.h"
#include "wire/http.h"

static void note_head(rc_buf *notes, const rc_http_head *head, rc_http_side side)
{

    if (side == RC_HTTP_REQUESTS) {
        rc_request request;

        rc_request_init(&request, head->method, head->target);
        const rc_route route = rc_route_request(&request);
        rc_buf_printf(notes, "%s %s %s\n", rc_calls[route.type].name, route.version,
                      route.target ? route.target : "");
        free(route.target);
        rc_request_free(&request);
    }
    rc_buf_printf(notes, "%d %d %d\n", head->status, head->chunked, head->keep_alive);
    RC_EACH (i, const rc_pair *, header, &head->headers)
        rc_buf_printf(notes, "%s: %s\n", header->name, header->value);
}

/* Writes down the first message, fed in pieces. False unless all of it came. */
static bool note_message(rc_buf *notes, const input *in, rc_http_side side, size_t piece)
{
    rc_http *http = rc_http_new(side);
    rc_http_step step = {.event = RC_HTTP_MORE};

    for (size_t at = 0, end = 0; step.event != RC_HTTP_END && step.event != RC_HTTP_ERROR;) {
        if (step.event == RC_HTTP_MORE && end == in->length)
            break;
        if (step.event == RC_HTTP_MORE)
            end += piece < in->length - end ? piece : in->length - end;
        step = rc_http_feed(http, in->bytes + at, end - at);
        REQUIRE(step.used <= end - at);
        at += step.used;
        if (step.event == RC_HTTP_HEAD)
            note_head(notes, rc_http_get_head(http), side);
        if (step.event == RC_HTTP_BODY)
            rc_buf_add(notes, step.body, step.body_length);
    }
    rc_http_free(http);
    return step.event == RC_HTTP_END;
}

/* A message means the same however the network cuts it up. */
bool fuzz_http(const input *in)
{
    bool taken = false;

    for (int side = RC_HTTP_REQUESTS; side <= RC_HTTP_HEAD_RESPONSES; side++) {
        rc_buf at_once = RC_BUF(RC_MIB);
        rc_buf in_pieces = RC_BUF(RC_MIB);
        const bool whole = note_message(&at_once, in, side, SIZE_MAX);

        if (note_message(&in_pieces, in, side, fuzz_piece_size(in)) && whole) {
            REQUIRE(at_once.length == in_pieces.length);
            REQUIRE(memcmp(rc_buf_text(&at_once), rc_buf_text(&in_pieces), at_once.length) == 0);
            taken = true;
        }
        rc_buf_free(&at_once);
        rc_buf_free(&in_pieces);
    }
    return taken;
}

bool fuzz_ryuk(const input *in)
{
    dk_filters filters;
    rc_error error = {""};

    if (!dk_ryuk_filter_parse(&filters, in->text, &error)) {
        REQUIRE(error.text[0]);
        return false;
    }
    /* A filter with no condition would have everything removed. */
    REQUIRE(dk_filters_value(&filters, "label", 0) || dk_filters_value(&filters, "name", 0));
    dk_filters_free(&filters);
    return true;
}

bool fuzz_filters(const input *in)
{
    cJSON *labels = cJSON_Parse("{\"team\": \"red\", \"empty\": \"\"}");
    dk_filters filters;
    rc_error error;
    int dangling;

    const bool taken = dk_filters_parse(&filters, in->text, NULL, &error);
    if (taken) {
        const bool exact = dk_filters_exact(&filters, "id", "0123abcd");
        REQUIRE(dk_filters_prefix(&filters, "id", "0123abcd") || !exact);
        dk_filters_search(&filters, "name", "/sandbox-1");
        dk_filters_labels(&filters, "label", labels);
        if (dk_filters_bool(&dangling, &filters, "dangling", &error))
            REQUIRE((dangling == -1) == !dk_filters_value(&filters, "dangling", 0));
        if (dk_prune_until(&filters, 1700000000 * DK_SECOND, &error))
            dk_prune_takes(&filters, labels, 1700000000);
        dk_filters_free(&filters);
    }
    cJSON_Delete(labels);
    return taken;
}

/* Takes `body` over, and returns the reply's. */
static cJSON *ask_caido(rc_caido *caido, const char *authorization, cJSON *body)
{
    char *text = cJSON_PrintUnformatted(body);
    rc_request request;

    rc_request_init(&request, "POST", "/graphql");
    rc_pairs_add(&request.headers, "Authorization", authorization);
    rc_buf_puts(&request.body, text);
    REQUIRE(rc_call_is(rc_caido_classify(&request), RC_CAIDO));
    const rc_caido_reply reply = rc_caido_answer(caido, &request);
    REQUIRE(cJSON_IsObject(rc_json_get(reply.body, "data")) != !!rc_json_get(reply.body, "errors"));
    free(reply.lacking);
    rc_request_free(&request);
    cJSON_free(text);
    cJSON_Delete(body);
    return reply.body;
}

static cJSON *body_with_query(const char *query)
{
    cJSON *body = cJSON_CreateObject();

    cJSON_AddStringToObject(body, "query", query);
    return body;
}

/* The input is a request's JSON body, or else a document. */
bool fuzz_graphql(const input *in)
{
    static const char login[] = "mutation { loginAsGuest { token { accessToken } } }";
    rc_caido *caido = rc_caido_new(NULL);
    cJSON *granted = ask_caido(caido, "", body_with_query(login));
    const cJSON *token = rc_json_get(rc_json_get(granted, "data")->child, "token");
    char *authorization = rc_format("Bearer %s", rc_json_string(token, "accessToken", ""));
    cJSON *body = rc_json_parse(in->bytes, in->length);
    cJSON *reply = ask_caido(caido, authorization, body ? body : body_with_query(in->text));
    const bool taken = !rc_json_get(reply, "errors");

    cJSON_Delete(reply);
    free(authorization);
    cJSON_Delete(granted);
    rc_caido_free(caido);
    return taken;
}

/* The line that an exec gives to `sh -c`. Each command's arguments also go to curl and sleep. */
bool fuzz_command(const input *in)
{
    cJSON *environment = cJSON_Parse("[\"PORT=48080\", \"EMPTY=\", \"TWO=a b\"]");
    const char *cursor = in->text;
    bool taken = true;

    while (taken && *cursor) {
        const char *before = cursor;
        dk_command command;
        rc_request request;
        dk_curl curl;
        uint64_t ms;

        taken = dk_shell_next(&command, &cursor, environment, 7);
        if (!taken)
            break;
        REQUIRE(cursor > before);
        const cJSON *first = cJSON_GetArrayItem(command.argv, 1);
        if (dk_curl_parse(&curl, &request, first))
            rc_request_free(&request);
        if (first)
            dk_seconds_parse(&ms, first->valuestring);
        cJSON_Delete(command.argv);
    }
    cJSON_Delete(environment);
    return dk_shell_knows(in->text) && taken;
}

/* Bytes that come later never change what a port has made of the earlier ones. */
bool fuzz_messages(const input *in)
{
    static const char *const framings[] = {"line", "redis"};
    const size_t half = in->length / 2;
    const rc_sniff early = rc_sniff_request(in->bytes, half);
    bool taken = false;

    REQUIRE(early == RC_SNIFF_MORE || early == rc_sniff_request(in->bytes, in->length));
    for (size_t i = 0; i < RC_COUNT(framings); i++) {
        rc_buf message = RC_BUF(RC_MIB);
        const size_t used = rc_frame_read(&message, framings[i], in->bytes, in->length);

        REQUIRE(used <= in->length && (used == 0 || message.length < used));
        REQUIRE(rc_frame_read(&message, framings[i], in->bytes, half) == (used <= half ? used : 0));
        taken = used > 0;
        rc_buf_free(&message);
    }
    return taken;
}
