#include "wire/diag.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/descriptors.h"
#include "base/processes.h"

#define SHORT_SERIES 32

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

static bool put_question(int *diag, message *talk, size_t size, uint16_t flags)
{
    if (*diag < 0)
        *diag = rc_descriptor_claim(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    talk->header = (struct nlmsghdr){.nlmsg_len = (uint32_t)(sizeof talk->header + size),
                                     .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                                     .nlmsg_flags = NLM_F_REQUEST | flags};
    return *diag >= 0 && send(*diag, talk, talk->header.nlmsg_len, 0) >= 0;
}

/* Replaces the question with the answer. */
static rc_presence ask(int *diag, message *talk, size_t size)
{
    if (!put_question(diag, talk, size, 0) ||
        recv(*diag, talk, sizeof *talk, MSG_DONTWAIT) < (ssize_t)sizeof talk->header)
        return RC_UNKNOWN;
    if (talk->header.nlmsg_type == SOCK_DIAG_BY_FAMILY)
        return RC_PRESENT;
    const int error = talk->failure.error;
    return error == -ENOENT || error == -ESTALE ? RC_ABSENT : RC_UNKNOWN;
}

static message unix_question(uint32_t inode)
{
    return (message){.unix_question = {.sdiag_family = AF_UNIX,
                                       .udiag_states = ~0U,
                                       .udiag_ino = inode,
                                       .udiag_show = UDIAG_SHOW_PEER,
                                       .udiag_cookie = {~0U, ~0U}}};
}

static uint32_t peer_in(const char *answer, size_t length)
{
    struct rtattr attribute;
    uint32_t other = 0;
    for (size_t at = sizeof(struct unix_diag_msg); at + sizeof attribute + sizeof other <= length;
         at += RTA_ALIGN(attribute.rta_len)) {
        memcpy(&attribute, answer + at, sizeof attribute);
        if (attribute.rta_type == UNIX_DIAG_PEER)
            memcpy(&other, answer + at + sizeof attribute, sizeof other);
        if (attribute.rta_len < sizeof attribute)
            break;
    }
    return other;
}

/* True if the list came to its end. */
static bool read_list(rc_inodes *peers, int fd)
{
    char part[32 * RC_KIB];
    struct nlmsghdr header;
    struct unix_diag_msg answer;
    for (ssize_t length; (length = recv(fd, part, sizeof part, MSG_DONTWAIT)) > 0;) {
        for (size_t at = 0; at + sizeof header <= (size_t)length;
             at += NLMSG_ALIGN(header.nlmsg_len)) {
            memcpy(&header, part + at, sizeof header);
            if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return header.nlmsg_type == NLMSG_DONE && peers->map.count > 0;
            if (header.nlmsg_len < sizeof header + sizeof answer ||
                at + header.nlmsg_len > (size_t)length)
                return false;
            const char *body = part + at + sizeof header;
            memcpy(&answer, body, sizeof answer);
            rc_inodes_put(peers, answer.udiag_ino, peer_in(body, header.nlmsg_len - sizeof header));
        }
    }
    return false;
}

/* The list comes in parts, and passes over a socket if its neighbour closes between two of them.
 * So it is read twice. */
static bool list_unix(rc_inodes *peers)
{
    int fd = -1;
    bool whole = true;
    for (int round = 0; round < 2 && whole; round++) {
        message talk = unix_question(0);
        whole =
            put_question(&fd, &talk, sizeof talk.unix_question, NLM_F_DUMP) && read_list(peers, fd);
    }
    if (fd >= 0)
        close(fd);
    return whole;
}

rc_presence rc_survey_unix(rc_survey *survey, uint32_t inode, uint32_t *other)
{
    *other = 0;
    if (++survey->asked == SHORT_SERIES)
        survey->listed = list_unix(&survey->unix_peers);
    if (survey->listed)
        return rc_inodes_find(&survey->unix_peers, inode, other) ? RC_PRESENT : RC_ABSENT;
    message talk = unix_question(inode);
    const rc_presence found = ask(survey->diag, &talk, sizeof talk.unix_question);
    if (found == RC_PRESENT)
        *other =
            peer_in(talk.room, MIN(talk.header.nlmsg_len - sizeof talk.header, sizeof talk.room));
    return found;
}

rc_presence rc_survey_tcp(rc_survey *survey, int family, const struct inet_diag_sockid *id,
                          uint32_t *inode)
{
    message talk = {.inet_question = {
                        .sdiag_family = (uint8_t)family, .sdiag_protocol = IPPROTO_TCP, .id = *id}};
    const rc_presence found = ask(survey->diag, &talk, sizeof talk.inet_question);
    /* With no such connection, the kernel may answer with a listener on that port. */
    const bool connected = found == RC_PRESENT && talk.inet_answer.id.idiag_dport != 0;
    *inode = connected ? talk.inet_answer.idiag_inode : 0;
    return found;
}

bool rc_survey_is_open(rc_survey *survey, uint32_t inode)
{
    if (!survey->scanned)
        rc_all_sockets(&survey->open);
    survey->scanned = true;
    return rc_inodes_find(&survey->open, inode, NULL);
}

void rc_survey_free(rc_survey *survey)
{
    rc_inodes_free(&survey->unix_peers);
    rc_inodes_free(&survey->open);
}
