#include "relay/link.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct rl_link {
    const rl_address *engine;
    const rl_link_events *events;
    void *arg;
    rc_socket *socket; /* NULL if it could not connect */
    rc_timer *failure;
    int connect_error;
    rc_http *http;
    bool head_only;
    bool uploading;
    bool chunked;
    bool raw;
    bool over;
    bool delivering;
    bool closed;
};

void rl_link_close(rl_link *link)
{
    if (!link)
        return;
    link->closed = link->over = true;
    if (link->delivering)
        return;
    rc_socket_close(link->socket);
    rc_timer_cancel(&link->failure);
    rc_http_free(link->http);
    free(link);
}

/* Takes `problem` over. */
static void end(rl_link *link, char *problem)
{
    link->over = true;
    link->events->end(link->arg, problem);
    free(problem);
}

static void take_head(rl_link *link)
{
    const rc_http_head *head = rc_http_get_head(link->http);
    const bool bodiless = link->head_only || head->status == 204 || head->status == 304;
    link->raw = head->status == 101 || !(bodiless || head->chunked || head->has_length);
    link->events->head(link->arg, head, link->raw);
}

static void on_data(void *arg, const char *data, size_t length)
{
    rl_link *link = arg;
    link->delivering = true;
    while (!link->over && !link->raw) {
        const rc_http_step step = rc_http_feed(link->http, data, length);
        data += step.used;
        length -= step.used;
        if (step.event == RC_HTTP_MORE)
            break;
        if (step.event == RC_HTTP_HEAD)
            take_head(link);
        else if (step.event == RC_HTTP_BODY)
            link->events->body(link->arg, step.body, step.body_length);
        else if (step.event == RC_HTTP_END)
            end(link, NULL);
        else
            end(link, rc_format("the engine at %s does not answer in HTTP (%s)", link->engine->url,
                                step.problem));
    }
    if (!link->over && link->raw && length > 0)
        link->events->body(link->arg, data, length);
    link->delivering = false;
    if (link->closed)
        rl_link_close(link);
}

static void on_eof(void *arg)
{
    rl_link *link = arg;
    if (!link->over)
        end(link, link->raw ? NULL
                            : rc_format("the engine at %s went away: it closed a connection "
                                        "before the end of its answer",
                                        link->engine->url));
}

static void on_drained(void *arg)
{
    const rl_link *link = arg;
    if (!link->over && link->events->drained)
        link->events->drained(link->arg);
}

static void on_failure(void *arg)
{
    rl_link *link = arg;
    const char *hint = "";
    if (link->connect_error == EACCES)
        hint = " (this user may not open its socket)";
    else if (link->connect_error == ECONNREFUSED || link->connect_error == ENOENT)
        hint = " (is it running?)";
    else if (link->connect_error == EMFILE)
        hint = " (raise the limit with ulimit -n)";
    end(link, rc_format("cannot reach the engine at %s: %s%s", link->engine->url,
                        strerror(link->connect_error), hint));
}

bool rl_is_framing(const char *header)
{
    static const char *const names[] = {"Connection", "Content-Length",    "Expect",
                                        "Keep-Alive", "Transfer-Encoding", "Upgrade"};
    for (size_t i = 0; i < RC_COUNT(names); i++) {
        if (strcasecmp(header, names[i]) == 0)
            return true;
    }
    return false;
}

bool rl_is_podman(const rc_http_head *head)
{
    return rc_headers_get(&head->headers, "Libpod-Api-Version") != NULL;
}

static void send_request(const rl_link *link, const rc_request *request)
{
    const char *length = rc_headers_get(&request->headers, "Content-Length");
    const char *upgrade = rc_headers_get(&request->headers, "Upgrade");
    rc_buf head = RC_BUF(SIZE_MAX / 2);
    rc_buf_printf(&head, "%s %s HTTP/1.1\r\n", request->method, request->target);
    if (!rc_headers_get(&request->headers, "Host"))
        rc_buf_puts(&head, "Host: docker\r\n");
    RC_EACH (i, const rc_pair *, header, &request->headers) {
        if (!rl_is_framing(header->name))
            rc_buf_printf(&head, "%s: %s\r\n", header->name, header->value);
    }
    if (upgrade)
        rc_buf_printf(&head, "Connection: Upgrade\r\nUpgrade: %s\r\n", upgrade);
    if (link->chunked)
        rc_buf_puts(&head, "Transfer-Encoding: chunked\r\n");
    else if (length && request->streamed)
        rc_buf_printf(&head, "Content-Length: %s\r\n", length);
    else if (length || request->body.length > 0)
        rc_buf_printf(&head, "Content-Length: %zu\r\n", request->body.length);
    rc_buf_puts(&head, "\r\n");
    rc_buf_add(&head, request->body.data, request->body.length);
    rc_socket_write(link->socket, head.data, head.length);
    rc_buf_free(&head);
}

rl_link *rl_link_open(const rl_address *engine, const rc_request *request,
                      const rl_link_events *events, void *arg)
{
    static const rc_socket_events socket_events = {
        .data = on_data, .eof = on_eof, .drained = on_drained};
    rl_link *link = rc_alloc(sizeof *link);
    *link = (rl_link){.engine = engine,
                      .events = events,
                      .arg = arg,
                      .head_only = strcmp(request->method, "HEAD") == 0,
                      .uploading = request->streamed,
                      .chunked = request->streamed && request->chunked};
    const int fd = rc_connect_unix(engine->path);
    if (fd < 0) {
        link->connect_error = errno;
        rc_timer_start(&link->failure, engine->loop, 0, on_failure, link);
        return link;
    }
    link->http = rc_http_new(link->head_only ? RC_HTTP_HEAD_RESPONSES : RC_HTTP_RESPONSES);
    link->socket = rc_socket_open(engine->loop, fd, &socket_events, link);
    send_request(link, request);
    return link;
}

rc_socket *rl_link_socket(const rl_link *link)
{
    return link->socket;
}

void rl_link_write(rl_link *link, const void *data, size_t length)
{
    char size[24];
    if (length == 0)
        return;
    if (link->chunked)
        rc_socket_write(link->socket, size, (size_t)snprintf(size, sizeof size, "%zx\r\n", length));
    rc_socket_write(link->socket, data, length);
    if (link->chunked)
        rc_socket_write(link->socket, "\r\n", 2);
}

void rl_link_finish(rl_link *link)
{
    static const char last_chunk[] = "0\r\n\r\n";
    if (link->chunked)
        rc_socket_write(link->socket, last_chunk, sizeof last_chunk - 1);
    else if (!link->uploading)
        rc_socket_shutdown(link->socket);
    link->uploading = link->chunked = false;
}

bool rl_link_uploading(const rl_link *link)
{
    return link->uploading;
}
