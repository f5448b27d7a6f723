/* The fake Caido of one running container. */
#pragma once

#include "ledger/ledger.h"
#include "service/service.h"

extern const rc_service rc_caido_service;
/* Names a request whose body has been read. */
rc_call_type rc_caido_classify(const rc_request *request);

/* The rest is the same Caido with no connection in between. */
typedef struct rc_caido rc_caido;

/* The tokens that it gives out are told to `ledger`, which may be NULL. */
rc_caido *rc_caido_new(rc_ledger *ledger);
void rc_caido_free(void *caido);

typedef struct rc_caido_reply {
    int status;
    cJSON *body;   /* the caller deletes it */
    char *lacking; /* what the fake lacks, or NULL; the caller frees it */
} rc_caido_reply;

rc_caido_reply rc_caido_answer(rc_caido *caido, const rc_request *request);
