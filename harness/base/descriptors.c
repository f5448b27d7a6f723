#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* The mark is the signal that the file would raise if it were set to O_ASYNC, which it never is.
 * The kernel keeps it with the file, so no table has to follow closes or be shared by threads. */
#define MARK SIGWINCH

int rc_descriptor_claim(int fd)
{
    const int kept = errno;
    if (fd >= 0)
        fcntl(fd, F_SETSIG, MARK);
    errno = kept;
    return fd;
}

bool rc_descriptor_is_claimed(int fd)
{
    return fcntl(fd, F_GETSIG) == MARK;
}

bool rc_descriptor_send(int channel, void *data, size_t length, int fd)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } room = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){data, length}, .msg_iovlen = 1};
    if (fd >= 0) {
        room.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&room.header), &fd, sizeof fd);
        message.msg_control = &room;
        message.msg_controllen = sizeof room;
    }
    return sendmsg(channel, &message, MSG_NOSIGNAL) >= 0;
}

void rc_descriptors_raise_limit(bool raised)
{
    static struct rlimit given;
    if (given.rlim_max == 0 && getrlimit(RLIMIT_NOFILE, &given) != 0)
        return;
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){raised ? given.rlim_max : given.rlim_cur, given.rlim_max});
}
