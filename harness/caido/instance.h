/* One Caido's state, and the root fields that read and change it. */
#pragma once

#include "base/error.h"
#include "caido/caido.h"

#define RC_CAIDO_VERSION "0.59.0"
#define RC_CAIDO_MAX_PROJECTS 1000
#define RC_CAIDO_MAX_NAME 255

/* The call that a root field is, or RC_CALL_CAIDO_OTHER. */
rc_call_type rc_caido_field_call(const char *field);
/* Whether an Authorization header, which may be NULL, holds the token that a login gave out. */
bool rc_caido_authorized(const rc_caido *caido, const char *authorization);
/* The whole value of a root field, for the caller to delete. NULL on error. */
cJSON *rc_caido_resolve(rc_caido *caido, const char *field, const cJSON *arguments,
                        rc_error *error);
