/* One of the program's calls on its way through the relay.
 *
 * A call that can make, change or remove one of the engine's things has a follower, which looks at
 * the engine before the call is sent and again before its answer is passed on. Such a call is seen
 * to its end even if its client leaves. */
#ifndef RC_RELAY_EXCHANGE_H
#define RC_RELAY_EXCHANGE_H

#include "relay/ask.h"

typedef struct rl_exchange rl_exchange;

typedef struct rl_follower {
    /* Ends in rl_exchange_send. */
    void (*before)(rl_exchange *exchange);
    /* Ends in rl_exchange_answer. The reply lives only during the call. */
    void (*after)(rl_exchange *exchange, const rl_reply *reply);
    /* Frees the notes, however far the exchange came. */
    void (*release)(rl_exchange *exchange);
} rl_follower;

/* A wait for calls that are under way. It is all zeroes when idle. */
typedef struct rl_wait {
    rl_relay *relay;
    unsigned flags;
    uint64_t ticket;
    uint64_t deadline_us;
    rc_timer *timer;
    rc_callback done;
    void *arg;
} rl_wait;

struct rl_exchange {
    rl_relay *relay;
    rc_call *call;
    /* The follower's to use. */
    void *notes;
    rl_ask *ask;
    rl_wait wait;
    /* The rest is private. */
    rc_link link;
    uint64_t ticket;
    const rl_follower *follower; /* may be NULL */
    rl_link *upstream;
    rc_timer *look;
    int status;
    char *type;
    rc_buf body;
    bool sent;
    bool streaming;
    bool left;
    bool answered; /* by the engine */
    bool overdue;
};

/* NULL for a call that needs none. */
const rl_follower *rl_follower_of(const rc_call *call);
extern const rl_follower rl_create_follower;

void rl_exchange_send(rl_exchange *exchange);
/* Passes the engine's answer on, and frees the exchange. */
void rl_exchange_answer(rl_exchange *exchange);

/* Waits for the followed calls now under way that have one of these flags, or with 0 for all of
 * them. One that outlasts the engine's patience is error. `done` may come from inside. */
void rl_wait_start(rl_wait *wait, rl_relay *relay, unsigned flags, rc_callback done, void *arg);

/* Aborts every call, or with `spare_creates` all but the creates that the engine has been sent. */
void rl_exchanges_abort(rl_relay *relay, bool spare_creates);

#endif
