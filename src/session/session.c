/* Using a session that is up. */
#include <stdlib.h>

#include "base/error.h"
#include "session/options.h"
#include "session/registry.h"

const char *sandman_session_scan_id(const sandman_session *session)
{
    return session ? session->progress.scan_id : NULL;
}

const char *sandman_session_container_id(const sandman_session *session)
{
    if (!session)
        return NULL;

    /* The id is written while the session is STARTING, and never after. */
    sm_lock(&session->manager->monitor);
    const bool is_settled = session->state > SM_STARTING;
    sm_unlock(&session->manager->monitor);
    return is_settled ? session->id : "";
}

static sandman_code fail_closed(sandman_error *error)
{
    return sm_fail(error, SANDMAN_E_CLOSED, "the session has been torn down");
}

sandman_code sandman_session_start(sandman_session *session, const sandman_cancel *cancel,
                                   sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (!session)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no session");
    sm_lock(&session->manager->monitor);
    if (sm_session_await_start(session, cancel, error) == SANDMAN_OK && session->state != SM_LIVE)
        fail_closed(error);
    sm_unlock(&session->manager->monitor);
    return error->code;
}

/* With the lock held. A bootstrap's failure is told only when the teardown is over. */
static bool is_bootstrap_over(const sandman_session *session)
{
    return session->bootstrapped &&
           (session->bootstrap.code == SANDMAN_OK || session->state != SM_CLOSING);
}

/* With the lock held. */
static void await_bootstrap(sandman_session *session, const sandman_cancel *cancel,
                            sandman_error *error)
{
    while (!is_bootstrap_over(session) && !sandman_cancel_fired(cancel))
        sm_wait(&session->manager->monitor, cancel);
    if (!is_bootstrap_over(session))
        sm_fail_cancelled(error);
    else if (session->bootstrap.code != SANDMAN_OK)
        *error = session->bootstrap;
    else if (session->state != SM_LIVE)
        fail_closed(error);
    else
        *error = session->caido.replaced;
}

sandman_code sandman_session_caido(const char **url, const char **token, sandman_session *session,
                                   const sandman_cancel *cancel, sandman_error *error)
{
    error = sm_error_begin(error, &(sandman_error){0});
    if (url)
        *url = NULL;
    if (token)
        *token = NULL;
    if (!session || session->mode == SANDMAN_CAIDO_NONE)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no session with Caido");

    sm_monitor *monitor = &session->manager->monitor;
    sm_lock(monitor);
    if (sm_session_await_start(session, cancel, error) == SANDMAN_OK)
        await_bootstrap(session, cancel, error);
    sm_unlock(monitor);

    if (url && error->code == SANDMAN_OK)
        *url = session->caido.url;
    if (token && error->code == SANDMAN_OK)
        *token = session->caido.token;
    return error->code;
}

sandman_code sandman_session_exec(int *exit_code, sandman_session *session,
                                  const sandman_exec_options *options, const sandman_cancel *cancel,
                                  sandman_error *error)
{
    sandman_exec_options command;
    int result = -1;

    error = sm_error_begin(error, &(sandman_error){0});
    if (exit_code)
        *exit_code = -1;
    if (!session)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no session");
    if (sm_copy_exec_options(&command, options, &session->manager->settings, error) != SANDMAN_OK)
        return error->code;

    sm_monitor *monitor = &session->manager->monitor;
    sm_lock(monitor);
    const bool is_live =
        sm_session_await_start(session, cancel, error) == SANDMAN_OK && session->state == SM_LIVE;
    if (is_live)
        sm_session_enter(session);
    sm_unlock(monitor);
    if (!is_live)
        return fail_closed(error);

    /* A backend is always given a token. `closing` serves for a caller that has none. */
    sm_error_from_backend(error, session->backend->exec(&result, session->sandbox, &command,
                                                        cancel ? cancel : &session->closing,
                                                        &session->closing, error));
    sm_lock(monitor);
    sm_session_leave(session);
    sm_unlock(monitor);
    if (exit_code && error->code == SANDMAN_OK)
        *exit_code = result;
    return error->code;
}

void sandman_session_release(sandman_session *session)
{
    if (!session)
        return;

    sandman_manager *manager = session->manager;
    sm_lock(&manager->monitor);
    const bool is_last = --session->references == 0;
    sm_unlock(&manager->monitor);
    if (is_last) {
        sm_kept_options_free(&session->kept);
        free(session);
        sm_manager_release(manager);
    }
}
