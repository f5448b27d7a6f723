#include "stack/go_dump.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define CREATED_BY "created by "
#define CONNECTION "net/http.(*persistConn)."

enum {
    /* A system call is made this close to the innermost frame that a dump shows. */
    SYSTEM_CALL_DEPTH = 1024,
    /* The poller's data is an address, moved up over a small counter by as many bits as the
     * release of Go sees fit. */
    LARGEST_SHIFT = 24,
    ADDRESS_ALIGNMENT = 8,
};

typedef struct parser {
    rc_goroutine *goroutine; /* NULL between two of them */
    char *call;              /* the line before this one, if it may be a frame's first */
    bool past_own;
    /* An ancestor's stack begins in the runtime, and repeats the `go` statement that was given. */
    bool skipping;
} parser;

/* "\t/src/main.go:12 +0x1d fp=0xc00 sp=0xc00 pc=0x4a0" */
static bool parse_place(rc_go_frame *frame, char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || colon[1] < '0' || colon[1] > '9')
        return false;
    const char *stack = strstr(colon, " sp=");
    frame->stack_pointer = stack ? strtoull(stack + strlen(" sp="), NULL, 16) : 0;
    frame->line = (unsigned)strtoul(colon + 1, NULL, 10);
    frame->file = text + 1;
    *colon = '\0';
    return true;
}

/* "main.(*box).start(0xc000, {0x1, 0x2})", or "created by main.main in goroutine 1" */
static bool parse_call(rc_go_frame *frame, char *text)
{
    if (rc_starts_with(text, CREATED_BY)) {
        text += strlen(CREATED_BY);
        text[strcspn(text, " ")] = '\0';
    } else {
        char *arguments = strrchr(text, '(');
        if (!arguments)
            return false;
        frame->argument = strtoull(arguments + 1, NULL, 16);
        *arguments = '\0';
    }
    frame->function = text;
    return true;
}

static void add_frame(parser *self, char *place)
{
    rc_go_frame frame = {0};
    const bool is_creator = rc_starts_with(self->call, CREATED_BY);
    if (!parse_place(&frame, place) || !parse_call(&frame, self->call))
        return;
    if (self->skipping && !is_creator) {
        self->skipping = rc_starts_with(frame.function, "runtime.");
        return;
    }
    self->skipping = is_creator;
    self->past_own = self->past_own || is_creator;
    self->goroutine->own_count += !self->past_own;
    rc_vec_push(&self->goroutine->frames, memcpy(rc_alloc(sizeof frame), &frame, sizeof frame));
}

void rc_go_dump_parse(rc_vec *goroutines, char *text)
{
    parser self = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        if (!*line) {
            self.goroutine = NULL;
        } else if (rc_starts_with(line, "goroutine ") && rc_ends_with(line, ":")) {
            self = (parser){.goroutine = rc_alloc(sizeof *self.goroutine)};
            rc_vec_push(goroutines, self.goroutine);
        } else if (*line == '\t' && self.goroutine && self.call) {
            add_frame(&self, line);
        }
        self.call = *line == '\t' ? NULL : line;
    }
}

void rc_goroutine_free(void *goroutine)
{
    rc_goroutine *self = goroutine;
    rc_vec_free(&self->frames, free);
    free(self);
}

/* The first argument of a function on the goroutine's own stack, or 0. */
static uint64_t argument_of(const rc_goroutine *goroutine, const char *function)
{
    RC_EACH (i, const rc_go_frame *, frame, &goroutine->frames) {
        if (i < goroutine->own_count && strcmp(frame->function, function) == 0)
            return frame->argument;
    }
    return 0;
}

static const rc_goroutine *find_in(const rc_vec *goroutines, const char *function,
                                   uint64_t argument)
{
    RC_EACH (i, const rc_goroutine *, goroutine, goroutines) {
        if (argument && argument_of(goroutine, function) == argument)
            return goroutine;
    }
    return NULL;
}

const rc_goroutine *rc_go_dump_find_poller(const rc_vec *goroutines, uint64_t epoll_data)
{
    const rc_goroutine *poller = NULL;
    for (int shift = 0; !poller && shift <= LARGEST_SHIFT; shift++)
        poller = find_in(goroutines, "internal/poll.runtime_pollWait",
                         (epoll_data >> shift) / ADDRESS_ALIGNMENT * ADDRESS_ALIGNMENT);
    if (!poller)
        return NULL;
    /* net/http reads and writes in goroutines of its own. A hijacked connection has none. */
    uint64_t connection = argument_of(poller, CONNECTION "readLoop");
    if (!connection)
        connection = argument_of(poller, CONNECTION "writeLoop");
    return connection ? find_in(goroutines, CONNECTION "roundTrip", connection) : poller;
}

const rc_goroutine *rc_go_dump_find_caller(const rc_vec *goroutines, uint64_t stack_pointer)
{
    RC_EACH (i, const rc_goroutine *, goroutine, goroutines) {
        RC_EACH (j, const rc_go_frame *, frame, &goroutine->frames) {
            if (frame->stack_pointer - stack_pointer < SYSTEM_CALL_DEPTH &&
                rc_starts_with(frame->function, "syscall."))
                return goroutine;
        }
    }
    return NULL;
}
