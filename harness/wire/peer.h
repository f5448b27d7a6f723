/* Whether some process still holds the other end of a connection, even after we closed ours.
 *
 * The kernel's socket diagnostics give the inode of the other end, which lives exactly as long as a
 * descriptor refers to it. Where they are not to be had, our end is half-closed and kept instead,
 * to see the other one hang up. */
#ifndef RC_WIRE_PEER_H
#define RC_WIRE_PEER_H

#include <linux/inet_diag.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct rc_peer {
    int family;
    uint32_t inode;
    struct inet_diag_sockid id; /* TCP only */
    int kept;                   /* our end, or -1 if the inode is known */
} rc_peer;

/* `*diag` is the caller's descriptor for asking the kernel: -1 at first, and to be closed. */

/* Whether the other end of an open connection is held. */
bool rc_peer_is_there(int *diag, int fd);
/* Call before closing `fd`. False if the other end is closed already; otherwise the peer is to be
 * released. */
bool rc_peer_follow(rc_peer *peer, int *diag, int fd);
bool rc_peer_is_held(const rc_peer *peer, int *diag);
void rc_peer_release(const rc_peer *peer);

#endif
