#include "session/options.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "caido/pass_through.h"

/* The size that a struct had in the first release, whose last field is named. */
#define FIRST_SIZE(type, last) (offsetof(type, last) + sizeof(((type *)0)->last))

enum {
    FEWEST_DELETE_TRIES = 6,
    LARGEST_STRUCT = 4096
};

static sandman_code copy(void *options, size_t size, size_t first_size, const void *given,
                         const char *type, sandman_error *error)
{
    const unsigned char *bytes = given;
    size_t given_size = size;

    memset(options, 0, size);
    if (given)
        memcpy(&given_size, given, sizeof given_size);
    if (given_size < first_size || given_size > LARGEST_STRUCT)
        return sm_fail(error, SANDMAN_E_INVALID, "a %s must start from its _INIT macro", type);
    for (size_t i = size; i < given_size; i++) {
        if (bytes[i] != 0)
            return sm_fail(error, SANDMAN_E_INVALID,
                           "the %s sets an option that version " SM_VERSION " does not have", type);
    }
    if (given)
        memcpy(options, given, MIN(given_size, size));
    memcpy(options, &size, sizeof size);
    return SANDMAN_OK;
}

static void set_default(uint32_t *field, uint32_t value)
{
    if (*field == 0)
        *field = value;
}

sandman_code sm_copy_manager_options(sandman_manager_options *options,
                                     const sandman_manager_options *given, sandman_error *error)
{
    copy(options, sizeof *options, FIRST_SIZE(sandman_manager_options, exec_stop_timeout_ms), given,
         "sandman_manager_options", error);
    set_default(&options->request_timeout_ms, 30000);
    set_default(&options->pull_timeout_ms, 1800000);
    set_default(&options->create_timeout_ms, 60000);
    set_default(&options->create_settle_ms, 3000);
    set_default(&options->port_timeout_ms, 10000);
    set_default(&options->health_timeout_ms, 30000);
    set_default(&options->poll_interval_ms, 50);
    set_default(&options->login_tries, 10);
    set_default(&options->login_timeout_ms, 15000);
    set_default(&options->login_backoff_ms, 2000);
    set_default(&options->delete_timeout_ms, 10000);
    set_default(&options->delete_backoff_ms, 100);
    set_default(&options->exec_timeout_ms, 600000);
    set_default(&options->exec_stop_timeout_ms, 5000);
    set_default(&options->credentials_timeout_ms, 30000);
    set_default(&options->pass_through_timeout_ms, 60000);
    set_default(&options->entrypoint_timeout_ms, 60000);
    options->delete_tries = MAX(options->delete_tries, FEWEST_DELETE_TRIES);
    return error->code;
}

sandman_code sm_copy_session_options(sandman_session_options *options,
                                     const sandman_session_options *given, sandman_error *error)
{
    copy(options, sizeof *options, FIRST_SIZE(sandman_session_options, pids), given,
         "sandman_session_options", error);
    if (!options->backend)
        options->backend = "docker";
    if ((unsigned)options->caido > SANDMAN_CAIDO_NONE)
        sm_fail(error, SANDMAN_E_INVALID, "%d is no Caido mode", (int)options->caido);
    if ((unsigned)options->entrypoint_wait > SANDMAN_ENTRYPOINT_SKIP)
        sm_fail(error, SANDMAN_E_INVALID, "%d is no way to wait for the entrypoint",
                (int)options->entrypoint_wait);
    return sm_pass_through_check(options, error);
}

sandman_code sm_copy_exec_options(sandman_exec_options *options, const sandman_exec_options *given,
                                  const sandman_manager_options *settings, sandman_error *error)
{
    copy(options, sizeof *options, FIRST_SIZE(sandman_exec_options, timeout_ms), given,
         "sandman_exec_options", error);
    set_default(&options->timeout_ms, settings->exec_timeout_ms);
    if (!options->argv || !options->argv[0] || !options->argv[0][0])
        sm_fail(error, SANDMAN_E_INVALID, "there is no command");
    if (!options->input && options->input_length > 0)
        sm_fail(error, SANDMAN_E_INVALID, "the input has a length but no bytes");
    if (options->window && !options->terminal)
        sm_fail(error, SANDMAN_E_INVALID, "there is a window, but no terminal");
    if (options->input)
        options->use_input_fd = false;
    if (options->use_input_fd && fcntl(options->input_fd, F_GETFD) < 0)
        sm_fail(error, SANDMAN_E_INVALID, "the input descriptor %d is not open", options->input_fd);
    sm_check_list(options->argv, "argv", sm_text_is_utf8, "UTF-8", error);
    sm_check_list(options->environment, "environment", sm_text_is_pair, "NAME=VALUE in UTF-8",
                  error);
    if (options->directory &&
        (options->directory[0] != '/' || !sm_text_is_utf8(options->directory)))
        sm_fail(error, SANDMAN_E_INVALID, "the directory '%s' is not an absolute path",
                options->directory);
    if (options->user && !sm_text_is_printable(options->user))
        sm_fail(error, SANDMAN_E_INVALID, "'%s' is not a user", options->user);
    return error->code;
}
