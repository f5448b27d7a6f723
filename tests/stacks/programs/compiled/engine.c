#include "engine.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int engine_connect(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("REAPCHECK_SOCKET"));
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        exit(1);
    return fd;
}

static int await_reply(int fd, waiting how)
{
    const struct timeval limit = {.tv_sec = 100};
    struct epoll_event event = {.events = EPOLLIN};
    struct pollfd polled = {.fd = fd, .events = POLLIN};
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(fd, &readable);
    if (how == IN_TIMED_READ)
        return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    if (how == IN_POLL)
        return poll(&polled, 1, 100000); /* @all */
    if (how == IN_SELECT)
        return select(fd + 1, &readable, NULL, NULL, NULL); /* @all */
    if (how == IN_EPOLL) {
        const int epoll = epoll_create1(0);
        epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
        return epoll_wait(epoll, &event, 1, -1);
    }
    while (how == IN_SLEEP && poll(&polled, 1, 0) == 0)
        usleep(50000);
    return 0;
}

void engine_create(const char *name, waiting how)
{
    char reply[1024];
    const int fd = engine_connect();
    dprintf(fd,
            "POST /containers/create?name=%s HTTP/1.1\r\nHost: docker\r\n"
            "Content-Type: application/json\r\nContent-Length: 18\r\n\r\n{\"Image\":\"alpine\"}",
            name);
    if (await_reply(fd, how) < 0 || read(fd, reply, sizeof reply) <= 0) /* @all */
        exit(1);
    close(fd);
}
