/* The standard streams of a container or an exec, and the calls that are attached to them. */
#pragma once

#include "docker/common/core.h"
#include "docker/process/shell.h"

typedef struct dk_console {
    const dk_core *core;
    bool tty;
    rc_link viewers;

    bool keeps_log;
    rc_link log;
    size_t log_size;

    /* Input that the process has not read. It takes it by clearing the buffer. */
    rc_buf input;
    bool input_closed;
    rc_callback on_input; /* may free the console */
    void *reader;

    rc_callback on_left; /* an attached call has gone before the process; may be NULL */
    void *owner;
} dk_console;

/* What a call wants of a console. */
typedef struct dk_view {
    bool outputs[3]; /* at DK_STDOUT and DK_STDERR */
    bool input;
    bool closes_input; /* the end of the call's input is the end of the process's */
    bool timestamps;
    /* Of the log: the last `tail` lines, or all if it is negative; and between which times. */
    int64_t tail;
    int64_t since;
    int64_t until;
} dk_view;

void dk_console_init(dk_console *console, const dk_core *core, bool tty, bool keeps_log);
/* Aborts the calls that are still attached. */
void dk_console_free(dk_console *console);

/* Begins the reply to an attach, an exec start or a request for logs. */
void dk_console_begin(const dk_console *console, rc_call *call, rc_framing framing);
void dk_console_replay(const dk_console *console, rc_call *call, const dk_view *view);
/* Takes the call over until the process ends or the client leaves. */
void dk_console_attach(dk_console *console, rc_call *call, const dk_view *view);
/* Sends one frame to one call. */
void dk_console_send(const dk_console *console, rc_call *call, int output, const char *text);

void dk_console_write(dk_console *console, int output, const char *data, size_t length);
/* Lets input flow again, or holds it back, after the process has read. */
void dk_console_throttle(dk_console *console);
/* The process has ended: so do the attached calls. */
void dk_console_end(dk_console *console);
