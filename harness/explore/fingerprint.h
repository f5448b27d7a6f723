/* Which bug a failure is, by the code that it went through. */
#pragma once

#include "explore/cause.h"

/* The stacks of a cause's calls. Each is NULL or has frames. */
typedef struct rc_evidence {
    const rc_stack *made;
    const rc_stack *remade;
    const rc_stack *fault;
    /* The cause's own, or else the survivor's removal in the run without the last fault. */
    const rc_stack *removal;
} rc_evidence;

typedef struct rc_fingerprint {
    /* "HEX", or "HEX-N" for the Nth of several places in the same functions. It depends on no line
     * number, and on no path outside the project. */
    char text[32];
    const rc_frame *at; /* the line to fix, in one of the stacks; NULL if they tell none */
    bool in_client; /* a client of Docker failed after it had made the survivor, and gave no handle
                     */
} rc_fingerprint;

/* `creates` holds the rc_stack of each call of the fault-free run that could have made the same. */
rc_fingerprint rc_fingerprint_of(const rc_cause *cause, const rc_evidence *evidence,
                                 const rc_vec *creates);
