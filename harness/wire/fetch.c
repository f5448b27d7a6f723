#include "wire/fetch.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/timer.h"
#include "wire/http.h"
#include "wire/socket.h"

struct rc_fetch {
    rc_socket *socket;
    rc_timer *failure;
    rc_http *http;
    rc_buf body;
    rc_fetch_done done;
    void *arg;
};

void rc_fetch_cancel(rc_fetch *fetch)
{
    rc_socket_close(fetch->socket);
    rc_timer_cancel(&fetch->failure);
    rc_http_free(fetch->http);
    rc_buf_free(&fetch->body);
    free(fetch);
}

static void finish(rc_fetch *fetch, int status)
{
    fetch->done(fetch->arg, status, rc_buf_text(&fetch->body), fetch->body.length);
    rc_fetch_cancel(fetch);
}

static void on_broken(void *arg)
{
    finish(arg, 0);
}

static void on_data(void *arg, const char *data, size_t length)
{
    rc_fetch *fetch = arg;
    for (;;) {
        const rc_http_step step = rc_http_feed(fetch->http, data, length);
        data += step.used;
        length -= step.used;
        if (step.event == RC_HTTP_BODY)
            rc_buf_add(&fetch->body, step.body, step.body_length);
        else if (step.event == RC_HTTP_END)
            finish(fetch, rc_http_get_head(fetch->http)->status);
        else if (step.event == RC_HTTP_ERROR)
            finish(fetch, 0);
        if (step.event != RC_HTTP_BODY && step.event != RC_HTTP_HEAD)
            return;
    }
}

static void send_request(rc_socket *socket, const rc_request *request)
{
    rc_buf out = RC_BUF(SIZE_MAX / 2);
    rc_buf_printf(&out, "%s %s HTTP/1.1\r\n", request->method, request->target);
    RC_EACH (i, const rc_pair *, header, &request->headers) {
        if (strcasecmp(header->name, "Content-Length") != 0 &&
            strcasecmp(header->name, "Transfer-Encoding") != 0 &&
            strcasecmp(header->name, "Expect") != 0)
            rc_buf_printf(&out, "%s: %s\r\n", header->name, header->value);
    }
    rc_buf_printf(&out, "Content-Length: %zu\r\n\r\n", request->body.length);
    rc_buf_add(&out, request->body.data, request->body.length);
    rc_socket_write(socket, out.data, out.length);
    rc_buf_free(&out);
}

rc_fetch *rc_fetch_start(uv_loop_t *loop, rc_listener *listener, const rc_request *request,
                         rc_fetch_done done, void *arg)
{
    static const rc_socket_events events = {.data = on_data, .eof = on_broken};
    rc_fetch *fetch = rc_alloc(sizeof *fetch);
    fetch->http = rc_http_new(strcmp(request->method, "HEAD") == 0 ? RC_HTTP_HEAD_RESPONSES
                                                                   : RC_HTTP_RESPONSES);
    fetch->body = RC_BUF(RC_BODY_MAX);
    fetch->done = done;
    fetch->arg = arg;
    const int fd = rc_listener_connect(listener);
    if (fd < 0) {
        rc_timer_start(&fetch->failure, loop, 0, on_broken, fetch);
        return fetch;
    }
    fetch->socket = rc_socket_open(loop, fd, &events, fetch);
    send_request(fetch->socket, request);
    return fetch;
}
