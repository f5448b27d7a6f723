#include "docker/pull.h"

#include <string.h>

#include "base/error.h"
#include "base/json.h"

sm_pull sm_pull_begin(const sm_progress *progress)
{
    return (sm_pull){.progress = progress, .line = SM_BUF(64 * SM_KIB)};
}

static void forward(const sm_pull *pull, const cJSON *event)
{
    const cJSON *detail = sm_json_get(event, "progressDetail");
    const int64_t done = sm_json_count(detail, "current");
    const int64_t total = sm_json_count(detail, "total");
    const char *layer = sm_credentials_withhold(pull->credentials, sm_json_string(event, "id"));
    char text[256];

    sm_format(text, sizeof text, "%s%s%s", layer, layer[0] ? ": " : "",
              sm_credentials_withhold(pull->credentials, sm_json_string(event, "status")));
    sm_text_clean(text);
    sm_progress_count(pull->progress, SANDMAN_PHASE_PULL, text, done > 0 ? (uint64_t)done : 0,
                      total > 0 ? (uint64_t)total : 0);
}

/* A line that cannot be read is passed over: the create will show whether the image came. */
void sm_pull_end(sm_pull *pull)
{
    cJSON *event = sm_json_parse(pull->line.bytes, pull->line.length);
    const char *failure = sm_json_string(sm_json_get(event, "errorDetail"), "message");

    if (!failure[0])
        failure = sm_json_string(event, "error");
    if (failure[0])
        sm_fail(&pull->error, SANDMAN_E_IMAGE, "%s",
                sm_credentials_withhold(pull->credentials, failure));
    else if (sm_json_string(event, "status")[0])
        forward(pull, event);
    cJSON_Delete(event);
    sm_buf_free(&pull->line);
}

bool sm_pull_feed(void *pull, const char *bytes, size_t length)
{
    sm_pull *self = pull;

    while (length > 0 && self->error.code == SANDMAN_OK) {
        const char *newline = memchr(bytes, '\n', length);
        const size_t taken = newline ? (size_t)(newline - bytes) + 1 : length;
        sm_buf_add(&self->line, bytes, taken);
        if (newline)
            sm_pull_end(self);
        bytes += taken;
        length -= taken;
    }
    return self->error.code == SANDMAN_OK;
}

/* Looks at the whole message, before it is cut to size. */
static void withhold_secrets(sm_reply *reply, const sm_credentials *credentials)
{
    cJSON *json = sm_json_parse(reply->body.bytes, reply->body.length);
    const char *message = sm_json_string(json, "message");
    const char *text = message[0] ? message : sm_buf_text(&reply->body);
    const char *shown = sm_credentials_withhold(credentials, text);

    if (shown != text) {
        sm_buf_free(&reply->body);
        sm_buf_add(&reply->body, shown, strlen(shown));
    }
    cJSON_Delete(json);
}

/* Returns whether the engine refused it before it began. */
static bool request_pull(sm_pull pull, const sm_client *client, const char *image,
                         const sm_limit *limit, sandman_error *error)
{
    const char *slash = strrchr(image, '/');
    const bool pinned = strpbrk(slash ? slash : image, ":@") != NULL;
    const sm_request request = {.method = "POST",
                                .header = pull.credentials ? pull.credentials->header.bytes : NULL,
                                .sink = sm_pull_feed,
                                .sink_data = &pull};
    char what[SANDMAN_MESSAGE_SIZE];
    sm_reply reply;

    /* With no tag at all, the engine would pull every one. */
    sm_client_request(&reply, client, request, limit, "/images/create?fromImage=%s%s", image,
                      pinned ? "" : "&tag=latest");
    sm_pull_end(&pull);
    sm_format(what, sizeof what, "cannot pull %s%s", image,
              request.header ? " with the stored credentials" : "");
    if (pull.error.code != SANDMAN_OK)
        sm_fail(error, pull.error.code, "%s: %s", what, pull.error.message);
    if (request.header)
        withhold_secrets(&reply, pull.credentials);
    sm_client_finish(&reply, sm_reply_ok(&reply), SANDMAN_E_IMAGE, what, error);
    return reply.status >= 400 && error->code == SANDMAN_E_IMAGE;
}

static void pull_with(const sm_credentials *credentials, const sm_client *client, const char *image,
                      const sm_progress *progress, const sandman_cancel *cancel,
                      sandman_error *error)
{
    const sm_limit limit = sm_limit_in(client->settings->pull_timeout_ms, cancel);
    sm_pull pull = sm_pull_begin(progress);
    sandman_error without = {0};

    pull.credentials = credentials;
    if (!request_pull(pull, client, image, &limit, error) || credentials->header.length == 0)
        return;
    request_pull(sm_pull_begin(progress), client, image, &limit, &without);
    if (without.code == SANDMAN_OK)
        sm_log(client->settings, SANDMAN_LOG_WARNING, "scan %s: pulled without credentials: %s",
               progress->scan_id, error->message);
    if (without.code != SANDMAN_E_IMAGE)
        *error = without;
}

sandman_code sm_pull_image(const sm_client *client, const char *image, const char *config_folder,
                           const sm_progress *progress, const sandman_cancel *cancel,
                           sandman_error *error)
{
    sm_credentials credentials = sm_credentials_for(image);
    sandman_error lookup = {0};

    sm_progress_report(progress, SANDMAN_PHASE_PULL, "pulling %s", image);
    sm_credentials_find(&credentials, config_folder, client->settings, cancel, &lookup);
    if (lookup.code == SANDMAN_E_IMAGE)
        sm_log(client->settings, SANDMAN_LOG_WARNING, "scan %s: looking for credentials: %s",
               progress->scan_id, lookup.message);
    if (lookup.code == SANDMAN_OK || lookup.code == SANDMAN_E_IMAGE)
        pull_with(&credentials, client, image, progress, cancel, error);
    else
        *error = lookup;
    if (error->code == SANDMAN_E_IMAGE && lookup.code != SANDMAN_OK) {
        const sandman_error refusal = *error;
        *error = (sandman_error){0};
        sm_fail(error, SANDMAN_E_IMAGE, "%s, and %s", lookup.message, refusal.message);
    }
    sm_credentials_free(&credentials);
    return error->code;
}
