#include "docker/entrypoint.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/json.h"

#define LINE_CEILING (16 * SM_MIB)
#define ADVICE                                                                                     \
    "if this image's entrypoint never runs its arguments, set entrypoint_wait "                    \
    "(--entrypoint-wait) to skip"

enum {
    TOP_TRIES = 3,
    QUIET_PART = 4,    /* a warning comes after a quarter of the time */
    UNCLEAR_LOOKS = 3, /* in a row, before the command is taken to have been dropped */
    LONGEST_PAUSE = 4  /* times the poll interval: each look makes the engine run ps */
};

/* Adds the part of `text` that ps and the engine leave as it is, with a space before each word.
 * They join on one space, and may write '?' for anything that is not plain ASCII. */
static void add_words(sm_buf *line, const char *text)
{
    for (bool in_word = false; *text; text++) {
        const bool is_plain = *text > ' ' && *text <= '~' && *text != '?';

        if (is_plain && !in_word)
            sm_buf_add(line, " ", 1);
        if (is_plain)
            sm_buf_add(line, text, 1);
        in_word = is_plain;
    }
}

/* Both lines come from add_words(). */
static sm_set_up judge_process(const char *line, const char *command, const char *entrypoint)
{
    const size_t length = strlen(command);

    /* The runtime itself, on its way to becoming the entrypoint. */
    if (strcmp(line, " runc init") == 0)
        return SM_SET_UP_BUSY;
    if (length == 0 || strlen(line) < length)
        return SM_SET_UP_UNCLEAR;

    const size_t before = strlen(line) - length;
    if (strcmp(line + before + 1, command + 1) != 0 || !strchr(" /", line[before]))
        return SM_SET_UP_UNCLEAR;
    /* A command that is a script shows with its folder, after its interpreter. */
    if (before == 0 || line[before] == '/')
        return SM_SET_UP_DONE;

    const bool follows_interpreter =
        command[1] == '/' && entrypoint[0] && strchr(line + 1, ' ') == line + before &&
        (strlen(entrypoint) != before - 1 || !sm_text_starts_with(line + 1, entrypoint));
    return follows_interpreter ? SM_SET_UP_DONE : SM_SET_UP_BUSY;
}

sm_set_up sm_read_set_up(const char *const *command, const char *entrypoint, const void *bytes,
                         size_t length)
{
    cJSON *reply = sm_json_parse(bytes, length);
    const cJSON *processes = sm_json_get(reply, "Processes");
    sm_set_up result = cJSON_IsArray(processes) ? SM_SET_UP_UNCLEAR : SM_SET_UP_UNREADABLE;
    sm_buf wanted = SM_BUF(LINE_CEILING);
    const cJSON *row;

    for (; *command; command++)
        add_words(&wanted, *command);
    cJSON_ArrayForEach (row, processes) {
        const char *text =
            cJSON_GetStringValue(cJSON_GetArrayItem(row, cJSON_GetArraySize(row) - 1));
        sm_buf line = SM_BUF(LINE_CEILING);

        add_words(&line, text ? text : "");
        const sm_set_up own = judge_process(sm_buf_text(&line), sm_buf_text(&wanted), entrypoint);
        const bool readable = text && line.state == SM_BUF_OK && wanted.state == SM_BUF_OK;
        sm_buf_free(&line);
        if (!readable || result == SM_SET_UP_UNREADABLE) {
            result = SM_SET_UP_UNREADABLE;
            break;
        }
        result = MIN(result, own);
    }
    sm_buf_free(&wanted);
    cJSON_Delete(reply);
    return result;
}

/* SANDMAN_E_START if the engine did not say. */
static sm_set_up look(const sm_image_config *config, const sm_client *client, const char *container,
                      const char *const *command, const sandman_cancel *cancel,
                      sandman_error *error)
{
    const sm_limit limit = sm_client_limit(client, cancel);
    sm_set_up result = SM_SET_UP_UNREADABLE;
    sm_reply reply;

    sm_client_request(&reply, client, SM_METHOD("GET"), &limit, "/containers/%s/top", container);
    if (sm_reply_ok(&reply))
        result = sm_read_set_up(command, config->entrypoint, reply.body.bytes, reply.body.length);
    if (sm_client_finish(&reply, result != SM_SET_UP_UNREADABLE, SANDMAN_E_START,
                         "cannot tell whether the entrypoint has finished",
                         error) == SANDMAN_E_START) {
        const sm_limit answer = sm_client_limit(client, cancel);
        sandman_error cause = {0};
        sm_container_state state;

        if (sm_client_check(&state, client, container, "", &answer, &cause) == SANDMAN_E_EXITED)
            *error = cause;
    }
    return result;
}

sandman_code sm_await_entrypoint(sm_image_config *config, const sm_client *client,
                                 const char *container, const char *const *command,
                                 const sm_progress *progress, const sandman_cancel *cancel,
                                 sandman_error *error)
{
    const sandman_manager_options *settings = client->settings;
    const sm_limit limit = sm_limit_in(settings->entrypoint_timeout_ms, cancel);
    const sm_limit patience = sm_limit_in(settings->entrypoint_timeout_ms / QUIET_PART, NULL);
    bool warned = false;
    int failures = 0;
    int unclear = 0;

    for (uint64_t looks = 1; command[0] && (!config->known || config->entrypoint[0]); looks++) {
        sandman_error failure = {0};
        const sm_set_up set_up = look(config, client, container, command, cancel, &failure);

        failures = set_up == SM_SET_UP_UNREADABLE ? failures + 1 : 0;
        unclear = set_up == SM_SET_UP_UNCLEAR ? unclear + 1 : 0;
        if (set_up == SM_SET_UP_DONE || unclear == UNCLEAR_LOOKS)
            break;
        if (failures == TOP_TRIES || (failures > 0 && failure.code != SANDMAN_E_START))
            return sm_fail(error, failure.code, "%s", failure.message);
        if (looks == 1)
            sm_progress_report(progress, SANDMAN_PHASE_START, "waiting for the entrypoint");
        if (!warned && sm_limit_expired(&patience)) {
            warned = true;
            sm_log(settings, SANDMAN_LOG_WARNING,
                   "scan %s: still waiting for the entrypoint to run '%s'; " ADVICE,
                   progress->scan_id, command[0]);
        }
        sm_client_learn_config(config, client, container, cancel, &(sandman_error){0});
        if (sm_limit_sleep(&limit, settings->poll_interval_ms * MIN(looks, LONGEST_PAUSE)))
            continue;
        if (sm_limit_cancelled(&limit))
            return sm_fail_cancelled(error);
        return sm_fail(error, SANDMAN_E_START,
                       "the entrypoint did not run '%s' within %u ms; " ADVICE, command[0],
                       settings->entrypoint_timeout_ms);
    }
    return SANDMAN_OK;
}
