/* Making the Caido in a sandbox ready for use: a guest login, then a project. */
#pragma once

#include <sandman/backend.h>

#include "base/http.h"
#include "base/log.h"

typedef struct sm_caido {
    const sandman_manager_options *settings;
    const sm_progress *progress;
    const sandman_backend *backend;
    void *sandbox;
    bool pass_through;
    char upstream[SM_AUTHORITY_SIZE]; /* the pass-through's, or "" */

    char address[SM_AUTHORITY_SIZE];
    char url[SM_AUTHORITY_SIZE + 8];
    char token[SM_TOKEN_SIZE];
    sandman_error replaced; /* set once the pass-through has taken over */
} sm_caido;

/* Fills in `address` and `url`. */
sandman_code sm_caido_locate(sm_caido *caido, const sandman_cancel *cancel, sandman_error *error);
/* Fills in `token`, or else `replaced`. After a cancel the sandbox must be removed: a login may be
 * left running. */
sandman_code sm_caido_bootstrap(sm_caido *caido, const sandman_cancel *cancel,
                                sandman_error *error);
