/* The relay's own requests, each over a link. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "relay/link.h"

struct rl_query {
    rl_query **slot;
    const rl_address *engine;
    char *line; /* "METHOD /path" */
    rl_link *link;
    rc_timer *deadline;
    int status;
    rc_buf body;
    rl_query_done done;
    void *arg;
};

const char *const rl_inspect_routes[RL_KINDS] = {"GET /containers/*/json", "GET /networks/*",
                                                 "GET /volumes/*"};

const char *rl_found_id(const rl_reply *reply, rc_resource_kind kind)
{
    const char *id = rc_json_string(reply->json, kind == RC_RESOURCE_VOLUME ? "Name" : "Id", "");
    return reply->status / 100 == 2 && *id ? id : NULL;
}

void rl_query_cancel(rl_query **slot)
{
    rl_query *query = *slot;
    if (!query)
        return;
    *slot = NULL;
    rl_link_close(query->link);
    rc_timer_cancel(&query->deadline);
    rc_buf_free(&query->body);
    free(query->line);
    free(query);
}

static void on_end(void *arg, const char *problem)
{
    const rl_query *query = arg;
    const rl_query_done done = query->done;
    void *done_arg = query->arg;
    const int status = problem ? 0 : query->status;
    cJSON *json = problem ? NULL : rc_json_parse(rc_buf_text(&query->body), query->body.length);
    const char *message = rc_json_string(json, "message", "");
    char *sentence = problem ? rc_strdup(problem)
                             : rc_format("the engine at %s %s %s with status %d%s%.300s",
                                         query->engine->url, status >= 400 ? "refused" : "answered",
                                         query->line, status, *message ? ": " : "", message);
    rl_query_cancel(query->slot);
    done(done_arg, &(rl_reply){status, json, sentence});
    free(sentence);
    cJSON_Delete(json);
}

static void on_deadline(void *arg)
{
    const rl_query *query = arg;
    rc_buf problem = RC_BUF(RC_MIB);
    rc_buf_printf(&problem, "the engine at %s did not answer %s within ", query->engine->url,
                  query->line);
    rc_put_duration(&problem, query->engine->timeout_ms);
    on_end(arg, rc_buf_text(&problem));
    rc_buf_free(&problem);
}

static void on_head(void *arg, const rc_http_head *head, bool raw)
{
    (void)raw;
    ((rl_query *)arg)->status = head->status;
}

static void on_body(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((rl_query *)arg)->body, data, length);
}

/* A name comes from the program, and must stay one segment of the path. */
static char *fill_in(const char *route, const char *name)
{
    rc_buf line = RC_BUF(SIZE_MAX / 2);
    const size_t before = strcspn(route, "*");
    rc_buf_add(&line, route, before);
    if (route[before]) {
        for (name = rl_without_slash(name); *name; name++) {
            const unsigned char c = (unsigned char)*name;
            rc_buf_printf(&line, isalnum(c) || strchr("-._", c) ? "%c" : "%%%02X", c);
        }
        rc_buf_puts(&line, route + before + 1);
    }
    return rc_buf_take(&line);
}

void rl_query_start(rl_query **slot, const rl_address *engine, const char *route, const char *name,
                    rl_query_done done, void *arg)
{
    static const rl_link_events events = {on_head, on_body, on_end, NULL};
    rl_query *query = *slot = rc_alloc(sizeof *query);
    *query = (rl_query){.slot = slot,
                        .engine = engine,
                        .line = fill_in(route, name),
                        .body = RC_BUF(4 * RC_BODY_MAX),
                        .done = done,
                        .arg = arg};
    const size_t method_length = strcspn(route, " ");
    char *method = rc_strndup(route, method_length);
    rc_request request;
    rc_request_init(&request, method, query->line + method_length + 1);
    rc_pairs_add(&request.headers, "User-Agent", "reapcheck/" RC_VERSION);
    query->link = rl_link_open(engine, &request, &events, query);
    rc_timer_start(&query->deadline, engine->loop, engine->timeout_ms, on_deadline, query);
    rc_request_free(&request);
    free(method);
}
