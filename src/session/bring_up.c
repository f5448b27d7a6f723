/* sandman_create_or_reuse(): taking turns, reuse, bring-up and rollback. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "caido/pass_through.h"
#include "session/options.h"
#include "session/registry.h"

typedef struct request {
    sandman_manager *manager;
    const char *scan_id;
    sandman_session_options options;
    const sandman_backend *backend;
    const sandman_cancel *cancel;
} request;

static sandman_code check_request(request *self, sandman_error *error)
{
    const char *id = self->scan_id;

    if (!id || !id[0] || strlen(id) >= SM_SCAN_ID_SIZE || !sm_text_is_printable(id))
        return sm_fail(error, SANDMAN_E_INVALID,
                       "a scan id is 1 to %d bytes of UTF-8 without control characters",
                       SM_SCAN_ID_SIZE - 1);
    for (const sandman_backend **backend = self->manager->backends; *backend; backend++) {
        if (strcmp((*backend)->name, self->options.backend) == 0)
            self->backend = *backend;
    }
    if (!self->backend)
        return sm_fail(error, SANDMAN_E_INVALID, "there is no backend '%s'", self->options.backend);
    return SANDMAN_OK;
}

/* With the lock held. Survivors are never reused, and hold nobody up. */
static sandman_session *find_current(const request *self)
{
    for (sandman_session *session = self->manager->sessions; session; session = session->next) {
        if (session->state <= SM_CLOSING && session->removal.code == SANDMAN_OK &&
            strcmp(session->progress.scan_id, self->scan_id) == 0)
            return session;
    }
    return NULL;
}

/* With the lock held. Whether callers have it already, though it is not up yet. */
static bool is_deferred(const sandman_session *session)
{
    return session->state == SM_DEFERRED ||
           (session->state == SM_STARTING && session->start_under_way);
}

/* With the lock held. Gives the scan's LIVE or deferred session, or NULL if it has none or on
 * failure. */
static sandman_session *await_current(const request *self, sandman_error *error)
{
    for (;;) {
        sandman_session *current = find_current(self);

        if (self->manager->closed)
            sm_fail(error, SANDMAN_E_CLOSED, "the manager has been shut down");
        else if (sandman_cancel_fired(self->cancel))
            sm_fail_cancelled(error);
        if (error->code != SANDMAN_OK)
            return NULL;
        if (!current || current->state == SM_LIVE || is_deferred(current))
            return current;
        sm_wait(&self->manager->monitor, self->cancel);
    }
}

/* With the lock held. Lists a STARTING session, with a reference for the caller. */
static sandman_session *add_session(const request *self, sandman_error *error)
{
    sandman_manager *manager = self->manager;
    sandman_session *session = calloc(1, sizeof *session);

    assert(!find_current(self));
    if (!session) {
        sm_fail_memory(error);
        return NULL;
    }
    if (sm_cancel_init(&session->closing, error) != SANDMAN_OK) {
        free(session);
        return NULL;
    }
    sm_progress_init(&session->progress, self->scan_id, &self->options);
    session->manager = manager;
    session->backend = self->backend;
    session->mode = self->options.caido;
    session->state = SM_STARTING;
    session->references = 2;
    session->serial = ++manager->last_serial;
    session->next = manager->sessions;
    manager->sessions = session;
    manager->references++;
    return session;
}

static void *bootstrap_in_background(void *arg)
{
    sandman_session *session = arg;
    sm_monitor *monitor = &session->manager->monitor;
    sandman_error error = {0};

    sm_caido_bootstrap(&session->caido, &session->closing, &error);

    sm_lock(monitor);
    const bool rolls_back = error.code != SANDMAN_OK && session->state == SM_LIVE;
    if (rolls_back)
        sm_session_claim(session);
    sm_session_leave(session);
    sm_unlock(monitor);
    if (rolls_back)
        sm_session_tear_down(session, &error);

    /* Whoever collects the session joins this thread first. */
    sm_lock(monitor);
    session->bootstrap = error;
    session->bootstrapped = true;
    sm_wake_all(monitor);
    sm_unlock(monitor);
    return NULL;
}

static sandman_code open_sandbox(sandman_session *session, const sandman_session_options *options,
                                 sandman_error *error)
{
    const sandman_backend *backend = session->backend;

    sm_error_from_backend(error, backend->open(&session->sandbox, backend->data,
                                               session->progress.scan_id, options, error));
    session->is_open = error->code == SANDMAN_OK;
    return error->code;
}

static void start_sandbox(sandman_session *session, const sandman_session_options *options,
                          const sandman_cancel *cancel, sandman_error *error)
{
    const sandman_backend *backend = session->backend;

    sm_error_from_backend(error, backend->start(session->sandbox, options, cancel, error));

    const char *id = backend->id(session->sandbox);
    sm_format(session->id, sizeof session->id, "%s", id ? id : "");
    session->caido = (sm_caido){.settings = &session->manager->settings,
                                .progress = &session->progress,
                                .backend = backend,
                                .sandbox = session->sandbox};
    sm_pass_through_configure(&session->caido, options);
    if (error->code == SANDMAN_OK && session->mode != SANDMAN_CAIDO_NONE)
        sm_caido_locate(&session->caido, cancel, error);
    if (error->code == SANDMAN_OK && session->mode == SANDMAN_CAIDO_WAIT)
        sm_caido_bootstrap(&session->caido, cancel, error);
    if (error->code == SANDMAN_OK)
        sm_progress_report(&session->progress, SANDMAN_PHASE_READY, "the sandbox is ready");
}

/* The thread of a deferred bring-up. It goes on with a bootstrap that is to be in the background.
 */
static void *start_in_background(void *arg)
{
    sandman_session *session = arg;
    sm_monitor *monitor = &session->manager->monitor;
    const bool bootstraps = session->mode == SANDMAN_CAIDO_BACKGROUND;
    sandman_error error = {0};

    start_sandbox(session, &session->kept.options, &session->closing, &error);
    sm_kept_options_free(&session->kept);

    sm_lock(monitor);
    assert(session->state == SM_STARTING && session->users == 0);
    if (sandman_cancel_fired(&session->closing))
        sm_fail_cancelled(&error);
    if (error.code == SANDMAN_OK) {
        session->state = SM_LIVE;
        session->bootstrapped = !bootstraps;
        if (bootstraps)
            sm_session_enter(session);
    } else {
        sm_session_claim(session);
        sm_unlock(monitor);
        sm_session_tear_down(session, &error);
        sm_lock(monitor);
    }
    session->start = error;
    session->start_under_way = false;
    sm_wake_all(monitor);
    sm_unlock(monitor);
    return error.code == SANDMAN_OK && bootstraps ? bootstrap_in_background(session) : NULL;
}

sandman_code sm_session_await_start(sandman_session *session, const sandman_cancel *cancel,
                                    sandman_error *error)
{
    if (session->state == SM_DEFERRED && !sandman_cancel_fired(cancel)) {
        const int number = sm_thread_start(&session->bootstrapper, start_in_background, session);
        if (number != 0)
            return sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot start a thread", number);
        session->has_bootstrapper = true;
        session->start_under_way = true;
        session->state = SM_STARTING;
    }
    while (session->start_under_way && !sandman_cancel_fired(cancel))
        sm_wait(&session->manager->monitor, cancel);
    if (session->state == SM_DEFERRED || session->start_under_way)
        return sm_fail_cancelled(error);
    *error = session->start;
    return error->code;
}

/* With the lock held, so that no clean-up slips between the last look at the tokens and LIVE. */
static sandman_code publish(sandman_session *session, const request *self, sandman_error *error)
{
    assert(session->state == SM_STARTING && session->users == 0);
    if (sandman_cancel_fired(&session->closing) || sandman_cancel_fired(self->cancel))
        return sm_fail_cancelled(error);
    if (session->mode == SANDMAN_CAIDO_BACKGROUND && !self->options.defer) {
        const int number =
            sm_thread_start(&session->bootstrapper, bootstrap_in_background, session);
        if (number != 0)
            return sm_fail_errno(error, SANDMAN_E_SYSTEM, "cannot start a thread", number);
        session->has_bootstrapper = true;
        session->users++;
    }
    session->bootstrapped = !session->has_bootstrapper;
    session->state = self->options.defer ? SM_DEFERRED : SM_LIVE;
    sm_wake_all(&self->manager->monitor);
    return SANDMAN_OK;
}

static sandman_code bring_up(sandman_session *session, const request *self, sandman_error *error)
{
    sandman_cancel either = {.fd = -1};

    if (self->options.defer) {
        if (sm_kept_options_copy(&session->kept, &self->options, error) == SANDMAN_OK)
            open_sandbox(session, &session->kept.options, error);
    } else if (sm_cancel_init_either(&either, &session->closing, self->cancel, error) ==
                   SANDMAN_OK &&
               open_sandbox(session, &self->options, error) == SANDMAN_OK) {
        start_sandbox(session, &self->options, &either, error);
    }
    sm_cancel_close(&either);

    sm_lock(&self->manager->monitor);
    if (error->code != SANDMAN_OK || publish(session, self, error) != SANDMAN_OK)
        sm_session_claim(session);
    sm_unlock(&self->manager->monitor);
    if (error->code != SANDMAN_OK)
        sm_session_tear_down(session, error);
    return error->code;
}

/* For a session that the caller has entered. False, with no error, if it needs replacing. */
static bool reuse(sandman_session *session, const request *self, sandman_error *error)
{
    sandman_error health = {0};
    sandman_cancel either;

    if (sm_cancel_init_either(&either, &session->closing, self->cancel, &health) == SANDMAN_OK)
        sm_error_from_backend(&health, session->backend->check(session->sandbox, &either, &health));
    sm_cancel_close(&either);

    sm_lock(&self->manager->monitor);
    const bool is_live = session->state == SM_LIVE;
    const bool has_died = is_live && health.code == SANDMAN_E_EXITED;
    if (has_died)
        sm_session_claim(session);
    sm_session_leave(session);
    sm_unlock(&self->manager->monitor);

    if (has_died) {
        sm_log(&self->manager->settings, SANDMAN_LOG_WARNING, "scan %s: replacing the sandbox: %s",
               self->scan_id, health.message);
        sm_session_tear_down(session, NULL);
    } else if (is_live) {
        *error = health;
    }
    return is_live && health.code == SANDMAN_OK;
}

/* Gives NULL, with no error, if it is to be called again. */
static sandman_session *try_once(const request *self, sandman_error *error)
{
    sm_lock(&self->manager->monitor);
    sandman_session *session = await_current(self, error);
    const bool exists = session != NULL;
    const bool deferred = exists && is_deferred(session);
    if (exists) {
        session->references++;
        if (!deferred)
            sm_session_enter(session);
        else if (!self->options.defer)
            sm_session_await_start(session, self->cancel, error);
    } else if (error->code == SANDMAN_OK) {
        session = add_session(self, error);
    }
    sm_unlock(&self->manager->monitor);
    if (!session)
        return NULL;

    if (!exists)
        bring_up(session, self, error);
    if (exists && !deferred ? reuse(session, self, error) : error->code == SANDMAN_OK)
        return session;
    sandman_session_release(session);
    return NULL;
}

sandman_code sandman_create_or_reuse(sandman_session **session, sandman_manager *manager,
                                     const char *scan_id, const sandman_session_options *options,
                                     const sandman_cancel *cancel, sandman_error *error)
{
    request self = {.manager = manager, .scan_id = scan_id, .cancel = cancel};

    error = sm_error_begin(error, &(sandman_error){0});
    if (session)
        *session = NULL;
    if (!session || !manager)
        return sm_fail(error, SANDMAN_E_INVALID,
                       "there is no manager, or no place for the session");
    if (sm_copy_session_options(&self.options, options, error) == SANDMAN_OK)
        check_request(&self, error);
    while (error->code == SANDMAN_OK && !*session)
        *session = try_once(&self, error);
    sm_registry_collect(manager, false);
    return error->code;
}
