/* A connection's life and its input. Everything that calls out happens in pump(). */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/internal.h"

#define READ_AHEAD (256 * RC_KIB)
#define TOO_LARGE "the request's body is larger than 16 MiB"

enum {
    PROBE_MS = 10
};

static const rc_conn_events no_events;

static void pump(void *arg);

static void close_socket(rc_conn *conn)
{
    if (!conn->socket)
        return;
    rc_server_remember(conn->listener->server, conn);
    rc_socket_close(conn->socket);
    rc_list_remove(&conn->link);
    rc_timer_cancel(&conn->probe);
    rc_timer_cancel(&conn->hold);
    conn->socket = NULL;
    conn->listener = NULL;
    conn->gone = conn->input_over = true;
}

static void destroy(rc_conn *conn)
{
    close_socket(conn);
    rc_timer_cancel(&conn->later);
    rc_http_free(conn->http);
    rc_request_free(&conn->request);
    rc_buf_free(&conn->input);
    rc_buf_free(&conn->held);
    free(conn);
}

void rc_conn_wake(rc_conn *conn)
{
    if (!conn->pumping && !conn->later)
        rc_timer_start(&conn->later, conn->loop, 0, pump, conn);
}

static void refuse(rc_conn *conn, int status, const char *why)
{
    const rc_server *server = conn->listener->server;
    server->events->refused(server->arg, why);
    rc_request_free(&conn->request);
    rc_conn_refuse(conn, status, why);
    conn->state = RC_CONN_DEAF;
}

static void hand_over(rc_conn *conn)
{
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
        hand_over(conn);
}

/* Each of these steps advances `*at` through the input, and is false if it can do nothing now. */
static bool read_request(rc_conn *conn, size_t *at)
{
    if (!conn->socket || (rc_socket_congested(conn->socket) && !conn->gone))
        return false;
    const rc_http_step step =
        rc_http_feed(conn->http, rc_buf_text(&conn->input) + *at, conn->input.length - *at);
    *at += step.used;
    if (step.event == RC_HTTP_ERROR)
        refuse(conn, step.status, step.problem);
    else if (conn->body_pending) /* the rest of a body that its handler did not read */
        conn->body_pending = step.event != RC_HTTP_END;
    else if (step.event == RC_HTTP_HEAD)
        take_head(conn);
    else if (step.event == RC_HTTP_END)
        hand_over(conn);
    else if (step.event == RC_HTTP_BODY &&
             !rc_buf_add(&conn->request.body, step.body, step.body_length))
        refuse(conn, 413, TOO_LARGE);
    if (step.event == RC_HTTP_MORE && conn->input_over)
        conn->state = RC_CONN_CLOSING;
    return step.event != RC_HTTP_MORE;
}

static bool tell(const rc_conn *conn, void (*event)(void *arg))
{
    if (event)
        event(conn->arg);
    return true;
}

static bool pass_body(rc_conn *conn, size_t *at)
{
    const rc_http_step step =
        rc_http_feed(conn->http, rc_buf_text(&conn->input) + *at, conn->input.length - *at);
    *at += step.used;
    if (step.event == RC_HTTP_BODY && conn->events->input)
        conn->events->input(conn->arg, step.body, step.body_length);
    if (step.event == RC_HTTP_END) {
        conn->body_pending = false;
        tell(conn, conn->events->input_end);
    } else if (step.event == RC_HTTP_ERROR || (step.event == RC_HTTP_MORE && conn->input_over)) {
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
    if (!conn->input_over || conn->told_input_end)
        return false;
    conn->told_input_end = true;
    return tell(conn, conn->events->input_end);
}

static bool serve_handler(rc_conn *conn, size_t *at)
{
    if (conn->gone && !conn->told_left) {
        conn->told_left = true;
        return tell(conn, conn->events->left);
    }
    if (conn->owes_drained) {
        conn->owes_drained = false;
        return tell(conn, conn->events->drained);
    }
    if (conn->wants_input &&
        (conn->body_pending ? pass_body(conn, at) : conn->hijacked && pass_raw(conn, at)))
        return true;
    const bool unread = conn->body_pending || (conn->hijacked && !conn->told_input_end);
    if (!conn->gone || conn->told_exhausted || (unread && conn->events->input))
        return false;
    conn->told_exhausted = true;
    return tell(conn, conn->events->exhausted);
}

/* A paused socket tells nothing, so it is asked. */
static void on_probe(void *arg)
{
    rc_conn *conn = arg;
    conn->gone = rc_socket_peer_gone(conn->socket);
    pump(conn);
}

static void pump(void *arg)
{
    rc_conn *conn = arg;
    size_t at = 0;
    rc_timer_cancel(&conn->later);
    conn->pumping = true;
    while (conn->state == RC_CONN_HANDLED
               ? serve_handler(conn, &at)
               : conn->state == RC_CONN_READING && read_request(conn, &at))
        continue;
    conn->pumping = false;

    const bool listens = conn->state == RC_CONN_READING || conn->state == RC_CONN_HANDLED;
    rc_buf_consume(&conn->input, listens ? at : conn->input.length);
    if (conn->input.length == 0 && conn->input.capacity > 4 * RC_KIB && !conn->body_pending)
        rc_buf_free(&conn->input);
    if (conn->state == RC_CONN_DEAF && conn->input_over)
        conn->state = RC_CONN_CLOSING;
    const bool flushed = conn->gone || (!conn->hold && rc_socket_unsent(conn->socket) == 0);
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
    pump(conn);
}

static void on_eof(void *arg)
{
    rc_conn *conn = arg;
    conn->input_over = true;
    conn->gone = rc_socket_peer_gone(conn->socket);
    pump(conn);
}

static void on_hangup(void *arg)
{
    rc_conn *conn = arg;
    conn->gone = true;
    pump(conn);
}

static void on_drained(void *arg)
{
    rc_conn *conn = arg;
    conn->owes_drained = conn->state == RC_CONN_HANDLED;
    pump(conn);
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

void rc_conn_open(rc_listener *listener, int fd, uint64_t number)
{
    static const rc_socket_events events = {on_data, on_eof, on_hangup, on_drained};
    rc_oom_handler handler; /* until the loop knows the descriptor */
    rc_oom_push(&handler, close_descriptor, &fd);
    rc_conn *conn = rc_alloc(sizeof *conn);
    conn->loop = listener->server->loop;
    conn->listener = listener;
    conn->label.number = number;
    conn->label.exempt = listener->inside;
    memcpy(conn->label.service, listener->name, sizeof conn->label.service);
    conn->state = listener->handler ? RC_CONN_READING : RC_CONN_DEAF;
    conn->http = rc_http_new(RC_HTTP_REQUESTS);
    conn->input = RC_BUF(2 * READ_AHEAD);
    conn->held = RC_BUF(SIZE_MAX / 2);
    conn->events = &no_events;
    conn->socket = rc_socket_open(conn->loop, fd, &events, conn);
    rc_oom_pop();
    rc_list_append(&listener->conns, &conn->link);
}

void rc_conn_sever(rc_conn *conn)
{
    conn->severed = !rc_conn_has_left(conn);
    close_socket(conn);
    rc_conn_wake(conn);
}

void rc_conn_give_back(rc_conn *conn, bool close)
{
    conn->state = close || !conn->keep_alive ? RC_CONN_CLOSING : RC_CONN_READING;
    conn->events = &no_events;
    conn->wants_input = conn->chunked = conn->hijacked = conn->owes_drained = false;
    conn->told_input_end = conn->told_left = conn->told_exhausted = false;
    if (conn->state == RC_CONN_CLOSING || conn->input.length > 0 || conn->input_over ||
        conn->body_pending)
        rc_conn_wake(conn);
}

void rc_conn_close(rc_conn *conn, bool reset)
{
    if (reset && conn->socket) {
        const struct linger abrupt = {.l_onoff = 1};
        setsockopt(rc_socket_fd(conn->socket), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
    }
    if (reset || (conn->socket && !conn->hold && rc_socket_unsent(conn->socket) == 0))
        close_socket(conn);
    rc_conn_give_back(conn, true);
}

rc_conn_label *rc_conn_get_label(rc_conn *conn)
{
    return &conn->label;
}

void rc_conn_watch(rc_conn *conn, const rc_conn_events *events, void *arg)
{
    conn->events = events;
    conn->arg = arg;
    conn->told_left = conn->told_exhausted = false;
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
