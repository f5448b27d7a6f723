/* The kinds of thing that can survive, and which are meant to:  KIND[:NAME-GLOB | :LABEL=VALUE]. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/vec.h"

#define RC_RESOURCE_KINDS(X)                                                                       \
    X(CONTAINER, "container")                                                                      \
    X(NETWORK, "network")                                                                          \
    X(VOLUME, "volume")                                                                            \
    X(SOCKET, "socket")                                                                            \
    X(PROCESS, "process")                                                                          \
    X(MEMORY, "memory")                                                                            \
    X(DESCRIPTOR, "descriptor")

typedef enum rc_resource_kind {
#define X(id, name) RC_RESOURCE_##id,
    RC_RESOURCE_KINDS(X)
#undef X
    RC_RESOURCE_KIND_COUNT
} rc_resource_kind;

/* By kind, and NULL-terminated. */
extern const char *const rc_resource_names[];

/* Containers, networks and volumes come first. */
#define RC_ENGINE_KINDS (RC_RESOURCE_VOLUME + 1)

bool rc_allow_check(const char *allowance, rc_error *error);
/* Whether any of the checked strings fits. `labels` may be NULL. */
bool rc_allows(const rc_vec *allowances, rc_resource_kind kind, const char *name,
               const cJSON *labels);
