/* Which connections a client still holds, even after we have closed our end.
 *
 * The kernel's socket diagnostics give the inode of the other end, which lives exactly as long as a
 * descriptor refers to it. Where they are not to be had, our end is half-closed and kept instead,
 * to see the other one hang up. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/descriptors.h"
#include "base/processes.h"
#include "wire/internal.h"

#define FIRST_SWEEP 64

/* The client's end of a connection. */
typedef struct rc_peer {
    rc_conn_label label;
    int family;
    uint32_t inode;
    struct inet_diag_sockid id; /* TCP only */
    int kept;                   /* our end, or -1 if the inode is known */
} rc_peer;

typedef enum presence {
    ABSENT,
    PRESENT,
    UNKNOWN
} presence;

typedef struct message {
    struct nlmsghdr header;
    union {
        struct unix_diag_req unix_question;
        struct inet_diag_req_v2 inet_question;
        struct inet_diag_msg inet_answer;
        struct nlmsgerr failure;
        char room[1024];
    };
} message;

/* Replaces the question with the answer. `*diag` is opened on first use. */
static presence ask(int *diag, message *talk, size_t size)
{
    if (*diag < 0)
        *diag = rc_descriptor_claim(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    talk->header = (struct nlmsghdr){.nlmsg_len = (uint32_t)(sizeof talk->header + size),
                                     .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                                     .nlmsg_flags = NLM_F_REQUEST};
    if (*diag < 0 || send(*diag, talk, talk->header.nlmsg_len, 0) < 0 ||
        recv(*diag, talk, sizeof *talk, MSG_DONTWAIT) < (ssize_t)sizeof talk->header)
        return UNKNOWN;
    if (talk->header.nlmsg_type == SOCK_DIAG_BY_FAMILY)
        return PRESENT;
    return talk->failure.error == -ENOENT || talk->failure.error == -ESTALE ? ABSENT : UNKNOWN;
}

/* `*other` gets the inode of the socket's other end: 0 once that is closed. */
static presence ask_unix(int *diag, uint32_t inode, uint32_t *other)
{
    message talk = {.unix_question = {.sdiag_family = AF_UNIX,
                                      .udiag_ino = inode,
                                      .udiag_show = UDIAG_SHOW_PEER,
                                      .udiag_cookie = {~0U, ~0U}}};
    const presence found = ask(diag, &talk, sizeof talk.unix_question);
    const size_t end = MIN(talk.header.nlmsg_len - sizeof talk.header, sizeof talk.room);
    struct rtattr attribute;
    *other = 0;
    size_t at = sizeof(struct unix_diag_msg);
    while (found == PRESENT && at + sizeof attribute + sizeof *other <= end) {
        memcpy(&attribute, talk.room + at, sizeof attribute);
        if (attribute.rta_type == UNIX_DIAG_PEER)
            memcpy(other, talk.room + at + sizeof attribute, sizeof *other);
        if (attribute.rta_len < sizeof attribute)
            break;
        at += RTA_ALIGN(attribute.rta_len);
    }
    return found;
}

static presence ask_tcp(int *diag, const rc_peer *peer, uint32_t *inode)
{
    message talk = {.inet_question = {.sdiag_family = (uint8_t)peer->family,
                                      .sdiag_protocol = IPPROTO_TCP,
                                      .id = peer->id}};
    const presence found = ask(diag, &talk, sizeof talk.inet_question);
    /* With no such connection, the kernel may answer with a listener on that port. */
    const bool connected = found == PRESENT && talk.inet_answer.id.idiag_dport != 0;
    *inode = connected ? talk.inet_answer.idiag_inode : 0;
    return found;
}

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
static presence identify(rc_peer *peer, int *diag, int fd)
{
    endpoint ours = {0};
    endpoint theirs = {0};
    struct stat status;
    getsockname(fd, &ours.any, &(socklen_t){sizeof ours});
    *peer = (rc_peer){.family = ours.any.sa_family, .id.idiag_cookie = {~0U, ~0U}, .kept = -1};
    presence found = UNKNOWN;
    if (peer->family == AF_UNIX) {
        if (fstat(fd, &status) == 0)
            found = ask_unix(diag, (uint32_t)status.st_ino, &peer->inode);
    } else if (getpeername(fd, &theirs.any, &(socklen_t){sizeof theirs}) == 0) {
        read_endpoint(peer->id.idiag_src, &peer->id.idiag_sport, &theirs);
        read_endpoint(peer->id.idiag_dst, &peer->id.idiag_dport, &ours);
        found = ask_tcp(diag, peer, &peer->inode);
    }
    if (found != PRESENT)
        return UNKNOWN;
    return peer->inode ? PRESENT : ABSENT;
}

static bool has_hung_up(int fd, int family)
{
    return rc_is_ready(fd, family == AF_UNIX ? 0 : POLLRDHUP);
}

static bool is_connected(int *diag, int fd)
{
    rc_peer peer;
    const presence found = identify(&peer, diag, fd);
    return found == UNKNOWN ? !has_hung_up(fd, peer.family) : found == PRESENT;
}

/* Call before closing `fd`. False if the other end is closed already. */
static bool follow(rc_peer *peer, int *diag, int fd)
{
    const presence found = identify(peer, diag, fd);
    if (found != UNKNOWN)
        return found == PRESENT;
    if (has_hung_up(fd, peer->family))
        return false;
    shutdown(fd, SHUT_WR);
    peer->kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return peer->kept >= 0;
}

static bool is_held(const rc_peer *peer, int *diag)
{
    uint32_t inode;
    if (peer->kept >= 0)
        return !has_hung_up(peer->kept, peer->family);
    if (peer->family == AF_UNIX)
        return ask_unix(diag, peer->inode, &inode) != ABSENT;
    if (ask_tcp(diag, peer, &inode) == PRESENT && inode == peer->inode)
        return true;
    /* A TCP socket that was reset has left the kernel's tables, though its descriptor is open. */
    return rc_socket_inode_is_open(peer->inode);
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
    size_t kept = 0;
    RC_EACH (i, rc_peer *, each, &server->closed_peers) {
        if (is_held(each, &server->diag))
            server->closed_peers.items[kept++] = each;
        else
            free_peer(each);
    }
    server->closed_peers.count = kept;
    server->sweep_at = 2 * kept;
}

void rc_server_track_peer(rc_server *server, const rc_conn *conn)
{
    rc_peer peer;
    if (conn->label.exempt || !follow(&peer, &server->diag, rc_socket_fd(conn->socket)))
        return;
    if (server->closed_peers.count >= server->sweep_at + FIRST_SWEEP)
        sweep(server);
    peer.label = conn->label;
    rc_vec_push(&server->closed_peers, memcpy(rc_alloc(sizeof peer), &peer, sizeof peer));
}

void rc_server_free_peers(rc_server *server)
{
    rc_vec_free(&server->closed_peers, free_peer);
}

void rc_server_each_held(rc_server *server,
                         void (*visit)(void *arg, const rc_conn_label *label, bool closed),
                         void *arg)
{
    sweep(server);
    RC_EACH (i, const rc_peer *, each, &server->closed_peers)
        visit(arg, &each->label, true);
    RC_LIST_EACH (const rc_listener, listener, &server->listeners, link) {
        RC_LIST_EACH (const rc_conn, conn, &listener->conns, link) {
            if (!conn->label.exempt && is_connected(&server->diag, rc_socket_fd(conn->socket)))
                visit(arg, &conn->label, false);
        }
    }
}
