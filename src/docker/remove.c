#include "docker/remove.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/log.h"

#define MOST_DOUBLINGS 3U /* of the back-off */

typedef enum attempt {
    DELETED,
    ABSENT,
    FAILED
} attempt;

/* After a 409, waits for a removal in progress to end. Its state shows only once the container has
 * stopped; before that, we know of it only if it may be `ours`. A container that was never seen is
 * ABSENT, not DELETED: its create may still land. */
static attempt watch_removal(const sm_client *client, const char *container, bool ours,
                             const sm_limit *limit)
{
    for (bool seen = false;; seen = true) {
        sm_container_state state;
        sandman_error error = {0};
        const sandman_code code = sm_client_check(&state, client, container, "", limit, &error);
        if (state.gone)
            return seen ? DELETED : ABSENT;
        if ((code != SANDMAN_OK && code != SANDMAN_E_EXITED) || !(state.removing || ours) ||
            !sm_limit_sleep(limit, client->settings->poll_interval_ms))
            return FAILED;
    }
}

/* `under_way` says that a delete has timed out, so that the engine may still be at work on it. */
static attempt try_delete(const sm_client *client, const char *container, bool *under_way,
                          sandman_error *failure)
{
    const sm_limit limit = sm_limit_in(client->settings->delete_timeout_ms, NULL);
    attempt result = FAILED;
    sm_reply reply;

    sm_client_request(&reply, client, SM_METHOD("DELETE"), &limit,
                      "/containers/%s?force=true&v=true", container);
    if (reply.status / 100 == 2)
        result = DELETED;
    else if (reply.status == 404)
        result = ABSENT;
    else if (reply.status == 409)
        result = watch_removal(client, container, *under_way, &limit);
    else if (reply.outcome == SM_HTTP_TIMED_OUT && reply.sent)
        *under_way = true;
    if (result == FAILED) {
        *failure = (sandman_error){0};
        sm_client_fail(failure, SANDMAN_E_SURVIVED, "the delete failed", &reply);
        sm_log(client->settings, SANDMAN_LOG_INFO, "container %s: %s", container, failure->message);
    }
    sm_reply_free(&reply);
    return result;
}

sm_removal sm_remove_container(const sm_client *client, const char *container, bool create_pending,
                               sandman_error *error)
{
    const sandman_manager_options *settings = client->settings;
    const sm_limit settling = sm_limit_in(create_pending ? settings->create_settle_ms : 0, NULL);
    sandman_error failure = {0};
    uint32_t failures = 0;
    bool under_way = false;

    for (;;) {
        /* Only a try that began after the time was up may be the last. */
        const bool settled = sm_limit_expired(&settling);
        const attempt result = try_delete(client, container, &under_way, &failure);

        if (result == DELETED)
            return SM_REMOVED;
        if (result == ABSENT && settled)
            return create_pending ? SM_NEVER_APPEARED : SM_REMOVED;
        if (result == ABSENT) {
            sm_limit_sleep(&settling, settings->poll_interval_ms);
            continue;
        }
        if (++failures >= settings->delete_tries && settled)
            break;
        sm_sleep((uint64_t)settings->delete_backoff_ms << MIN(failures - 1, MOST_DOUBLINGS), NULL);
    }
    sm_fail(error, SANDMAN_E_SURVIVED, "container %s survived %u tries: %s", container, failures,
            failure.message);
    return SM_SURVIVED;
}
