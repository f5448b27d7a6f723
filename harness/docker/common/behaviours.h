/* Everything in which the fake differs from one API version to another. Code asks dk_behaves for a
 * row by name, and compares no versions itself. */
#pragma once

/* X(name, whose version counts, first, last, what it is). 41 stands for 1.41, and 99 for no end.
 * DK_ENGINE is the engine's newest version, which says what release it is, and DK_CALL is the one
 * that a client asked for. */
/* clang-format off */
#define DK_BEHAVIOURS(X) \
    X(DK_BAD_REQUEST_IS_500, DK_ENGINE, 0, 41, "Some of a client's mistakes get 500, not 400") \
    X(DK_NO_SWARM_IS_500, DK_ENGINE, 0, 41, "An overlay network is refused with 500, not 503") \
    X(DK_WAIT_HAS_NULL_ERROR, DK_ENGINE, 0, 41, "The reply to a wait has a null Error") \
    X(DK_WAIT_CHECKS_CONDITION, DK_ENGINE, 42, 99, "A wait for an unknown condition is refused") \
    X(DK_PING_NAMES_BUILDER, DK_ENGINE, 42, 99, "A ping has Builder-Version and Swarm headers") \
    X(DK_ANONYMOUS_IS_LABELLED, DK_ENGINE, 42, 99, "An anonymous volume gets a label that says so") \
    X(DK_PRUNE_KNOWS_ALL, DK_ENGINE, 42, 99, "A volume prune takes the filter 'all'") \
    X(DK_NETWORK_NAMES_UNIQUE, DK_ENGINE, 44, 99, "A taken name is refused without CheckDuplicate") \
    X(DK_BINDS_UNEXPOSED_PORTS, DK_ENGINE, 52, 99, "A port is published even if it is not exposed") \
    X(DK_ANONYMOUS_MAY_BE_READ_ONLY, DK_ENGINE, 53, 99, "An anonymous volume may be read-only") \
    X(DK_CREATE_TAKES_AUTO_REMOVE, DK_CALL, 25, 99, "AutoRemove is the engine's job, not the client's") \
    X(DK_WAIT_TAKES_CONDITION, DK_CALL, 30, 99, "A wait reads the parameter 'condition'") \
    X(DK_MOUNTS_IMAGES, DK_CALL, 48, 99, "A mount may have the type 'image'") \
    X(DK_PRUNE_TAKES_NAMED, DK_CALL, 0, 41, "A volume prune takes named volumes too") \
    X(DK_STOP_TAKES_SIGNAL, DK_CALL, 42, 99, "Stop and restart read the parameter 'signal'") \
    X(DK_MULTIPLEXED_TYPE, DK_CALL, 42, 99, "A framed stream has a content type of its own") \
    X(DK_CREATE_JOINS_SEVERAL, DK_CALL, 44, 99, "A create may name several networks") \
    X(DK_ENDPOINT_HAS_DNS_NAMES, DK_CALL, 44, 99, "An endpoint shows DNSNames") \
    X(DK_IMAGES_COUNT_USERS, DK_CALL, 51, 99, "The list of images counts their containers") \
    X(DK_EVENTS_HAVE_STATUS, DK_CALL, 0, 51, "Events also have status, id and from") \
    X(DK_INSPECT_HAS_BRIDGE, DK_CALL, 0, 51, "NetworkSettings repeats the bridge's endpoint") \
    X(DK_DF_HAS_TOTALS, DK_CALL, 52, 99, "The disk usage has counts and totals for each kind") \
    X(DK_LIST_HAS_HEALTH, DK_CALL, 52, 99, "The list of containers shows Health")
/* clang-format on */

typedef enum dk_behaviour {
#define X(name, whose, first, last, about) name,
    DK_BEHAVIOURS(X)
#undef X
} dk_behaviour;
