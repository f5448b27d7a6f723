/* Finds the HTTP requests and replies in what a pipe carries. */
#include <string.h>
#include <strings.h>

#include "port/framing.h"
#include "port/pipe.h"

/* How long bytes that may yet become a request line are held. */
#define PATIENCE_MS 200
#define LONGEST_HELD_BODY RC_MIB

static void lose_patience(void *arg)
{
    rc_pipe *self = arg;
    self->impatient = true;
    rc_pipe_wake(self);
}

static bool sniff(rc_pipe *self)
{
    if (self->input.length == 0 || self->lent)
        return false;
    const rc_sniff found = rc_sniff_request(self->input.data, self->input.length);
    if (found == RC_SNIFF_MORE && !self->impatient && !self->input_ended) {
        if (!self->patience)
            rc_timer_start(&self->patience, self->site->host->loop, PATIENCE_MS, lose_patience,
                           self);
        return false;
    }
    rc_timer_cancel(&self->patience);
    self->phase = found == RC_SNIFF_HTTP ? RC_PIPE_READING : RC_PIPE_RAW;
    self->request_ended = self->impatient = false;
    return true;
}

static void make_call(rc_pipe *self)
{
    rc_request request = self->request;
    self->request = (rc_request){0};
    self->references++;
    request.route = self;
    request.free_route = rc_pipe_unref;
    self->phase = RC_PIPE_PARKED;
    self->lent = true;
    rc_conn_lend(self->client, self->keep_alive, strcmp(request.method, "HEAD") == 0);
    self->site->host->take(self->site, self->client, &request);
}

static rc_http_step parse_request(rc_pipe *self)
{
    const rc_http_step step = rc_http_feed(self->requests, rc_buf_text(&self->input) + self->parsed,
                                           self->input.length - self->parsed);
    self->parsed += step.used;
    self->request_ended = step.event == RC_HTTP_END;
    if (step.event == RC_HTTP_ERROR)
        self->phase = RC_PIPE_RAW;
    return step;
}

/* Only Caido's calls are named by their bodies. */
static bool read_request(rc_pipe *self)
{
    const rc_http_step step = parse_request(self);
    bool named = step.event == RC_HTTP_END;
    if (step.event == RC_HTTP_HEAD) {
        rc_http_head *head = rc_http_get_head(self->requests);
        rc_request_init(&self->request, head->method, head->target);
        self->request.headers = head->headers;
        head->headers = (rc_vec){0};
        self->keep_alive = head->keep_alive;
        named =
            self->site->port != RC_CAIDO_PORT || rc_headers_get(&self->request.headers, "Expect");
    } else if (step.event == RC_HTTP_BODY) {
        rc_buf_add(&self->request.body, step.body, step.body_length);
    } else if (step.event == RC_HTTP_MORE && self->input_ended) {
        self->phase = RC_PIPE_RAW;
    }
    if (named || (self->phase == RC_PIPE_READING && self->parsed > LONGEST_HELD_BODY)) {
        make_call(self);
        return true;
    }
    return step.event != RC_HTTP_MORE;
}

static bool finish_request(rc_pipe *self)
{
    const bool sends = self->phase == RC_PIPE_SENDING;
    const bool more = self->request_ended || parse_request(self).event != RC_HTTP_MORE;
    if (sends)
        rc_pipe_send(self, self->parsed);
    else
        rc_buf_consume(&self->input, self->parsed);
    self->parsed = 0;
    if (self->request_ended)
        self->phase = RC_PIPE_SENT;
    return more;
}

void rc_pipe_read_requests(rc_pipe *pipe)
{
    for (bool more = true; more && pipe->port;) {
        if (pipe->phase == RC_PIPE_SENT && !pipe->lent)
            pipe->phase = RC_PIPE_BETWEEN;
        if (pipe->phase == RC_PIPE_BETWEEN)
            more = sniff(pipe);
        else if (pipe->phase == RC_PIPE_READING)
            more = read_request(pipe);
        else if (pipe->phase == RC_PIPE_SENDING || pipe->phase == RC_PIPE_SKIPPING)
            more = finish_request(pipe);
        else
            more = false;
    }
}

static rc_call *release_call(rc_pipe *self)
{
    rc_call *call = self->call;
    self->call = NULL;
    return call;
}

static void pass_on(rc_pipe *self)
{
    rc_call_begin(self->call, self->status, NULL, RC_VERBATIM);
    rc_call_write(self->call, rc_buf_text(&self->output), self->output_parsed);
    rc_buf_consume(&self->output, self->output_parsed);
    self->output_parsed = 0;
    self->collecting = false;
}

static void end_reply(rc_pipe *self)
{
    if (!self->collecting) {
        pass_on(self);
        rc_call_end(release_call(self));
        return;
    }
    RC_EACH (i, const rc_pair *, header, &rc_http_get_head(self->replies)->headers) {
        if (strcasecmp(header->name, "Content-Length") != 0 &&
            strcasecmp(header->name, "Transfer-Encoding") != 0)
            rc_call_header(self->call, header->name, header->value);
    }
    rc_buf_consume(&self->output, self->output_parsed);
    rc_call_reply(release_call(self), self->status, NULL, rc_buf_text(&self->body),
                  self->body.length);
}

static bool is_tunnel(const rc_pipe *self)
{
    return self->status == 101 ||
           (self->status / 100 == 2 && strcmp(rc_call_request(self->call)->method, "CONNECT") == 0);
}

/* False once there is nothing more to parse. */
static bool parse_reply(rc_pipe *self)
{
    const rc_http_step step =
        rc_http_feed(self->replies, rc_buf_text(&self->output) + self->output_parsed,
                     self->output.length - self->output_parsed);
    self->output_parsed += step.used;
    if (step.event == RC_HTTP_HEAD) {
        const rc_http_head *head = rc_http_get_head(self->replies);
        self->collecting = !self->status && head->status >= 200 &&
                           (head->has_length || head->chunked) &&
                           rc_call_is_held_back(self->call) &&
                           rc_call_is(rc_call_type_of(self->call), RC_GIVES_JSON);
        self->status = head->status;
    } else if (step.event == RC_HTTP_BODY && self->collecting) {
        rc_buf_add(&self->body, step.body, step.body_length);
        self->collecting = self->output_parsed <= RC_BODY_MAX;
    }
    if (step.event == RC_HTTP_ERROR || is_tunnel(self)) {
        self->phase = RC_PIPE_RAW;
        self->collecting = false;
        end_reply(self);
    } else if (step.event == RC_HTTP_END && self->status >= 200) {
        end_reply(self);
    }
    return self->call && step.event != RC_HTTP_MORE;
}

void rc_pipe_read_reply(rc_pipe *pipe)
{
    while (parse_reply(pipe))
        continue;
    if (!pipe->call)
        return;
    if (pipe->output_ended) {
        const rc_http_head *head = rc_http_get_head(pipe->replies);
        const bool whole = head->status >= 200 && !head->has_length && !head->chunked;
        pass_on(pipe);
        (whole ? rc_call_end : rc_call_abort)(release_call(pipe));
    } else if (pipe->status && !pipe->collecting) {
        pass_on(pipe);
    }
}
