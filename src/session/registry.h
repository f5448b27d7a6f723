/* The manager's list of sessions, and the states that they go through.
 *
 *     STARTING --> LIVE --> CLOSING --> GONE
 *      ^     |              ^  ^  |
 *      |     +--------------+  |  v
 *      v                    |  SURVIVED
 *     DEFERRED -------------+
 *
 * A session is listed before anything is created, and until its sandbox is gone. The thread that
 * makes it STARTING or CLOSING owns it, and alone moves it on. A scan has at most one session that
 * is DEFERRED, STARTING or LIVE. One lock guards the list and every session, and is never held
 * during a call to a backend or a callback. */
#pragma once

#include "backend/docker.h"
#include "base/thread.h"
#include "caido/caido.h"
#include "session/kept_options.h"

typedef enum sm_state {
    SM_DEFERRED, /* open, and never started */
    SM_STARTING,
    SM_LIVE,
    SM_CLOSING,
    SM_SURVIVED_TEARDOWN,
    SM_GONE
} sm_state;

struct sandman_manager {
    sandman_manager_options settings;
    const sandman_backend **backends; /* ends with NULL; Docker is first */
    sm_docker docker;

    sm_monitor monitor;
    sandman_session *sessions;
    uint64_t last_serial;
    size_t references; /* the caller's, and one for each session */
    bool closed;
};

struct sandman_session {
    sandman_manager *manager;
    const sandman_backend *backend;
    void *sandbox; /* the backend's record */
    bool is_open;  /* and whether there is one */
    sm_progress progress;
    sandman_caido_mode mode;
    sm_caido caido;
    char id[128];
    sm_kept_options kept; /* of a deferred session, until its start is over */

    /* Guarded by the manager's lock. */
    sandman_session *next;
    uint64_t serial; /* later sessions have higher ones */
    sm_state state;
    size_t references;      /* the list's, and the callers' */
    size_t users;           /* calls to the backend that teardown must wait for */
    sandman_cancel closing; /* ends them */
    sandman_error removal;  /* of the latest teardown */
    sandman_session *next_claimed;

    /* A deferred bring-up. It is under way until the session is LIVE, or has been rolled back. */
    bool start_under_way;
    sandman_error start;

    pthread_t bootstrapper; /* it does a deferred bring-up too */
    bool has_bootstrapper;
    bool bootstrapped;
    sandman_error bootstrap;
};

/* With the lock held. Only a LIVE session is entered, and its sandbox stays until `leave`. */
void sm_session_enter(sandman_session *session);
void sm_session_leave(sandman_session *session);

/* With the lock held, which it gives up while it waits. Begins the bring-up if it was deferred, and
 * gives its outcome. */
sandman_code sm_session_await_start(sandman_session *session, const sandman_cancel *cancel,
                                    sandman_error *error);

/* With the lock held: makes the session CLOSING, and the caller its owner. */
void sm_session_claim(sandman_session *session);
/* The one teardown, for a session that the caller has claimed. Without the lock. The session may be
 * freed by the time this returns, unless the caller holds a reference. `failure` may be NULL. */
void sm_session_tear_down(sandman_session *session, sandman_error *failure);

/* These go without the lock. */

/* Tears down the sessions of one scan, or with NULL of all, side by side. */
sandman_code sm_registry_tear_down(sandman_manager *manager, const char *scan_id,
                                   sandman_error *error);
/* Drops from the list the sessions that are GONE and, with `survivors_too`, those that are not. */
void sm_registry_collect(sandman_manager *manager, bool survivors_too);
void sm_manager_release(sandman_manager *manager);
