/* The relay's own requests, each over a link. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "relay/link.h"
#include "scenario/names.h"

#define LIST_VOLUMES "GET /volumes"

enum {
    PODMAN_TRIES = 4,
    AGAIN_MS = 25,
};

struct rl_query {
    rl_query **slot;
    const rl_address *engine;
    char *line;   /* "METHOD /path" */
    char *volume; /* the name given to rl_query_volume_to_delete */
    rl_link *link;
    rc_timer *deadline;
    rc_timer *again;
    int tries;
    bool from_podman;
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

/* The only volume in the engine's list whose name begins so, or NULL. */
static const cJSON *only_volume_from(const cJSON *listing, const char *start)
{
    const cJSON *found = NULL;
    size_t count = 0;
    RC_JSON_EACH (volume, rc_json_get(listing, "Volumes")) {
        if (rc_starts_with(rc_json_string(volume, "Name", ""), start)) {
            found = volume;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

void rl_query_cancel(rl_query **slot)
{
    rl_query *query = *slot;
    if (!query)
        return;
    *slot = NULL;
    rl_link_close(query->link);
    rc_timer_cancel(&query->deadline);
    rc_timer_cancel(&query->again);
    rc_buf_free(&query->body);
    free(query->line);
    free(query->volume);
    free(query);
}

static void finish(const rl_query *query, const char *problem)
{
    const rl_query_done done = query->done;
    void *done_arg = query->arg;
    const int status = problem ? 0 : query->status;
    cJSON *json = problem ? NULL : rc_json_parse(rc_buf_text(&query->body), query->body.length);
    const char *message = rc_json_string(json, "message", "");
    char *sentence = problem ? rc_strdup(problem)
                             : rc_format("the engine at %s %s %s with status %d%s%.300s",
                                         query->engine->url, status >= 400 ? "refused" : "answered",
                                         query->line, status, *message ? ": " : "", message);
    rl_reply reply = {status, json, sentence};
    if (query->volume && status == 200 && strcmp(query->line, LIST_VOLUMES) == 0) {
        reply.json = only_volume_from(json, query->volume);
        reply.status = reply.json ? 200 : 404;
    }
    rl_query_cancel(query->slot);
    done(done_arg, &reply);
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
    finish(query, rc_buf_text(&problem));
    rc_buf_free(&problem);
}

static void on_head(void *arg, const rc_http_head *head, bool raw)
{
    rl_query *query = arg;
    (void)raw;
    query->status = head->status;
    query->from_podman = rl_is_podman(head);
}

static void on_body(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((rl_query *)arg)->body, data, length);
}

static void send_query(void *arg);

static void send_again(rl_query *query, uint64_t delay_ms)
{
    rl_link_close(query->link);
    query->link = NULL;
    rc_buf_clear(&query->body);
    rc_timer_start(&query->again, query->engine->loop, delay_ms, send_query, query);
}

static void on_end(void *arg, const char *problem)
{
    rl_query *query = arg;
    const bool podman_was_asked =
        !problem && query->from_podman && rc_starts_with(query->line, "GET ");
    if (podman_was_asked && query->status == 404 && query->volume &&
        strcmp(query->line, LIST_VOLUMES) != 0) {
        free(query->line);
        query->line = rc_strdup(LIST_VOLUMES);
        send_again(query, 0);
    } else if (podman_was_asked && query->status == 500 && query->tries < PODMAN_TRIES) {
        /* It says so of a thing that goes while it looks, and 404 the next time. */
        send_again(query, AGAIN_MS);
    } else {
        finish(query, problem);
    }
}

static void send_query(void *arg)
{
    static const rl_link_events events = {on_head, on_body, on_end, NULL};
    rl_query *query = arg;
    const size_t method_length = strcspn(query->line, " ");
    char *method = rc_strndup(query->line, method_length);
    rc_request request;
    rc_request_init(&request, method, query->line + method_length + 1);
    rc_pairs_add(&request.headers, "User-Agent", "reapcheck/" RC_VERSION);
    query->tries++;
    query->link = rl_link_open(query->engine, &request, &events, query);
    rc_request_free(&request);
    free(method);
}

/* A name comes from the program, and must stay one segment of the path. */
static char *fill_in(const char *route, const char *name)
{
    rc_buf line = RC_BUF(SIZE_MAX / 2);
    const size_t before = strcspn(route, "*");
    rc_buf_add(&line, route, before);
    if (route[before]) {
        /* Podman answers 500 for an absent image that is given by its bare digits. */
        if (strstr(route, " /images/*") && strlen(name) == RC_ID_LENGTH && rc_is_hex(name))
            rc_buf_puts(&line, "sha256%3A");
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
    rl_query *query = *slot = rc_alloc(sizeof *query);
    *query = (rl_query){.slot = slot,
                        .engine = engine,
                        .line = fill_in(route, name),
                        .body = RC_BUF(4 * RC_BODY_MAX),
                        .done = done,
                        .arg = arg};
    send_query(query);
    rc_timer_start(&query->deadline, engine->loop, engine->timeout_ms, on_deadline, query);
}

void rl_query_volume_to_delete(rl_query **slot, const rl_address *engine, const char *name,
                               rl_query_done done, void *arg)
{
    rl_query_start(slot, engine, rl_inspect_routes[RC_RESOURCE_VOLUME], name, done, arg);
    (*slot)->volume = rc_strdup(name);
}
