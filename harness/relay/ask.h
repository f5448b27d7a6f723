/* A request of the relay's own, with its whole reply and a deadline. No rule or trace sees it. */
#ifndef RC_RELAY_ASK_H
#define RC_RELAY_ASK_H

#include "relay/state.h"

typedef struct rl_ask rl_ask;

/* It lives only during the callback. */
typedef struct rl_reply {
    int status;          /* 0 if there was no answer */
    const cJSON *json;   /* may be NULL */
    const char *problem; /* a sentence for one who expected another status */
} rl_reply;

typedef void (*rl_answered)(void *arg, const rl_reply *reply);

/* `route` is "METHOD /path", in which a `*` stands for `name`. `*slot` holds the question until it
 * is cancelled or `done` runs, which it does from the loop. */
void rl_ask_start(rl_ask **slot, const rl_address *engine, const char *route, const char *name,
                  rl_answered done, void *arg);
/* Does nothing to an empty slot. */
void rl_ask_cancel(rl_ask **slot);

/* The routes that inspect a thing, by kind. */
extern const char *const rl_inspect_routes[RL_KINDS];

/* The id, or a volume's name, in a reply that says success. Otherwise NULL. */
const char *rl_found_id(const rl_reply *reply, rc_resource_kind kind);

#endif
