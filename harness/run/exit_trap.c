#include "run/exit_trap.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "base/descriptors.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/* All are little-endian, so an argument's low half comes first. */
#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__AARCH64EL__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__i386__)
#define ARCHITECTURE AUDIT_ARCH_I386
#else
#define ARCHITECTURE 0 /* no exit is seen, so sockets stay unchecked */
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, equal, unequal) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, equal, unequal)

typedef union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_room;

/* TSYNC_ESRCH does nothing here, but a kernel that knows it can also let a held call go on. */
#define FLAGS                                                                                      \
    (SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |                           \
     SECCOMP_FILTER_FLAG_TSYNC_ESRCH)

static struct sock_filter steps[] = {
    LOAD(arch),
    SKIP_IF(ARCHITECTURE, 0, 6),
    LOAD(nr),
    SKIP_IF(SYS_exit_group, 3, 0),
    SKIP_IF(SYS_getpgid, 0, 3),
    LOAD(args),
    SKIP_IF(RC_EXIT_MARK, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static int add_filter(void)
{
    const struct sock_fprog filter = {RC_COUNT(steps), steps};
    long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      FLAGS | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter);
    if (fd < 0 && errno == EINVAL)
        fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FLAGS, &filter);
    return (int)fd;
}

void rc_exit_trap_spell(rc_buf *out)
{
    rc_buf_printf(out, "%d,%lu,%lu,", SYS_seccomp, FLAGS, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    for (size_t i = 0; i < sizeof steps; i++)
        rc_buf_printf(out, "%02x", ((const unsigned char *)steps)[i]);
}

void rc_exit_trap_set(int channel)
{
    int fd = add_filter();
    /* Without privileges, the price is that setuid programs gain none either. */
    if (fd < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        fd = add_filter();
    int refusal = fd < 0 ? errno : 0;
    rc_descriptor_send(channel, &refusal, sizeof refusal, fd);
}

rc_exit_trap rc_exit_trap_receive(int channel)
{
    rc_exit_trap trap = {.fd = -1, .refusal = EPIPE};
    descriptor_room room = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&trap.refusal, sizeof trap.refusal},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = sizeof room};
    if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) > 0 && room.header.cmsg_type == SCM_RIGHTS)
        memcpy(&trap.fd, CMSG_DATA(&room.header), sizeof trap.fd);
    else if (!trap.refusal)
        trap.refusal = EMFILE;
    return trap;
}

bool rc_exit_trap_next(const rc_exit_trap *trap, rc_trapped *trapped)
{
    struct pollfd waiting = {.fd = trap->fd, .events = POLLIN};
    while (poll(&waiting, 1, 0) > 0 && (waiting.revents & POLLIN)) {
        struct seccomp_notif notice = {0};
        if (ioctl(trap->fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
            *trapped = (rc_trapped){notice.id, (pid_t)notice.pid, notice.data.nr == SYS_getpgid};
            return true;
        }
        if (errno != ENOENT && errno != EINTR)
            break;
    }
    return false;
}

bool rc_exit_trap_release(const rc_exit_trap *trap, const rc_trapped *trapped)
{
    struct seccomp_notif_resp answer = {.id = trapped->id,
                                        .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    return ioctl(trap->fd, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0;
}
