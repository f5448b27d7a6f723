#include "docker/chown.h"

#include "base/error.h"
#include "docker/exec.h"

#define FAILED "cannot give the extra files to the sandbox's user"

/* Never recursive, since a source may be bound inside one of the folders. */
static const char script[] = "case $1 in\n"
                             "  *:*) owner=$1;;\n"
                             "  *) owner=$1:$(id -g -- \"$1\" 2>/dev/null || echo 0);;\n"
                             "esac\n"
                             "xargs -0 chown -h -- \"$owner\"";

static bool collect_complaint(void *complaint, sandman_stream stream, const void *bytes,
                              size_t length)
{
    (void)stream;
    sm_buf_add(complaint, bytes, length);
    return true;
}

sandman_code sm_chown_to_user(sm_image_config *config, const sm_client *client,
                              const char *container, const sm_buf *paths,
                              const sandman_cancel *cancel, sandman_error *error)
{
    const char *const argv[] = {"sh", "-c", script, "sandman-chown", config->user, NULL};
    const char *const environment[] = {SM_ROOT_PATH, NULL};
    sm_buf complaint = SM_BUF(64 * SM_KIB);
    const sandman_exec_options options = {.argv = argv,
                                          .environment = environment,
                                          .user = "0",
                                          .input = paths->bytes,
                                          .input_length = paths->length,
                                          .output = collect_complaint,
                                          .output_data = &complaint,
                                          .timeout_ms = client->settings->request_timeout_ms};
    sandman_error failure = {0};
    int exit_code = 0;

    if (sm_client_learn_config(config, client, container, cancel, &failure) == SANDMAN_OK &&
        config->user[0])
        sm_exec(&exit_code, client, container, &options, cancel, cancel, &failure);
    if (failure.code == SANDMAN_E_CANCELLED || failure.code == SANDMAN_E_EXITED ||
        failure.code == SANDMAN_E_NO_MEMORY)
        sm_fail(error, failure.code, "%s", failure.message);
    else if (failure.code != SANDMAN_OK)
        sm_fail(error, SANDMAN_E_UPLOAD, FAILED ": %s", failure.message);
    else if (exit_code != 0)
        sm_fail(error, SANDMAN_E_UPLOAD, FAILED ": exit code %d: %s", exit_code,
                sm_buf_text(&complaint));
    sm_buf_free(&complaint);
    return error->code;
}
