/* Follows the builds that Buildx asks for on a connection to /grpc.
 *
 * A build is one call of BuildKit's Control.Solve. Its request has the exporters, of which the one
 * that stores an image in the engine has that image's names, and its response has the image's id.
 * BuildKit's steps are not the engine's containers, so images are all that a build can leave. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "relay/grpc.h"
#include "relay/made.h"

/* Field numbers in BuildKit's control.proto. Before 0.13, a request had only one exporter. */
enum {
    REQUEST_EXPORTER = 3,
    REQUEST_EXPORTER_ATTRIBUTES = 4,
    REQUEST_EXPORTERS = 13,
    EXPORTER_TYPE = 1,
    EXPORTER_ATTRIBUTES = 2,
    RESPONSE_RESULTS = 1,
};

typedef struct solve {
    uint32_t stream;
    bool ended;
    rl_made made;
} solve;

typedef struct connection_notes {
    cJSON *listed;
    rl_grpc requests;
    rl_grpc responses;
    rc_vec solves;
    solve *looked_at; /* they take turns */
} connection_notes;

static void free_solve(void *arg)
{
    rl_made_free(&((solve *)arg)->made);
    free(arg);
}

static void look_at_next(rl_exchange *exchange);

static void on_looked_at(void *arg)
{
    connection_notes *self = ((rl_exchange *)arg)->notes;
    rc_vec_remove(&self->solves, self->looked_at);
    free_solve(self->looked_at);
    self->looked_at = NULL;
    look_at_next(arg);
}

static void look_at_next(rl_exchange *exchange)
{
    connection_notes *self = exchange->notes;
    exchange->idle = self->solves.count == 0;
    if (self->looked_at)
        return;
    RC_EACH (i, solve *, each, &self->solves) {
        if (each->ended) {
            self->looked_at = each;
            rl_made_look_after(&each->made, on_looked_at, exchange);
            return;
        }
    }
    if (exchange->phase == RL_ANSWERED)
        rl_exchange_answer(exchange);
}

/* Returns whether the exporter stores an image. */
static bool read_exporter(rl_made *made, rl_bytes exporter, unsigned type, unsigned attributes)
{
    if (!rl_protobuf_says(exporter, type, "moby") && !rl_protobuf_says(exporter, type, "image"))
        return false;
    char *names = rl_protobuf_look_up(exporter, attributes, "name");
    for (char *rest = names; rest;)
        rl_made_add_name(made, strsep(&rest, ","), NULL);
    free(names);
    return true;
}

static void on_request(void *arg, uint32_t stream, rl_bytes message)
{
    rl_exchange *exchange = arg;
    connection_notes *self = exchange->notes;
    solve *added = rc_alloc(sizeof *added);
    bool stores = false;
    added->stream = stream;
    rl_made_init(&added->made, exchange);
    added->made.listed = self->listed;
    for (rl_bytes rest = message, exporter; rl_protobuf_next(&exporter, &rest, REQUEST_EXPORTERS);)
        stores |= read_exporter(&added->made, exporter, EXPORTER_TYPE, EXPORTER_ATTRIBUTES);
    if (!stores &&
        !read_exporter(&added->made, message, REQUEST_EXPORTER, REQUEST_EXPORTER_ATTRIBUTES)) {
        free_solve(added);
        return;
    }
    rl_made_look_before(&added->made, NULL, NULL);
    rc_vec_push(&self->solves, added);
    exchange->idle = false;
}

static solve *running_on(const rl_exchange *exchange, uint32_t stream)
{
    RC_EACH (i, solve *, each, &((connection_notes *)exchange->notes)->solves) {
        if (each->stream == stream && !each->ended)
            return each;
    }
    return NULL;
}

static void on_response(void *arg, uint32_t stream, rl_bytes message)
{
    solve *answered = running_on(arg, stream);
    if (!answered)
        return;
    char *id = rl_protobuf_look_up(message, RESPONSE_RESULTS, "containerimage.digest");
    rl_made_note_result(&answered->made, id ? id : "");
    free(id);
    answered->made.cut_short = !answered->made.result;
    answered->ended = true;
    look_at_next(arg);
}

/* A call that fails ends with no response. One that is reset may have had its effect. */
static void on_response_end(void *arg, uint32_t stream, bool reset)
{
    solve *unanswered = running_on(arg, stream);
    if (!unanswered)
        return;
    unanswered->made.failed = !reset;
    unanswered->made.cut_short = reset;
    unanswered->ended = true;
    look_at_next(arg);
}

static void on_request_end(void *arg, uint32_t stream, bool reset)
{
    if (reset)
        on_response_end(arg, stream, true);
}

static void on_listed(void *arg, const rl_reply *reply)
{
    rl_exchange *exchange = arg;
    ((connection_notes *)exchange->notes)->listed = rl_made_keep_list(reply);
    exchange->idle = true;
    rl_exchange_send(exchange);
}

static void before(rl_exchange *exchange)
{
    connection_notes *self = exchange->notes = rc_alloc(sizeof *self);
    self->requests = (rl_grpc){
        .message = on_request, .end = on_request_end, .arg = exchange, .skip = RL_GRPC_PREFACE};
    self->responses = (rl_grpc){.message = on_response, .end = on_response_end, .arg = exchange};
    rl_query_start(&exchange->query, &exchange->relay->engine, RL_LIST_IMAGES, NULL, on_listed,
                   exchange);
}

static void feed(const rl_exchange *exchange, rl_grpc *direction, const char *data, size_t length)
{
    rc_ledger *ledger = exchange->relay->ledger;
    if (direction->lost)
        return;
    rl_grpc_feed(direction, data, length);
    if (direction->lost && rc_ledger_checks(ledger, RC_RESOURCE_IMAGE))
        rc_ledger_append_error(ledger,
                               "cannot read what call #%" PRIu64 " says to BuildKit, so the images "
                               "that it builds are unknown, and were not removed",
                               rc_call_seq(exchange->call));
}

static void watch(rl_exchange *exchange, const char *data, size_t length)
{
    if (exchange->status == 101)
        feed(exchange, &((connection_notes *)exchange->notes)->responses, data, length);
}

static void watch_input(rl_exchange *exchange, const char *data, size_t length)
{
    feed(exchange, &((connection_notes *)exchange->notes)->requests, data, length);
}

static void after(rl_exchange *exchange, const rl_reply *reply)
{
    (void)reply;
    RC_EACH (i, solve *, each, &((connection_notes *)exchange->notes)->solves) {
        if (!each->ended)
            each->ended = each->made.cut_short = true;
    }
    look_at_next(exchange);
}

static void release(rl_exchange *exchange)
{
    connection_notes *self = exchange->notes;
    rc_vec_free(&self->solves, free_solve);
    rl_grpc_free(&self->requests);
    rl_grpc_free(&self->responses);
    cJSON_Delete(self->listed);
    free(self);
}

const rl_follower rl_buildkit_follower = {before, after, release, watch, watch_input};
