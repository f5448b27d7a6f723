#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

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
