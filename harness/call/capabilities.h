/* What a rule or an option can ask of an engine. Each engine says which of these it has. */
#pragma once

typedef enum rc_capability {
    RC_CAN_KILL = 1 << 0,        /* end a container's process with 137 */
    RC_CAN_EXIT = 1 << 1,        /* end it with any other code */
    RC_CAN_VANISH = 1 << 2,      /* remove a container, with its anonymous volumes */
    RC_CAN_DEAD = 1 << 3,        /* make it dead: it yields only to a forced delete */
    RC_CAN_REMOVING = 1 << 4,    /* answer its next delete with 409, and then remove it */
    RC_CAN_SECOND_PORT = 1 << 5, /* be reached at a further host port */
    RC_CAN_RESTART = 1 << 6,
    RC_CAN_WORLD = 1 << 8, /* be described by a world */
    RC_CAN_KEEP = 1 << 9,  /* leave survivors in place when it closes */
    RC_CAN_PAUSE = 1 << 10,
    RC_CAN_FAIL_EXEC = 1 << 11,  /* end an exec without running its command */
    RC_CAN_FAIL_BUILD = 1 << 16, /* fail a step of a build */
} rc_capability;

/* The variants of the `container` step, in the form that scenario/rule.h describes. */
/* clang-format off */
#define RC_CONTAINER_CHANGES(X, OR) \
    X(RC_CONTAINER_EXIT, "exit", " N", RC_CAN_EXIT) OR \
    X(RC_CONTAINER_VANISH, "vanish", "", RC_CAN_VANISH) OR \
    X(RC_CONTAINER_DEAD, "dead", "", RC_CAN_DEAD) OR \
    X(RC_CONTAINER_REMOVING, "removing", "", RC_CAN_REMOVING) OR \
    X(RC_CONTAINER_PAUSE, "pause", "", RC_CAN_PAUSE)

#define RC_VARIANT_ID(id, word, argument, needs) id,
typedef enum rc_container_change { RC_CONTAINER_CHANGES(RC_VARIANT_ID, ) } rc_container_change;
/* clang-format on */
