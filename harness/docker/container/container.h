/* A container's life. Where a function takes a call, it may be NULL, and a failure has refused it.
 *
 *   created -> running <-> paused          running -> restarting -> running
 *   running, paused, restarting -> exited -> running          any -> dead
 *
 * Whatever starts or ends its process may also remove it, if it has AutoRemove. */
#pragma once

#include "docker/image/image.h"
#include "docker/network/network.h"
#include "docker/process/process.h"
#include "docker/volume/volume.h"

/* What is still to happen to a container, though the call that caused it has been answered. */
typedef enum dk_lag_type {
    DK_LAG_NONE,
    DK_LAG_EXIT,   /* it still counts as running */
    DK_LAG_REMOVAL /* it has exited, and shows as "removing" */
} dk_lag_type;

typedef struct dk_lag {
    dk_lag_type type;
    rc_link link;
    int ms; /* nominal, until it lands */
    int code;
} dk_lag;

typedef struct dk_lags {
    rc_link list;
    rc_map asked; /* the calls since the latest lag began */
    pid_t client; /* of the latest call */
    rc_timer *tick;
    bool client_slept; /* at the latest tick, with no call since */
    int64_t paid_until;
} dk_lags;

typedef struct dk_containers {
    dk_core *core;
    dk_images *images;
    dk_networks *networks;
    dk_volumes *volumes;

    rc_link list; /* oldest first */
    rc_index ids;
    rc_map names;
    unsigned made;
    rc_link stops; /* the waits of stops and restarts */
    dk_lags lags;

    rc_index exec_ids;
    rc_link ended_execs;
    size_t ended_exec_count;

    rc_link samplers; /* the streams of statistics */
    size_t file_bytes;
    size_t unknown_count; /* of those that run a command that the fake does not know */
} dk_containers;

/* The order is that of dk_state_names. */
typedef enum dk_state {
    DK_CREATED,
    DK_RUNNING,
    DK_PAUSED,
    DK_RESTARTING, /* between two runs under a restart policy */
    DK_EXITED,
    DK_DEAD
} dk_state;

typedef struct dk_ryuk dk_ryuk;

typedef struct dk_container {
    dk_id id;
    dk_core *core;
    dk_containers *store;
    rc_link link;
    rc_resource *resource;
    char *name;
    dk_image *image;
    dk_user image_user;
    cJSON *config;
    cJSON *host_config;
    cJSON *argv;
    const cJSON *command; /* in argv, past the image's own entrypoint */
    bool auto_remove;
    bool from_world;   /* or from a build's step: its command is not run */
    bool hidden;       /* of a build's step, where no call finds or lists those */
    bool removing;     /* the next delete gets 409, and then it vanishes */
    bool exit_lags;    /* should its command end at once */
    bool stay_stopped; /* a call has ended it, which overrides the restart policy */

    dk_state state;
    int exit_code;
    char *error;
    int pid;
    int64_t created;
    int64_t started;
    int64_t finished;
    int restart_count;
    uint64_t backoff_ms;
    rc_timer *backoff;
    dk_lag lag;

    dk_process *process; /* while running or paused */
    dk_ryuk *ryuk;       /* if that process is Ryuk */
    char *unknown;       /* the command that it runs, if the fake does not know it */
    unsigned polls;      /* inspects since then */
    dk_console console;
    rc_link waits;
    rc_link execs; /* those that have not ended */
    rc_link ended_execs;
    rc_vec mounts;    /* dk_mount */
    rc_vec endpoints; /* dk_endpoint */
    rc_vec bindings;  /* dk_binding, while it has a process */
    rc_map paths;     /* the uploaded files, by path and in order */
    rc_vec files;
    rc_vec links;       /* the ids of those that it is linked to */
    rc_link pid_guests; /* those that run in its pid namespace */
    rc_link among_pid_guests;
    size_t initial_files; /* how many of the first were not uploaded */
} dk_container;

#define DK_CONTAINERS_ROUTES(X)                                                                    \
    X(CONTAINER_CREATE, containers, dk_serve_create)                                               \
    X(CONTAINER_LIST, containers, dk_serve_list)                                                   \
    X(CONTAINER_PRUNE, containers, dk_serve_prune)                                                 \
    X(EXEC_START, containers, dk_serve_exec_start)                                                 \
    X(EXEC_RESIZE, containers, dk_serve_exec_resize)                                               \
    X(EXEC_INSPECT, containers, dk_serve_exec_inspect)                                             \
    X(IMAGE_DELETE, containers, dk_serve_image_delete_with_users)                                  \
    X(NETWORK_CONNECT, containers, dk_serve_connect)                                               \
    X(NETWORK_DISCONNECT, containers, dk_serve_disconnect)
DK_CONTAINERS_ROUTES(DK_DECLARE_ROUTE)

/* These calls name a container, which is looked up for them. */
#define DK_CONTAINER_ROUTES(X)                                                                     \
    X(CONTAINER_INSPECT, container, dk_serve_inspect)                                              \
    X(CONTAINER_START, container, dk_serve_start)                                                  \
    X(CONTAINER_STOP, container, dk_serve_stop)                                                    \
    X(CONTAINER_RESTART, container, dk_serve_restart)                                              \
    X(CONTAINER_KILL, container, dk_serve_kill)                                                    \
    X(CONTAINER_PAUSE, container, dk_serve_pause)                                                  \
    X(CONTAINER_UNPAUSE, container, dk_serve_unpause)                                              \
    X(CONTAINER_RENAME, container, dk_serve_rename)                                                \
    X(CONTAINER_WAIT, container, dk_serve_wait)                                                    \
    X(CONTAINER_LOGS, container, dk_serve_logs)                                                    \
    X(CONTAINER_ATTACH, container, dk_serve_attach)                                                \
    X(CONTAINER_RESIZE, container, dk_serve_resize)                                                \
    X(CONTAINER_STAT, container, dk_serve_stat)                                                    \
    X(CONTAINER_DOWNLOAD, container, dk_serve_download)                                            \
    X(CONTAINER_ARCHIVE, container, dk_serve_upload)                                               \
    X(CONTAINER_UPDATE, container, dk_serve_update)                                                \
    X(CONTAINER_TOP, container, dk_serve_top)                                                      \
    X(CONTAINER_STATS, container, dk_serve_stats)                                                  \
    X(CONTAINER_CHANGES, container, dk_serve_changes)                                              \
    X(CONTAINER_EXPORT, container, dk_serve_export)                                                \
    X(CONTAINER_DELETE, container, dk_serve_delete)                                                \
    X(EXEC_CREATE, container, dk_serve_exec_create)
DK_CONTAINER_ROUTES(DK_DECLARE_ROUTE)

/* Takes over `body`, which has passed dk_create_fields. `name` and `id` may be empty. */
dk_container *dk_container_create(dk_containers *containers, rc_call *call, cJSON *body,
                                  const char *name, const char *id);
/* The same for one that the engine makes in the course of the call `seq`. Its command is not run.
 */
dk_container *dk_container_create_for(dk_containers *containers, cJSON *body, uint64_t seq);
/* Writes it as an item of a list. */
void dk_container_put_summary(rc_buf *out, const dk_container *self, const rc_call *call);
/* By id, name or the start of an id. */
dk_container *dk_container_find(const dk_containers *containers, rc_call *call,
                                const char *reference);

/* Running, paused or restarting. */
bool dk_container_live(const dk_container *container);

bool dk_container_start(dk_container *container, rc_call *call);
void dk_container_freeze(dk_container *container, bool frozen);
int dk_container_stop_signal(const dk_container *container);
/* Whether this signal would end its process, which it must have. */
bool dk_container_ends_on(const dk_container *container, int signal);
/* It must be live. */
void dk_container_signal(dk_container *container, int signal);
/* Its process ends, with all that follows: waits, the restart policy, AutoRemove. */
void dk_container_exit(dk_container *container, int code);
/* Its process ends, if it has one, and it stays in `state`. */
void dk_container_halt(dk_container *container, int code, dk_state state);
/* Kills it if need be. `seq` is as for rc_ledger_gone. */
void dk_container_remove(dk_container *container, uint64_t seq, bool with_volumes);
/* Frees it and tells nobody. */
void dk_container_free(dk_container *container);

/* Adds one, or replaces the settings of the one that is there. `settings` may be NULL. */
dk_endpoint *dk_endpoint_add(dk_container *container, const char *name, const cJSON *settings);
/* The container of the exec with this id, or NULL. */
dk_container *dk_exec_container(const dk_containers *containers, const char *id);
/* Each records the guesses that something is about to depend on: a call that names this container,
 * and a call that looks at all of them. */
void dk_guess_before_call(dk_container *container, const rc_call *call);
void dk_guess_before_survey(const dk_containers *containers, const rc_call *call);
/* As rc_engine_ops.find_service. */
void dk_find_service(dk_container *container, rc_service_site *site);

/* Lands the exits and removals that this call would find done on an engine. Call it before serving
 * any call. */
void dk_lags_before(dk_containers *containers, const rc_call *call);
/* Lands them all. */
void dk_lags_land(dk_containers *containers);
/* Every stop's time-out passes now. */
void dk_stops_expire(dk_containers *containers);
void dk_samplers_end(dk_containers *containers);
