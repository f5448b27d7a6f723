/* The things on the engine that the program made, and the bystanders that it touched. Nothing that
 * is not entered here as the program's is ever removed or changed. */
#ifndef RC_RELAY_INVENTORY_H
#define RC_RELAY_INVENTORY_H

#include "relay/state.h"

/* Whoever keeps one across a turn of the loop holds a reference. */
typedef struct rl_thing {
    rc_link link;
    unsigned references;
    rc_resource_kind kind;
    char *id;
    char *name;
    bool ours;
    bool anonymous;
    rc_resource *resource; /* NULL once it has gone */
    rc_vec uses;           /* rl_thing: a container's networks and volumes */
} rl_thing;

/* Gives the one that has this id and origin, or enters a new one. */
rl_thing *rl_inventory_enter(rl_relay *relay, const rc_birth *birth);
/* The program's own by its whole id, or NULL. */
rl_thing *rl_inventory_own(const rl_relay *relay, rc_resource_kind kind, const char *id);
/* The program's own by name, or NULL. */
rl_thing *rl_inventory_own_named(const rl_relay *relay, rc_resource_kind kind, const char *name);
/* Adds a reference to each of the program's own: containers, then networks, then volumes. */
void rl_inventory_list(const rl_relay *relay, rc_vec *things);
void rl_inventory_rename(const rl_relay *relay, rl_thing *thing, const char *name);
/* Takes a container's name, its state and what it uses from the engine's description of it. */
void rl_inventory_update(const rl_relay *relay, rl_thing *container, const cJSON *inspected);
/* `seq` is as for rc_ledger_gone. Safe to repeat. */
void rl_inventory_strike(rl_relay *relay, rl_thing *thing, uint64_t seq);
/* The engine's event says that something, whoever's, was destroyed. */
void rl_inventory_announce(rl_relay *relay, rc_resource_kind kind, const char *id);
/* Leaves the ledger as it is. */
void rl_inventory_free(rl_relay *relay);

rl_thing *rl_thing_ref(rl_thing *thing);
/* Takes an rl_thing, or NULL. */
void rl_thing_unref(void *thing);

/* The name in the engine's description of a thing, without a leading slash, or NULL. */
const char *rl_name_in(const cJSON *inspected);

#endif
