/* From a session's options to the body of a create. */
#pragma once

#include <sandman/sandman.h>

#include "backend/workspace.h"
#include "orphans/owner.h"

#define SM_NETWORK_SIZE 256

typedef struct sm_spec {
    char *create; /* JSON */
    sm_workspace workspace;
} sm_spec;

const char *sm_spec_image(const sandman_session_options *options);
const char *const *sm_spec_command(const sandman_session_options *options);

/* Refuses bad options with SANDMAN_E_INVALID. The image's name is then fit for a URL. Free the spec
 * either way. */
sandman_code sm_spec_build(sm_spec *spec, const sandman_session_options *options,
                           const sm_owner *owner, const char *name, const char *scan_id,
                           sandman_error *error);
/* Safe to repeat. */
void sm_spec_free(sm_spec *spec);
