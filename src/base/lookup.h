/* Looking a host's name up, in a way that a cancel or a deadline can end. libcurl's own look-up is
 * waited for when a request is given up, and the switch for that differs from release to release.
 */
#pragma once

#include "base/cancel.h"

#define SM_LOOKUP_SIZE 1024

typedef enum sm_lookup {
    SM_LOOKUP_FOUND,   /* `text` is HOST:PORT:ADDRESS,... as for CURLOPT_RESOLVE */
    SM_LOOKUP_SKIPPED, /* the host is an address, or there is no memory or thread to be had */
    SM_LOOKUP_FAILED,  /* `text` says why */
    SM_LOOKUP_GIVEN_UP /* at the limit; its thread is left to end by itself */
} sm_lookup;

/* `authority` is HOST:PORT. */
sm_lookup sm_look_up(char text[SM_LOOKUP_SIZE], const char *authority, const sm_limit *limit);
