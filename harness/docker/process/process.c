/* A process is a stack of shells, and at most one command that is waiting: for time, for input, for
 * Caido or for ever. advance() runs commands until one waits or none is left. */
#include "docker/process/process.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "docker/process/curl.h"

#define SHELLS_MAX 8

typedef struct shell {
    char *line;
    const char *cursor;
    dk_separator separator; /* before the next command */
    bool stops_on_error;
    bool ended_list; /* the last command run was the last of its && and || list */
    int outputs[3];
} shell;

typedef enum waiting {
    NOTHING,
    TIME,
    INPUT,
    CAIDO,
    EVER
} waiting;

struct dk_process {
    dk_launch launch;
    shell shells[SHELLS_MAX];
    int depth;
    int status;
    bool frozen;
    bool has_waited;
    bool opaque; /* it runs something that the fake does not understand */
    rc_timer *thaw;

    /* The current command. */
    cJSON *words;
    int outputs[3];
    waiting waits;
    rc_timer *timer;
    rc_fetch *fetch;
    dk_curl curl;
    bool in_behaviour; /* a world's behaviour goes on after its input */
};

static void advance(void *arg);

static void print(const dk_process *self, int output, const char *text)
{
    dk_console_write(self->launch.console, self->outputs[output], text, strlen(text));
}

static void on_time(void *arg)
{
    dk_process *self = arg;
    assert(self->waits == TIME || self->waits == CAIDO);
    self->waits = NOTHING;
    advance(self);
}

static void wait_for(dk_process *self, uint64_t ms)
{
    assert(self->waits == NOTHING && !self->timer);
    if (ms == UINT64_MAX) {
        self->waits = EVER;
    } else if (ms > 0) {
        self->waits = TIME;
        dk_clock_after(&self->launch.core->clock, &self->timer, ms, on_time, self);
    }
}

/* `command` is NULL if there is none to speak of. */
static void run_unknown(dk_process *self, const char *command)
{
    if (command)
        self->launch.unknown(self->launch.arg, command);
    self->opaque = true;
    wait_for(self, self->launch.main ? UINT64_MAX : 0);
}

/* Adds text with its backslash escapes read. False at \c, which ends all output. */
static bool add_unescaped(rc_buf *out, const char *text)
{
    static const char names[] = "abefnrtv\\";
    for (; *text; text++) {
        const char *name = *text == '\\' && text[1] ? strchr(names, text[1]) : NULL;
        if (*text == '\\' && text[1] == 'c')
            return false;
        rc_buf_add(out, name ? &"\a\b\033\f\n\r\t\v\\"[name - names] : text, 1);
        if (name)
            text++;
    }
    return true;
}

static void run_echo(dk_process *self, const cJSON *arg)
{
    bool newline = true;
    bool escapes = false;
    for (; arg && arg->valuestring[0] == '-'; arg = arg->next) {
        const char *letters = arg->valuestring + 1;
        if (!*letters || letters[strspn(letters, "neE")])
            break;
        newline = newline && !strchr(letters, 'n');
        escapes = escapes || strchr(letters, 'e');
    }
    rc_buf text = DK_TEXT;
    bool goes_on = true;
    for (; arg && goes_on; arg = arg->next) {
        goes_on = (escapes ? add_unescaped : rc_buf_puts)(&text, arg->valuestring);
        if (goes_on && arg->next)
            rc_buf_puts(&text, " ");
    }
    if (goes_on && newline)
        rc_buf_puts(&text, "\n");
    print(self, DK_STDOUT, rc_buf_text(&text));
    rc_buf_free(&text);
}

static void run_sleep(dk_process *self, const cJSON *arg)
{
    uint64_t total = 0;
    do {
        uint64_t ms;
        if (!arg || !dk_seconds_parse(&ms, arg->valuestring)) {
            print(self, DK_STDERR, "sleep: invalid time interval\n");
            self->status = 1;
            return;
        }
        total = ms > UINT64_MAX - total ? UINT64_MAX : total + ms;
        arg = arg->next;
    } while (arg);
    wait_for(self, total);
}

static void end_curl(dk_process *self, int status, int code, const char *problem)
{
    rc_timer_cancel(&self->timer);
    self->fetch = NULL;
    if (code && !self->curl.silent) {
        char *text = rc_format("curl: (%d) %s\n", code, problem);
        print(self, DK_STDERR, text);
        free(text);
    }
    if (self->curl.format) {
        static const char variable[] = "%{http_code}";
        rc_buf text = DK_TEXT;
        add_unescaped(&text, self->curl.format);
        for (char *at = text.data; at && (at = strstr(at, variable));) {
            const char *rest = at + strlen(variable);
            for (int unit = 100; unit > 0; unit /= 10)
                *at++ = (char)('0' + status / unit % 10);
            memmove(at, rest, strlen(rest) + 1);
        }
        print(self, DK_STDOUT, rc_buf_text(&text));
        rc_buf_free(&text);
    }
    self->status = code;
    on_time(self);
}

static void on_fetched(void *arg, int status, const char *body, size_t length)
{
    dk_process *self = arg;
    if (status == 0) {
        end_curl(self, 0, 52, "Empty reply from server");
        return;
    }
    const bool failed = self->curl.fail && status >= 400;
    if (!self->curl.to_file && !(failed && self->curl.fail_hides))
        dk_console_write(self->launch.console, self->outputs[DK_STDOUT], body, length);
    char *problem = rc_format("The requested URL returned error: %d", status);
    end_curl(self, status, failed ? 22 : 0, problem);
    free(problem);
}

static void on_fetch_late(void *arg)
{
    dk_process *self = arg;
    rc_fetch_cancel(self->fetch);
    end_curl(self, 0, 28, "Operation timed out");
}

static void run_curl(dk_process *self, const cJSON *args)
{
    rc_host *host = self->launch.core->host;
    rc_request request;
    if (!dk_curl_parse(&self->curl, &request, args)) {
        run_unknown(self, "curl");
        return;
    }
    self->waits = CAIDO;
    self->fetch =
        host->fetch(host, self->launch.container, RC_CAIDO_PORT, &request, on_fetched, self);
    if (self->curl.max_ms)
        dk_clock_after(&self->launch.core->clock, &self->timer, self->curl.max_ms, on_fetch_late,
                       self);
}

static void run_shell(dk_process *self, const cJSON *arg)
{
    bool has_line = false;
    bool stops_on_error = false;
    for (; arg && arg->valuestring[0] == '-'; arg = arg->next) {
        if (arg->valuestring[1] == '-')
            continue;
        has_line = has_line || strchr(arg->valuestring, 'c');
        stops_on_error = stops_on_error || strchr(arg->valuestring, 'e');
        if (rc_ends_with(arg->valuestring, "o") && arg->next)
            arg = arg->next;
    }
    if (!has_line || !arg || self->depth == SHELLS_MAX || !dk_shell_knows(arg->valuestring)) {
        const char *line = has_line && arg ? arg->valuestring : "";
        run_unknown(self, *line ? line : "sh");
        /* A loop keeps the shell itself as the process. */
        self->opaque = !strstr(line, "done") || strstr(line, "trap") || strstr(line, "exec");
        return;
    }
    shell *inner = &self->shells[self->depth++];
    *inner = (shell){.line = rc_strdup(arg->valuestring), .stops_on_error = stops_on_error};
    inner->cursor = inner->line;
    memcpy(inner->outputs, self->outputs, sizeof inner->outputs);
}

/* The commands that only a shell has. `before` is the status of the command before. */
static bool run_built_in(dk_process *self, const char *name, const cJSON *arg, int before)
{
    shell *top = &self->shells[self->depth - 1];
    if (strcmp(name, "exit") == 0) {
        self->status = arg ? (int)(strtoul(arg->valuestring, NULL, 10) & 255) : before;
        top->cursor = "";
    } else if (strcmp(name, "set") == 0) {
        if (arg && strchr(arg->valuestring, 'e') && strchr("-+", arg->valuestring[0]))
            top->stops_on_error = arg->valuestring[0] == '-';
    } else {
        return strcmp(name, ":") == 0;
    }
    return true;
}

static bool is_word(const cJSON *arg, const char *word)
{
    return arg && strcmp(arg->valuestring, word) == 0;
}

static void run_command(dk_process *self, const cJSON *argv)
{
    const char *slash = strrchr(argv->valuestring, '/');
    const char *name = slash ? slash + 1 : argv->valuestring;
    const cJSON *args = argv->next;
    const int before = self->status;
    self->status = strcmp(name, "false") == 0 ? 1 : 0;
    self->opaque = false;
    if (self->status || strcmp(name, "true") == 0 ||
        (self->depth > 0 && run_built_in(self, name, args, before)))
        return;
    if (strcmp(name, "echo") == 0)
        run_echo(self, args);
    else if (strcmp(name, "sleep") == 0)
        run_sleep(self, args);
    else if (strcmp(name, "cat") == 0 && (!args || (is_word(args, "-") && !args->next)))
        self->waits = INPUT;
    else if (strcmp(name, "tail") == 0 && (is_word(args, "-f") || is_word(args, "-F")))
        self->waits = EVER;
    else if (strcmp(name, "curl") == 0)
        run_curl(self, args);
    else if (!strcmp(name, "sh") || !strcmp(name, "bash") || !strcmp(name, "ash") ||
             !strcmp(name, "dash"))
        run_shell(self, args);
    else
        run_unknown(self, name);
}

/* Runs the innermost shell's next command, or leaves that shell. */
static void step_shell(dk_process *self)
{
    shell *top = &self->shells[self->depth - 1];
    dk_command command;
    if (!*top->cursor || !dk_shell_next(&command, &top->cursor, self->launch.env, self->status)) {
        free(top->line);
        self->depth--;
        return;
    }
    cJSON_Delete(self->words);
    self->words = command.argv;
    const cJSON *argv = command.argv->child;
    const bool skipped = top->separator == (self->status ? DK_AND : DK_OR);
    top->separator = command.separator;
    if (skipped || !argv)
        return;
    for (int output = DK_STDOUT; output <= DK_STDERR; output++)
        self->outputs[output] = top->outputs[command.outputs[output]];
    if (is_word(argv, "exec") && !argv->next) {
        memcpy(top->outputs, self->outputs, sizeof top->outputs);
        return;
    }
    if (is_word(argv, "exec")) {
        top->cursor = "";
        argv = argv->next;
    }
    top->ended_list = command.separator == DK_THEN;
    run_command(self, argv);
}

static void finish_behaviour(dk_process *self)
{
    const cJSON *behaviour = self->launch.behaviour;
    const char *after = rc_json_string(behaviour, "after", NULL);
    const bool ends = !self->launch.main || after || rc_json_get(behaviour, "exit") ||
                      strcmp(rc_json_string(behaviour, "stdin", "ignore"), "ignore") != 0;
    uint64_t ms = 0;
    if (after)
        rc_parse_duration(&ms, after);
    self->in_behaviour = false;
    self->status = rc_json_int(behaviour, "exit", 0);
    wait_for(self, ends && !rc_json_bool(behaviour, "never_ends", false) ? ms : UINT64_MAX);
}

static void run_behaviour(dk_process *self)
{
    const cJSON *behaviour = self->launch.behaviour;
    for (int output = DK_STDOUT; output <= DK_STDERR; output++) {
        const char *text = rc_json_string(behaviour, output == DK_STDOUT ? "stdout" : "stderr", "");
        char *expanded = dk_expand_arguments(text, self->launch.argv);
        print(self, output, expanded);
        free(expanded);
    }
    const char *input = rc_json_string(behaviour, "stdin", "ignore");
    if (strcmp(input, "read") == 0)
        self->outputs[DK_STDOUT] = DK_NOWHERE;
    self->waits = strcmp(input, "ignore") == 0 ? NOTHING : INPUT;
    self->opaque = self->in_behaviour = true;
}

/* A command that waits for ever throws its input away, so that no client is blocked. */
static void read_input(dk_process *self)
{
    dk_console *console = self->launch.console;
    if (self->waits == INPUT)
        dk_console_write(console, self->outputs[DK_STDOUT], console->input.data,
                         console->input.length);
    rc_buf_clear(&console->input);
    dk_console_throttle(console);
    if (self->waits == INPUT &&
        (console->input_closed || (!self->launch.has_input && !console->tty)))
        self->waits = NOTHING;
}

static void advance(void *arg)
{
    dk_process *self = arg;
    while (!self->frozen) {
        if (self->waits == INPUT || self->waits == EVER)
            read_input(self);
        self->has_waited |= self->waits != NOTHING;
        if (self->waits != NOTHING)
            return;
        if (self->in_behaviour) {
            finish_behaviour(self);
        } else if (self->depth > 0) {
            shell *top = &self->shells[self->depth - 1];
            if (top->ended_list && top->stops_on_error && self->status)
                top->cursor = "";
            top->ended_list = false;
            step_shell(self);
        } else {
            assert(!self->timer && !self->fetch);
            self->launch.exited(self->launch.arg, self->status);
            return;
        }
    }
}

void dk_process_start(dk_process **slot, const dk_launch *launch)
{
    assert(!*slot && !launch->console->on_input);
    dk_process *process = rc_alloc(sizeof *process);
    *process = (dk_process){.launch = *launch, .outputs = {DK_NOWHERE, DK_STDOUT, DK_STDERR}};
    *slot = process;
    process->launch.console->on_input = advance;
    process->launch.console->reader = process;
    if (process->launch.behaviour)
        run_behaviour(process);
    else if (process->launch.argv)
        run_command(process, process->launch.argv);
    else
        run_unknown(process, NULL);
    advance(process);
}

void dk_process_freeze(dk_process *process, bool frozen)
{
    assert(process->frozen != frozen);
    process->frozen = frozen;
    if (!frozen)
        rc_timer_start(&process->thaw, process->launch.core->host->loop, 0, advance, process);
}

bool dk_process_understood(const dk_process *process)
{
    return !process->opaque;
}

bool dk_process_ended_at_once(const dk_process *process)
{
    return !process->has_waited;
}

void dk_process_free(dk_process *process)
{
    if (!process)
        return;
    process->launch.console->on_input = NULL;
    if (process->fetch)
        rc_fetch_cancel(process->fetch);
    rc_timer_cancel(&process->timer);
    rc_timer_cancel(&process->thaw);
    while (process->depth > 0)
        free(process->shells[--process->depth].line);
    cJSON_Delete(process->words);
    free(process);
}

char *dk_expand_arguments(const char *text, const cJSON *argv)
{
    long count = 0;
    for (const cJSON *arg = argv; arg; arg = arg->next)
        count++;
    rc_buf out = RC_BUF(RC_BODY_MAX);
    while (*text) {
        char *end = NULL;
        long index = rc_starts_with(text, "{{") ? strtol(text + 2, &end, 10) : 0;
        if (!end || end == text + 2 || !rc_starts_with(end, "}}")) {
            rc_buf_add(&out, text++, 1);
            continue;
        }
        const cJSON *arg = argv;
        for (index += index < 0 ? count : 0; arg && index != 0; index--)
            arg = index > 0 ? arg->next : NULL;
        rc_buf_puts(&out, arg ? arg->valuestring : "");
        text = end + 2;
    }
    return rc_buf_take(&out);
}
