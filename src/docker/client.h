/* Requests to one engine. Any number of threads may share a client. */
#pragma once

#include "base/http.h"
#include "base/text.h"
#include "docker/replies.h"

#define SM_PATH_SIZE 1024

typedef struct sm_client {
    sm_endpoint endpoint;
    const sandman_manager_options *settings;
    atomic_int api; /* the y of the 1.y in use; 0 until it is agreed */
} sm_client;

/* The limit of an ordinary request. */
sm_limit sm_client_limit(const sm_client *client, const sandman_cancel *cancel);
/* Agrees on an API version, unless that has been done. Comes before any other request. */
sandman_code sm_client_negotiate(sm_client *client, const sandman_cancel *cancel,
                                 sandman_error *error);

/* Sends `request` to the path that `format` gives, under the agreed version. What goes into the
 * path must be fit for a URL. The caller frees the reply. */
SM_PRINTF(5, 6)
void sm_client_request(sm_reply *reply, const sm_client *client, sm_request request,
                       const sm_limit *limit, const char *format, ...);
#define SM_METHOD(name) ((sm_request){.method = (name)})
sm_request sm_post_json(const char *json);

/* Records why a reply is of no use, after `what`: as `code`, unless it is a cancel or a lack of
 * memory. A reply that looks well is taken to have been unreadable. */
sandman_code sm_client_fail(sandman_error *error, sandman_code code, const char *what,
                            const sm_reply *reply);

/* Frees the reply, after sm_client_fail() unless it was `usable`. Returns the error's code. */
sandman_code sm_client_finish(sm_reply *reply, bool usable, sandman_code code, const char *what,
                              sandman_error *error);

/* Inspects a container. SANDMAN_E_EXITED if it has stopped or is gone, SANDMAN_E_ENGINE if the
 * engine does not say. */
sandman_code sm_client_check(sm_container_state *state, const sm_client *client,
                             const char *container, const char *network, const sm_limit *limit,
                             sandman_error *error);

/* Fills `config` in from a container, unless it is known. SANDMAN_E_ENGINE if the engine does not
 * say. */
sandman_code sm_client_learn_config(sm_image_config *config, const sm_client *client,
                                    const char *container, const sandman_cancel *cancel,
                                    sandman_error *error);
