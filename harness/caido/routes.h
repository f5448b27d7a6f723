/* Caido's HTTP routes, from a request to its reply, with no connection in between. */
#ifndef RC_CAIDO_ROUTES_H
#define RC_CAIDO_ROUTES_H

#include "caido/caido.h"

typedef struct rc_caido_reply {
    int status;
    cJSON *body;   /* the caller deletes it */
    char *lacking; /* what the fake lacks, or NULL; the caller frees it */
} rc_caido_reply;

rc_caido_reply rc_caido_answer(rc_caido *caido, const rc_request *request);

#endif
