#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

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

void rc_descriptors_raise_limit(bool raised)
{
    static struct rlimit given;
    if (given.rlim_max == 0 && getrlimit(RLIMIT_NOFILE, &given) != 0)
        return;
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){raised ? given.rlim_max : given.rlim_cur, given.rlim_max});
}
