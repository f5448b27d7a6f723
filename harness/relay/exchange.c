#include "relay/exchange.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "relay/ports.h"
#include "relay/recorder.h"

/* A longer reply of known length is streamed, unless something has to read it. */
#define SHORT_REPLY (64 * RC_KIB)

enum {
    WAIT_STEP_MS = 2,
    CONGESTION_POLL_MS = 100,
};

static bool has(const rl_exchange *self, unsigned flags)
{
    return rc_call_is(rc_call_type_of(self->call), flags);
}

static bool is_watched(const rl_exchange *self)
{
    return self->follower && self->follower->watch;
}

/* Whether a follower needs the whole reply. */
static bool is_kept_back(const rl_exchange *self)
{
    return self->follower && !self->follower->watch;
}

static void record_end(rl_exchange *self)
{
    if (self->relay->recording && self->status && !self->recorded)
        rl_record_end(self);
    self->recorded = true;
}

/* Returns the call, which the caller ends. */
static rc_call *release(rl_exchange *self)
{
    rc_call *call = self->call;
    record_end(self);
    rc_vec_free(&self->checks, rl_guard_free_check);
    if (self->follower)
        self->follower->release(self);
    rl_query_cancel(&self->query);
    rc_timer_cancel(&self->wait.timer);
    rc_timer_cancel(&self->congestion_timer);
    rl_link_close(self->upstream);
    rc_list_remove(&self->link);
    rc_buf_free(&self->body);
    rc_buf_free(&self->rewritten);
    free(self->type);
    free(self);
    return call;
}

void rl_exchange_refuse(rl_exchange *exchange, int status, const char *message)
{
    cJSON *body = cJSON_CreateObject();
    rc_json_add_text(body, "message", message);
    rc_call_reply_json(release(exchange), status, body);
}

void rl_exchange_answer(rl_exchange *exchange)
{
    assert(exchange->phase == RL_ANSWERED);
    record_end(exchange);
    if (exchange->streamed) {
        rc_call_end(release(exchange));
        return;
    }
    const int status = exchange->status;
    if (status == 200 && has(exchange, RC_GIVES_PORTS))
        rl_bindings_show(exchange);
    char *type = rc_strdup_maybe(exchange->type);
    const size_t length = exchange->body.length;
    char *body = rc_buf_take(&exchange->body);
    rc_call_reply(release(exchange), status, type, body, length);
    free(body);
    free(type);
}

static void end_stream(rl_exchange *self)
{
    if (!self->follower) {
        rc_call_end(release(self));
        return;
    }
    rc_timer_cancel(&self->congestion_timer);
    rl_link_close(self->upstream);
    self->upstream = NULL;
    self->phase = RL_ANSWERED;
    self->follower->after(self, &(rl_reply){self->status, NULL, ""});
}

/* The engine's side of a call whose client has left is closed, as it would be with no relay, once
 * that can no longer lose an effect or the knowledge of one. */
static void close_if_abandoned(rl_exchange *self)
{
    if (!self->left)
        return;
    const bool only_watches = has(self, RC_READS) && !has(self, RC_GIVES_JSON);
    if (rl_link_uploading(self->upstream) || (only_watches && self->phase != RL_STREAMING))
        rc_call_abort(release(self));
    else if (self->phase == RL_STREAMING && rc_socket_unsent(rl_link_socket(self->upstream)) == 0)
        end_stream(self);
}

static void on_client_input(void *arg, const char *data, size_t length)
{
    rl_exchange *self = arg;
    if (self->phase == RL_ANSWERED)
        return;
    rl_record_input(self, false);
    if (self->follower && self->follower->watch_input)
        self->follower->watch_input(self, data, length);
    rl_link_write(self->upstream, data, length);
    if (rc_socket_congested(rl_link_socket(self->upstream)))
        rc_call_pause_input(self->call, true);
}

static void on_client_input_end(void *arg)
{
    const rl_exchange *self = arg;
    rl_record_input(self, true);
    if (self->phase != RL_ANSWERED)
        rl_link_finish(self->upstream);
}

/* A client that leaves with input unread is not heard of until that has been taken, which the
 * engine may not do while its output is kept back. So congestion is also looked at now and then. */
static void apply_backpressure(void *arg)
{
    rl_exchange *self = arg;
    if (self->phase == RL_ANSWERED)
        return;
    const bool congested = rc_call_congested(self->call);
    rc_socket_pause(rl_link_socket(self->upstream), congested);
    if (congested && !self->congestion_timer)
        rc_timer_start(&self->congestion_timer, self->relay->engine.loop, CONGESTION_POLL_MS,
                       apply_backpressure, self);
}

static void on_client_hangup(void *arg)
{
    rl_exchange *self = arg;
    self->left = true;
    rl_execs_note_hangup(self->relay, self->call);
    if (self->phase != RL_ANSWERED)
        close_if_abandoned(self);
}

static void on_engine_drained(void *arg)
{
    rl_exchange *self = arg;
    rc_call_pause_input(self->call, false);
    close_if_abandoned(self);
}

static void begin_stream(rl_exchange *self, bool raw)
{
    assert(self->phase == RL_SENT && !is_kept_back(self));
    self->streamed = true;
    self->phase = RL_STREAMING;
    rc_call_begin(self->call, self->status, self->type, raw ? RC_HIJACKED : RC_CHUNKED);
    rc_call_write(self->call, rc_buf_text(&self->body), self->body.length);
    rc_buf_free(&self->body);
}

/* Such as a swarm's service, or a container made through another engine's own routes. */
static void report_unknown_create(const rl_exchange *self)
{
    const rc_request *request = rc_call_request(self->call);
    if (rc_call_type_of(self->call) == RC_CALL_SYSTEM_OTHER && self->status / 100 == 2 &&
        rc_ends_with(request->path, "/create"))
        rc_ledger_error(self->relay->ledger,
                        "call #%" PRIu64 " (%s %.200s) made something that reapcheck cannot "
                        "follow, and will not remove",
                        rc_call_seq(self->call), request->method, request->path);
}

static void on_engine_head(void *arg, const rc_http_head *head, bool raw)
{
    rl_exchange *self = arg;
    self->relay->podman = self->relay->podman || rl_is_podman(head);
    self->status = head->status;
    self->type = rc_strdup_maybe(rc_headers_get(&head->headers, "Content-Type"));
    RC_EACH (i, const rc_pair *, header, &head->headers) {
        if ((!rl_is_framing(header->name) && strcasecmp(header->name, "Content-Type") != 0) ||
            (head->status == 101 && strcasecmp(header->name, "Upgrade") == 0))
            rc_call_header(self->call, header->name, header->value);
    }
    rc_call_set_chunked(self->call, head->chunked);
    report_unknown_create(self);
    const bool lengthy = raw || head->chunked || head->length > SHORT_REPLY;
    if (is_kept_back(self) || has(self, RC_GIVES_JSON) || head->status >= 300 || !lengthy ||
        strcmp(rc_call_request(self->call)->method, "HEAD") == 0)
        return;
    begin_stream(self, raw);
    close_if_abandoned(self);
}

static void on_engine_end(void *arg, const char *problem);

static void on_engine_body(void *arg, const char *data, size_t length)
{
    rl_exchange *self = arg;
    if (self->relay->recording)
        rl_record_body(self, data, length);
    if (is_watched(self))
        self->follower->watch(self, data, length);
    const bool buffered = self->phase != RL_STREAMING && rc_buf_add(&self->body, data, length);
    if (buffered)
        return;
    if (is_kept_back(self)) {
        on_engine_end(self, "the engine's answer is larger than 16 MiB");
        return;
    }
    if (self->phase != RL_STREAMING)
        begin_stream(self, false);
    rc_call_write(self->call, data, length);
    apply_backpressure(self);
    close_if_abandoned(self);
}

static void report_unanswered(const rl_exchange *self, const char *problem)
{
    const rc_call_type type = rc_call_type_of(self->call);
    rc_ledger *ledger = self->relay->ledger;
    if (has(self, RC_CREATES | RC_BUILDS) && rl_link_socket(self->upstream)) {
        rc_ledger_error(ledger, "%s", problem);
        rc_ledger_append_error(
            ledger, "whatever call #%" PRIu64 " (%s) made is unknown, and was not removed",
            rc_call_seq(self->call), rc_calls[type].name);
    } else {
        rc_ledger_error(ledger, "%s (call #%" PRIu64 ", %s)", problem, rc_call_seq(self->call),
                        rc_calls[type].name);
    }
}

static void on_engine_end(void *arg, const char *problem)
{
    rl_exchange *self = arg;
    assert(self->phase == RL_SENT || self->phase == RL_STREAMING);
    if (problem) {
        report_unanswered(self, problem);
        rc_call_abort(release(self));
    } else if (self->phase == RL_STREAMING) {
        end_stream(self);
    } else if (self->follower) {
        cJSON *json = rc_json_parse(rc_buf_text(&self->body), self->body.length);
        self->phase = RL_ANSWERED;
        self->follower->after(self, &(rl_reply){self->status, json, ""});
        cJSON_Delete(json);
    } else {
        self->phase = RL_ANSWERED;
        rl_exchange_answer(self);
    }
}

void rl_exchange_send(rl_exchange *exchange)
{
    static const rl_link_events engine_events = {on_engine_head, on_engine_body, on_engine_end,
                                                 on_engine_drained};
    static const rc_call_events client_events = {on_client_input, on_client_input_end,
                                                 apply_backpressure, on_client_hangup};
    assert(exchange->phase == RL_PREPARING);
    exchange->phase = RL_SENT;
    rc_request request = *rc_call_request(exchange->call);
    if (exchange->rewritten.length > 0)
        request.body = exchange->rewritten;
    char *guarded = exchange->relay->guards ? rl_guard_target(exchange->call) : NULL;
    if (guarded)
        request.target = guarded;
    exchange->upstream = rl_link_open(&exchange->relay->engine, &request, &engine_events, exchange);
    free(guarded);
    if (rl_link_socket(exchange->upstream))
        rc_call_watch(exchange->call, &client_events, exchange);
}

void rl_exchange_admit(rl_exchange *exchange)
{
    exchange->admitted = true;
    exchange->follower = rl_follower_of(exchange->call);
    if (exchange->follower)
        exchange->follower->before(exchange);
    else
        rl_exchange_send(exchange);
}

void rl_serve(rc_engine *engine, rc_call *call)
{
    rl_relay *relay = (rl_relay *)engine;
    rl_exchange *self = rc_alloc(sizeof *self);
    *self = (rl_exchange){
        .relay = relay, .call = call, .serial = ++relay->last_serial, .body = RC_BUF(RC_BODY_MAX)};
    rc_list_append(&relay->exchanges, &self->link);
    if (relay->guards)
        rl_guard_admit(self);
    else if (relay->recording)
        rl_record_admit(self);
    else
        rl_exchange_admit(self);
}

static void give_up_on(rl_exchange *self)
{
    const rl_address *engine = &self->relay->engine;
    rc_buf problem = RC_BUF(RC_MIB);
    rc_buf_printf(&problem, "the engine at %s did not answer within ", engine->url);
    rc_put_duration(&problem, engine->timeout_ms);
    report_unanswered(self, rc_buf_text(&problem));
    rc_buf_free(&problem);
    self->overdue = true;
}

/* Only the engine's answer needs the deadline: a follower's queries have their own. */
static void keep_waiting(void *arg)
{
    rl_wait *wait = arg;
    const rc_link *all = &wait->relay->exchanges;
    const bool late = rc_now_us() >= wait->deadline_us;
    bool pending = false;
    RC_LIST_EACH (rl_exchange, each, all, link) {
        const bool taking_stock = is_watched(each) && each->phase == RL_ANSWERED;
        const bool followed = each->admitted ? each->follower != NULL : !wait->flags;
        const bool awaited = followed && !each->idle && each->serial <= wait->serial &&
                             (!wait->flags || has(each, wait->flags) || taking_stock);
        const bool with_engine = each->phase == RL_SENT || each->phase == RL_STREAMING;
        if (!awaited || (each->overdue && with_engine))
            continue;
        if (late && with_engine)
            give_up_on(each);
        else
            pending = true;
    }
    if (pending)
        rc_timer_start(&wait->timer, wait->relay->engine.loop, WAIT_STEP_MS, keep_waiting, wait);
    else
        wait->done(wait->arg);
}

void rl_wait_start(rl_wait *wait, rl_relay *relay, unsigned flags, rc_callback done, void *arg)
{
    *wait = (rl_wait){.relay = relay,
                      .flags = flags,
                      .serial = relay->last_serial,
                      .deadline_us = rc_now_us() + relay->engine.timeout_ms * 1000,
                      .done = done,
                      .arg = arg};
    keep_waiting(wait);
}

void rl_exchanges_abort(rl_relay *relay, bool spare_creates)
{
    RC_LIST_EACH_SAFE (rl_exchange, each, next, &relay->exchanges, link) {
        if (!spare_creates || each->phase == RL_PREPARING ||
            !(is_watched(each) || has(each, RC_CREATES | RC_CHANGES_TAGS))) {
            rc_call_abort(release(each));
        } else if (each->phase == RL_STREAMING) {
            each->left = true;
            end_stream(each);
        }
    }
}
