/* The kinds of thing that can survive, and which are meant to:  KIND[:NAME-GLOB | :LABEL=VALUE]. */
#pragma once

#include "base/buf.h"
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
    X(DESCRIPTOR, "descriptor")                                                                    \
    X(IMAGE, "image")                                                                              \
    X(EXEC, "exec")                                                                                \
    X(FILE, "file")

typedef enum rc_resource_kind {
#define X(id, name) RC_RESOURCE_##id,
    RC_RESOURCE_KINDS(X)
#undef X
    RC_RESOURCE_KIND_COUNT
} rc_resource_kind;

/* By kind, and NULL-terminated. */
extern const char *const rc_resource_names[];
extern const char *const rc_check_words[]; /* what --check takes; it ends with NULL */

/* Containers, networks and volumes come first. */
#define RC_ENGINE_KINDS (RC_RESOURCE_VOLUME + 1)

/* The kinds that are looked for only on request, as by --check, are bits of an unsigned. */
#define RC_CHECK(kind) (1U << (kind))
#define RC_ALL_CHECKS                                                                              \
    (RC_CHECK(RC_RESOURCE_SOCKET) | RC_CHECK(RC_RESOURCE_IMAGE) | RC_CHECK(RC_RESOURCE_EXEC) |     \
     RC_CHECK(RC_RESOURCE_FILE))
/* Adds those of a list such as "sockets,images" or "all". */
bool rc_checks_parse(unsigned *checks, const char *list, rc_error *error);
/* Adds such a list. */
void rc_put_checks(rc_buf *out, unsigned checks);

bool rc_allow_check(const char *allowance, rc_error *error);
/* Whether any of the checked strings fits. `labels` may be NULL. */
bool rc_allows(const rc_vec *allowances, rc_resource_kind kind, const char *name,
               const cJSON *labels);
