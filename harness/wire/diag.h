/* The kernel's socket diagnostics: the inode of a connection's other end, and whether it lives. */
#pragma once

#include <linux/inet_diag.h>

#include "base/inodes.h"

typedef enum rc_presence {
    RC_ABSENT,
    RC_PRESENT,
    RC_UNKNOWN
} rc_presence;

/* A series of questions. The kernel finds a Unix socket by searching all of them, so a long series
 * is answered from one list. Start with all zeroes but for `diag`. */
typedef struct rc_survey {
    int *diag; /* the netlink socket, which is opened on first use */
    unsigned asked;
    bool listed;
    rc_inodes unix_peers;
    bool scanned;
    rc_inodes open;
} rc_survey;

void rc_survey_free(rc_survey *survey);
/* `*other` gets the inode of the socket's other end: 0 once that is closed. */
rc_presence rc_survey_unix(rc_survey *survey, uint32_t inode, uint32_t *other);
/* `*inode` gets 0 unless a descriptor refers to that connection. */
rc_presence rc_survey_tcp(rc_survey *survey, int family, const struct inet_diag_sockid *id,
                          uint32_t *inode);
/* Whether any process that we may look at has a descriptor for this socket. */
bool rc_survey_is_open(rc_survey *survey, uint32_t inode);
