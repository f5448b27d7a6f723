/* Another kind of sandbox in Docker's place. List the table in sandman_manager_options.backends and
 * choose it by name in sandman_session_options.backend.
 *
 * For each bring-up the manager calls
 *
 *     open, start, [address], then exec and check (from many threads at once), remove..., close
 *
 * After a successful open, remove is always called, even if start failed or never ran. It is called
 * with no other call running, and again by each later clean-up until it succeeds. For a deferred
 * session, start comes on another thread than open, and any time later.
 *
 * `error` is never NULL and starts empty: on failure, write its `message` and return the code.
 * `cancel` is never NULL. Every function must end within a deadline of its own. */
#ifndef SANDMAN_BACKEND_H
#define SANDMAN_BACKEND_H

#include <sandman/sandman.h>

typedef struct sandman_backend {
    size_t size; /* sizeof(sandman_backend) */
    const char *name;
    void *data;

    /* Checks the options and allocates the sandbox's record. Creates nothing outside the process.
     */
    sandman_code (*open)(void **sandbox, void *data, const char *scan_id,
                         const sandman_session_options *options, sandman_error *error);
    /* Creates and starts it. `options` are those given to open. */
    sandman_code (*start)(void *sandbox, const sandman_session_options *options,
                          const sandman_cancel *cancel, sandman_error *error);
    /* Writes the HOST:PORT at which this process reaches SANDMAN_CAIDO_PORT of the sandbox. */
    sandman_code (*address)(char *address, size_t size, void *sandbox, const sandman_cancel *cancel,
                            sandman_error *error);
    /* Runs a command; `timeout_ms` is always set. `cancel` gives it up and stops it. `closing`
     * gives it up at once and leaves it running, because the whole sandbox is about to go. */
    sandman_code (*exec)(int *exit_code, void *sandbox, const sandman_exec_options *options,
                         const sandman_cancel *cancel, const sandman_cancel *closing,
                         sandman_error *error);
    /* SANDMAN_OK while it runs, SANDMAN_E_EXITED once it is known not to, else another code. */
    sandman_code (*check)(void *sandbox, const sandman_cancel *cancel, sandman_error *error);
    /* Removes whatever start made or may have made, and closes every connection even on failure. */
    sandman_code (*remove)(void *sandbox, sandman_error *error);
    /* What a person would look the sandbox up by. The manager copies up to 127 bytes of it. */
    const char *(*id)(void *sandbox);
    /* Frees the record. */
    void (*close)(void *sandbox);
} sandman_backend;

#endif
