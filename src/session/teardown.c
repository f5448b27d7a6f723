/* Teardown. It takes no cancel token and allocates nothing. */
#include <assert.h>
#include <string.h>

#include "base/error.h"
#include "session/registry.h"

void sm_session_enter(sandman_session *session)
{
    assert(session->state == SM_LIVE);
    session->users++;
}

void sm_session_leave(sandman_session *session)
{
    assert(session->users > 0 && (session->state == SM_LIVE || session->state == SM_CLOSING));
    if (--session->users == 0 && session->state == SM_CLOSING)
        sm_wake_all(&session->manager->monitor);
}

void sm_session_claim(sandman_session *session)
{
    assert(session->state != SM_CLOSING && session->state != SM_GONE);
    session->state = SM_CLOSING;
    sandman_cancel_fire(&session->closing);
}

void sm_session_tear_down(sandman_session *session, sandman_error *failure)
{
    sandman_manager *manager = session->manager;
    sandman_error removal = {0};

    sm_lock(&manager->monitor);
    assert(session->state == SM_CLOSING);
    while (session->users > 0)
        sm_wait(&manager->monitor, NULL);
    const bool is_first = session->closing.fd >= 0;
    sm_cancel_close(&session->closing);
    sm_unlock(&manager->monitor);

    if (session->is_open) {
        /* The status callback's data may be gone by the time of a later try. */
        if (is_first)
            sm_progress_report(&session->progress, SANDMAN_PHASE_TEARDOWN, "tearing down");
        sm_error_from_backend(&removal, session->backend->remove(session->sandbox, &removal));
        if (removal.code == SANDMAN_OK) {
            session->backend->close(session->sandbox);
            session->is_open = false;
        } else {
            removal.code = SANDMAN_E_SURVIVED;
            sm_log(&manager->settings, SANDMAN_LOG_WARNING, "scan %s: %s",
                   session->progress.scan_id, removal.message);
        }
    }
    if (failure && removal.code != SANDMAN_OK)
        sm_error_add_cleanup(failure, &removal);

    sm_lock(&manager->monitor);
    assert(session->state == SM_CLOSING && session->users == 0);
    session->removal = removal;
    session->state = session->is_open ? SM_SURVIVED_TEARDOWN : SM_GONE;
    sm_wake_all(&manager->monitor);
    sm_unlock(&manager->monitor);
}

/* Hands the rest of the chain to another thread before it starts on its own session. Where there is
 * no thread to be had, it does the next one itself. */
static void *tear_down_chain(void *first)
{
    for (sandman_session *session = first; session;) {
        sandman_session *rest = session->next_claimed;
        pthread_t helper;
        const bool helped = rest && sm_thread_start(&helper, tear_down_chain, rest) == 0;

        sm_session_tear_down(session, NULL);
        if (helped)
            pthread_join(helper, NULL);
        session = helped ? NULL : rest;
    }
    return NULL;
}

/* The sessions that a clean-up is about: not those that are added while it runs. */
typedef struct scope {
    const char *scan_id;
    uint64_t last_serial;
} scope;

static bool covers(const scope *self, const sandman_session *session)
{
    return session->serial <= self->last_serial &&
           (!self->scan_id || strcmp(session->progress.scan_id, self->scan_id) == 0);
}

/* A session that has an owner is left to it; a bring-up is told to roll back. */
static sandman_session *claim_all(sandman_manager *manager, const scope *which)
{
    sandman_session *chain = NULL;

    for (sandman_session *session = manager->sessions; session; session = session->next) {
        if (!covers(which, session))
            continue;
        if (session->state == SM_STARTING) {
            sandman_cancel_fire(&session->closing);
        } else if (session->state != SM_CLOSING && session->state != SM_GONE) {
            sm_session_claim(session);
            session->next_claimed = chain;
            chain = session;
        }
    }
    return chain;
}

static bool any_is_owned(const sandman_manager *manager, const scope *which)
{
    for (const sandman_session *session = manager->sessions; session; session = session->next) {
        if (covers(which, session) &&
            (session->state == SM_STARTING || session->state == SM_CLOSING))
            return true;
    }
    return false;
}

static void report_survivors(const sandman_manager *manager, const scope *which,
                             sandman_error *error)
{
    const sandman_session *named = NULL;
    size_t count = 0;

    for (const sandman_session *session = manager->sessions; session; session = session->next) {
        if (covers(which, session) && session->state == SM_SURVIVED_TEARDOWN) {
            named = session;
            count++;
        }
    }
    if (count == 1)
        sm_fail(error, SANDMAN_E_SURVIVED, "%s", named->removal.message);
    else if (count > 1)
        sm_fail(error, SANDMAN_E_SURVIVED, "%zu sandboxes survived, among them: %s", count,
                named->removal.message);
}

sandman_code sm_registry_tear_down(sandman_manager *manager, const char *scan_id,
                                   sandman_error *error)
{
    sm_lock(&manager->monitor);
    const scope which = {.scan_id = scan_id, .last_serial = manager->last_serial};
    sandman_session *chain = claim_all(manager, &which);
    sm_unlock(&manager->monitor);

    tear_down_chain(chain);

    sm_lock(&manager->monitor);
    while (any_is_owned(manager, &which))
        sm_wait(&manager->monitor, NULL);
    report_survivors(manager, &which, error);
    sm_unlock(&manager->monitor);
    sm_registry_collect(manager, false);
    return error->code;
}

void sm_registry_collect(sandman_manager *manager, bool survivors_too)
{
    sandman_session *dropped = NULL;

    sm_lock(&manager->monitor);
    for (sandman_session **link = &manager->sessions; *link;) {
        sandman_session *session = *link;
        if (session->state == SM_GONE || survivors_too) {
            *link = session->next;
            session->next = dropped;
            dropped = session;
        } else {
            link = &session->next;
        }
    }
    sm_unlock(&manager->monitor);

    while (dropped) {
        sandman_session *session = dropped;
        dropped = session->next;
        if (session->has_bootstrapper)
            pthread_join(session->bootstrapper, NULL);
        if (session->is_open)
            session->backend->close(session->sandbox);
        sandman_session_release(session);
    }
}
