/* sandman: one Docker sandbox per scan, with Caido inside, removed again whatever happens.
 *
 *     sandman_manager_new(&manager, NULL, &error);
 *     sandman_create_or_reuse(&session, manager, "scan-1", NULL, cancel, &error);
 *     sandman_session_exec(&exit_code, session, &command, cancel, &error);
 *     sandman_session_release(session);
 *     sandman_cleanup(manager, "scan-1", &error);
 *     sandman_manager_free(manager);
 *
 * Any thread may call any function at any time, except where one says otherwise. Options, `cancel`
 * and `error` may be NULL. The library never exits, prints or handles a signal. A manager does not
 * carry over into the child of a fork(). */
#ifndef SANDMAN_SANDMAN_H
#define SANDMAN_SANDMAN_H

#include <sandman/error.h>
#include <sandman/options.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sandman_cancel sandman_cancel;
typedef struct sandman_manager sandman_manager;
typedef struct sandman_session sandman_session;

/* The library's version, such as "0.1.0". Static storage. */
SANDMAN_API const char *sandman_version(void);

/* ---- Cancelling ---- */

/* A token may be shared by any number of calls. Once fired it stays fired. */
SANDMAN_API sandman_code sandman_cancel_new(sandman_cancel **cancel, sandman_error *error);
/* Safe in a signal handler, and any number of times. Keeps errno. */
SANDMAN_API void sandman_cancel_fire(sandman_cancel *cancel);
SANDMAN_API bool sandman_cancel_fired(const sandman_cancel *cancel);
/* A descriptor that polls readable once the token has fired. Never read or close it. */
SANDMAN_API int sandman_cancel_fd(const sandman_cancel *cancel);
/* Only when no call or handler uses the token any more. Takes NULL. */
SANDMAN_API void sandman_cancel_free(sandman_cancel *cancel);

/* ---- The manager ---- */

/* Finds the engine's address but does not contact it. Reads the environment. */
SANDMAN_API sandman_code sandman_manager_new(sandman_manager **manager,
                                             const sandman_manager_options *options,
                                             sandman_error *error);

/* Gives the scan's live session, or brings one up; `options` count only for the latter. Callers
 * with one scan id take turns, and get one container. A session whose container has died is torn
 * down and replaced; if the engine will not say whether it has, the call fails and the session
 * stays.
 *
 * When a bring-up fails or is cancelled, the container is removed before this returns, nothing
 * stays cached, and the first error is the one returned. Further cancels change none of that. On
 * success the caller holds a reference, to be given back with sandman_session_release().
 *
 * With `defer`, a new session comes back before its bring-up. A later call without it starts that
 * session, as sandman_session_start() does.
 *
 * A scan id is 1 to 128 bytes of UTF-8 without control characters. */
SANDMAN_API sandman_code sandman_create_or_reuse(sandman_session **session,
                                                 sandman_manager *manager, const char *scan_id,
                                                 const sandman_session_options *options,
                                                 const sandman_cancel *cancel,
                                                 sandman_error *error);

/* Tears the scan's session down: ends its execs, removes the container with its anonymous volumes,
 * and closes its connections. A bring-up in progress is cancelled and waited for. This cannot be
 * cancelled, and always ends within the manager's deadlines.
 *
 * SANDMAN_E_SURVIVED names a container that could not be removed. It is never reused, and the next
 * clean-up of this scan id, or a shutdown, tries again. An unknown id does nothing. */
SANDMAN_API sandman_code sandman_cleanup(sandman_manager *manager, const char *scan_id,
                                         sandman_error *error);

/* Cleans up every scan, side by side. Later bring-ups get SANDMAN_E_CLOSED. Safe to repeat. */
SANDMAN_API sandman_code sandman_shutdown(sandman_manager *manager, sandman_error *error);

/* Calls `visit` for each container that teardown failed to remove, and returns how many there are.
 * `container` is its id, or its name if the engine never told us the id. `visit` may be NULL, and
 * must not call the manager. */
typedef void sandman_survivor_fn(void *data, const char *scan_id, const char *container);
SANDMAN_API size_t sandman_survivors(sandman_manager *manager, sandman_survivor_fn *visit,
                                     void *data);

/* Shuts down, unless sandman_shutdown() was called already, and frees. No other call on the manager
 * may be running. Sessions that are still referenced stay safe to use and release. Takes NULL. */
SANDMAN_API void sandman_manager_free(sandman_manager *manager);

/* ---- Sessions ---- */

/* These strings live as long as the caller's reference. The container's id is "" until a deferred
 * session has been brought up. */
SANDMAN_API const char *sandman_session_scan_id(const sandman_session *session);
SANDMAN_API const char *sandman_session_container_id(const sandman_session *session);

/* Begins the bring-up of a deferred session, on a thread, and waits for it. The two functions below
 * do so by themselves. A cancel ends only the wait: sandman_cleanup() ends the bring-up. If that
 * fails, the container is removed, and this and every later use return its error. A session that is
 * up gives SANDMAN_OK at once. */
SANDMAN_API sandman_code sandman_session_start(sandman_session *session,
                                               const sandman_cancel *cancel, sandman_error *error);

/* Gives Caido's URL ("http://127.0.0.1:32768") and bearer token, which live as long as the caller's
 * reference; either output may be NULL. With SANDMAN_CAIDO_BACKGROUND it waits for the bootstrap.
 * If that failed, the container is already removed and this returns the bootstrap's error. Only
 * after SANDMAN_E_PASS_THROUGH, whose message has that error, does the session live on. A cancel
 * ends only the wait. */
SANDMAN_API sandman_code sandman_session_caido(const char **url, const char **token,
                                               sandman_session *session,
                                               const sandman_cancel *cancel, sandman_error *error);

/* Runs a command in the sandbox and gives its exit code; a non-zero one is no error. After a
 * time-out, a cancel or a broken stream, the command and its children are killed inside the
 * container; if that cannot be confirmed, `cleanup_code` is SANDMAN_E_STILL_RUNNING. A clean-up
 * ends it with SANDMAN_E_CANCELLED; once the session is torn down, this is SANDMAN_E_CLOSED. */
SANDMAN_API sandman_code sandman_session_exec(int *exit_code, sandman_session *session,
                                              const sandman_exec_options *options,
                                              const sandman_cancel *cancel, sandman_error *error);

/* Gives a reference back. The sandbox stays until sandman_cleanup(). Takes NULL. */
SANDMAN_API void sandman_session_release(sandman_session *session);

/* ---- Orphans ---- */

typedef enum sandman_owner_state {
    SANDMAN_OWNER_ALIVE,
    SANDMAN_OWNER_DEAD,   /* proved; the container is an orphan */
    SANDMAN_OWNER_UNKNOWN /* another host or PID namespace, or labels that we cannot read */
} sandman_owner_state;

/* Made by sandman, and valid during the callback. The strings hold no control characters. */
typedef struct sandman_container {
    const char *id;
    const char *name;
    const char *scan_id;
    const char *state; /* the engine's word, such as "running" */
    long owner_pid;    /* 0 if unknown */
    sandman_owner_state owner;
    const sandman_error *removal; /* how its removal went; NULL if none was tried */
} sandman_container;

typedef void sandman_container_fn(void *data, const sandman_container *container);

/* Calls `visit` for each container on the engine that carries sandman's owner labels. */
SANDMAN_API sandman_code sandman_list(sandman_manager *manager, sandman_container_fn *visit,
                                      void *data, const sandman_cancel *cancel,
                                      sandman_error *error);

/* Removes each container whose owner is proved dead, and calls `visit` (may be NULL) for it. Goes
 * on past one that cannot be removed, and then returns SANDMAN_E_SURVIVED. A cancel takes effect
 * between removals. */
SANDMAN_API sandman_code sandman_reap(sandman_manager *manager, sandman_container_fn *visit,
                                      void *data, const sandman_cancel *cancel,
                                      sandman_error *error);

#ifdef __cplusplus
}
#endif

#endif
