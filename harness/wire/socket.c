#include "wire/socket.h"

#include <assert.h>
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/descriptors.h"
#include "base/loop.h"

#define READ_SIZE (64 * RC_KIB)
#define CONGESTED (64 * RC_KIB)

struct rc_socket {
    uv_poll_t poll;
    int fd;
    int watched;
    const rc_socket_events *events;
    void *arg;
    rc_buf output;
    size_t sent; /* how much of the output has gone */
    bool tcp;
    bool paused;
    bool read_all; /* `eof` has been sent */
    bool hung_up;  /* `hangup` has been sent */
    bool broken;   /* a write failed: output is thrown away */
    bool shut_down;
};

static void on_ready(uv_poll_t *poll, int status, int ready);

static bool is_closed(const rc_socket *socket)
{
    return socket->fd < 0;
}

/* After the end of input, urgent data is watched for only to keep the descriptor in the loop, which
 * then reports the hang-up. */
static void watch(rc_socket *socket)
{
    int wanted = rc_socket_unsent(socket) > 0 ? UV_WRITABLE : 0;
    if (!socket->paused && !socket->hung_up)
        wanted |= socket->read_all && !socket->tcp ? UV_PRIORITIZED : UV_READABLE;
    if (wanted == socket->watched || is_closed(socket))
        return;
    socket->watched = wanted;
    uv_poll_start(&socket->poll, wanted, on_ready);
}

static void notify(const rc_socket *socket, void (*event)(void *arg))
{
    if (event && !is_closed(socket))
        event(socket->arg);
}

/* Returns how many bytes were sent or thrown away. */
static size_t transmit(rc_socket *socket, const char *data, size_t length)
{
    const ssize_t sent = socket->broken ? -1 : send(socket->fd, data, length, MSG_NOSIGNAL);
    if (sent >= 0)
        return (size_t)sent;
    if (errno != EAGAIN && errno != EINTR)
        socket->broken = true;
    return socket->broken ? length : 0;
}

static void flush(rc_socket *socket)
{
    socket->sent += transmit(socket, socket->output.data + socket->sent, rc_socket_unsent(socket));
    if (rc_socket_unsent(socket) > socket->sent)
        return;
    rc_buf_consume(&socket->output, socket->sent);
    socket->sent = 0;
    if (socket->output.length > 0)
        return;
    rc_buf_free(&socket->output);
    if (socket->shut_down)
        shutdown(socket->fd, SHUT_WR);
    notify(socket, socket->events->drained);
}

static void receive(rc_socket *socket)
{
    if (!socket->read_all) {
        char data[READ_SIZE];
        const ssize_t length = recv(socket->fd, data, sizeof data, 0);
        if (length > 0 && socket->events->data)
            socket->events->data(socket->arg, data, (size_t)length);
        if (length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR)))
            return;
        socket->read_all = true;
        socket->broken = socket->broken || (length < 0 && socket->tcp);
        notify(socket, socket->events->eof);
    }
    if (!is_closed(socket) && !socket->paused && rc_socket_peer_gone(socket)) {
        socket->hung_up = true;
        notify(socket, socket->events->hangup);
    }
}

static void on_ready(uv_poll_t *poll, int status, int ready)
{
    rc_socket *socket = (rc_socket *)poll;
    if (status < 0) { /* libuv has stopped watching; the reads and writes will meet the error */
        socket->watched = 0;
        ready = UV_READABLE | UV_WRITABLE;
    }
    if ((ready & UV_WRITABLE) && rc_socket_unsent(socket) > 0)
        flush(socket);
    if ((ready & ~UV_WRITABLE) && !is_closed(socket) && !socket->paused && !socket->hung_up)
        receive(socket);
    watch(socket);
}

rc_socket *rc_socket_open(uv_loop_t *loop, int fd, const rc_socket_events *events, void *arg)
{
    int domain = AF_UNIX;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
    rc_socket *socket = rc_alloc(sizeof *socket);
    socket->fd = rc_descriptor_claim(fd);
    socket->tcp = domain != AF_UNIX;
    socket->events = events;
    socket->arg = arg;
    socket->output = RC_BUF(SIZE_MAX / 2);
    socket->watched = UV_READABLE;
    rc_poll_start(&socket->poll, loop, fd, on_ready, socket);
    return socket;
}

static void on_closed(uv_handle_t *handle)
{
    rc_socket *socket = (rc_socket *)handle;
    rc_buf_free(&socket->output);
    free(socket);
}

void rc_socket_close(rc_socket *socket)
{
    if (!socket)
        return;
    assert(!is_closed(socket));
    uv_close((uv_handle_t *)&socket->poll, on_closed);
    close(socket->fd);
    socket->fd = -1;
}

int rc_socket_fd(const rc_socket *socket)
{
    return socket->fd;
}

void rc_socket_write(rc_socket *socket, const void *data, size_t length)
{
    assert(!is_closed(socket));
    const bool may_send = length > 0 && rc_socket_unsent(socket) == 0;
    const size_t sent = may_send ? transmit(socket, data, length) : 0;
    if (sent < length) {
        rc_buf_add(&socket->output, (const char *)data + sent, length - sent);
        watch(socket);
    }
}

bool rc_socket_congested(const rc_socket *socket)
{
    return rc_socket_unsent(socket) >= CONGESTED;
}

size_t rc_socket_unsent(const rc_socket *socket)
{
    return socket->output.length - socket->sent;
}

void rc_socket_shutdown(rc_socket *socket)
{
    socket->shut_down = true;
    if (rc_socket_unsent(socket) == 0)
        shutdown(socket->fd, SHUT_WR);
}

void rc_socket_pause(rc_socket *socket, bool paused)
{
    socket->paused = paused;
    watch(socket);
}

bool rc_is_ready(int fd, short events)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, 0) > 0;
}

bool rc_socket_peer_gone(const rc_socket *socket)
{
    return socket->hung_up || rc_is_ready(socket->fd, socket->tcp ? POLLRDHUP : 0);
}

bool rc_socket_broken(const rc_socket *socket)
{
    return socket->broken;
}

bool rc_socket_has_pending_input(const rc_socket *socket)
{
    return !socket->paused && !socket->hung_up &&
           rc_is_ready(socket->fd, socket->read_all ? 0 : POLLIN);
}

bool rc_socket_peer_caught_up(const rc_socket *socket)
{
    int queued = 0;
    return rc_socket_unsent(socket) == 0 && (ioctl(socket->fd, SIOCOUTQ, &queued) != 0 || !queued);
}

bool rc_unix_address(struct sockaddr_un *address, const char *path)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address->sun_path, path, strlen(path) + 1);
    return true;
}

int rc_connect_unix(const char *path)
{
    struct sockaddr_un address;
    if (!rc_unix_address(&address, path))
        return -1;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    const int problem = errno;
    close(fd);
    errno = problem;
    return -1;
}

int rc_connect_tcp(const char *address, int port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } end;
    const bool v6 = strchr(address, ':') != NULL;
    int problem = EINVAL;
    int fd = -1;
    if ((v6 ? uv_ip6_addr(address, port, &end.v6) : uv_ip4_addr(address, port, &end.v4)) == 0) {
        fd = socket(end.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
            return -1;
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        problem = connect(fd, &end.any, v6 ? sizeof end.v6 : sizeof end.v4) == 0 ? 0 : errno;
    }
    /* On loopback a refusal is known at once. */
    if (problem == EINPROGRESS)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
    if (!problem)
        return fd;
    if (fd >= 0)
        close(fd);
    errno = problem;
    return -1;
}
