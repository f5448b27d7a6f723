#include "relay/ask.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "relay/link.h"

struct rl_ask {
    rl_ask **slot;
    const rl_address *engine;
    char *line; /* "METHOD /path" */
    rl_link *link;
    rc_timer *deadline;
    int status;
    rc_buf body;
    rl_answered done;
    void *arg;
};

const char *const rl_inspect_routes[RL_KINDS] = {"GET /containers/*/json", "GET /networks/*",
                                                 "GET /volumes/*"};

const char *rl_found_id(const rl_reply *reply, rc_resource_kind kind)
{
    const char *id = rc_json_string(reply->json, kind == RC_RESOURCE_VOLUME ? "Name" : "Id", "");
    return reply->status / 100 == 2 && *id ? id : NULL;
}

void rl_ask_cancel(rl_ask **slot)
{
    rl_ask *ask = *slot;
    if (!ask)
        return;
    *slot = NULL;
    rl_link_close(ask->link);
    rc_timer_cancel(&ask->deadline);
    rc_buf_free(&ask->body);
    free(ask->line);
    free(ask);
}

static void on_end(void *arg, const char *problem)
{
    const rl_ask *ask = arg;
    const rl_answered done = ask->done;
    void *done_arg = ask->arg;
    const int status = problem ? 0 : ask->status;
    cJSON *json = problem ? NULL : rc_json_parse(rc_buf_text(&ask->body), ask->body.length);
    const char *message = rc_json_string(json, "message", "");
    char *sentence = problem ? rc_strdup(problem)
                             : rc_format("the engine at %s %s %s with status %d%s%.300s",
                                         ask->engine->url, status >= 400 ? "refused" : "answered",
                                         ask->line, status, *message ? ": " : "", message);
    rl_ask_cancel(ask->slot);
    done(done_arg, &(rl_reply){status, json, sentence});
    free(sentence);
    cJSON_Delete(json);
}

static void on_deadline(void *arg)
{
    const rl_ask *ask = arg;
    rc_buf problem = RC_BUF(RC_MIB);
    rc_buf_printf(&problem, "the engine at %s did not answer %s within ", ask->engine->url,
                  ask->line);
    rc_put_duration(&problem, ask->engine->patience_ms);
    on_end(arg, rc_buf_text(&problem));
    rc_buf_free(&problem);
}

static void on_head(void *arg, const rc_http_head *head, bool raw)
{
    (void)raw;
    ((rl_ask *)arg)->status = head->status;
}

static void on_body(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((rl_ask *)arg)->body, data, length);
}

/* A name comes from the program, and must stay one segment of the path. */
static char *fill_in(const char *route, const char *name)
{
    rc_buf line = RC_BUF(SIZE_MAX / 2);
    const size_t before = strcspn(route, "*");
    rc_buf_add(&line, route, before);
    if (route[before]) {
        for (name += *name == '/'; *name; name++) {
            const unsigned char c = (unsigned char)*name;
            rc_buf_printf(&line, isalnum(c) || strchr("-._", c) ? "%c" : "%%%02X", c);
        }
        rc_buf_puts(&line, route + before + 1);
    }
    return rc_buf_take(&line);
}

void rl_ask_start(rl_ask **slot, const rl_address *engine, const char *route, const char *name,
                  rl_answered done, void *arg)
{
    static const rl_link_events events = {on_head, on_body, on_end, NULL};
    rl_ask *ask = *slot = rc_alloc(sizeof *ask);
    *ask = (rl_ask){.slot = slot,
                    .engine = engine,
                    .line = fill_in(route, name),
                    .body = RC_BUF(4 * RC_BODY_MAX),
                    .done = done,
                    .arg = arg};
    const size_t method_length = strcspn(route, " ");
    char *method = rc_strndup(route, method_length);
    rc_request request;
    rc_request_init(&request, method, ask->line + method_length + 1);
    rc_pairs_add(&request.headers, "User-Agent", "reapcheck/" RC_VERSION);
    ask->link = rl_link_open(engine, &request, &events, ask);
    rc_timer_start(&ask->deadline, engine->loop, engine->patience_ms, on_deadline, ask);
    rc_request_free(&request);
    free(method);
}
