/* libcurl cannot half-close a request, which is how a command learns that its input has ended. So
 * it only connects here, and the one request on the connection is written by hand. */
#include "docker/attach.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "docker/frames.h"
#include "docker/terminal.h"

#define START_FAILED "cannot start the command"

enum {
    CHUNK_SIZE = 16384
};

typedef enum sending {
    SENDING_REQUEST,
    SENDING_INPUT,
    SENDING_END,
    SENDING_CTRL_D, /* a terminal's way to end: a half-close would end its output too */
    SENDING_DONE
} sending;

typedef struct stream {
    const sandman_exec_options *options;
    sm_connection connection;
    sm_frames frames;
    sm_window window;
    bool ended;

    sending sending;
    bool sent_input;
    bool in_mid_line;
    const char *unsent;
    size_t unsent_length;
    int input_fd;           /* -1 unless more may come from it */
    char chunk[CHUNK_SIZE]; /* the request, then what was read from `input_fd` */
} stream;

bool sm_exec_has_input(const sandman_exec_options *options)
{
    return options->input_length > 0 || options->use_input_fd || options->terminal;
}

static void write_request(stream *self, const sm_client *client, const char *exec_id)
{
    const char *body = self->options->terminal ? "{\"Detach\":false,\"Tty\":true}"
                                               : "{\"Detach\":false,\"Tty\":false}";

    sm_format(self->chunk, sizeof self->chunk,
              "POST /v1.%d/exec/%s/start HTTP/1.1\r\nHost: %s\r\nUser-Agent: sandman/" SM_VERSION
              "\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
              "Connection: Upgrade\r\nUpgrade: tcp\r\n\r\n%s",
              client->api, exec_id, client->endpoint.authority, strlen(body), body);
    self->unsent = self->chunk;
    self->unsent_length = strlen(self->chunk);
}

/* Input waits for the engine's answer: what comes sooner is lost in its HTTP server's buffer. */
static void begin_input(stream *self)
{
    const sandman_exec_options *options = self->options;

    self->sending = sm_exec_has_input(options) ? SENDING_INPUT : SENDING_DONE;
    self->unsent = options->input;
    self->unsent_length = options->input_length;
    if (options->use_input_fd && options->input_length == 0)
        self->input_fd = options->input_fd;
}

static void read_input(stream *self, sandman_error *error)
{
    const ssize_t got = read(self->input_fd, self->chunk, sizeof self->chunk);

    self->unsent = self->chunk;
    self->unsent_length = got > 0 ? (size_t)got : 0;
    if (got == 0)
        self->input_fd = -1;
    else if (got < 0 && errno != EINTR && errno != EAGAIN)
        sm_fail_errno(error, SANDMAN_E_EXEC, "cannot read the command's input", errno);
}

/* After part of a line, the first Ctrl-D only hands that part over. */
static void end_input(stream *self)
{
    self->sending = self->options->terminal ? SENDING_CTRL_D : SENDING_END;
    if (self->options->terminal) {
        self->unsent = self->in_mid_line ? "\4\4" : "\4";
        self->unsent_length = strlen(self->unsent);
    }
}

/* Returns whether anything was sent. A command need not read its input, so a failure only ends the
 * sending; what is received tells whether the stream broke. */
static bool send_some(stream *self)
{
    ssize_t sent = 0;

    if (self->unsent_length > 0)
        sent = sm_connection_send(&self->connection, self->unsent,
                                  MIN(self->unsent_length, CHUNK_SIZE));
    if (sent > 0) {
        self->sent_input = self->sending != SENDING_REQUEST;
        self->in_mid_line = self->sent_input && self->unsent[sent - 1] != '\n';
        self->unsent += sent;
        self->unsent_length -= (size_t)sent;
    } else if (sent == SM_IO_FAILED) {
        self->unsent_length = 0;
        self->input_fd = -1;
    }
    if (self->sending == SENDING_INPUT && self->unsent_length == 0 && self->input_fd < 0)
        end_input(self);
    if (self->sending == SENDING_END && sm_connection_end_sending(&self->connection))
        self->sending = SENDING_DONE;
    return sent > 0;
}

static void report_end(const stream *self, bool reset, sandman_error *error)
{
    const sm_frames *frames = &self->frames;
    char message[SANDMAN_MESSAGE_SIZE];

    if (frames->state == SM_FRAMES_DECLINED) {
        sm_fail(error, SANDMAN_E_CANCELLED, "the command's output was declined");
    } else if (frames->state == SM_FRAMES_REFUSED || frames->state == SM_FRAMES_REFUSAL) {
        sm_read_message(message, sizeof message, frames->text, frames->text_length);
        sm_fail(error, SANDMAN_E_EXEC, START_FAILED ": HTTP %d %s", frames->status, message);
    } else if (frames->state == SM_FRAMES_MALFORMED) {
        sm_fail(error, SANDMAN_E_EXEC, "the command's stream is malformed");
    } else if (!sm_frames_complete(frames) || (reset && !self->sent_input)) {
        /* An engine that closes with input unread resets the connection, and nothing is wrong. */
        sm_fail(error, SANDMAN_E_EXEC, "the command's stream broke");
    }
}

/* Returns whether there may be more to receive at once. */
static bool receive_some(stream *self, sandman_error *error)
{
    char bytes[CHUNK_SIZE];
    const ssize_t got = sm_connection_receive(&self->connection, bytes, sizeof bytes);

    if (got == SM_IO_AGAIN)
        return false;
    if (got <= 0 || !sm_frames_feed(&self->frames, bytes, (size_t)got)) {
        self->ended = true;
        report_end(self, got < 0, error);
    } else if (self->sending == SENDING_REQUEST && self->frames.state == SM_FRAMES_OUTPUT) {
        begin_input(self);
    }
    return true;
}

static void transfer_some(stream *self, const sm_limit *limit, sandman_error *error)
{
    const bool sent = send_some(self);
    const bool received = receive_some(self, error);
    const bool wants_input = self->unsent_length == 0 && self->input_fd >= 0;
    const bool wants_room = self->unsent_length > 0 || self->sending == SENDING_END;
    const sm_limit wait =
        sent || received ? sm_limit_within(limit, 0) : sm_window_next_look(&self->window, limit);
    struct pollfd fds[] = {
        {.fd = self->connection.fd, .events = wants_room ? POLLIN | POLLOUT : POLLIN},
        {.fd = wants_input ? self->input_fd : -1, .events = POLLIN},
    };

    if (self->ended)
        return;
    sm_limit_poll(&wait, fds, SM_COUNT(fds));
    if (fds[1].revents)
        read_input(self, error);
    if (self->frames.state == SM_FRAMES_OUTPUT)
        sm_window_follow(&self->window, limit);
}

static void report_limit(const sm_limit *limit, sandman_error *error)
{
    if (sm_limit_cancelled(limit))
        sm_fail_cancelled(error);
    else if (sm_limit_expired(limit))
        sm_fail(error, SANDMAN_E_TIMEOUT, "the command timed out");
    else
        sm_fail(error, SANDMAN_E_EXEC, START_FAILED ": no answer in time");
}

sandman_code sm_attach(sm_start *start, const sm_client *client, const char *exec_id,
                       const sandman_exec_options *options, const sm_limit *limit,
                       sandman_error *error)
{
    const sm_limit answer = sm_limit_within(limit, client->settings->request_timeout_ms);
    stream self = {.options = options,
                   .frames = {.output = options->output,
                              .output_data = options->output_data,
                              .unframed = options->terminal},
                   .window = {.client = client, .exec_id = exec_id, .options = options},
                   .input_fd = -1};
    sm_reply connecting;

    *start = SM_START_UNSENT;
    write_request(&self, client, exec_id);
    if (!sm_connection_open(&self.connection, &connecting, &client->endpoint, &answer))
        sm_client_fail(error, SANDMAN_E_EXEC, START_FAILED, &connecting);
    while (error->code == SANDMAN_OK && !self.ended) {
        const sm_limit *current = self.frames.state == SM_FRAMES_OUTPUT ? limit : &answer;
        if (sm_limit_reached(current)) {
            report_limit(limit, error);
            break;
        }
        transfer_some(&self, current, error);
        *start = self.ended || self.frames.status != 0 ? SM_START_FINISHED : SM_START_PENDING;
    }
    sm_connection_close(&self.connection);
    sm_log(client->settings, SANDMAN_LOG_DEBUG, "POST /v1.%d/exec/%s/start: %d %s", client->api,
           exec_id, self.frames.status, error->message);
    return error->code;
}
