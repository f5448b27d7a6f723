/* A port that answers turn by turn from a world. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "port/framing.h"
#include "port/port.h"
#include "port/script.h"
#include "scenario/ports.h"

#define LONGEST_MESSAGE (4 * RC_MIB)
/* How long bytes that no turn fits are taken for the start of a message. */
#define PATIENCE_MS 500

typedef struct talker {
    const rc_service_site *site;
    const char *framing;
    rc_script script;
    rc_link talks;
} talker;

typedef struct talk {
    rc_link link;
    talker *talker;
    rc_conn *conn;
    rc_buf input;
    rc_timer *patience;
    bool input_ended;
} talk;

typedef struct message {
    rc_buf bytes;
    char *text; /* the same with a space for each NUL */
    bool any_case;
} message;

static void free_talk(void *arg)
{
    talk *self = arg;
    rc_list_remove(&self->link);
    rc_timer_cancel(&self->patience);
    rc_buf_free(&self->input);
    free(self);
}

static void hang_up(talk *self)
{
    rc_conn_disown(self->conn);
    free_talk(self);
}

static void say(const talk *self, const cJSON *value)
{
    rc_buf bytes = RC_BUF(SIZE_MAX / 2);
    rc_put_bytes(&bytes, value);
    rc_conn_write(self->conn, rc_buf_text(&bytes), bytes.length);
    rc_buf_free(&bytes);
}

static bool fits(const cJSON *turn, const void *arg)
{
    const message *heard = arg;
    const char *glob = rc_json_string(turn, "glob", NULL);
    rc_buf prefix = RC_BUF(SIZE_MAX / 2);
    rc_put_bytes(&prefix, rc_json_get(turn, "prefix"));
    const char *start = rc_buf_text(&heard->bytes);
    const bool starts = prefix.length <= heard->bytes.length &&
                        (heard->any_case ? strncasecmp(start, rc_buf_text(&prefix), prefix.length)
                                         : memcmp(start, rc_buf_text(&prefix), prefix.length)) == 0;
    rc_buf_free(&prefix);
    return starts && (!glob || fnmatch(glob, heard->text, heard->any_case ? FNM_CASEFOLD : 0) == 0);
}

static const cJSON *choose(talker *owner, const rc_buf *bytes)
{
    message heard = {*bytes, rc_alloc(bytes->length + 1), strcmp(owner->framing, "redis") == 0};
    for (size_t i = 0; i < bytes->length; i++)
        heard.text[i] = (char)(bytes->data[i] ? bytes->data[i] : ' ');
    const cJSON *turn = rc_script_next(&owner->script, fits, &heard);
    free(heard.text);
    return turn;
}

static void report_miss(const talk *self, const char *data, size_t length)
{
    const rc_service_site *site = self->talker->site;
    if (site->turn_missed)
        site->turn_missed(site, data, length);
}

static bool is_framed(const talk *self)
{
    return strcmp(self->talker->framing, "none") != 0;
}

/* With framing the message is unfinished, and its client may only be slow. */
static void lose_patience(void *arg)
{
    talk *self = arg;
    report_miss(self, self->input.data, self->input.length);
    if (!is_framed(self))
        hang_up(self);
}

/* Answers the messages that have arrived. False if the connection is to be closed. */
static bool take_turns(talk *self)
{
    rc_buf bytes = RC_BUF(LONGEST_MESSAGE);
    size_t at = 0;
    bool goes_on = true;
    while (goes_on && !rc_conn_congested(self->conn)) {
        rc_buf_clear(&bytes);
        const size_t used = rc_frame_read(&bytes, self->talker->framing,
                                          rc_buf_text(&self->input) + at, self->input.length - at);
        const cJSON *turn = used ? choose(self->talker, &bytes) : NULL;
        if (!turn && (!used || !is_framed(self)))
            break;
        at += used;
        if (turn)
            say(self, rc_json_get(turn, "say"));
        else
            report_miss(self, rc_buf_text(&bytes), bytes.length);
        goes_on = turn && !rc_json_bool(turn, "close", false);
    }
    rc_buf_consume(&self->input, at);
    rc_buf_free(&bytes);
    return goes_on;
}

static void advance(void *arg)
{
    talk *self = arg;
    rc_timer_cancel(&self->patience);
    if (!take_turns(self)) {
        hang_up(self);
        return;
    }
    const bool congested = rc_conn_congested(self->conn);
    rc_conn_want_input(self->conn, !congested);
    if (congested)
        return;
    if (self->input_ended || self->input.overflowed) {
        if (self->input.length > 0)
            report_miss(self, self->input.data, self->input.length);
        hang_up(self);
    } else if (self->input.length > 0) {
        rc_timer_start(&self->patience, self->talker->site->host->loop, PATIENCE_MS, lose_patience,
                       self);
    }
}

static void on_input(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((talk *)arg)->input, data, length);
    advance(arg);
}

static void on_input_end(void *arg)
{
    ((talk *)arg)->input_ended = true;
    advance(arg);
}

static void begin_talk(void *state, rc_conn *conn)
{
    static const rc_conn_owner owner = {
        {.input = on_input, .input_end = on_input_end, .drained = advance}, .closed = free_talk};
    talk *self = rc_alloc(sizeof *self);
    *self = (talk){.talker = state, .conn = conn, .input = RC_BUF(LONGEST_MESSAGE)};
    rc_list_append(&self->talker->talks, &self->link);
    rc_conn_own(conn, &owner, self);
    say(self, rc_json_get(self->talker->site->entry, "greeting"));
}

static void *open_talker(const rc_service_site *site)
{
    talker *self = rc_alloc(sizeof *self);
    self->site = site;
    self->framing = rc_json_string(site->entry, "framing", "none");
    rc_script_init(&self->script, rc_json_get(site->entry, "turns"), "prefix", "glob");
    rc_list_init(&self->talks);
    return self;
}

static void close_talker(void *state)
{
    talker *self = state;
    for (rc_link *link; (link = rc_list_shift(&self->talks));)
        hang_up(RC_OWNER(link, talk, link));
    rc_script_free(&self->script);
    free(self);
}

const rc_service rc_turns_service = {
    .open = open_talker, .close = close_talker, .connect = begin_talk};
