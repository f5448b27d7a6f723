/* What a connection sends. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire/internal.h"

#define BUFFER_CONGESTED (64 * RC_KIB)
#define NO_CEILING (SIZE_MAX / 2)

#define LONGEST_DEFER_STEP_MS 16

static void send_bytes(rc_conn *conn, const void *data, size_t length)
{
    if (rc_conn_is_mute(conn))
        return;
    if (conn->defer_timer)
        rc_buf_add(&conn->deferred, data, length);
    else
        rc_socket_write(conn->socket, data, length);
}

static void send_and_free(rc_conn *conn, rc_buf *out)
{
    send_bytes(conn, out->data, out->length);
    rc_buf_free(out);
}

/* Whatever a value holds, it stays on its line. */
static void put_header(rc_buf *out, const char *name, const char *value)
{
    rc_buf_add(out, name, strcspn(name, "\r\n:"));
    rc_buf_puts(out, ": ");
    rc_buf_add(out, value, strcspn(value, "\r\n"));
    rc_buf_puts(out, "\r\n");
}

static rc_buf start_head(const rc_reply_head *head)
{
    rc_buf out = RC_BUF(NO_CEILING);
    rc_buf_printf(&out, "HTTP/1.1 %d %s\r\n", head->status,
                  head->status == 101 ? "UPGRADED" : rc_http_reason(head->status));
    if (head->type)
        put_header(&out, "Content-Type", head->type);
    if (head->headers) {
        RC_EACH (i, const rc_pair *, header, head->headers)
            put_header(&out, header->name, header->value);
    }
    return out;
}

static void finish_head(rc_buf *out, const rc_conn *conn)
{
    rc_buf_puts(out, conn->keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

void rc_conn_chunk_above(rc_conn *conn, size_t length)
{
    conn->chunk_above = length;
}

/* A reply of which less than `length` is `sent` is left unfinished. */
static void send_reply(rc_conn *conn, const rc_reply_head *head, const void *body, size_t length,
                       size_t sent)
{
    const bool bodiless = head->status == 204 || head->status == 304;
    rc_buf out = start_head(head);
    const bool chunked =
        !bodiless && !conn->head_only && conn->knows_chunks && length > conn->chunk_above;
    if (chunked)
        put_header(&out, "Transfer-Encoding", "chunked");
    else if (!bodiless)
        rc_buf_printf(&out, "Content-Length: %zu\r\n", length);
    finish_head(&out, conn);
    if (chunked)
        rc_buf_printf(&out, "%zx\r\n", length);
    if (!bodiless && !conn->head_only)
        rc_buf_add(&out, body, sent);
    if (chunked && sent == length)
        rc_buf_puts(&out, "\r\n0\r\n\r\n");
    send_and_free(conn, &out);
}

void rc_conn_reply(rc_conn *conn, const rc_reply_head *head, const void *body, size_t length)
{
    send_reply(conn, head, body, length, length);
    rc_conn_release(conn, false);
}

void rc_conn_reply_json(rc_conn *conn, int status, cJSON *json)
{
    char *text = rc_json_print(json, false);
    const size_t length = strlen(text);
    text[length] = '\n';
    rc_conn_reply(conn, &(rc_reply_head){status, "application/json", NULL}, text, length + 1);
    free(text);
    cJSON_Delete(json);
}

void rc_conn_reply_truncated(rc_conn *conn, const rc_reply_head *head, const void *body,
                             size_t length, size_t sent)
{
    static const char half_a_head[] = "HTTP/1.1";
    if (sent < length && !conn->head_only)
        send_reply(conn, head, body, length, sent);
    else
        send_bytes(conn, half_a_head, sizeof half_a_head - 1);
    rc_conn_close(conn, false);
}

/* The client may still be sending, and would miss the answer if we closed. */
void rc_conn_refuse(rc_conn *conn, int status, const char *why)
{
    char body[256];
    const size_t length = (size_t)snprintf(body, sizeof body, "{\"message\":\"%.200s\"}\n", why);
    conn->keep_alive = conn->head_only = conn->knows_chunks = false;
    send_reply(conn, &(rc_reply_head){status, "application/json", NULL}, body, length, length);
    rc_socket_shutdown(conn->socket);
}

static void on_defer_timer(void *arg)
{
    rc_conn *conn = arg;
    if (!conn->gone && !rc_socket_peer_caught_up(conn->socket)) {
        if (conn->defer_ms < LONGEST_DEFER_STEP_MS)
            conn->defer_ms++;
        rc_timer_start(&conn->defer_timer, conn->loop, conn->defer_ms, on_defer_timer, conn);
        return;
    }
    send_and_free(conn, &conn->deferred);
    conn->drained_pending = conn->state == RC_CONN_HANDLED && !rc_conn_congested(conn);
    rc_conn_wake(conn);
}

void rc_conn_begin(rc_conn *conn, const rc_reply_head *head, bool hijack)
{
    assert(conn->state == RC_CONN_HANDLED && !conn->chunked && !conn->hijacked);
    rc_buf out = start_head(head);
    if (head->status == 101) {
        put_header(&out, "Connection", "Upgrade");
        if (!head->headers || !rc_headers_get(head->headers, "Upgrade"))
            put_header(&out, "Upgrade", "tcp");
    }
    if (hijack) {
        rc_buf_puts(&out, "\r\n");
    } else {
        /* To a client that knows no chunks, a stream ends with its connection. */
        conn->chunked = conn->knows_chunks || conn->head_only;
        conn->keep_alive &= conn->chunked;
        if (conn->chunked)
            put_header(&out, "Transfer-Encoding", "chunked");
        finish_head(&out, conn);
    }
    send_and_free(conn, &out);
    conn->hijacked = hijack;
    if (hijack && !conn->gone)
        rc_timer_yield(&conn->defer_timer, conn->loop, on_defer_timer, conn);
    if (hijack)
        rc_conn_wake(conn);
}

void rc_conn_write(rc_conn *conn, const void *data, size_t length)
{
    assert(conn->state == RC_CONN_HANDLED);
    if (!conn->chunked) {
        send_bytes(conn, data, length);
    } else if (length > 0 && !conn->head_only) {
        rc_buf out = RC_BUF(NO_CEILING);
        rc_buf_printf(&out, "%zx\r\n", length);
        rc_buf_add(&out, data, length);
        rc_buf_puts(&out, "\r\n");
        send_and_free(conn, &out);
    }
}

bool rc_conn_congested(const rc_conn *conn)
{
    return !rc_conn_is_mute(conn) &&
           (conn->deferred.length >= BUFFER_CONGESTED || rc_socket_congested(conn->socket));
}

void rc_conn_end(rc_conn *conn)
{
    static const char last_chunk[] = "0\r\n\r\n";
    if (conn->chunked && !conn->head_only)
        send_bytes(conn, last_chunk, sizeof last_chunk - 1);
    conn->keep_alive = conn->keep_alive || conn->lent; /* its owner knows when to close it */
    rc_conn_release(conn, conn->hijacked && !conn->lent);
}
