#include "stack/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "base/processes.h"
#include "base/text.h"

enum {
    /* Of each list. A program also talks to others than us, and starts other children. */
    MOST_RECORDS = 4096,
    LONGEST_RECORD = 256 * 1024,
};

typedef struct record {
    rc_link link;
    bool connects;
    pid_t pid;
    uint32_t key; /* the socket's inode, or the thread */
    pid_t child;  /* 0 while it is being started */
    const char *what;
    const char *frames;
    char line[];
} record;

typedef struct records {
    rc_link list; /* oldest first */
    size_t count;
} records;

struct rc_journal {
    char *path;
    int fd;
    rc_buf line;
    records calls;
    records spawns;
};

rc_journal *rc_journal_new(const char *path)
{
    rc_journal *journal = rc_alloc(sizeof *journal);
    journal->path = rc_strdup(path);
    journal->fd = -1;
    journal->line = RC_BUF(LONGEST_RECORD);
    rc_list_init(&journal->calls.list);
    rc_list_init(&journal->spawns.list);
    return journal;
}

static void forget(records *among, record *old)
{
    rc_list_remove(&old->link);
    among->count--;
    free(old);
}

static void keep_newest(records *among, size_t count)
{
    for (; among->count > count; among->count--)
        free(RC_OWNER(rc_list_shift(&among->list), record, link));
}

void rc_journal_free(rc_journal *journal)
{
    keep_newest(&journal->calls, 0);
    keep_newest(&journal->spawns, 0);
    if (journal->fd >= 0)
        close(journal->fd);
    rc_buf_free(&journal->line);
    free(journal->path);
    free(journal);
}

static void keep(records *among, record *fresh)
{
    rc_list_append(&among->list, &fresh->link);
    among->count++;
    keep_newest(among, MOST_RECORDS);
}

/* 0 for a field that is missing, or no such number. */
static uint32_t number_in(const char *field, uint32_t most)
{
    uint64_t number;
    return field && rc_parse_number(&number, field, most) ? (uint32_t)number : 0;
}

static void end_spawn(records *spawns, const record *end)
{
    const pid_t child = (pid_t)number_in(end->what, INT32_MAX);
    RC_LIST_EACH_SAFE (record, each, next, &spawns->list, link) {
        if (each->child || each->pid != end->pid || each->key != end->key)
            continue;
        each->child = child;
        if (!child)
            forget(spawns, each);
    }
}

static void read_line(rc_journal *journal, const rc_buf *line)
{
    record *fresh = rc_alloc(sizeof *fresh + line->length + 1);
    char *rest = memcpy(fresh->line, rc_buf_text(line), line->length);
    const char *type = strsep(&rest, "\t");
    fresh->pid = (pid_t)number_in(strsep(&rest, "\t"), INT32_MAX);
    fresh->key = number_in(strsep(&rest, "\t"), UINT32_MAX);
    fresh->what = strsep(&rest, "\t");
    fresh->frames = rest ? rest : "";
    fresh->connects = strcmp(type, "connect") == 0;
    const bool whole = fresh->pid && fresh->what;
    if (whole && (fresh->connects || strcmp(type, "send") == 0)) {
        keep(&journal->calls, fresh);
    } else if (whole && strcmp(type, "spawn") == 0) {
        keep(&journal->spawns, fresh);
    } else {
        if (whole && strcmp(type, "spawned") == 0)
            end_spawn(&journal->spawns, fresh);
        free(fresh);
    }
}

void rc_journal_feed(rc_journal *journal, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    for (const char *stop; (stop = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = stop + 1) {
        if (rc_buf_add(&journal->line, bytes, (size_t)(stop - bytes)) && !journal->line.overflowed)
            read_line(journal, &journal->line);
        rc_buf_free(&journal->line);
    }
    rc_buf_add(&journal->line, bytes, (size_t)(end - bytes));
}

bool rc_journal_catch_up(rc_journal *journal)
{
    char piece[16384];
    if (journal->fd < 0)
        journal->fd = open(journal->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    for (ssize_t length; journal->fd >= 0 && (length = read(journal->fd, piece, sizeof piece)) > 0;)
        rc_journal_feed(journal, piece, (size_t)length);
    return journal->fd >= 0;
}

/* Without an inode, as when the client has closed its end already, the oldest such record is taken.
 */
static record *find_call(const rc_journal *journal, const rc_client_end *from, bool connects,
                         const char *what)
{
    record *on_its_socket = NULL;
    RC_LIST_EACH (record, each, &journal->calls.list, link) {
        const bool by_inode = from->inode && each->key;
        if (by_inode ? each->key != from->inode : from->pid && each->pid != from->pid)
            continue;
        if (each->connects == connects && strcmp(each->what, what) == 0)
            return each;
        if (by_inode && (each->connects || !connects))
            on_its_socket = each;
    }
    return on_its_socket;
}

char *rc_journal_take_call(rc_journal *journal, const rc_client_end *from,
                           const rc_request *request)
{
    char what[RC_JOURNAL_REQUEST_LENGTH + 1];
    if (request)
        snprintf(what, sizeof what, "%s %s", request->method, request->target);
    else
        snprintf(what, sizeof what, "%d", from->to_port);
    const record *found = find_call(journal, from, !request, what);
    if (!found)
        return NULL;
    char *frames = rc_strdup(found->frames);
    const uint32_t socket = found->key;
    bool earlier = true;
    /* What came before it on that socket is past, and a request may have been told of twice. */
    RC_LIST_EACH_SAFE (record, each, next, &journal->calls.list, link) {
        const bool spent = each == found || (socket && each->key == socket &&
                                             (earlier || strcmp(each->what, what) == 0));
        earlier = earlier && each != found;
        if (spent)
            forget(&journal->calls, each);
    }
    return frames;
}

/* A child can make its call before its parent has learnt its id, and system() never tells it. */
char *rc_journal_find_spawn(const rc_journal *journal, pid_t parent, pid_t child)
{
    const record *known = NULL;
    const record *under_way = NULL;
    size_t count = 0;
    RC_LIST_EACH (const record, each, &journal->spawns.list, link) {
        if (each->pid != parent)
            continue;
        if (each->child == child ||
            (!each->child && rc_thread_has_child(parent, (pid_t)each->key, child)))
            known = each;
        if (!each->child) {
            under_way = each;
            count++;
        }
    }
    if (!known && count == 1)
        known = under_way;
    return known ? rc_strdup(known->frames) : NULL;
}

void rc_journal_add_frames(rc_stack_builder *out, const char *fields, const rc_folding *foldings)
{
    char *copy = rc_strdup(fields);
    for (char *rest = copy; rest;) {
        rc_frame frame = {.line = number_in(strsep(&rest, "\t"), INT32_MAX)};
        frame.function = strsep(&rest, "\t");
        frame.file = strsep(&rest, "\t");
        if (frame.file && *frame.file)
            rc_stack_add_frame(out, &frame, foldings);
    }
    free(copy);
}
