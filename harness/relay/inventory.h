/* The objects on the engine that the program made, and the bystanders that it touched. Nothing that
 * is not entered here as the program's is ever removed or changed. */
#pragma once

#include "relay/state.h"

/* Whoever keeps one across a turn of the loop holds a reference. */
typedef struct rl_object {
    rc_link link;
    unsigned references;
    rc_resource_kind kind;
    char *id;
    char *name;
    bool ours;
    bool anonymous;
    rc_resource *resource; /* NULL once it has gone */
    rc_vec uses;           /* rl_object: a container's networks and volumes */
} rl_object;

/* Gives the one that has this id and origin, or enters a new one. */
rl_object *rl_inventory_enter(rl_relay *relay, const rc_birth *birth);
/* The program's own by its whole id, or NULL. */
rl_object *rl_inventory_own(const rl_relay *relay, rc_resource_kind kind, const char *id);
/* The program's own by name, or NULL. */
rl_object *rl_inventory_own_named(const rl_relay *relay, rc_resource_kind kind, const char *name);
/* Adds a reference to each of the program's own: containers, then networks, then volumes. */
void rl_inventory_list(const rl_relay *relay, rc_vec *objects);
void rl_inventory_rename(const rl_relay *relay, rl_object *object, const char *name);
/* Takes a container's name, its state and what it uses from the engine's description of it. */
void rl_inventory_update(const rl_relay *relay, rl_object *container, const cJSON *inspected);
/* `seq` is as for rc_ledger_gone. Safe to repeat. */
void rl_inventory_mark_gone(rl_relay *relay, rl_object *object, uint64_t seq);
/* The engine's event says that something, whoever's, was destroyed. */
void rl_inventory_on_destroy(rl_relay *relay, rc_resource_kind kind, const char *id);
/* Leaves the ledger as it is. */
void rl_inventory_free(rl_relay *relay);

rl_object *rl_object_ref(rl_object *object);
/* Takes an rl_object, or NULL. */
void rl_object_unref(void *object);

/* The name in the engine's description of an object, without a leading slash, or NULL. */
const char *rl_name_in(const cJSON *inspected);
