/* Which connections a client still holds, even after we have closed our end.
 *
 * The kernel's socket diagnostics give the inode of the other end, which lives exactly as long as a
 * descriptor refers to it. Where they are not to be had, our end is half-closed and kept instead,
 * to see the other one hang up. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/diag.h"
#include "wire/internal.h"

#define FIRST_SWEEP 64
/* With this many connections about, it is slow to ask after each Unix socket as it closes. */
#define CROWD 256

/* The client's end of a connection. */
typedef struct rc_peer {
    rc_conn_label label;
    int family;
    uint32_t inode;
    struct inet_diag_sockid id; /* TCP only */
    int kept;                   /* our end, or -1 if the inode is known */
    bool postponed;             /* our end is kept only until the next sweep */
} rc_peer;

typedef union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage room;
} endpoint;

static void read_endpoint(uint32_t *address, uint16_t *port, const endpoint *end)
{
    *port = end->v4.sin_port;
    if (end->any.sa_family == AF_INET)
        *address = end->v4.sin_addr.s_addr;
    else
        memcpy(address, &end->v6.sin6_addr, sizeof end->v6.sin6_addr);
}

/* "Not found" proves nothing here: the diagnostics may be missing, or blind to the namespace. */
static rc_presence identify(rc_peer *peer, rc_survey *survey, int fd)
{
    endpoint ours = {0};
    endpoint theirs = {0};
    struct stat status;
    getsockname(fd, &ours.any, &(socklen_t){sizeof ours});
    peer->family = ours.any.sa_family;
    peer->id = (struct inet_diag_sockid){.idiag_cookie = {~0U, ~0U}};
    rc_presence found = RC_UNKNOWN;
    if (peer->family == AF_UNIX) {
        if (fstat(fd, &status) == 0)
            found = rc_survey_unix(survey, (uint32_t)status.st_ino, &peer->inode);
    } else if (getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs}) == 0) {
        read_endpoint(peer->id.idiag_src, &peer->id.idiag_sport, &theirs);
        read_endpoint(peer->id.idiag_dst, &peer->id.idiag_dport, &ours);
        found = rc_survey_tcp(survey, peer->family, &peer->id, &peer->inode);
    }
    if (found != RC_PRESENT)
        return RC_UNKNOWN;
    return peer->inode ? RC_PRESENT : RC_ABSENT;
}

rc_client_end rc_conn_client_end(const rc_conn *conn)
{
    if (!conn->listener)
        return (rc_client_end){.pid = conn->client};
    rc_peer peer = {0};
    endpoint ours = {0};
    rc_survey survey = {.diag = &conn->listener->server->diag};
    const int fd = rc_socket_fd(conn->socket);
    identify(&peer, &survey, fd);
    rc_survey_free(&survey);
    getsockname(fd, &ours.any, &(socklen_t){sizeof ours});
    return (rc_client_end){conn->client, peer.inode,
                           peer.family == AF_UNIX ? 0 : ntohs(ours.v4.sin_port)};
}

static bool has_hung_up(int fd, int family)
{
    return rc_is_ready(fd, family == AF_UNIX ? 0 : POLLRDHUP);
}

/* To the client, a Unix socket that is shut down with nothing unread is as good as closed. Half of
 * the descriptors are left for new connections. */
static bool postpone(rc_peer *peer, int fd)
{
    struct rlimit limit;
    if (recv(fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) > 0 || getrlimit(RLIMIT_NOFILE, &limit))
        return false;
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    peer->postponed = copy >= 0 && (rlim_t)copy < limit.rlim_cur / 2;
    if (peer->postponed) {
        shutdown(fd, SHUT_RDWR);
        peer->kept = copy;
    } else if (copy >= 0) {
        close(copy);
    }
    return peer->postponed;
}

/* Call before closing `fd`. False if the other end is closed already. */
static bool follow(rc_peer *peer, rc_server *server, int fd)
{
    const size_t about = server->open_count + server->closed_peers.count;
    if (server->knows_unix_peers && peer->label.pid && about >= CROWD && postpone(peer, fd))
        return true;
    rc_survey survey = {.diag = &server->diag};
    const rc_presence found = identify(peer, &survey, fd);
    rc_survey_free(&survey);
    if (found != RC_UNKNOWN) {
        server->knows_unix_peers = server->knows_unix_peers || peer->family == AF_UNIX;
        return found == RC_PRESENT;
    }
    if (has_hung_up(fd, peer->family))
        return false;
    shutdown(fd, SHUT_WR);
    peer->kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return peer->kept >= 0;
}

static bool is_held(rc_peer *peer, rc_survey *survey)
{
    uint32_t inode;
    if (peer->postponed) {
        const rc_presence found = identify(peer, survey, peer->kept);
        if (found != RC_UNKNOWN) {
            close(peer->kept);
            peer->kept = -1;
            peer->postponed = false;
        }
        return found != RC_ABSENT;
    }
    if (peer->kept >= 0)
        return !has_hung_up(peer->kept, peer->family);
    if (peer->family == AF_UNIX)
        return rc_survey_unix(survey, peer->inode, &inode) != RC_ABSENT;
    if (rc_survey_tcp(survey, peer->family, &peer->id, &inode) == RC_PRESENT &&
        inode == peer->inode)
        return true;
    /* A TCP socket that was reset has left the kernel's tables, though its descriptor is open. */
    return rc_survey_is_open(survey, peer->inode);
}

static void free_peer(void *arg)
{
    rc_peer *peer = arg;
    if (peer->kept >= 0)
        close(peer->kept);
    free(peer);
}

static void sweep(rc_server *server)
{
    rc_survey survey = {.diag = &server->diag};
    size_t kept = 0;
    RC_EACH (i, rc_peer *, each, &server->closed_peers) {
        if (is_held(each, &survey))
            server->closed_peers.items[kept++] = each;
        else
            free_peer(each);
    }
    server->closed_peers.count = kept;
    server->sweep_at = 2 * kept;
    rc_survey_free(&survey);
}

void rc_server_track_peer(rc_server *server, const rc_conn *conn)
{
    rc_peer peer = {.label = conn->label, .kept = -1};
    if (conn->label.exempt || !follow(&peer, server, rc_socket_fd(conn->socket)))
        return;
    /* A sweep may list every socket, so it waits for a share of them to have closed. */
    if (server->closed_peers.count >= server->sweep_at + FIRST_SWEEP + server->open_count / 2)
        sweep(server);
    rc_vec_push(&server->closed_peers, memcpy(rc_alloc(sizeof peer), &peer, sizeof peer));
}

void rc_server_free_peers(rc_server *server)
{
    rc_vec_free(&server->closed_peers, free_peer);
}

static bool is_connected(rc_peer *peer, rc_survey *survey, int fd)
{
    const rc_presence found = identify(peer, survey, fd);
    return found == RC_UNKNOWN ? !has_hung_up(fd, peer->family) : found == RC_PRESENT;
}

void rc_server_each_held(rc_server *server, void (*visit)(void *arg, const rc_held *held),
                         void *arg)
{
    rc_survey survey = {.diag = &server->diag};
    sweep(server);
    RC_EACH (i, const rc_peer *, each, &server->closed_peers)
        visit(arg, &(rc_held){&each->label, each->inode, true});
    RC_LIST_EACH (const rc_listener, listener, &server->listeners, link) {
        RC_LIST_EACH (const rc_conn, conn, &listener->conns, link) {
            rc_peer peer = {0};
            if (!conn->label.exempt && is_connected(&peer, &survey, rc_socket_fd(conn->socket)))
                visit(arg, &(rc_held){&conn->label, peer.inode, false});
        }
    }
    rc_survey_free(&survey);
}
