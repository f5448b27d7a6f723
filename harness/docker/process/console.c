#include "docker/process/console.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#define LOG_MAX RC_MIB
/* As much as a pipe holds. */
#define INPUT_MAX (64 * RC_KIB)

typedef struct viewer {
    rc_link link;
    dk_console *console;
    rc_call *call;
    dk_view view;
    bool paused;
} viewer;

typedef struct log_line {
    rc_link link;
    int64_t time;
    int output;
    size_t length;
    char data[];
} log_line;

void dk_console_init(dk_console *console, const dk_core *core, bool tty, bool keeps_log)
{
    *console = (dk_console){.core = core, .tty = tty, .keeps_log = keeps_log, .input = DK_TEXT};
    rc_list_init(&console->viewers);
    rc_list_init(&console->log);
}

static void detach(viewer *self, void (*finish)(rc_call *call))
{
    rc_call *call = self->call;
    rc_list_remove(&self->link);
    free(self);
    finish(call);
}

static void detach_all(dk_console *console, void (*finish)(rc_call *call))
{
    for (rc_link *link; (link = rc_list_shift(&console->viewers));)
        detach(RC_OWNER(link, viewer, link), finish);
    rc_buf_free(&console->input);
    console->input_closed = false;
}

void dk_console_end(dk_console *console)
{
    detach_all(console, rc_call_end);
}

void dk_console_free(dk_console *console)
{
    detach_all(console, rc_call_abort);
    for (rc_link *link; (link = rc_list_shift(&console->log));)
        free(RC_OWNER(link, log_line, link));
}

void dk_console_begin(const dk_console *console, rc_call *call, rc_framing framing)
{
    const bool upgraded = framing == RC_HIJACKED && rc_call_request(call)->upgrade;
    const bool named = dk_behaves(console->core, call, DK_MULTIPLEXED_TYPE) && !console->tty &&
                       (upgraded || framing == RC_CHUNKED);
    rc_call_begin(call, upgraded ? 101 : 200,
                  named ? "application/vnd.docker.multiplexed-stream"
                        : "application/vnd.docker.raw-stream",
                  framing);
}

/* `time` is put in front unless it is 0. */
static void send_frame(const dk_console *console, rc_call *call, int output, int64_t time,
                       const char *data, size_t length)
{
    char stamp[DK_TIME_SIZE + 1] = "";
    if (time) {
        dk_time_format(stamp, time);
        stamp[strlen(stamp)] = ' ';
    }
    const size_t size = strlen(stamp) + length;
    const uint32_t head[2] = {htonl((uint32_t)output << 24), htonl((uint32_t)size)};
    rc_buf frame = DK_TEXT;
    if (!console->tty)
        rc_buf_add(&frame, head, sizeof head);
    rc_buf_puts(&frame, stamp);
    rc_buf_add(&frame, data, length);
    dk_stream(call, &frame);
}

void dk_console_send(const dk_console *console, rc_call *call, int output, const char *text)
{
    send_frame(console, call, output, 0, text, strlen(text));
}

static void show(const dk_console *console, rc_call *call, const dk_view *view, int output,
                 int64_t time, const char *data, size_t length)
{
    if (view->outputs[output] && time >= view->since && (!view->until || time <= view->until))
        send_frame(console, call, output, view->timestamps ? time : 0, data, length);
}

void dk_console_replay(const dk_console *console, rc_call *call, const dk_view *view)
{
    const rc_link *link = &console->log;
    for (int64_t left = view->tail; left != 0 && link->previous != &console->log; left--)
        link = link->previous;
    for (; link != &console->log; link = link->next) {
        const log_line *line = RC_OWNER(link, log_line, link);
        show(console, call, view, line->output, line->time, line->data, line->length);
    }
}

static void log_add(dk_console *console, int output, int64_t time, const char *data, size_t length)
{
    log_line *line = rc_alloc(sizeof *line + length);
    *line = (log_line){.time = time, .output = output, .length = length};
    memcpy(line->data, data, length);
    rc_list_append(&console->log, &line->link);
    console->log_size += sizeof *line + length;
    while (console->log_size > LOG_MAX) {
        line = RC_OWNER(rc_list_shift(&console->log), log_line, link);
        console->log_size -= sizeof *line + line->length;
        free(line);
    }
}

static void show_all(const dk_console *console, bool stamped, int output, int64_t time,
                     const char *data, size_t length)
{
    RC_LIST_EACH (const viewer, self, &console->viewers, link) {
        if (self->view.timestamps == stamped)
            show(console, self->call, &self->view, output, time, data, length);
    }
}

static void deliver(dk_console *console, int output, const char *data, size_t length)
{
    const int64_t time = dk_clock_now(&console->core->clock);
    show_all(console, false, output, time, data, length);
    for (size_t line; console->keeps_log && length > 0; data += line, length -= line) {
        const char *newline = memchr(data, '\n', length);
        line = newline ? (size_t)(newline - data) + 1 : length;
        show_all(console, true, output, time, data, line);
        log_add(console, output, time, data, line);
    }
}

void dk_console_write(dk_console *console, int output, const char *data, size_t length)
{
    if (output == DK_NOWHERE || length == 0)
        return;
    if (!console->tty) {
        deliver(console, output, data, length);
        return;
    }
    rc_buf text = DK_TEXT;
    for (size_t i = 0; i < length; i++) {
        if (data[i] == '\n')
            rc_buf_add(&text, "\r", 1);
        rc_buf_add(&text, data + i, 1);
    }
    deliver(console, DK_STDOUT, text.data, text.length);
    rc_buf_free(&text);
}

void dk_console_throttle(dk_console *console)
{
    bool full = console->input.length >= INPUT_MAX;
    rc_link *const head = &console->viewers;
    RC_LIST_EACH (viewer, each, head, link)
        full = full || rc_call_congested(each->call);
    RC_LIST_EACH (viewer, self, head, link) {
        if (self->view.input && self->paused != full) {
            self->paused = full;
            rc_call_pause_input(self->call, full);
        }
    }
}

static void wake_reader(dk_console *console)
{
    dk_console_throttle(console);
    if (console->on_input)
        console->on_input(console->reader);
}

/* A terminal echoes what is typed, reads a return as a newline, and ends at Ctrl-D. */
static void type_in(dk_console *console, const char *data, size_t length)
{
    const size_t start = console->input.length;
    for (size_t i = 0; i < length && !console->input_closed; i++) {
        if (data[i] == '\4')
            console->input_closed = true;
        else
            rc_buf_add(&console->input, data[i] == '\r' ? "\n" : data + i, 1);
    }
    dk_console_write(console, DK_STDOUT, rc_buf_text(&console->input) + start,
                     console->input.length - start);
}

static void on_input(void *arg, const char *data, size_t length)
{
    const viewer *self = arg;
    if (!self->view.input || self->console->input_closed)
        return;
    if (self->console->tty)
        type_in(self->console, data, length);
    else
        rc_buf_add(&self->console->input, data, length);
    wake_reader(self->console);
}

static void on_hangup(void *arg)
{
    viewer *self = arg;
    dk_console *console = self->console;
    if (self->view.input && self->view.closes_input && !console->tty)
        console->input_closed = true;
    detach(self, rc_call_end);
    if (console->on_left)
        console->on_left(console->owner);
    wake_reader(console);
}

/* Where the process's input stays open, the end of the client's detaches the client. */
static void on_input_end(void *arg)
{
    viewer *self = arg;
    if (!self->view.input)
        return;
    if (!self->view.closes_input || self->console->tty) {
        on_hangup(self);
        return;
    }
    self->console->input_closed = true;
    wake_reader(self->console);
}

static void on_drained(void *arg)
{
    dk_console_throttle(((viewer *)arg)->console);
}

void dk_console_attach(dk_console *console, rc_call *call, const dk_view *view)
{
    static const rc_call_events events = {on_input, on_input_end, on_drained, on_hangup};
    viewer *self = rc_alloc(sizeof *self);
    *self = (viewer){.console = console, .call = call, .view = *view};
    rc_list_append(&console->viewers, &self->link);
    rc_call_watch(call, &events, self);
}
