/* A registry's credentials, from config.json or from the helper that it names. No message made here
 * quotes a secret. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

#include <sandman/sandman.h>

#define SM_SERVER_SIZE 256

typedef struct sm_credentials {
    char server[SM_SERVER_SIZE]; /* the registry, as `docker login` names it */
    sm_buf header;               /* the line "X-Registry-Auth: ...", or nothing */
    sm_buf secrets;              /* what must never be shown, each followed by a NUL */
} sm_credentials;

/* Empty credentials for the registry of this image. */
sm_credentials sm_credentials_for(const char *image);
void sm_credentials_free(sm_credentials *credentials);

/* Looks them up in the config.json of `folder`. Having none is no error. SANDMAN_E_IMAGE says that
 * a source could not be used; they may still have come from another. */
sandman_code sm_credentials_find(sm_credentials *credentials, const char *folder,
                                 const sandman_manager_options *settings,
                                 const sandman_cancel *cancel, sandman_error *error);

/* The two readers behind it, which take any JSON: of config.json, and of a helper's answer. */
sandman_code sm_credentials_read_config(sm_credentials *credentials, const cJSON *config,
                                        sandman_error *error);
sandman_code sm_credentials_read_answer(sm_credentials *credentials, const cJSON *answer,
                                        sandman_error *error);

/* `text`, or words to show in its place if it repeats a secret. `credentials` may be NULL. */
const char *sm_credentials_withhold(const sm_credentials *credentials, const char *text);
