/* The fake Caido of one running container. */
#ifndef RC_CAIDO_CAIDO_H
#define RC_CAIDO_CAIDO_H

#include "call/call.h"
#include "ledger/ledger.h"

typedef struct rc_caido rc_caido;

/* The tokens that it gives out are told to `ledger`, which may be NULL. */
rc_caido *rc_caido_new(rc_ledger *ledger);
void rc_caido_free(rc_caido *caido);

/* Names a request whose body has been read: one of the RC_CAIDO kinds. */
rc_call_type rc_caido_classify(const rc_request *request);
/* Answers before it returns. */
void rc_caido_serve(rc_caido *caido, rc_call *call);
/* An error body in Caido's own shape, for the caller to delete. */
cJSON *rc_caido_error(const char *message);

#endif
