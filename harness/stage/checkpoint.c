/* Leaks that are found while a run is under way: at a checkpoint, or at the program's exit. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ledger/execs.h"
#include "stage/internal.h"

static const char *const kind_words[] = {"containers", "networks", "volumes", "sockets", NULL};
static const rc_resource_kind word_kinds[] = {RC_RESOURCE_CONTAINER, RC_RESOURCE_NETWORK,
                                              RC_RESOURCE_VOLUME, RC_RESOURCE_SOCKET};

typedef struct socket_search {
    rc_stage *stage;
    rc_holder *holder; /* NULL for any */
    rc_result *held;
} socket_search;

/* A volume's name can be used again. A socket's first call can come after it was first seen. */
static char *identity_of(const rc_survivor *survivor)
{
    return rc_format("%d %" PRIu64 " %s", survivor->kind,
                     survivor->kind == RC_RESOURCE_SOCKET ? 0 : survivor->made_seq, survivor->id);
}

static rc_survivor *find(const rc_map *survivors, const rc_survivor *survivor)
{
    char *identity = identity_of(survivor);
    rc_survivor *found = rc_map_get(survivors, identity);
    free(identity);
    return found;
}

static void put(rc_map *survivors, rc_survivor *survivor)
{
    char *identity = identity_of(survivor);
    rc_map_put(survivors, identity, survivor);
    free(identity);
}

static void enter(rc_stage *stage, const rc_result *leaks)
{
    const rc_vec *found = &stage->checkpoints->survivors;
    RC_EACH (i, const rc_survivor *, leak, &leaks->survivors) {
        rc_survivor *known = find(&stage->checkpointed, leak);
        if (known) {
            known->peer_closed = leak->peer_closed;
        } else {
            rc_result_add_survivor(stage->checkpoints, leak);
            put(&stage->checkpointed, found->items[found->count - 1]);
        }
    }
}

static bool holds(rc_holder *holder, const rc_held *held)
{
    if (held->inode)
        return rc_inodes_find(&holder->sockets, held->inode, NULL) &&
               !rc_inodes_find(&holder->inherited, held->inode, NULL);
    holder->uncertain = holder->uncertain || !held->label->pid;
    return held->label->pid == holder->pid;
}

static void add_held(void *arg, const rc_held *held)
{
    const socket_search *search = arg;
    const rc_conn_label *label = held->label;
    char id[24];
    if (search->holder && !holds(search->holder, held))
        return;
    /* It was last used before a reset, which wiped it with the rest. At an exit it is too late for
     * that excuse. */
    if (!search->holder && label->last_seq && label->last_seq <= search->stage->seq_at_reset) {
        search->stage->excused_socket = true;
        return;
    }
    snprintf(id, sizeof id, "%" PRIu64, label->number);
    rc_survivor socket = {RC_RESOURCE_SOCKET, .id = id, .name = label->service,
                          .peer_closed = held->closed, .made_seq = label->first_seq};
    if (label->first_seq)
        socket.made_by = rc_call_named(label->first_call);
    rc_result_add_survivor(search->held, &socket);
}

rc_result *rc_stage_held_sockets(rc_stage *stage)
{
    socket_search search = {stage, NULL, rc_result_new("")};
    stage->excused_socket = false;
    rc_server_each_held(stage->server, add_held, &search);
    return search.held;
}

rc_result *rc_stage_sockets_of(rc_stage *stage, rc_holder *holder)
{
    socket_search search = {stage, holder, rc_result_new("")};
    rc_server_accept_waiting(stage->server);
    if (holder->sockets.map.count > 0)
        rc_server_each_held(stage->server, add_held, &search);
    return search.held;
}

void rc_stage_held_at_exit(rc_stage *stage, const rc_result *held, const char *who)
{
    enter(stage, held);
    if (held->survivors.count > 0)
        rc_ledger_note(stage->host.ledger,
                       (rc_note){RC_NOTE_EXIT_HELD, held->survivors.count, .subject = who});
}

void rc_stage_checkpoint(rc_stage *stage, const rc_result *held)
{
    enter(stage, held);
    rc_ledger_checkpoint_execs(stage->host.ledger);
    rc_ledger_note(stage->host.ledger,
                   (rc_note){RC_NOTE_CHECKPOINT, .number = held->survivors.count});
    if (stage->program_ended || stage->sockets_checked)
        return;
    stage->checkpoint_late = rc_clients_have_left(&stage->clients);
    if (stage->checkpoint_late)
        rc_ledger_note(stage->host.ledger, RC_NOTE(CHECKPOINT_LATE));
    else
        stage->sockets_checked = !(stage->options.remembers && stage->excused_socket);
    /* Those that have been judged are free to go. */
    if (stage->sockets_checked)
        rc_clients_free(&stage->clients);
}

bool rc_checkpoint_kinds_parse(unsigned *kinds, const char *list, rc_error *error)
{
    char *words = rc_strdup(list);
    char *rest;
    const char *word = strtok_r(words, ", ", &rest);
    bool good = word || rc_fail(error, "\"check\" names nothing to check");
    for (; good && word; word = strtok_r(NULL, ", ", &rest)) {
        const char *nearest = rc_nearest(word, kind_words);
        good = strcmp(word, nearest) == 0 ||
               rc_fail(error, "a checkpoint cannot check \"%.80s\"; did you mean \"%s\"?", word,
                       nearest);
        for (size_t i = 0; good && i < RC_COUNT(word_kinds); i++)
            *kinds |= nearest == kind_words[i] ? RC_CHECK(word_kinds[i]) : 0;
    }
    *kinds &= ~RC_CHECK(RC_RESOURCE_SOCKET);
    free(words);
    return good;
}

rc_result *rc_stage_checkpoint_kinds(rc_stage *stage, unsigned kinds)
{
    rc_result *alive = rc_result_new("");
    rc_result *leaks = rc_result_new("");
    rc_buf words = RC_BUF(RC_KIB);
    rc_stage_list_alive(stage, alive, kinds);
    RC_EACH (i, const rc_survivor *, survivor, &alive->survivors) {
        if (survivor->fate == RC_FATE_LEAKED)
            rc_result_add_survivor(leaks, survivor);
    }
    enter(stage, leaks);
    for (size_t i = 0; i < RC_COUNT(word_kinds); i++) {
        if (kinds & RC_CHECK(word_kinds[i]))
            rc_buf_printf(&words, "%s%s", words.length ? ", " : "", kind_words[i]);
    }
    rc_ledger_note(stage->host.ledger, (rc_note){RC_NOTE_CHECKPOINT_ALIVE, leaks->survivors.count,
                                                 .subject = rc_buf_text(&words)});
    rc_buf_free(&words);
    rc_result_free(alive);
    return leaks;
}

void rc_stage_add_checkpointed(const rc_stage *stage, rc_result *result)
{
    rc_map listed = {0};
    RC_EACH (i, rc_survivor *, survivor, &result->survivors) {
        if (find(&stage->checkpointed, survivor))
            put(&listed, survivor);
    }
    RC_EACH (i, const rc_survivor *, found, &stage->checkpoints->survivors) {
        rc_survivor *still_there = find(&listed, found);
        rc_survivor leak = *found;
        leak.gone_later = leak.kind != RC_RESOURCE_SOCKET;
        if (!still_there)
            rc_result_add_survivor(result, &leak);
        else if (still_there->fate != RC_FATE_ALLOWED)
            still_there->fate = RC_FATE_LEAKED;
    }
    rc_map_free(&listed, NULL);
    result->checked[RC_RESOURCE_SOCKET] = stage->sockets_checked;
    if (stage->checkpoint_late)
        result->sockets_shortfall = RC_NOTE(CHECKPOINT_LATE);
}

void rc_stage_examine_sockets(rc_stage *stage, rc_result *result)
{
    rc_result *held = rc_stage_held_sockets(stage);
    RC_EACH (i, const rc_survivor *, socket, &held->survivors) {
        if (!find(&stage->checkpointed, socket))
            rc_result_add_survivor(result, socket);
    }
    result->checked[RC_RESOURCE_SOCKET] = true;
    rc_result_free(held);
}
