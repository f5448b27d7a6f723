/* Which connections a client still holds. */
#include <stdlib.h>

#include "wire/internal.h"
#include "wire/peer.h"

enum {
    FIRST_SWEEP = 64
};

typedef struct ghost {
    rc_peer peer;
    rc_conn_label label;
} ghost;

static void free_ghost(void *arg)
{
    rc_peer_release(&((ghost *)arg)->peer);
    free(arg);
}

static void sweep(rc_server *server)
{
    size_t kept = 0;
    ghost *each;
    RC_EACH (i, each, &server->ghosts) {
        if (rc_peer_is_held(&each->peer, &server->diag))
            server->ghosts.items[kept++] = each;
        else
            free_ghost(each);
    }
    server->ghosts.count = kept;
    server->sweep_at = 2 * kept;
}

void rc_server_remember(rc_server *server, const rc_conn *conn)
{
    rc_peer peer;
    if (conn->label.exempt || !rc_peer_follow(&peer, &server->diag, rc_socket_fd(conn->socket)))
        return;
    if (server->ghosts.count >= server->sweep_at + FIRST_SWEEP)
        sweep(server);
    ghost *added = rc_alloc(sizeof *added);
    *added = (ghost){peer, conn->label};
    rc_vec_push(&server->ghosts, added);
}

void rc_server_forget_all(rc_server *server)
{
    rc_vec_free(&server->ghosts, free_ghost);
}

void rc_server_each_held(rc_server *server,
                         void (*visit)(void *arg, const rc_conn_label *label, bool closed),
                         void *arg)
{
    sweep(server);
    const ghost *each;
    RC_EACH (i, each, &server->ghosts)
        visit(arg, &each->label, true);
    for (rc_link *at = server->listeners.next; at != &server->listeners; at = at->next) {
        const rc_link *conns = &RC_OWNER(at, rc_listener, link)->conns;
        for (rc_link *link = conns->next; link != conns; link = link->next) {
            const rc_conn *conn = RC_OWNER(link, rc_conn, link);
            if (!conn->label.exempt && rc_peer_is_there(&server->diag, rc_socket_fd(conn->socket)))
                visit(arg, &conn->label, false);
        }
    }
}
