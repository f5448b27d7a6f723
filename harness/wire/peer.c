#include "wire/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/descriptors.h"
#include "base/processes.h"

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

/* Replaces the question with the answer. */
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
    struct rtattr attribute;
    *other = 0;
    for (size_t at = sizeof(struct unix_diag_msg);
         found == PRESENT && sizeof talk.header + at + 8 <= talk.header.nlmsg_len &&
         at + 8 <= sizeof talk.room;
         at += RTA_ALIGN(attribute.rta_len)) {
        memcpy(&attribute, talk.room + at, sizeof attribute);
        if (attribute.rta_type == UNIX_DIAG_PEER)
            memcpy(other, talk.room + at + sizeof attribute, sizeof *other);
        if (attribute.rta_len < sizeof attribute)
            break;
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
    return poll(&(struct pollfd){.fd = fd, .events = family == AF_UNIX ? 0 : POLLRDHUP}, 1, 0) > 0;
}

bool rc_peer_is_there(int *diag, int fd)
{
    rc_peer peer;
    const presence found = identify(&peer, diag, fd);
    return found == UNKNOWN ? !has_hung_up(fd, peer.family) : found == PRESENT;
}

bool rc_peer_follow(rc_peer *peer, int *diag, int fd)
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

bool rc_peer_is_held(const rc_peer *peer, int *diag)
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

void rc_peer_release(const rc_peer *peer)
{
    if (peer->kept >= 0)
        close(peer->kept);
}
