#include "caido/caido.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/json.h"
#include "caido/pass_through.h"
#include "caido/replies.h"

static const char login_body[] =
    "{\"query\":\"mutation LoginAsGuest { loginAsGuest { token { accessToken } "
    "error { __typename } } }\"}";
static const char create_query[] =
    "mutation CreateProject($input: CreateProjectInput!) { createProject(input: $input) { "
    "project { id } error { __typename } } }";
static const char select_query[] = "mutation SelectProject($id: ID!) { selectProject(id: $id) { "
                                   "currentProject { project { id } } error { __typename } } }";

enum {
    PROJECT_ID_SIZE = 256,
    LONGEST_LOGIN_WAIT = 4 /* times the back-off */
};

typedef struct curl_output {
    sm_buf reply;
    sm_buf errors;
} curl_output;

/* For a reply that was just read and is of no use. */
static void fail_content(sandman_error *error, sandman_code code, const char *what, const char *why)
{
    if (sm_json_out_of_memory())
        sm_fail_memory(error);
    else
        sm_fail(error, code, "%s: %s", what, why);
}

sandman_code sm_caido_locate(sm_caido *caido, const sandman_cancel *cancel, sandman_error *error)
{
    sm_progress_report(caido->progress, SANDMAN_PHASE_PORT, "resolving Caido's address");
    sm_error_from_backend(error, caido->backend->address(caido->address, sizeof caido->address,
                                                         caido->sandbox, cancel, error));
    sm_format(caido->url, sizeof caido->url, "http://%s", caido->address);
    return error->code;
}

static bool collect_output(void *data, sandman_stream stream, const void *bytes, size_t length)
{
    curl_output *output = data;

    return sm_buf_add(stream == SANDMAN_STDOUT ? &output->reply : &output->errors, bytes, length);
}

/* Caido takes a guest only from its own loopback. curl's own time-out comes first, so that it
 * rarely has to be stopped. */
static sandman_code run_curl(int *exit_code, curl_output *output, const sm_caido *caido,
                             const sandman_cancel *cancel, sandman_error *error)
{
    const uint32_t ms = caido->settings->login_timeout_ms;
    char seconds[24];
    char url[48];
    /* clang-format off */
    const char *const argv[] = {
        "curl", "-fsS", "--noproxy", "*", "--max-time", seconds, "-X", "POST",
        "-H", "Content-Type: application/json", "-d", login_body, url, NULL};
    /* clang-format on */
    const sandman_exec_options options = {.size = sizeof options,
                                          .argv = argv,
                                          .output = collect_output,
                                          .output_data = output,
                                          .timeout_ms = ms < UINT32_MAX / 2 ? ms + ms / 4 : ms};

    sm_format(seconds, sizeof seconds, "%u.%03u", ms / 1000, ms % 1000);
    sm_format(url, sizeof url, "http://127.0.0.1:%d/graphql", SANDMAN_CAIDO_PORT);
    return sm_error_from_backend(
        error, caido->backend->exec(exit_code, caido->sandbox, &options, cancel, cancel, error));
}

static sandman_code try_login(sm_caido *caido, const sandman_cancel *cancel, sandman_error *error)
{
    static const char *const path[] = {"loginAsGuest", "token", "accessToken", NULL};
    curl_output output = {SM_BUF(64 * SM_KIB), SM_BUF(64 * SM_KIB)};
    int exit_code = 0;

    run_curl(&exit_code, &output, caido, cancel, error);
    if (output.reply.state == SM_BUF_FULL || output.errors.state == SM_BUF_FULL) {
        *error = (sandman_error){0};
        sm_fail(error, SANDMAN_E_LOGIN, "curl wrote too much");
    } else if (output.reply.state != SM_BUF_OK || output.errors.state != SM_BUF_OK) {
        *error = (sandman_error){0};
        sm_fail_memory(error);
    } else if (exit_code != 0) {
        /* What it wrote to its standard output may be part of a token. */
        sm_fail(error, SANDMAN_E_LOGIN, "curl exited with %d: %s", exit_code,
                exit_code == 126 || exit_code == 127 ? "the image has no curl that runs"
                                                     : sm_buf_text(&output.errors));
    } else if (error->code == SANDMAN_OK &&
               !sm_read_graphql(caido->token, sizeof caido->token, path, "", output.reply.bytes,
                                output.reply.length)) {
        fail_content(error, SANDMAN_E_LOGIN, "no token", caido->token);
    }
    sm_buf_free(&output.reply);
    sm_buf_free(&output.errors);
    return error->code;
}

static sandman_code log_in(sm_caido *caido, const sandman_cancel *cancel, sandman_error *error)
{
    const sandman_manager_options *settings = caido->settings;

    for (uint32_t try = 1;; try++) {
        sandman_error failure = {0};

        sm_progress_report(caido->progress, SANDMAN_PHASE_LOGIN,
                           "logging in to Caido (try %u of %u)", try, settings->login_tries);
        const sandman_code code = try_login(caido, cancel, &failure);
        if (code == SANDMAN_OK)
            return code;
        if (code == SANDMAN_E_EXITED || code == SANDMAN_E_CANCELLED || code == SANDMAN_E_NO_MEMORY)
            return sm_fail(error, code, "%s", failure.message);
        sm_log(settings, SANDMAN_LOG_INFO, "scan %s: login %u failed: %s", caido->progress->scan_id,
               try, failure.message);
        if (try == settings->login_tries)
            return sm_fail(error, SANDMAN_E_LOGIN, "cannot log in to Caido in %u tries: %s", try,
                           failure.message);

        sm_sleep((uint64_t)settings->login_backoff_ms * MIN(try, LONGEST_LOGIN_WAIT), cancel);
        if (sandman_cancel_fired(cancel))
            return sm_fail_cancelled(error);
    }
}

/* A Caido that does not answer may have taken its container with it. If so, that is the error. */
static void check_sandbox(const sm_caido *caido, const sm_limit *limit, sandman_error *error)
{
    sandman_error cause = {0};

    sm_error_from_backend(&cause, caido->backend->check(caido->sandbox, limit->tokens[0], &cause));
    if (cause.code == SANDMAN_E_EXITED)
        *error = cause;
}

/* Unless the reply is a 2xx, fails as `code`, after `what`. The caller frees the reply. An error's
 * body is never shown, since it may repeat the request's token. */
static sandman_code send_request(sm_reply *reply, const sm_caido *caido, const sm_request *request,
                                 const sm_limit *limit, sandman_code code, const char *what,
                                 sandman_error *error)
{
    sm_endpoint endpoint = {0};

    memcpy(endpoint.authority, caido->address, sizeof endpoint.authority);
    sm_http_request(reply, &endpoint, request, limit);
    sm_log(caido->settings, SANDMAN_LOG_DEBUG, "%s %s%s: %d %s", request->method, caido->url,
           request->path, reply->status, reply->problem);
    if (sm_reply_ok(reply))
        return SANDMAN_OK;
    if (reply->outcome == SM_HTTP_CANCELLED)
        return sm_fail_cancelled(error);
    if (reply->body.state == SM_BUF_NO_MEMORY)
        return sm_fail_memory(error);
    if (reply->outcome == SM_HTTP_DONE)
        return sm_fail(error, code, "%s: HTTP %d", what, reply->status);
    if (reply->outcome == SM_HTTP_BROKEN)
        check_sandbox(caido, limit, error);
    return sm_fail(error, code, "%s: %s", what, reply->problem);
}

static sandman_code ask_health(const sm_caido *caido, const sm_limit *limit, sandman_error *error)
{
    const sm_limit answer = sm_limit_within(limit, caido->settings->request_timeout_ms);
    const sm_request request = {.method = "GET", .path = "/health"};
    sm_reply reply;

    send_request(&reply, caido, &request, &answer, SANDMAN_E_HEALTH, "its health check failed",
                 error);
    if (error->code == SANDMAN_OK && !sm_read_ready(reply.body.bytes, reply.body.length))
        fail_content(error, SANDMAN_E_HEALTH, "its health check", "not ready");
    sm_reply_free(&reply);
    return error->code;
}

static sandman_code await_health(const sm_caido *caido, const sandman_cancel *cancel,
                                 sandman_error *error)
{
    const sm_limit limit = sm_limit_in(caido->settings->health_timeout_ms, cancel);
    sandman_error failure;

    do {
        failure = (sandman_error){0};
        if (ask_health(caido, &limit, &failure) != SANDMAN_E_HEALTH) {
            *error = failure;
            return error->code;
        }
    } while (sm_limit_sleep(&limit, caido->settings->poll_interval_ms));

    if (sm_limit_cancelled(&limit))
        return sm_fail_cancelled(error);
    return sm_fail(error, SANDMAN_E_HEALTH, "Caido at %s was not ready within %u ms: %s",
                   caido->address, caido->settings->health_timeout_ms, failure.message);
}

/* Sends and frees `json`, and gives the project id at `path`. */
static sandman_code mutate(char id[PROJECT_ID_SIZE], const sm_caido *caido, sm_json *json,
                           const char *const *path, const char *what, const sandman_cancel *cancel,
                           sandman_error *error)
{
    const sm_limit limit = sm_limit_in(caido->settings->request_timeout_ms, cancel);
    char *body = sm_json_finish(json);
    sm_reply reply;

    if (!body)
        return sm_fail_memory(error);

    const sm_request request = {.method = "POST",
                                .path = "/graphql",
                                .body = body,
                                .body_length = strlen(body),
                                .bearer = caido->token};
    send_request(&reply, caido, &request, &limit, SANDMAN_E_PROJECT, what, error);
    if (error->code == SANDMAN_OK && !sm_read_graphql(id, PROJECT_ID_SIZE, path, caido->token,
                                                      reply.body.bytes, reply.body.length))
        fail_content(error, SANDMAN_E_PROJECT, what, id);
    sm_reply_free(&reply);
    cJSON_free(body);
    return error->code;
}

static cJSON *begin_mutation(sm_json *json, const char *query)
{
    *json = sm_json_begin();
    sm_json_add_string(json, json->root, "query", query);
    return sm_json_add_object(json, json->root, "variables");
}

static sandman_code open_project(const sm_caido *caido, const sandman_cancel *cancel,
                                 sandman_error *error)
{
    static const char *const created[] = {"createProject", "project", "id", NULL};
    static const char *const selected[] = {"selectProject", "currentProject", "project", "id",
                                           NULL};
    char id[PROJECT_ID_SIZE];
    sm_json json;

    cJSON *input = sm_json_add_object(&json, begin_mutation(&json, create_query), "input");
    sm_json_add_string(&json, input, "name", "sandbox");
    sm_json_add_bool(&json, input, "temporary", true);
    if (mutate(id, caido, &json, created, "cannot create the project", cancel, error) != SANDMAN_OK)
        return error->code;

    sm_json_add_string(&json, begin_mutation(&json, select_query), "id", id);
    return mutate(id, caido, &json, selected, "cannot select the project", cancel, error);
}

sandman_code sm_caido_bootstrap(sm_caido *caido, const sandman_cancel *cancel, sandman_error *error)
{
    if (log_in(caido, cancel, error) == SANDMAN_OK) {
        sm_progress_report(caido->progress, SANDMAN_PHASE_PROJECT, "creating the Caido project");
        if (await_health(caido, cancel, error) == SANDMAN_OK)
            open_project(caido, cancel, error);
    }
    return sm_pass_through_take_over(caido, cancel, error);
}
