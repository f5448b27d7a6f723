/* sandman's option structs. Include <sandman/sandman.h> rather than this file.
 *
 * Start each from its _INIT macro, which fills in `size`: fields are only ever appended, so a
 * program built against an older header keeps working. Zero or NULL always means the default, given
 * in brackets. Lists of strings end with NULL. Nothing here is used after the call that takes it
 * returns, except callbacks, their `data`, and backends. */
#ifndef SANDMAN_OPTIONS_H
#define SANDMAN_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SANDMAN_DEFAULT_IMAGE "ghcr.io/usestrix/strix-sandbox:1.4.2"
#define SANDMAN_CAIDO_PORT 48080

typedef enum sandman_log_level {
    SANDMAN_LOG_DEBUG,
    SANDMAN_LOG_INFO,
    SANDMAN_LOG_WARNING
} sandman_log_level;

typedef enum sandman_phase {
    SANDMAN_PHASE_CONNECT,
    SANDMAN_PHASE_PULL,
    SANDMAN_PHASE_CREATE,
    SANDMAN_PHASE_UPLOAD,
    SANDMAN_PHASE_START,
    SANDMAN_PHASE_PORT,
    SANDMAN_PHASE_LOGIN,
    SANDMAN_PHASE_PROJECT,
    SANDMAN_PHASE_READY,
    SANDMAN_PHASE_TEARDOWN,
    SANDMAN_PHASE_PASS_THROUGH /* after a failed login or project, and before READY */
} sandman_phase;

/* Made by sandman, and valid during the callback. */
typedef struct sandman_status {
    const char *scan_id;
    sandman_phase phase;
    const char *text; /* one line for a person */
    uint64_t done;    /* during a pull, bytes of one layer; otherwise 0 */
    uint64_t total;
} sandman_status;

/* Callbacks run on whichever thread does the work, sandman's own included, several at once, and
 * with no lock held. They may fire a cancel token, but must not call the manager or a session. */
typedef void sandman_log_fn(void *data, sandman_log_level level, const char *line);
typedef void sandman_status_fn(void *data, const sandman_status *status);

struct sandman_backend;

typedef struct sandman_manager_options {
    size_t size;
    /* unix:///PATH or tcp://HOST:PORT [DOCKER_HOST, else the current Docker context, else
     * unix:///var/run/docker.sock] */
    const char *engine;
    /* Backends to offer beside "docker", ending with NULL. They must outlive the manager. */
    const struct sandman_backend *const *backends;
    sandman_log_fn *log; /* never sees Caido's token, or a registry's credentials */
    void *log_data;

    /* Keep a detached process that removes our containers if this process dies. */
    bool guardian;
    const char *guardian_program; /* [sandman/sandman-guardian, beside the shared library] */
    /* Do not reap dead owners' containers during the first bring-up. */
    bool no_reap_at_start;

    uint32_t request_timeout_ms; /* any request not named below [30000] */
    uint32_t pull_timeout_ms;    /* a whole pull [1800000] */
    uint32_t create_timeout_ms;  /* the reply to a create, which no cancel cuts short [60000] */
    /* When a create ends with no answer, how long to watch for it to land after all [3000]. */
    uint32_t create_settle_ms;
    uint32_t port_timeout_ms;   /* until a binding appears [10000] */
    uint32_t health_timeout_ms; /* until Caido reports ready [30000] */
    uint32_t poll_interval_ms;  /* between looks at a port, health, an exec or a removal [50] */

    uint32_t login_tries;      /* [10] */
    uint32_t login_timeout_ms; /* each try [15000] */
    uint32_t login_backoff_ms; /* waits are 1, 2, 3, 4, 4... times this [2000] */

    uint32_t delete_tries;      /* [6; a smaller number counts as 6: one try and five more] */
    uint32_t delete_timeout_ms; /* each try, with the watch on a removal in progress [10000] */
    uint32_t delete_backoff_ms; /* waits are 1, 2, 4, 8, 8... times this [100] */

    uint32_t exec_timeout_ms;      /* a command that sets no time-out of its own [600000] */
    uint32_t exec_stop_timeout_ms; /* stopping a command that was given up [5000] */

    uint32_t credentials_timeout_ms;  /* a credential helper, before a pull [30000] */
    uint32_t pass_through_timeout_ms; /* replacing Caido with a pass-through proxy [60000] */
    uint32_t entrypoint_timeout_ms;   /* until the image's entrypoint runs the command [60000] */
} sandman_manager_options;

/* clang-format off */
#define SANDMAN_MANAGER_OPTIONS_INIT {.size = sizeof(sandman_manager_options)}
/* clang-format on */

enum {
    SANDMAN_SOURCE_READ_ONLY = 1,
    /* In a writable source, mount .git, .agents and .codex read-only where they exist, and
     * what they point to as links or as a .git file. */
    SANDMAN_SOURCE_PROTECT_METADATA = 2
};

/* A folder of the host, bound at /workspace/NAME. */
typedef struct sandman_source {
    const char *path;
    const char *name; /* a relative path [the last part of `path`] */
    unsigned flags;   /* SANDMAN_SOURCE_... */
} sandman_source;

/* A file to put under /workspace before the container starts. */
typedef struct sandman_file {
    const char *path; /* relative to /workspace, or absolute and inside it; never in a source */
    const void *bytes;
    size_t length;
    unsigned mode; /* [0644] */
} sandman_file;

typedef enum sandman_caido_mode {
    SANDMAN_CAIDO_WAIT,       /* bring-up includes the login and the project */
    SANDMAN_CAIDO_BACKGROUND, /* they run on a thread; sandman_session_caido() waits for it */
    SANDMAN_CAIDO_NONE        /* no port and no login; STRIX_DISABLE_PROXY=1 tells the image */
} sandman_caido_mode;

/* An image's entrypoint sets the container up, and then runs `command`. Only then is it certain who
 * the image's user is, and the extra files are given to that user. */
typedef enum sandman_entrypoint_wait {
    SANDMAN_ENTRYPOINT_TRY,     /* bring-up does both; if either fails, it warns and goes on */
    SANDMAN_ENTRYPOINT_REQUIRE, /* it fails instead, with SANDMAN_E_START or _UPLOAD */
    SANDMAN_ENTRYPOINT_SKIP     /* it does neither: the files keep the caller's ids */
} sandman_entrypoint_wait;

typedef struct sandman_session_options {
    size_t size;
    const char *backend; /* ["docker"] */
    const char *image;   /* pulled if absent [SANDMAN_DEFAULT_IMAGE] */
    sandman_caido_mode caido;
    sandman_status_fn *status; /* called until the session's teardown has ended */
    void *status_data;

    const char *const *command;      /* given to the image's entrypoint [tail -f /dev/null] */
    const char *const *environment;  /* NAME=VALUE; adds to and overrides the standard set */
    const char *const *labels;       /* KEY=VALUE; keys that start with "sandman." are refused */
    const char *const *capabilities; /* to add; an empty list adds none [NET_ADMIN, NET_RAW] */
    const char *const *extra_hosts;  /* NAME:ADDRESS, beside host.docker.internal */
    const char *network; /* an existing network; nothing is then published [the default bridge] */

    const sandman_source *sources;
    size_t source_count;
    const sandman_file *files;
    size_t file_count;

    bool no_log_cap;        /* leave logging to the engine's own settings */
    uint64_t log_max_bytes; /* of each log file [50 MiB] */
    uint32_t log_max_files; /* [3] */

    uint64_t memory_bytes; /* at least 6 MiB [no limit] */
    uint64_t shm_bytes;    /* [the engine's] */
    double cpus;           /* at least 0.01 [no limit] */
    uint64_t pids;         /* [no limit] */

    /* Devices of the engine's host, each PATH[:PATH-INSIDE][:ACCESS], such as "/dev/net/tun".
     * ACCESS is some of r, w and m [rwm]. */
    const char *const *devices;

    /* HOST:PORT of a proxy to which the pass-through hands everything [it connects directly]. */
    const char *pass_through_upstream;
    /* If Caido's login, health check or project fails, replace it with a proxy that records
     * nothing, and keep the sandbox. sandman_session_caido() then gives SANDMAN_E_PASS_THROUGH. */
    bool pass_through;

    /* Only check and copy these options now, and bring the sandbox up when the session is first
     * used. Until then it has no thread, and the engine hears nothing. */
    bool defer;

    sandman_entrypoint_wait entrypoint_wait;
} sandman_session_options;

/* clang-format off */
#define SANDMAN_SESSION_OPTIONS_INIT {.size = sizeof(sandman_session_options)}
/* clang-format on */

typedef enum sandman_stream {
    SANDMAN_STDOUT = 1,
    SANDMAN_STDERR = 2
} sandman_stream;

/* Runs on the thread that called exec. Returning false gives the command up, as a cancel does. A
 * clean-up waits for it to return, so it must not block for long. */
typedef bool sandman_output_fn(void *data, sandman_stream stream, const void *bytes, size_t length);

/* Gives a terminal's size, or leaves it 0 if that is unknown. Runs on the thread that called exec:
 * before the command starts, before input is passed on, and every poll_interval_ms. */
typedef void sandman_window_fn(void *data, uint16_t *rows, uint16_t *columns);

typedef struct sandman_exec_options {
    size_t size;
    const char *const *argv;        /* required */
    const char *const *environment; /* NAME=VALUE */
    const char *directory;          /* absolute [the image's] */
    const char *user;               /* [the image's] */

    /* Standard input is `input`, or else what can be read from `input_fd` if `use_input_fd` is set,
     * or else empty. The descriptor stays the caller's. */
    const void *input;
    size_t input_length;
    bool use_input_fd;
    int input_fd;

    sandman_output_fn *output; /* [output is dropped] */
    void *output_data;
    uint32_t timeout_ms; /* [the manager's exec_timeout_ms] */

    sandman_window_fn *window; /* the terminal follows it [the engine's size] */
    void *window_data;
    /* Run it on a terminal. All output is then SANDMAN_STDOUT, and the input ends with Ctrl-D. */
    bool terminal;
} sandman_exec_options;

/* clang-format off */
#define SANDMAN_EXEC_OPTIONS_INIT {.size = sizeof(sandman_exec_options)}
/* clang-format on */

#endif
