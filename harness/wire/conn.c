/* A connection's life and its input. Everything that calls out happens in process(). */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/internal.h"

#define READ_AHEAD (256 * RC_KIB)
#define TOO_LARGE "the request's body is larger than 16 MiB"

#define PROBE_MS 10

static const rc_conn_events no_events;

static void process(void *arg);

static void close_socket(rc_conn *conn)
{
    if (!conn->socket)
        return;
    rc_server_track_peer(conn->listener->server, conn);
    rc_socket_close(conn->socket);
    conn->listener->server->open_count--;
    rc_list_remove(&conn->link);
    rc_timer_cancel(&conn->probe);
    rc_timer_cancel(&conn->defer_timer);
    conn->socket = NULL;
    conn->listener = NULL;
    conn->gone = conn->input_ended = true;
}

static void destroy(rc_conn *conn)
{
    assert(conn->state != RC_CONN_HANDLED);
    close_socket(conn);
    rc_timer_cancel(&conn->wakeup);
    rc_http_free(conn->http);
    rc_request_free(&conn->request);
    rc_buf_free(&conn->input);
    rc_buf_free(&conn->deferred);
    free(conn);
}

void rc_conn_wake(rc_conn *conn)
{
    if (!conn->processing && !conn->wakeup)
        rc_timer_start(&conn->wakeup, conn->loop, 0, process, conn);
}

static void refuse(rc_conn *conn, int status, const char *why)
{
    assert(conn->state == RC_CONN_READING);
    const rc_server *server = conn->listener->server;
    server->events->refused(server->arg, why);
    rc_request_free(&conn->request);
    rc_conn_refuse(conn, status, why);
    conn->state = RC_CONN_DISCARDING;
}

static void dispatch(rc_conn *conn)
{
    assert(conn->state == RC_CONN_READING);
    rc_request request = conn->request;
    conn->request = (rc_request){0};
    conn->state = RC_CONN_HANDLED;
    conn->listener->handler->request(conn->listener->arg, conn, &request);
}

static void take_head(rc_conn *conn)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    const rc_handler *handler = conn->listener->handler;
    rc_http_head *head = rc_http_get_head(conn->http);
    rc_request *request = &conn->request;
    rc_request_init(request, head->method, head->target);
    request->headers = head->headers;
    head->headers = (rc_vec){0};
    request->chunked = head->chunked;
    request->upgrade = head->upgrade;
    if (handler->route)
        handler->route(request);
    conn->keep_alive = head->keep_alive;
    conn->knows_chunks = head->knows_chunks;
    conn->chunk_above = SIZE_MAX;
    conn->head_only = strcmp(head->method, "HEAD") == 0;
    if (!request->streamed && head->length > RC_BODY_MAX) {
        refuse(conn, 413, TOO_LARGE);
        return;
    }
    const char *expect = rc_headers_get(&request->headers, "Expect");
    if (expect && strcasecmp(expect, "100-continue") == 0)
        rc_socket_write(conn->socket, go_on, sizeof go_on - 1);
    conn->body_pending = request->streamed;
    if (request->streamed)
        dispatch(conn);
}

static rc_http_step parse(rc_conn *conn, size_t *at)
{
    const rc_http_step step =
        rc_http_feed(conn->http, rc_buf_text(&conn->input) + *at, conn->input.length - *at);
    *at += step.used;
    return step;
}

/* Each of these steps advances `*at` through the input, and is false if it can do nothing now. */
static bool read_request(rc_conn *conn, size_t *at)
{
    if (conn->state != RC_CONN_READING || !conn->socket ||
        (rc_socket_congested(conn->socket) && !conn->gone))
        return false;
    const rc_http_step step = parse(conn, at);
    if (step.event == RC_HTTP_ERROR)
        refuse(conn, step.status, step.problem);
    else if (conn->body_pending) /* the rest of a body that its handler did not read */
        conn->body_pending = step.event != RC_HTTP_END;
    else if (step.event == RC_HTTP_HEAD)
        take_head(conn);
    else if (step.event == RC_HTTP_END)
        dispatch(conn);
    else if (step.event == RC_HTTP_BODY &&
             !rc_buf_add(&conn->request.body, step.body, step.body_length))
        refuse(conn, 413, TOO_LARGE);
    if (step.event == RC_HTTP_MORE && conn->input_ended)
        conn->state = RC_CONN_CLOSING;
    return step.event != RC_HTTP_MORE;
}

static bool notify(const rc_conn *conn, void (*event)(void *arg))
{
    if (event)
        event(conn->arg);
    return true;
}

static bool pass_body(rc_conn *conn, size_t *at)
{
    const rc_http_step step = parse(conn, at);
    if (step.event == RC_HTTP_BODY && conn->events->input)
        conn->events->input(conn->arg, step.body, step.body_length);
    if (step.event == RC_HTTP_END) {
        conn->body_pending = false;
        notify(conn, conn->events->input_end);
    } else if (step.event == RC_HTTP_ERROR || (step.event == RC_HTTP_MORE && conn->input_ended)) {
        conn->body_pending = false;
        *at = conn->input.length;
        close_socket(conn);
        return true;
    }
    return step.event != RC_HTTP_MORE;
}

static bool pass_raw(rc_conn *conn, size_t *at)
{
    const size_t from = *at;
    *at = conn->input.length;
    if (*at > from) {
        if (conn->events->input)
            conn->events->input(conn->arg, conn->input.data + from, *at - from);
        return true;
    }
    if (!conn->input_ended || conn->sent_input_end)
        return false;
    conn->sent_input_end = true;
    return notify(conn, conn->events->input_end);
}

/* Tells an owner that the connection has closed, or is back. */
static bool serve_owner(rc_conn *conn)
{
    const rc_conn_owner *owner = conn->owner;
    if (owner && (!conn->socket || conn->state != RC_CONN_HANDLED)) {
        if (conn->state == RC_CONN_HANDLED)
            rc_conn_disown(conn);
        conn->owner = NULL;
        owner->closed(conn->owner_arg);
        return true;
    }
    if (!owner || !conn->return_pending)
        return false;
    conn->return_pending = false;
    owner->returned(conn->owner_arg);
    return true;
}

static bool serve_handler(rc_conn *conn, size_t *at)
{
    if (conn->gone && !conn->sent_left) {
        conn->sent_left = true;
        return notify(conn, conn->events->left);
    }
    if (conn->drained_pending) {
        conn->drained_pending = false;
        return notify(conn, conn->events->drained);
    }
    if (conn->wants_input && (conn->body_pending || conn->hijacked)) {
        const bool passed = conn->body_pending ? pass_body(conn, at) : pass_raw(conn, at);
        if (passed)
            return true;
    }
    const bool unread = conn->body_pending || (conn->hijacked && !conn->sent_input_end);
    if (!conn->gone || conn->sent_disconnected || (unread && conn->events->input))
        return false;
    conn->sent_disconnected = true;
    return notify(conn, conn->events->disconnected);
}

/* A paused socket tells nothing, so it is asked. */
static void on_probe(void *arg)
{
    rc_conn *conn = arg;
    conn->gone = rc_socket_peer_gone(conn->socket);
    process(conn);
}

static void process(void *arg)
{
    rc_conn *conn = arg;
    size_t at = 0;
    rc_timer_cancel(&conn->wakeup);
    assert(!conn->processing);
    conn->processing = true;
    for (bool more = true; more;)
        more = serve_owner(conn) || (conn->state == RC_CONN_HANDLED ? serve_handler(conn, &at)
                                                                    : read_request(conn, &at));
    conn->processing = false;

    const bool listens = conn->state == RC_CONN_READING || conn->state == RC_CONN_HANDLED;
    rc_buf_consume(&conn->input, listens ? at : conn->input.length);
    if (conn->input.length == 0 && conn->input.capacity > 4 * RC_KIB && !conn->body_pending)
        rc_buf_free(&conn->input);
    if (conn->state == RC_CONN_DISCARDING && conn->input_ended)
        conn->state = RC_CONN_CLOSING;
    const bool flushed =
        rc_conn_is_mute(conn) || (!conn->defer_timer && rc_socket_unsent(conn->socket) == 0);
    if (conn->state != RC_CONN_HANDLED &&
        (!conn->socket || (conn->state == RC_CONN_CLOSING && flushed))) {
        destroy(conn);
    } else if (conn->socket) {
        const bool full = conn->input.length >= READ_AHEAD;
        rc_socket_pause(conn->socket, full);
        if (full && !conn->gone && !conn->probe)
            rc_timer_start(&conn->probe, conn->loop, PROBE_MS, on_probe, conn);
    }
}

static void on_data(void *arg, const char *data, size_t length)
{
    rc_conn *conn = arg;
    rc_buf_add(&conn->input, data, length);
    process(conn);
}

static void on_eof(void *arg)
{
    rc_conn *conn = arg;
    conn->input_ended = true;
    conn->gone = rc_socket_peer_gone(conn->socket);
    process(conn);
}

static void on_hangup(void *arg)
{
    rc_conn *conn = arg;
    conn->gone = true;
    process(conn);
}

static void on_drained(void *arg)
{
    rc_conn *conn = arg;
    conn->drained_pending = conn->state == RC_CONN_HANDLED;
    process(conn);
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

rc_conn *rc_conn_open(rc_listener *listener, int fd, uint64_t number)
{
    static const rc_socket_events events = {on_data, on_eof, on_hangup, on_drained};
    rc_oom_handler handler; /* until the loop knows the descriptor */
    rc_oom_push(&handler, close_descriptor, &fd);
    rc_conn *conn = rc_alloc(sizeof *conn);
    conn->loop = listener->server->loop;
    conn->listener = listener;
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
        conn->client = peer.pid;
    conn->label.number = number;
    conn->label.exempt = listener->inside;
    memcpy(conn->label.service, listener->name, sizeof conn->label.service);
    conn->state = RC_CONN_READING;
    conn->http = rc_http_new(RC_HTTP_REQUESTS);
    conn->input = RC_BUF(2 * READ_AHEAD);
    conn->deferred = RC_BUF(SIZE_MAX / 2);
    conn->events = &no_events;
    conn->socket = rc_socket_open(conn->loop, fd, &events, conn);
    rc_oom_pop();
    rc_list_append(&listener->conns, &conn->link);
    listener->server->open_count++;
    return conn;
}

void rc_conn_sever(rc_conn *conn)
{
    conn->severed = !rc_conn_has_left(conn);
    close_socket(conn);
    rc_conn_wake(conn);
}

void rc_conn_release(rc_conn *conn, bool close)
{
    assert(conn->state == RC_CONN_HANDLED);
    if (conn->raw && rc_conn_take_back(conn, close || !conn->keep_alive))
        return;
    conn->state = close || conn->raw || !conn->keep_alive ? RC_CONN_CLOSING : RC_CONN_READING;
    conn->events = &no_events;
    conn->wants_input = conn->chunked = conn->hijacked = conn->drained_pending = false;
    conn->sent_input_end = conn->sent_left = conn->sent_disconnected = false;
    if (conn->state == RC_CONN_CLOSING || conn->input.length > 0 || conn->input_ended ||
        conn->body_pending)
        rc_conn_wake(conn);
}

void rc_conn_close(rc_conn *conn, bool reset)
{
    if (reset && conn->socket) {
        const struct linger abrupt = {.l_onoff = 1};
        setsockopt(rc_socket_fd(conn->socket), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
    }
    if (reset || (conn->socket && !conn->defer_timer && rc_socket_unsent(conn->socket) == 0))
        close_socket(conn);
    rc_conn_release(conn, true);
}

pid_t rc_conn_client(const rc_conn *conn)
{
    return conn->client;
}

rc_conn_label *rc_conn_get_label(rc_conn *conn)
{
    return &conn->label;
}

void rc_conn_watch(rc_conn *conn, const rc_conn_events *events, void *arg)
{
    assert(conn->state == RC_CONN_HANDLED);
    conn->events = events;
    conn->arg = arg;
    conn->sent_left = conn->sent_disconnected = false;
    if (conn->gone)
        rc_conn_wake(conn);
}

void rc_conn_want_input(rc_conn *conn, bool wanted)
{
    conn->wants_input = wanted;
    if (wanted && (conn->body_pending || conn->hijacked))
        rc_conn_wake(conn);
}

bool rc_conn_has_left(const rc_conn *conn)
{
    return conn->gone || rc_socket_peer_gone(conn->socket);
}

bool rc_conn_was_severed(const rc_conn *conn)
{
    return conn->severed;
}
