/* Hands the routes' reply to a call. */
#include <stdlib.h>

#include "caido/routes.h"

void rc_caido_serve(rc_caido *caido, rc_call *call)
{
    rc_caido_reply reply = rc_caido_answer(caido, rc_call_request(call));
    if (reply.lacking)
        rc_call_unsupported(call, reply.lacking);
    rc_call_reply_json(call, reply.status, reply.body);
    free(reply.lacking);
}
