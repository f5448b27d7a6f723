/* Pulls an image, as slowly and as badly as the world says. */
#include <stdlib.h>
#include <string.h>

#include "docker/image/image.h"
#include "ledger/tags.h"
#include "wire/credentials.h"

#define LAYER "'id':'5f70bf18a086'"

typedef struct pull {
    rc_link link;
    dk_images *images;
    rc_call *call;
    char *normal;
    bool present;
    rc_timer *timer;
} pull;

static void pull_free(pull *self, void (*finish)(rc_call *call))
{
    rc_list_remove(&self->link);
    rc_timer_cancel(&self->timer);
    finish(self->call);
    free(self->normal);
    free(self);
}

static void on_hangup(void *arg)
{
    pull_free(arg, rc_call_end);
}

static void on_pulled(void *arg)
{
    pull *self = arg;
    dk_images *images = self->images;
    const char *error = rc_json_string(dk_image_spec(images, self->normal), "pull_error", NULL);
    rc_buf out = DK_TEXT;
    if (error) {
        dk_put(&out, "{'errorDetail':{'message':%q},'error':%q}\r\n", error, error);
    } else {
        const dk_image *image = dk_image_ensure(images, self->normal);
        rc_ledger_tag_forget(images->core->ledger, self->normal);
        if (!self->present)
            dk_put(&out, "{'status':'Download complete','progressDetail':{}," LAYER "}\r\n"
                         "{'status':'Pull complete','progressDetail':{}," LAYER "}\r\n");
        dk_put(&out, "{'status':'Digest: sha256:%s'}\r\n{'status':'Status: %s for %e'}\r\n",
               image->id, self->present ? "Image is up to date" : "Downloaded newer image",
               self->normal);
        dk_image_event(images, "pull", self->normal, NULL);
    }
    dk_stream_lines(self->call, &out);
    pull_free(self, rc_call_end);
}

static void begin(dk_images *images, rc_call *call, const char *normal, const cJSON *spec)
{
    static const rc_call_events events = {.hangup = on_hangup};
    pull *self = rc_alloc(sizeof *self);
    *self = (pull){.images = images, .call = call, .normal = rc_strdup(normal)};
    self->present = dk_image_find(images, NULL, normal) != NULL;
    const char *suffix = rc_reference_suffix(normal);
    char *repository = rc_strndup(normal, (size_t)(suffix - normal));
    rc_buf out = DK_TEXT;
    rc_call_begin(call, 200, "application/json", RC_CHUNKED);
    dk_put(&out, "{'status':'Pulling from %s%e','id':%q}\r\n",
           strchr(normal, '/') ? "" : "library/", repository, suffix + 1);
    dk_stream(call, &out);
    free(repository);
    if (!self->present) {
        dk_put(&out, "{'status':'Pulling fs layer','progressDetail':{}," LAYER "}\r\n");
        dk_stream(call, &out);
        dk_put(&out, "{'status':'Downloading','progressDetail':{'current':1048576,"
                     "'total':4194304}," LAYER "}\r\n");
        dk_stream(call, &out);
    }
    uint64_t ms = 0;
    rc_parse_duration(&ms, rc_json_string(spec, "pull_time", "0s"));
    if (ms == 0 || self->present) {
        on_pulled(self);
        return;
    }
    rc_list_append(&images->pulls, &self->link);
    dk_clock_after(&images->core->clock, &self->timer, ms, on_pulled, self);
    rc_call_watch(call, &events, self);
}

static bool is_authorized(const rc_call *call, const cJSON *spec)
{
    const char *wanted = rc_json_string(spec, "pull_password", NULL);
    if (!wanted)
        return true;
    cJSON *sent =
        rc_credentials_parse(rc_headers_get(&rc_call_request(call)->headers, "X-Registry-Auth"));
    /* An engine reads these keys in any letter case. */
    const char *password = cJSON_GetStringValue(cJSON_GetObjectItem(sent, "password"));
    const char *token = cJSON_GetStringValue(cJSON_GetObjectItem(sent, "identitytoken"));
    const bool fits =
        (password && strcmp(password, wanted) == 0) || (token && strcmp(token, wanted) == 0);
    cJSON_Delete(sent);
    return fits;
}

void dk_serve_image_pull(dk_images *images, rc_call *call)
{
    const char *from = dk_param(call, "fromImage");
    const char *tag = dk_param(call, "tag");
    char *name = *tag ? rc_format("%.*s%c%s", (int)(rc_reference_suffix(from) - from), from,
                                  strchr(tag, ':') ? '@' : ':', tag)
                      : rc_strdup(from);
    char *normal = rc_reference_normal(name);
    const cJSON *spec = normal ? dk_image_spec(images, normal) : NULL;
    const char *error = rc_json_string(spec, "pull_error", NULL);
    const int status = rc_json_int(spec, "pull_status", 404);
    if (!normal)
        dk_refuse(call, 400, "invalid reference format");
    else if (!is_authorized(call, spec))
        dk_refuse(call, 500, "unauthorized: authentication required");
    else if (error && status != 200)
        dk_refuse_exactly(call, status, error);
    else
        begin(images, call, normal, spec);
    free(normal);
    free(name);
}

void dk_pulls_abort(dk_images *images)
{
    for (rc_link *link; (link = rc_list_shift(&images->pulls));)
        pull_free(RC_OWNER(link, pull, link), rc_call_abort);
}
