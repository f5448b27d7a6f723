#include "docker/client.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/json.h"
#include "base/log.h"

enum {
    API_OLDEST = 40,
    API_PREFERRED = 44
};

sm_limit sm_client_limit(const sm_client *client, const sandman_cancel *cancel)
{
    return sm_limit_in(client->settings->request_timeout_ms, cancel);
}

static void send_logged(sm_reply *reply, const sm_client *client, const sm_request *request,
                        const sm_limit *limit)
{
    sm_http_request(reply, &client->endpoint, request, limit);
    sm_log(client->settings, SANDMAN_LOG_DEBUG, "%s %s: %d %s", request->method, request->path,
           reply->status, reply->problem);
}

sandman_code sm_client_negotiate(sm_client *client, const sandman_cancel *cancel,
                                 sandman_error *error)
{
    const sm_limit limit = sm_client_limit(client, cancel);
    sm_reply reply;
    int oldest;
    int newest;

    if (client->api != 0)
        return SANDMAN_OK;
    send_logged(&reply, client, &(sm_request){.method = "GET", .path = "/version"}, &limit);
    if (!sm_reply_ok(&reply) ||
        !sm_read_version(&oldest, &newest, reply.body.bytes, reply.body.length)) {
        sm_client_fail(error, SANDMAN_E_ENGINE, "cannot use the Docker engine", &reply);
    } else if (newest < API_OLDEST) {
        sm_fail(error, SANDMAN_E_ENGINE, "the engine's API version 1.%d is older than 1.%d", newest,
                API_OLDEST);
    } else {
        const int wanted = MAX(oldest, API_PREFERRED);
        client->api = MIN(wanted, newest);
    }
    sm_reply_free(&reply);
    return error->code;
}

void sm_client_request(sm_reply *reply, const sm_client *client, sm_request request,
                       const sm_limit *limit, const char *format, ...)
{
    char path[SM_PATH_SIZE];
    va_list arguments;

    sm_format(path, sizeof path, "/v1.%d", client->api);
    const size_t used = strlen(path);
    va_start(arguments, format);
    vsnprintf(path + used, sizeof path - used, format, arguments);
    va_end(arguments);
    request.path = path;
    send_logged(reply, client, &request, limit);
}

sm_request sm_post_json(const char *json)
{
    return (sm_request){.method = "POST", .body = json, .body_length = strlen(json)};
}

sandman_code sm_client_fail(sandman_error *error, sandman_code code, const char *what,
                            const sm_reply *reply)
{
    char message[SANDMAN_MESSAGE_SIZE];

    if (reply->outcome == SM_HTTP_CANCELLED)
        return sm_fail_cancelled(error);
    if (reply->status >= 300) {
        sm_read_message(message, sizeof message, reply->body.bytes, reply->body.length);
        return sm_fail(error, code, "%s: HTTP %d %s", what, reply->status, message);
    }
    if (reply->body.state == SM_BUF_NO_MEMORY || (sm_reply_ok(reply) && sm_json_out_of_memory()))
        return sm_fail_memory(error);
    return sm_fail(error, code, "%s: %s", what,
                   reply->outcome == SM_HTTP_DONE ? "the reply cannot be read" : reply->problem);
}

sandman_code sm_client_finish(sm_reply *reply, bool usable, sandman_code code, const char *what,
                              sandman_error *error)
{
    if (!usable)
        sm_client_fail(error, code, what, reply);
    sm_reply_free(reply);
    return error->code;
}

sandman_code sm_client_check(sm_container_state *state, const sm_client *client,
                             const char *container, const char *network, const sm_limit *limit,
                             sandman_error *error)
{
    sm_reply reply;

    sm_client_request(&reply, client, SM_METHOD("GET"), limit, "/containers/%s/json", container);
    *state = (sm_container_state){.gone = reply.status == 404};

    const bool usable = sm_reply_ok(&reply) &&
                        sm_read_container(state, network, reply.body.bytes, reply.body.length);
    if (state->gone)
        sm_fail(error, SANDMAN_E_EXITED, "the container is gone");
    else if (usable && !state->running)
        sm_fail(error, SANDMAN_E_EXITED, "the container exited with code %d", state->exit_code);
    return sm_client_finish(&reply, usable, SANDMAN_E_ENGINE, "cannot inspect the container",
                            error);
}

sandman_code sm_client_learn_config(sm_image_config *config, const sm_client *client,
                                    const char *container, const sandman_cancel *cancel,
                                    sandman_error *error)
{
    const sm_limit limit = sm_client_limit(client, cancel);
    sm_reply reply;

    if (config->known)
        return SANDMAN_OK;
    sm_client_request(&reply, client, SM_METHOD("GET"), &limit, "/containers/%s/json", container);

    const bool usable =
        sm_reply_ok(&reply) && sm_read_image_config(config, reply.body.bytes, reply.body.length);
    return sm_client_finish(&reply, usable, SANDMAN_E_ENGINE, "cannot inspect the container",
                            error);
}
