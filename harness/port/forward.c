/* A port that is passed on to a real one: its pipes, and the flow of their bytes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ledger/ledger.h"
#include "port/pipe.h"
#include "port/port.h"

#define READ_AHEAD (256 * RC_KIB)

typedef struct forwarder {
    const rc_service_site *site;
    rc_link pipes;
} forwarder;

static void tap(const rc_pipe *self, bool from_port, const char *data, size_t length)
{
    if (self->site->tap)
        self->site->tap(self->site, self->number, from_port, data, length);
}

void rc_pipe_unref(void *pipe)
{
    rc_pipe *self = pipe;
    if (--self->references > 0)
        return;
    rc_http_free(self->requests);
    rc_http_free(self->replies);
    rc_request_free(&self->request);
    rc_buf_free(&self->input);
    rc_buf_free(&self->output);
    rc_buf_free(&self->body);
    free(self);
}

static void close_pipe(rc_pipe *self)
{
    if (!self->port)
        return;
    if (self->client)
        rc_conn_disown(self->client);
    if (self->call)
        rc_call_abort(self->call);
    rc_socket_close(self->port);
    self->port = NULL;
    self->client = NULL;
    self->call = NULL;
    rc_timer_cancel(&self->wakeup);
    rc_timer_cancel(&self->patience);
    rc_list_remove(&self->link);
    rc_pipe_unref(self);
}

void rc_pipe_send(rc_pipe *pipe, size_t length)
{
    if (length == 0)
        return;
    tap(pipe, false, pipe->input.data, length);
    rc_socket_write(pipe->port, pipe->input.data, length);
    rc_buf_consume(&pipe->input, length);
}

static void move_input(rc_pipe *self)
{
    rc_pipe_read_requests(self);
    if (!self->port)
        return;
    if (self->phase == RC_PIPE_RAW)
        rc_pipe_send(self, self->input.length);
    if (self->input_ended && !self->input_end_sent && self->input.length == 0) {
        self->input_end_sent = true;
        tap(self, false, "", 0);
        rc_socket_shutdown(self->port);
    }
}

static void move_output(rc_pipe *self)
{
    if (self->call)
        rc_pipe_read_reply(self);
    if (self->lent || (self->output.length == 0 && !self->output_ended))
        return;
    self->phase = RC_PIPE_RAW; /* the port speaks unasked, or has done */
    rc_conn_write(self->client, rc_buf_text(&self->output), self->output.length);
    rc_buf_clear(&self->output);
    if (self->output_ended && !self->output_end_sent) {
        self->output_end_sent = true;
        rc_conn_shutdown(self->client);
    }
}

static bool is_over(const rc_pipe *self)
{
    return rc_conn_is_broken(self->client) ||
           (self->output_end_sent && (rc_socket_broken(self->port) ||
                                      (self->input_end_sent && rc_socket_unsent(self->port) == 0)));
}

/* Each side is read only as fast as the other takes it. */
static void regulate(rc_pipe *self)
{
    const bool full = rc_socket_congested(self->port) ||
                      (self->phase != RC_PIPE_READING && self->input.length >= READ_AHEAD);
    if (self->call) {
        rc_call_pause_input(self->call, full);
        rc_socket_pause(self->port, rc_call_congested(self->call));
    } else if (self->lent) {
        rc_socket_pause(self->port, true);
    } else {
        rc_conn_want_input(self->client, !full);
        rc_socket_pause(self->port, rc_conn_congested(self->client));
    }
}

/* A step of a call that is made here may stop the container, and so close the pipe. */
static void pump(void *arg)
{
    rc_pipe *self = arg;
    self->references++;
    move_output(self);
    move_input(self);
    if (self->port && is_over(self)) {
        self->references--; /* an open pipe has its own */
        close_pipe(self);
        return;
    }
    if (self->port)
        regulate(self);
    rc_pipe_unref(self);
}

void rc_pipe_wake(rc_pipe *pipe)
{
    rc_timer_start(&pipe->wakeup, pipe->site->host->loop, 0, pump, pipe);
}

static void on_input(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((rc_pipe *)arg)->input, data, length);
    pump(arg);
}

static void on_input_end(void *arg)
{
    ((rc_pipe *)arg)->input_ended = true;
    pump(arg);
}

static void on_returned(void *arg)
{
    rc_pipe *self = arg;
    self->lent = false;
    if (self->phase == RC_PIPE_PARKED)
        self->phase = RC_PIPE_SKIPPING;
    pump(self);
}

static void on_client_closed(void *arg)
{
    ((rc_pipe *)arg)->client = NULL;
    close_pipe(arg);
}

static void on_output(void *arg, const char *data, size_t length)
{
    rc_pipe *self = arg;
    tap(self, true, data, length);
    rc_buf_add(&self->output, data, length);
    pump(self);
}

static void on_output_end(void *arg)
{
    rc_pipe *self = arg;
    tap(self, true, "", 0);
    self->output_ended = true;
    pump(self);
}

static void serve(void *state, rc_call *call)
{
    static const rc_call_events events = {on_input, on_input_end, pump, NULL};
    const rc_request *request = rc_call_request(call);
    rc_pipe *self = request->route;
    (void)state;
    if (!self->port) {
        rc_call_abort(call);
        return;
    }
    self->call = call;
    self->phase = RC_PIPE_SENDING;
    self->status = 0;
    self->output_parsed = 0;
    self->collecting = false;
    rc_buf_free(&self->body);
    rc_http_free(self->replies);
    self->replies = rc_http_new(strcmp(request->method, "HEAD") == 0 ? RC_HTTP_HEAD_RESPONSES
                                                                     : RC_HTTP_RESPONSES);
    rc_call_watch(call, &events, self);
    rc_pipe_wake(self);
}

static void report_failure(const rc_service_site *site, int problem)
{
    rc_ledger *ledger = site->host->ledger;
    if (problem == EMFILE || problem == ENFILE)
        rc_ledger_error(ledger, "cannot pass a connection on: %s (raise the limit with ulimit -n)",
                        strerror(problem));
    if (site->to_port)
        rc_ledger_note(ledger, (rc_note){RC_NOTE_FORWARD_FAILED, (uint64_t)site->to_port,
                                         site->to_address, strerror(problem)});
}

static void open_pipe(void *state, rc_conn *conn)
{
    static const rc_conn_owner owner = {
        {.input = on_input, .input_end = on_input_end, .drained = pump},
        on_returned,
        on_client_closed};
    static const rc_socket_events events = {
        .data = on_output, .eof = on_output_end, .drained = pump};
    forwarder *all = state;
    const rc_service_site *site = all->site;
    const int fd = rc_connect_tcp(site->to_address, site->to_port);
    if (fd < 0) {
        report_failure(site, errno);
        rc_conn_close(conn, true);
        return;
    }
    rc_pipe *self = rc_alloc(sizeof *self);
    *self = (rc_pipe){.references = 1,
                      .site = site,
                      .number = rc_conn_get_label(conn)->number,
                      .client = conn,
                      .requests = rc_http_new(RC_HTTP_REQUESTS)};
    self->input = self->output = self->body = RC_BUF(SIZE_MAX / 2);
    self->port = rc_socket_open(site->host->loop, fd, &events, self);
    rc_list_append(&all->pipes, &self->link);
    rc_conn_own(conn, &owner, self);
}

static void *open_forwarder(const rc_service_site *site)
{
    forwarder *self = rc_alloc(sizeof *self);
    self->site = site;
    rc_list_init(&self->pipes);
    return self;
}

static void close_forwarder(void *state)
{
    forwarder *self = state;
    for (rc_link *link; (link = rc_list_shift(&self->pipes));)
        close_pipe(RC_OWNER(link, rc_pipe, link));
    free(self);
}

const rc_service rc_forward_service = {
    .open = open_forwarder, .close = close_forwarder, .connect = open_pipe, .serve = serve};
