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
    const char *layer = sm_json_string(event, "id");
    char text[256];

    sm_format(text, sizeof text, "%s%s%s", layer, layer[0] ? ": " : "",
              sm_json_string(event, "status"));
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
        sm_fail(&pull->error, SANDMAN_E_IMAGE, "%s", failure);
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
