#include "backend/docker.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backend/spec.h"
#include "base/error.h"
#include "base/log.h"
#include "docker/chown.h"
#include "docker/config.h"
#include "docker/entrypoint.h"
#include "docker/exec.h"
#include "docker/locate.h"
#include "docker/pull.h"
#include "docker/remove.h"
#include "orphans/reap.h"

#define NAME_PREFIX "sandman-"

enum {
    INSPECT_TRIES = 3
};

/* What is known of the create. Once it has been sent, only a delete can tell the rest. */
typedef enum creation {
    UNSENT,
    ANSWERED,  /* with any status: it cannot land later than this */
    CUT_OFF,   /* the connection broke, or a gateway gave up */
    UNANSWERED /* the engine may still be at work on it */
} creation;

typedef struct sandbox {
    sm_docker *docker;
    const sm_client *client;
    sm_progress progress;
    sm_spec spec;
    sm_image_config config;
    creation creation;
    char name[SM_NAME_SIZE]; /* random, so whatever has it is ours */
    char id[SM_ID_SIZE];     /* "" until the engine has told us */
    char network[SM_NETWORK_SIZE];
} sandbox;

static const char *sandbox_id(void *record)
{
    const sandbox *self = record;

    return self->id[0] ? self->id : self->name;
}

static void sandbox_close(void *record)
{
    sandbox *self = record;

    sm_spec_free(&self->spec);
    free(self);
}

static sandman_code sandbox_open(void **record, void *data, const char *scan_id,
                                 const sandman_session_options *options, sandman_error *error)
{
    sm_docker *docker = data;
    sandbox *self = malloc(sizeof *self);

    if (!self)
        return sm_fail_memory(error);
    *self = (sandbox){.docker = docker, .client = &docker->client, .name = NAME_PREFIX};
    sm_progress_init(&self->progress, scan_id, options);
    sm_format(self->network, sizeof self->network, "%s", options->network ? options->network : "");
    if (sm_text_random(self->name + strlen(NAME_PREFIX), sizeof self->name - strlen(NAME_PREFIX)))
        sm_spec_build(&self->spec, options, &docker->owner, self->name, scan_id, error);
    else
        sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot get random bytes", errno);
    if (error->code == SANDMAN_OK)
        *record = self;
    else
        sandbox_close(self);
    return error->code;
}

/* Other owners' leftovers are no reason to fail this bring-up. */
static void reap_if_due(sm_docker *docker, const sandman_cancel *cancel)
{
    sandman_error error = {0};

    if (!atomic_exchange(&docker->reap_due, false))
        return;
    if (sm_reap(&docker->client, &docker->owner, NULL, NULL, cancel, &error) == SANDMAN_E_CANCELLED)
        docker->reap_due = true;
    else if (error.code != SANDMAN_OK)
        sm_log(docker->client.settings, SANDMAN_LOG_WARNING, "reaping: %s", error.message);
}

static sandman_code ensure_image(sandbox *self, const char *image, const sandman_cancel *cancel,
                                 sandman_error *error)
{
    const sm_limit limit = sm_client_limit(self->client, cancel);
    sm_reply reply;

    sm_client_request(&reply, self->client, SM_METHOD("GET"), &limit, "/images/%s/json", image);
    if (sm_reply_ok(&reply))
        sm_read_image_config(&self->config, reply.body.bytes, reply.body.length);
    else if (reply.status == 404)
        sm_pull_image(self->client, image, self->docker->config_folder, &self->progress, cancel,
                      error);
    return sm_client_finish(&reply, sm_reply_ok(&reply) || reply.status == 404, SANDMAN_E_IMAGE,
                            "cannot inspect the image", error);
}

static creation creation_after(const sm_reply *reply)
{
    if (reply->status >= 502 && reply->status <= 504)
        return CUT_OFF;
    if (reply->status >= 200)
        return ANSWERED;
    if (!reply->sent)
        return UNSENT;
    return reply->outcome == SM_HTTP_TIMED_OUT ? UNANSWERED : CUT_OFF;
}

/* The request is seen through: a create that is abandoned lands after its own clean-up. */
static sandman_code create(sandbox *self, const sandman_cancel *cancel, sandman_error *error)
{
    sm_reply reply;

    assert(self->creation == UNSENT);
    sm_progress_report(&self->progress, SANDMAN_PHASE_CREATE, "creating container %s", self->name);
    if (sandman_cancel_fired(cancel))
        return sm_fail_cancelled(error);
    sm_guardian_notify(&self->docker->guardian, SM_GUARD_CREATING, self->name);

    const sm_limit limit = sm_limit_in(self->client->settings->create_timeout_ms, cancel);
    sm_request request = sm_post_json(self->spec.create);
    request.see_through = true;
    sm_client_request(&reply, self->client, request, &limit, "/containers/create?name=%s",
                      self->name);
    self->creation = creation_after(&reply);
    if (self->creation == UNSENT)
        sm_guardian_notify(&self->docker->guardian, SM_GUARD_UNSENT, self->name);
    else if (self->creation == ANSWERED)
        sm_guardian_notify(&self->docker->guardian, SM_GUARD_CREATED, self->name);

    const bool created =
        sm_reply_ok(&reply) && sm_read_id(self->id, reply.body.bytes, reply.body.length);
    if (sandman_cancel_fired(cancel))
        sm_fail_cancelled(error);
    return sm_client_finish(&reply, created, SANDMAN_E_CREATE, "cannot create the container",
                            error);
}

static sandman_code upload(const sandbox *self, const sandman_cancel *cancel, sandman_error *error)
{
    const sm_limit limit = sm_client_limit(self->client, cancel);
    const sm_request request = {.method = "PUT",
                                .body = self->spec.workspace.tar.bytes,
                                .body_length = self->spec.workspace.tar.length,
                                .content_type = "application/x-tar"};
    sm_reply reply;

    if (request.body_length == 0)
        return SANDMAN_OK;
    sm_progress_report(&self->progress, SANDMAN_PHASE_UPLOAD, "copying the extra files");
    sm_client_request(&reply, self->client, request, &limit, "/containers/%s/archive?path=/",
                      self->id);
    return sm_client_finish(&reply, sm_reply_ok(&reply), SANDMAN_E_UPLOAD,
                            "cannot copy the extra files", error);
}

static sandman_code start(const sandbox *self, const sandman_cancel *cancel, sandman_error *error)
{
    const sm_limit limit = sm_client_limit(self->client, cancel);
    sm_reply reply;

    sm_progress_report(&self->progress, SANDMAN_PHASE_START, "starting container %.12s", self->id);
    sm_client_request(&reply, self->client, SM_METHOD("POST"), &limit, "/containers/%s/start",
                      self->id);
    return sm_client_finish(&reply, sm_reply_ok(&reply) || reply.status == 304, SANDMAN_E_START,
                            "cannot start the container", error);
}

/* Not every image and engine allows the steps that follow the start, so by default a step's own
 * failure is only a warning. */
static sandman_code excuse(sandman_code code, const sandbox *self,
                           const sandman_session_options *options, sandman_error *error)
{
    if (error->code == code && options->entrypoint_wait == SANDMAN_ENTRYPOINT_TRY) {
        sm_log(self->client->settings, SANDMAN_LOG_WARNING, "scan %s: %s; going on",
               self->progress.scan_id, error->message);
        *error = (sandman_error){0};
    }
    return error->code;
}

static void finish_set_up(sandbox *self, const sandman_session_options *options,
                          const sandman_cancel *cancel, sandman_error *error)
{
    const sm_buf *paths = &self->spec.workspace.paths;

    if (options->entrypoint_wait == SANDMAN_ENTRYPOINT_SKIP)
        return;
    sm_await_entrypoint(&self->config, self->client, self->id, sm_spec_command(options),
                        &self->progress, cancel, error);
    if (excuse(SANDMAN_E_START, self, options, error) != SANDMAN_OK || paths->length == 0)
        return;
    sm_chown_to_user(&self->config, self->client, self->id, paths, cancel, error);
    excuse(SANDMAN_E_UPLOAD, self, options, error);
}

/* The engine may have rights that we lack, so one that is denied to us is left to it. */
static void hold_mount_point(const sandbox *self, sm_mount_point *point, sandman_error *error)
{
    sandman_error failure = {0};
    char what[SANDMAN_MESSAGE_SIZE];

    sm_guardian_notify_mount_point(&self->docker->guardian, self->name, point);

    const int number = sm_mount_point_hold(point);
    if (number == 0)
        return;
    sm_format(what, sizeof what, "cannot make a folder for the source at %s", point->path);
    sm_fail_errno(&failure, SANDMAN_E_INVALID, what, number);
    if (number == EACCES)
        sm_log(self->client->settings, SANDMAN_LOG_WARNING,
               "scan %s: %s; if the engine makes it, it will stay", self->progress.scan_id,
               failure.message);
    else
        *error = failure;
}

static sandman_code hold_mount_points(const sandbox *self, sandman_error *error)
{
    const sm_workspace *workspace = &self->spec.workspace;

    for (size_t i = 0; i < workspace->mount_point_count && error->code == SANDMAN_OK; i++)
        hold_mount_point(self, &workspace->mount_points[i], error);
    return error->code;
}

static sandman_code sandbox_start(void *record, const sandman_session_options *options,
                                  const sandman_cancel *cancel, sandman_error *error)
{
    sandbox *self = record;

    if (hold_mount_points(self, error) != SANDMAN_OK)
        return error->code;
    sm_progress_report(&self->progress, SANDMAN_PHASE_CONNECT, "connecting to the engine");
    if (sm_client_negotiate(&self->docker->client, cancel, error) != SANDMAN_OK)
        return error->code;
    reap_if_due(self->docker, cancel);
    if (ensure_image(self, sm_spec_image(options), cancel, error) == SANDMAN_OK &&
        create(self, cancel, error) == SANDMAN_OK && upload(self, cancel, error) == SANDMAN_OK &&
        start(self, cancel, error) == SANDMAN_OK)
        finish_set_up(self, options, cancel, error);
    sm_workspace_free_files(&self->spec.workspace);
    return error->code;
}

static sandman_code sandbox_address(char *address, size_t size, void *record,
                                    const sandman_cancel *cancel, sandman_error *error)
{
    const sandbox *self = record;
    const sandman_manager_options *settings = self->client->settings;
    const sm_limit limit = sm_limit_in(settings->port_timeout_ms, cancel);
    int failures = 0;

    do {
        const sm_limit answer = sm_client_limit(self->client, cancel);
        sandman_error failure = {0};
        sm_container_state state;
        const sandman_code code =
            sm_client_check(&state, self->client, self->id, self->network, &answer, &failure);

        if (code == SANDMAN_OK && state.address[0]) {
            sm_format(address, size, "%s", state.address);
            return SANDMAN_OK;
        }
        failures = code == SANDMAN_OK ? 0 : failures + 1;
        if (code == SANDMAN_E_ENGINE && (failures == INSPECT_TRIES || sm_limit_expired(&limit)))
            return sm_fail(error, SANDMAN_E_PORT, "%s", failure.message);
        if (code != SANDMAN_OK && code != SANDMAN_E_ENGINE)
            return sm_fail(error, code, "%s", failure.message);
    } while (sm_limit_sleep(&limit, settings->poll_interval_ms));

    if (sm_limit_cancelled(&limit))
        return sm_fail_cancelled(error);
    return sm_fail(error, SANDMAN_E_PORT, "port %d got no address within %u ms", SANDMAN_CAIDO_PORT,
                   settings->port_timeout_ms);
}

static sandman_code sandbox_exec(int *exit_code, void *record, const sandman_exec_options *options,
                                 const sandman_cancel *cancel, const sandman_cancel *closing,
                                 sandman_error *error)
{
    const sandbox *self = record;

    return sm_exec(exit_code, self->client, self->id, options, cancel, closing, error);
}

static sandman_code sandbox_check(void *record, const sandman_cancel *cancel, sandman_error *error)
{
    const sandbox *self = record;
    const sm_limit limit = sm_client_limit(self->client, cancel);
    sm_container_state state;

    return sm_client_check(&state, self->client, self->id, "", &limit, error);
}

static sandman_code remove_container(sandbox *self, sandman_error *error)
{
    if (self->creation == UNSENT)
        return SANDMAN_OK;

    const sm_removal removal =
        sm_remove_container(self->client, sandbox_id(self), self->creation != ANSWERED, error);
    if (removal == SM_NEVER_APPEARED && self->creation == UNANSWERED) {
        /* The record is kept, so that the next clean-up looks once more. */
        self->creation = CUT_OFF;
        return sm_fail(error, SANDMAN_E_SURVIVED,
                       "container %s may yet appear: the engine never answered its create",
                       self->name);
    }
    return error->code;
}

static sandman_code sandbox_remove(void *record, sandman_error *error)
{
    sandbox *self = record;
    const sm_workspace *workspace = &self->spec.workspace;

    if (remove_container(self, error) != SANDMAN_OK)
        return error->code;
    for (size_t i = workspace->mount_point_count; i-- > 0;)
        sm_mount_point_release(&workspace->mount_points[i]);
    sm_guardian_notify(&self->docker->guardian, SM_GUARD_GONE, self->name);
    return SANDMAN_OK;
}

sandman_code sm_docker_open(sm_docker *docker, const sandman_manager_options *settings,
                            sandman_error *error)
{
    docker->backend = (sandman_backend){
        .size = sizeof docker->backend,
        .name = "docker",
        .data = docker,
        .open = sandbox_open,
        .start = sandbox_start,
        .address = sandbox_address,
        .exec = sandbox_exec,
        .check = sandbox_check,
        .remove = sandbox_remove,
        .id = sandbox_id,
        .close = sandbox_close,
    };
    docker->client = (sm_client){.settings = settings};
    docker->guardian = (sm_guardian){.fd = -1};
    docker->reap_due = !settings->no_reap_at_start;
    sm_config_folder(docker->config_folder);
    sm_owner_identify(&docker->owner);
    if (sm_http_init(error) == SANDMAN_OK &&
        sm_locate_engine(&docker->client.endpoint, settings->engine, error) == SANDMAN_OK &&
        settings->guardian)
        sm_guardian_start(&docker->guardian, &docker->client, error);
    return error->code;
}

void sm_docker_close(sm_docker *docker)
{
    sm_guardian_release(&docker->guardian);
}
