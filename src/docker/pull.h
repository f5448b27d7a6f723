/* Pulling an image. */
#pragma once

#include "base/buf.h"
#include "base/log.h"
#include "docker/client.h"
#include "docker/credentials.h"

/* Uses the credentials that `config_folder` has for the image's registry. If they cannot be had, or
 * are refused, it tries without: the image may be public. */
sandman_code sm_pull_image(const sm_client *client, const char *image, const char *config_folder,
                           const sm_progress *progress, const sandman_cancel *cancel,
                           sandman_error *error);

/* Reads a pull's progress: one JSON object a line, in pieces of any size. */
typedef struct sm_pull {
    const sm_credentials *credentials; /* never passed on; may be NULL */
    const sm_progress *progress;
    sm_buf line;
    sandman_error error; /* a pull can fail under status 200 */
} sm_pull;

sm_pull sm_pull_begin(const sm_progress *progress);
/* `pull` is an sm_pull. False once the pull has failed. */
bool sm_pull_feed(void *pull, const char *bytes, size_t length);
/* Reads the line so far, and frees it. Call it last: the final line may lack its newline. */
void sm_pull_end(sm_pull *pull);
