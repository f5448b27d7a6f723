/* A non-blocking stream socket on a loop, with buffered output and back-pressure both ways. It
 * never raises SIGPIPE. Callbacks come from the loop, never from inside a call made here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>
#include <uv.h>

typedef struct rc_socket rc_socket;

/* Any of these may be NULL, and any may close the socket. */
typedef struct rc_socket_events {
    void (*data)(void *arg, const char *data, size_t length);
    void (*eof)(void *arg);     /* the peer sends no more, but may still read */
    void (*hangup)(void *arg);  /* the peer is gone and all that it sent has been delivered */
    void (*drained)(void *arg); /* the output that had to wait has all been sent */
} rc_socket_events;

/* Takes over a connected, non-blocking descriptor and starts to read. On TCP, where the two cannot
 * be told apart, `eof` is followed by `hangup`. */
rc_socket *rc_socket_open(uv_loop_t *loop, int fd, const rc_socket_events *events, void *arg);
/* Closes at once, dropping unsent output. No callback follows. Takes NULL. */
void rc_socket_close(rc_socket *socket);

int rc_socket_fd(const rc_socket *socket);
/* Never blocks and never refuses: a writer bounds memory by heeding rc_socket_congested. */
void rc_socket_write(rc_socket *socket, const void *data, size_t length);
bool rc_socket_congested(const rc_socket *socket);
size_t rc_socket_unsent(const rc_socket *socket);
/* Half-closes once the output has been sent. */
void rc_socket_shutdown(rc_socket *socket);
/* While paused nothing is read, and no `data`, `eof` or `hangup` comes. */
void rc_socket_pause(rc_socket *socket, bool paused);
/* Asks the kernel whether the peer has closed, without waiting for the loop to notice. */
bool rc_socket_peer_gone(const rc_socket *socket);
/* Whether a read or a write has failed. */
bool rc_socket_broken(const rc_socket *socket);
/* Whether the peer has read all that was written. Over TCP: whether it has all arrived. */
bool rc_socket_peer_caught_up(const rc_socket *socket);

/* Whether the loop has yet to deliver something that has already arrived. */
bool rc_socket_has_pending_input(const rc_socket *socket);

/* Whether poll() reports one of `events`, a hang-up or an error right now. */
bool rc_is_ready(int fd, short events);
/* False, with errno set, if the path is too long. */
bool rc_unix_address(struct sockaddr_un *address, const char *path);
/* Connects to a Unix socket. Returns a non-blocking descriptor, or -1 with errno set. */
int rc_connect_unix(const char *path);
/* Starts to connect to a numeric address, likewise. A later failure comes as `eof`. */
int rc_connect_tcp(const char *address, int port);
