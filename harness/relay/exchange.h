/* One of the program's calls on its way through the relay.
 *
 * A call that can make, change or remove one of the engine's objects has a follower, which looks at
 * the engine before the call is sent and again before its answer is passed on. Such a call is seen
 * to its end even if its client leaves. */
#pragma once

#include "relay/link.h"

typedef struct rl_exchange rl_exchange;

typedef struct rl_follower {
    /* Ends in rl_exchange_send. */
    void (*before)(rl_exchange *exchange);
    /* Ends in rl_exchange_answer. The reply lives only during the call. */
    void (*after)(rl_exchange *exchange, const rl_reply *reply);
    /* Frees the notes, however far the exchange came. */
    void (*release)(rl_exchange *exchange);
    /* May be NULL. Sees each piece of the reply, which is then not kept back but for its end; and
     * `after` comes also when the client's leaving has cut the reply short. */
    void (*watch)(rl_exchange *exchange, const char *data, size_t length);
    /* May be NULL. Sees what the client sends after the request's head. */
    void (*watch_input)(rl_exchange *exchange, const char *data, size_t length);
} rl_follower;

/* An exchange only moves down this list. It both streams and is answered only if it is watched. */
typedef enum rl_phase {
    RL_PREPARING, /* the follower's `before` is at work */
    RL_SENT,
    RL_STREAMING, /* the reply is passed on as it comes */
    RL_ANSWERED,  /* the whole reply is here */
} rl_phase;

struct rl_exchange {
    rl_relay *relay;
    rc_call *call;
    /* The follower's to use. */
    void *notes;
    rl_query *query;
    rl_wait wait;
    bool left;                     /* the client has */
    bool idle;                     /* it is open with nothing under way, so no wait is for it */
    rc_buf rewritten;              /* if not empty, it is sent in place of the request's body */
    struct rl_published *starting; /* the ports of the container that it starts */
    struct {
        struct rl_published *inspected;
        uint64_t serial;
        size_t next_rival;
    } ports;                         /* for ports.c */
    rc_vec checks;                   /* for guard.c */
    struct rc_seen_process *process; /* these two for recorder.c */
    struct rc_seen_archive *archive;
    /* The rest is private. */
    bool admitted;
    bool recorded;
    rc_link link;
    uint64_t serial;
    const rl_follower *follower; /* may be NULL */
    rl_link *upstream;
    rc_timer *congestion_timer;
    int status;
    char *type;
    rc_buf body;
    rl_phase phase;
    bool streamed;
    bool overdue;
};

/* NULL for a call that needs none. */
const rl_follower *rl_follower_of(const rc_call *call);
extern const rl_follower rl_create_follower;
extern const rl_follower rl_tag_follower;
extern const rl_follower rl_build_follower;
extern const rl_follower rl_buildkit_follower;
bool rl_asks_for_buildkit(const rc_request *build);

/* Ends in rl_exchange_admit or rl_exchange_refuse. */
void rl_guard_admit(rl_exchange *exchange);
/* The target to send in place of the call's own, for the caller to free, or NULL. */
char *rl_guard_target(const rc_call *call);
void rl_guard_free_check(void *each);

/* Hands the call to its follower, or sends it. */
void rl_exchange_admit(rl_exchange *exchange);
void rl_exchange_send(rl_exchange *exchange);
/* Answers with an error in the engine's place, and frees the exchange. */
void rl_exchange_refuse(rl_exchange *exchange, int status, const char *message);
/* Passes the engine's answer on, and frees the exchange. */
void rl_exchange_answer(rl_exchange *exchange);

/* Waits for the followed calls now under way that have one of these flags, or with 0 for all of
 * them. One that outlasts the time-out is an error. `done` may come from inside. */
void rl_wait_start(rl_wait *wait, rl_relay *relay, unsigned flags, rc_callback done, void *arg);

/* Aborts every call, or with `spare_creates` all but the creates, builds and changes of tags that
 * the engine has been sent. A build that is streaming is cancelled. */
void rl_exchanges_abort(rl_relay *relay, bool spare_creates);
