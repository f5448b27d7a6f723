/* The one way in which a container is removed: by teardown, by reaping and by the guardian. */
#pragma once

#include "docker/client.h"

typedef enum sm_removal {
    SM_REMOVED,
    SM_NEVER_APPEARED,
    SM_SURVIVED /* `error` says why */
} sm_removal;

/* Deletes a container, by id or name, with its anonymous volumes. It takes no cancel token, ends
 * within the client's deadlines, and works when no allocation of ours succeeds.
 *
 * `create_pending` says that its create got no answer. "No such container" then proves nothing
 * until create_settle_ms have passed. */
sm_removal sm_remove_container(const sm_client *client, const char *container, bool create_pending,
                               sandman_error *error);
