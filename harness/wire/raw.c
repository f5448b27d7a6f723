/* Connections that are handed over as they are accepted, and those that carry raw bytes. */
#include <assert.h>

#include "wire/internal.h"

void rc_conn_read_requests(rc_conn *conn)
{
    conn->keep_alive = true;
    rc_conn_release(conn, false);
}

void rc_conn_discard(rc_conn *conn)
{
    rc_conn_release(conn, true);
    conn->state = RC_CONN_DISCARDING;
}

void rc_conn_own(rc_conn *conn, const rc_conn_owner *owner, void *arg)
{
    conn->owner = owner;
    conn->owner_arg = arg;
    conn->raw = conn->hijacked = true;
    rc_conn_watch(conn, &owner->events, arg);
    rc_conn_want_input(conn, true);
}

void rc_conn_lend(rc_conn *conn, bool keep_alive, bool head_only)
{
    assert(conn->owner && !conn->lent);
    conn->lent = true;
    conn->keep_alive = keep_alive;
    conn->head_only = head_only;
    conn->wants_input = false;
}

bool rc_conn_take_back(rc_conn *conn, bool close)
{
    if (!conn->lent)
        conn->owner = NULL; /* it is the owner who closes */
    conn->lent = false;
    if (close || !conn->owner)
        return false;
    conn->wants_input = conn->sent_input_end = false;
    conn->return_pending = true;
    rc_conn_watch(conn, &conn->owner->events, conn->owner_arg);
    rc_conn_wake(conn);
    return true;
}

void rc_conn_disown(rc_conn *conn)
{
    conn->owner = NULL;
    if (!conn->lent && conn->state == RC_CONN_HANDLED)
        rc_conn_close(conn, false);
}

void rc_conn_shutdown(rc_conn *conn)
{
    if (conn->socket)
        rc_socket_shutdown(conn->socket);
}

bool rc_conn_is_broken(const rc_conn *conn)
{
    return !conn->socket || rc_socket_broken(conn->socket);
}

bool rc_conn_is_mute(const rc_conn *conn)
{
    return conn->raw ? !conn->socket : conn->gone;
}
