#include "docker/exec.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "docker/attach.h"
#include "docker/stop_script.h"
#include "docker/terminal.h"

#define MARKER_PREFIX SM_MARKER_NAME "="

enum {
    MARKER_DIGITS = 24,
    INSPECT_TRIES = 3,
    KILL_TRIES = 3,
    NOTES_MAX = 8192
};

typedef struct command {
    const sm_client *client;
    const char *container;
    const sandman_exec_options *options;
    char marker[sizeof MARKER_PREFIX + MARKER_DIGITS];
    char id[SM_ID_SIZE];
    int64_t began_ms; /* before it was created */
    sm_start start;
} command;

/* What one pass of the stop script hands on to the next. */
typedef struct stopping {
    bool as_root;
    bool had_process;
    sm_buf notes;
} stopping;

static char *create_body(const command *self)
{
    const sandman_exec_options *options = self->options;
    sm_json json = sm_json_begin();
    cJSON *environment = sm_json_add_array(&json, json.root, "Env");

    sm_json_add_strings(&json, environment, options->environment);
    sm_json_add_string(&json, environment, NULL, self->marker);
    sm_json_add_strings(&json, sm_json_add_array(&json, json.root, "Cmd"), options->argv);
    sm_json_add_bool(&json, json.root, "AttachStdin", sm_exec_has_input(options));
    sm_json_add_bool(&json, json.root, "AttachStdout", true);
    sm_json_add_bool(&json, json.root, "AttachStderr", true);
    sm_terminal_describe(&json, options);
    if (options->directory)
        sm_json_add_string(&json, json.root, "WorkingDir", options->directory);
    if (options->user)
        sm_json_add_string(&json, json.root, "User", options->user);
    return sm_json_finish(&json);
}

static sandman_code create(command *self, const sm_limit *limit, sandman_error *error)
{
    const sm_limit answer = sm_limit_within(limit, self->client->settings->request_timeout_ms);
    char *body = create_body(self);
    sm_reply reply;

    if (!body)
        return sm_fail_memory(error);
    sm_client_request(&reply, self->client, sm_post_json(body), &answer, "/containers/%s/exec",
                      self->container);
    if (!sm_reply_ok(&reply) || !sm_read_id(self->id, reply.body.bytes, reply.body.length))
        sm_client_fail(error, sm_limit_expired(limit) ? SANDMAN_E_TIMEOUT : SANDMAN_E_EXEC,
                       "cannot create the command", &reply);
    sm_reply_free(&reply);
    cJSON_free(body);
    return error->code;
}

/* SANDMAN_E_EXITED if the exec went with its container. */
static sandman_code inspect(sm_exec_state *state, const command *self, const sm_limit *limit,
                            sandman_error *error)
{
    sm_reply reply;

    *state = (sm_exec_state){0};
    sm_client_request(&reply, self->client, SM_METHOD("GET"), limit, "/exec/%s/json", self->id);
    if (reply.status == 404)
        sm_fail(error, SANDMAN_E_EXITED, "the container went while the command ran");
    const bool usable =
        sm_reply_ok(&reply) && sm_read_exec(state, reply.body.bytes, reply.body.length);
    return sm_client_finish(&reply, usable, SANDMAN_E_EXEC, "cannot get the command's exit code",
                            error);
}

/* The exit code may be recorded a moment after the stream has ended. */
static sandman_code await_exit(int *exit_code, const command *self, const sm_limit *limit,
                               sandman_error *error)
{
    const sandman_manager_options *settings = self->client->settings;
    const sm_limit answer = sm_limit_within(limit, settings->request_timeout_ms);
    uint32_t pause_ms = 1;

    for (int failures = 0;;) {
        sandman_error failure = {0};
        sm_exec_state state;
        const sandman_code code = inspect(&state, self, &answer, &failure);

        if (code == SANDMAN_OK && state.phase == SM_EXEC_ENDED) {
            *exit_code = state.exit_code;
            return SANDMAN_OK;
        }
        if (code == SANDMAN_E_EXITED || (code != SANDMAN_OK && ++failures == INSPECT_TRIES))
            return sm_fail(error, code, "%s", failure.message);
        if (!sm_limit_sleep(&answer, pause_ms))
            break;
        pause_ms =
            pause_ms < settings->poll_interval_ms / 2 ? 2 * pause_ms : settings->poll_interval_ms;
    }
    if (sm_limit_cancelled(limit))
        return sm_fail_cancelled(error);
    return sm_fail(error, sm_limit_expired(limit) ? SANDMAN_E_TIMEOUT : SANDMAN_E_EXEC,
                   "the command's stream ended, but no exit code came");
}

static sandman_code run(int *exit_code, command *self, const sm_limit *limit, sandman_error *error)
{
    if (create(self, limit, error) == SANDMAN_OK &&
        sm_attach(&self->start, self->client, self->id, self->options, limit, error) == SANDMAN_OK)
        await_exit(exit_code, self, limit, error);
    return error->code;
}

static bool collect_notes(void *notes, sandman_stream stream, const void *bytes, size_t length)
{
    if (stream == SANDMAN_STDOUT)
        sm_buf_add(notes, bytes, length);
    return true;
}

static const char *state_word(const sm_exec_state *state, bool had_process)
{
    if (state->phase == SM_EXEC_ENDED)
        return "ended";
    return state->has_process && had_process ? "alive" : "";
}

/* Gives the script's exit code, or -1. Only the command's own user can read its environment, and
 * only root can kill what went through sudo, so passes take turns between the two as needed. A
 * privileged exec could do both, but would hand the host to whoever had replaced `sh`. */
static int run_stop_script(stopping *self, const command *target, const sm_exec_state *state,
                           const sm_limit *limit)
{
    char age[48];
    char word[32];
    char notes[NOTES_MAX + 32];
    const char *const argv[] = {"sh", "-c", sm_stop_script, "sandman-stop", target->marker, NULL};
    const char *const environment[] = {age, word, notes, self->as_root ? SM_ROOT_PATH : NULL, NULL};
    sm_buf printed = SM_BUF(NOTES_MAX);
    const sandman_exec_options options = {.argv = argv,
                                          .environment = environment,
                                          .user = self->as_root ? "0" : target->options->user,
                                          .output = collect_notes,
                                          .output_data = &printed};
    command stopper = {.client = target->client,
                       .container = target->container,
                       .options = &options,
                       .marker = MARKER_PREFIX "stop"};
    sandman_error error = {0};
    int exit_code = -1;

    sm_format(age, sizeof age, "SANDMAN_AGE=%" PRId64, (limit->deadline - target->began_ms) / 10);
    sm_format(word, sizeof word, "SANDMAN_STATE=%s", state_word(state, self->had_process));
    sm_format(notes, sizeof notes, "SANDMAN_NOTES=%s", sm_buf_text(&self->notes));
    run(&exit_code, &stopper, limit, &error);

    const bool has_notes = error.code == SANDMAN_OK && printed.state == SM_BUF_OK &&
                           sm_text_is_made_of(sm_buf_text(&printed), SM_STOP_NOTES_CHARACTERS);
    sm_buf_free(has_notes ? &self->notes : &printed);
    if (has_notes)
        self->notes = printed;
    self->had_process = has_notes && state->has_process;
    self->as_root = !self->as_root && exit_code == SM_STOP_NEEDS_ROOT;
    return exit_code;
}

/* If it has, that replaces `error`. */
static bool container_has_stopped(const command *self, const sm_limit *limit, sandman_error *error)
{
    sandman_error cause = {0};
    sm_container_state state;

    if (sm_client_check(&state, self->client, self->container, "", limit, &cause) !=
        SANDMAN_E_EXITED)
        return false;
    *error = cause;
    return true;
}

/* True once nothing of the command is known to run. */
static bool stop(const command *self, stopping *passes, const sm_limit *limit)
{
    bool killed = false;

    for (int kills = 0;;) {
        uint32_t pause_ms = self->client->settings->poll_interval_ms;
        sandman_error error = {0};
        sm_exec_state state;

        if (inspect(&state, self, limit, &error) == SANDMAN_E_EXITED)
            return true;
        if (error.code == SANDMAN_OK && state.phase == SM_EXEC_UNSTARTED) {
            if (self->start == SM_START_FINISHED)
                return true;
        } else if (state.phase == SM_EXEC_ENDED && killed) {
            return true;
        } else if (passes->as_root || kills++ < KILL_TRIES) {
            /* Even a command that has ended may have left children. */
            killed = run_stop_script(passes, self, &state, limit) == 0;
            if (!killed && container_has_stopped(self, limit, &error))
                return true;
            if (kills == 1)
                pause_ms = 0;
        } else if (!killed) {
            return false;
        }
        if (!sm_limit_sleep(limit, pause_ms))
            return false;
    }
}

sandman_code sm_exec(int *exit_code, const sm_client *client, const char *container,
                     const sandman_exec_options *options, const sandman_cancel *cancel,
                     const sandman_cancel *closing, sandman_error *error)
{
    command self = {.client = client,
                    .container = container,
                    .options = options,
                    .marker = MARKER_PREFIX,
                    .began_ms = sm_now_ms()};
    stopping passes = {0};
    sm_limit limit = sm_limit_in(options->timeout_ms, cancel);

    limit.tokens[1] = closing;
    if (!sm_text_random(self.marker + strlen(MARKER_PREFIX), MARKER_DIGITS + 1))
        return sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot get random bytes", errno);
    if (run(exit_code, &self, &limit, error) == SANDMAN_E_EXEC) {
        /* A refusal or a broken stream is often only the sign of a container that has stopped. */
        const sm_limit answer = sm_limit_within(&limit, client->settings->request_timeout_ms);
        container_has_stopped(&self, &answer, error);
    }
    if (error->code == SANDMAN_OK || error->code == SANDMAN_E_EXITED ||
        self.start == SM_START_UNSENT || sandman_cancel_fired(closing))
        return error->code;

    limit = sm_limit_in(client->settings->exec_stop_timeout_ms, closing);
    if (!stop(&self, &passes, &limit) && !sandman_cancel_fired(closing)) {
        sandman_error failure = {0};
        sm_fail(&failure, SANDMAN_E_STILL_RUNNING, "'%s' may still be running in container %s",
                options->argv[0], container);
        sm_error_add_cleanup(error, &failure);
    }
    sm_buf_free(&passes.notes);
    return error->code;
}
