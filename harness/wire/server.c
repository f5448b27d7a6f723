#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/loop.h"
#include "wire/internal.h"

#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

static int open_spare(void)
{
    return rc_descriptor_claim(eventfd(0, EFD_CLOEXEC));
}

rc_server *rc_server_new(uv_loop_t *loop, const rc_server_events *events, void *arg)
{
    rc_server *server = rc_alloc(sizeof *server);
    *server = (rc_server){.loop = loop, .events = events, .arg = arg, .diag = -1};
    server->spare = open_spare();
    rc_list_init(&server->listeners);
    return server;
}

void rc_server_free(rc_server *server)
{
    for (rc_link *link; (link = rc_list_shift(&server->listeners));)
        rc_listener_close(RC_OWNER(link, rc_listener, link));
    rc_server_free_peers(server);
    if (server->diag >= 0)
        close(server->diag);
    if (server->spare >= 0)
        close(server->spare);
    free(server);
}

static void report(const rc_server *server, const char *what)
{
    char why[200];
    snprintf(why, sizeof why, "%s: %s%s", what, strerror(errno),
             errno == EMFILE ? " (raise the limit with ulimit -n)" : "");
    server->events->error(server->arg, why);
}

/* With no descriptor left, the spare one makes room to turn a client away, not leave it waiting. */
static void reject_one(const rc_listener *listener)
{
    rc_server *server = listener->server;
    if (server->spare >= 0)
        close(server->spare);
    const int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        close(fd);
    server->spare = open_spare();
}

static void offer(const rc_listener *listener, rc_conn *conn)
{
    if (!listener->handler->connect)
        return;
    conn->state = RC_CONN_HANDLED;
    listener->handler->connect(listener->arg, conn);
}

/* False when there is none to take. */
static bool accept_one(rc_listener *listener)
{
    rc_server *server = listener->server;
    const int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        rc_conn *conn = rc_conn_open(listener, fd, ++server->accepted);
        struct ucred peer = {0};
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        conn->label.pid = peer.pid;
        if (server->events->accepted)
            server->events->accepted(server->arg, peer.pid);
        if (server->suspended || listener->closing)
            rc_conn_sever(conn);
        else
            offer(listener, conn);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        report(server, "cannot accept a connection");
        reject_one(listener);
    }
    return fd >= 0;
}

static void on_connection(uv_poll_t *poll, int status, int ready)
{
    (void)status;
    (void)ready;
    accept_one(poll->data);
}

static void accept_waiting(rc_listener *listener)
{
    while (listener->poll && rc_is_ready(listener->fd, POLLIN) && accept_one(listener))
        continue;
}

void rc_server_accept_waiting(rc_server *server)
{
    RC_LIST_EACH (rc_listener, listener, &server->listeners, link)
        accept_waiting(listener);
}

/* Connections that were waiting are taken first, so that their clients can be followed. */
static void stop_listening(rc_listener *listener)
{
    if (!listener->poll)
        return;
    accept_waiting(listener);
    uv_close((uv_handle_t *)listener->poll, rc_handle_free);
    close(listener->fd);
    listener->poll = NULL;
}

static bool close_and_fail(int fd)
{
    const int problem = errno;
    if (fd >= 0)
        close(fd);
    errno = problem;
    return false;
}

static bool listen_on(rc_listener *listener, int fd)
{
    if (listen(fd, SOMAXCONN) != 0)
        return close_and_fail(fd);
    listener->fd = rc_descriptor_claim(fd);
    listener->poll = rc_alloc(sizeof *listener->poll);
    rc_poll_start(listener->poll, listener->server->loop, fd, on_connection, listener);
    return true;
}

/* Nobody can connect before listen(), by which time the mode is set. */
static bool bind_path(rc_listener *listener)
{
    struct sockaddr_un address;
    struct stat status;
    const int fd = rc_unix_address(&address, listener->path) ? socket(AF_UNIX, SOCKET_TYPE, 0) : -1;
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(listener->path, S_IRUSR | S_IWUSR) != 0 || stat(listener->path, &status) != 0)
        return close_and_fail(fd);
    listener->inode = status.st_ino;
    return listen_on(listener, fd);
}

/* Another server may have taken the path since. */
static void unlink_path(const rc_listener *listener)
{
    struct stat status;
    if (listener->inode && lstat(listener->path, &status) == 0 && status.st_ino == listener->inode)
        unlink(listener->path);
}

static rc_listener *add_listener(rc_server *server, const char *name, const rc_handler *handler,
                                 void *arg)
{
    rc_listener *listener = rc_alloc(sizeof *listener);
    listener->server = server;
    listener->handler = handler;
    listener->arg = arg;
    snprintf(listener->name, sizeof listener->name, "%s", name);
    rc_list_init(&listener->conns);
    rc_list_append(&server->listeners, &listener->link);
    return listener;
}

static rc_listener *keep_if(bool listening, rc_listener *listener)
{
    if (listening)
        return listener;
    const int problem = errno;
    rc_listener_close(listener);
    errno = problem;
    return NULL;
}

rc_listener *rc_listen_unix(rc_server *server, const char *path, const char *name,
                            const rc_handler *handler, void *arg)
{
    rc_listener *listener = add_listener(server, name, handler, arg);
    listener->path = rc_strdup(path);
    return keep_if(bind_path(listener), listener);
}

static bool bind_port(rc_listener *listener, const char *address, int *port)
{
    const int on = 1;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } end;
    const bool v6 = strchr(address, ':') != NULL;
    if (v6 ? uv_ip6_addr(address, *port, &end.v6) : uv_ip4_addr(address, *port, &end.v4)) {
        errno = EINVAL;
        return false;
    }
    socklen_t size = v6 ? sizeof end.v6 : sizeof end.v4;
    const int fd = socket(end.any.sa_family, SOCKET_TYPE, 0);
    /* With SO_REUSEADDR, two runs that ask for any port at one moment could be given the same. */
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        (*port && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) ||
        (v6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) != 0) ||
        bind(fd, &end.any, size) != 0 || getsockname(fd, &end.any, &size) != 0)
        return close_and_fail(fd);
    *port = ntohs(end.v4.sin_port);
    return listen_on(listener, fd);
}

rc_listener *rc_listen_tcp(rc_server *server, const char *address, int *port, const char *name,
                           const rc_handler *handler, void *arg)
{
    rc_listener *listener = add_listener(server, name, handler, arg);
    return keep_if(bind_port(listener, address, port), listener);
}

rc_listener *rc_listen_inside(rc_server *server, const rc_handler *handler, void *arg)
{
    rc_listener *listener = add_listener(server, "", handler, arg);
    listener->inside = true;
    return listener;
}

int rc_listener_connect(rc_listener *listener)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCKET_TYPE, 0, ends) != 0) {
        report(listener->server, "cannot open a connection inside a container");
        return -1;
    }
    offer(listener, rc_conn_open(listener, ends[0], 0));
    return ends[1];
}

static void sever_conns(const rc_listener *listener, bool exempt_too)
{
    RC_LIST_EACH_SAFE (rc_conn, conn, next, &listener->conns, link) {
        if (exempt_too || !conn->label.exempt)
            rc_conn_sever(conn);
    }
}

void rc_listener_close(rc_listener *listener)
{
    if (!listener)
        return;
    listener->closing = listener->handler && listener->handler->connect;
    stop_listening(listener);
    sever_conns(listener, true);
    unlink_path(listener);
    rc_list_remove(&listener->link);
    free(listener->path);
    free(listener);
}

void rc_listener_retire(rc_listener *listener)
{
    rc_server *server = listener->server;
    if (!server->retired)
        server->retired = add_listener(server, "", NULL, NULL);
    RC_LIST_EACH_SAFE (rc_conn, conn, next, &listener->conns, link) {
        if (!conn->raw)
            continue;
        rc_list_remove(&conn->link);
        rc_list_append(&server->retired->conns, &conn->link);
        conn->listener = server->retired;
    }
    rc_listener_close(listener);
}

void rc_server_cut(rc_server *server, uint64_t number, bool reset)
{
    const struct linger abrupt = {.l_onoff = reset};
    RC_LIST_EACH (const rc_listener, listener, &server->listeners, link) {
        RC_LIST_EACH (rc_conn, conn, &listener->conns, link) {
            if (conn->label.number != number)
                continue;
            setsockopt(rc_socket_fd(conn->socket), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
            rc_conn_sever(conn);
            return;
        }
    }
}

/* A Unix socket's file stays, with nobody behind it. A port is kept, lest another take it, and
 * closes what it accepts. */
void rc_server_suspend(rc_server *server, bool suspended)
{
    if (server->suspended == suspended)
        return;
    server->suspended = suspended;
    RC_LIST_EACH (rc_listener, listener, &server->listeners, link) {
        if (suspended) {
            if (listener->path)
                stop_listening(listener);
            sever_conns(listener, false);
        } else if (listener->path) {
            unlink_path(listener);
            if (!bind_path(listener))
                report(server, "cannot listen again after an outage");
        }
    }
}

bool rc_server_is_quiet(const rc_server *server)
{
    RC_LIST_EACH (const rc_listener, listener, &server->listeners, link) {
        if (listener->poll && rc_is_ready(listener->fd, POLLIN))
            return false;
        RC_LIST_EACH (const rc_conn, conn, &listener->conns, link) {
            if (conn->wakeup || rc_socket_has_pending_input(conn->socket))
                return false;
        }
    }
    return true;
}
