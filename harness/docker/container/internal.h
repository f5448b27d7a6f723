/* What the files of this folder share. Where a function takes a call, it may be NULL, and a failure
 * has refused it. */
#pragma once

#include "docker/common/tar.h"
#include "docker/container/container.h"
#include "service/service.h"

/* An exit code is this and the signal. */
#define DK_BY_SIGNAL 128

/* By dk_state, and NULL-terminated. */
extern const char *const dk_state_names[];

/* A container's name without the slash that may lead it. */
const char *dk_name_bare(const char *name);
/* Whether a container may be given this name, which has no leading slash. */
bool dk_container_name_check(const dk_containers *containers, rc_call *call, const char *name);
/* Refuses unless it is running, and neither paused nor restarting. */
bool dk_container_need_running(const dk_container *container, rc_call *call);
/* As an inspect and a list name its state. */
const char *dk_container_status(const dk_container *container);
/* Dead, or being removed. */
bool dk_container_doomed(const dk_container *container);
/* "none" if it has no health check. */
const char *dk_container_health(const dk_container *container);
/* Tells the ledger that a call has changed it. */
void dk_container_touch(const dk_container *container, const rc_call *call, const char *how);
/* `more` is NULL, or further attributes as for dk_event. */
void dk_container_event(const dk_container *container, const char *action, const char *more, ...);
/* Starts it again, and answers the call. */
void dk_container_restart(dk_container *container, rc_call *call);

/* lag.c. These only begin a lag, so they free nothing. An `imminent` exit lands before any call. */
void dk_lag_exit(dk_container *container, int code, bool imminent);
void dk_lag_removal(dk_container *container);
void dk_lag_cancel(dk_container *container);

/* ties.c. These look up the containers that a new one names. */
bool dk_namespaces_plan(dk_container *container, rc_call *call);
bool dk_links_plan(dk_container *container, rc_call *call);
/* Starts those that this engine starts before it. */
void dk_ties_start_owners(const dk_container *container, const rc_call *call);
/* 0 if they let it start, or the status of the failure. */
int dk_ties_check(const dk_container *container, rc_error *error);
/* Whether another container keeps it from being removed. */
bool dk_ties_hold(const dk_container *container);
void dk_ties_refuse_removal(const dk_container *container, rc_call *call);
/* Its process has started; its process has ended, which kills all in its pid namespace. */
void dk_ties_join(dk_container *container);
void dk_ties_end(dk_container *container);
void dk_ties_free(dk_container *container);

/* waits.c: the calls that wait for a container, which are wait, stop, restart and some deletes. */
typedef enum dk_wake {
    DK_WAKE_EXIT,
    DK_WAKE_REMOVAL,
    DK_WAKE_SHUTDOWN
} dk_wake;

/* Answers those that this concerns, but for restarts and deletes. */
void dk_waits_notify(dk_container *container, dk_wake cause);
/* Whether AutoRemove is to follow the coming exit with no lag. */
bool dk_waits_for_removal(const dk_container *container);
/* Each takes a waiting call of its kind, or gives NULL. */
rc_call *dk_waits_take_restart(dk_container *container);
rc_call *dk_waits_take_delete(dk_container *container);
/* Sends an event for each stop that waits. */
void dk_waits_announce_stops(const dk_container *container);
/* Stops a running container, which is removed as it exits. That answers the call. */
void dk_stop_to_delete(dk_container *container, rc_call *call);

/* exec.c. As the container stops, those that run are killed and those never started are forgotten.
 */
void dk_execs_end(dk_container *container);
void dk_execs_freeze(dk_container *container, bool frozen);
void dk_execs_free(dk_container *container);
void dk_execs_put_ids(rc_buf *out, const dk_container *container);
void dk_execs_put_processes(rc_buf *out, const dk_container *container);

/* usage.c. Writes a row of a `top`, for the command that starts at `word`. */
void dk_put_process(rc_buf *out, int pid, const cJSON *word);

/* mounts.c */
typedef struct dk_mount {
    const char *type; /* a literal */
    char *source;     /* of a bind */
    char *target;
    char *mode;
    dk_volume *volume;
    dk_user user;
    bool named; /* the volume was asked for by name, so a delete never takes it along */
    bool read_only;
} dk_mount;

/* Works out a new container's mounts, and makes nothing. */
bool dk_mounts_plan(dk_container *container, rc_call *call);
/* Makes or takes their volumes. */
void dk_mounts_create(dk_container *container, uint64_t seq);
/* Makes only the named volumes, for a create that fails late. */
void dk_mounts_leave_named(const dk_container *container, uint64_t seq);
/* Sends the events of a start or a stop. */
void dk_mounts_event(const dk_container *container, bool mounted);
/* Lets go of the volumes, and perhaps removes the anonymous ones that nothing else uses. */
void dk_mounts_release(dk_container *container, uint64_t seq, bool with_volumes);
void dk_mounts_free(dk_container *container);
void dk_mounts_put(rc_buf *out, const dk_container *container);

/* endpoint.c. Gives a new container the endpoints of its EndpointsConfig, none of them active. */
bool dk_endpoints_plan(dk_container *container, rc_call *call, const cJSON *config);
/* For a start. Gives 0, or the status of the failure, after which some may be active. */
int dk_endpoints_activate(dk_container *container, rc_error *error);
/* Tells nobody. */
void dk_endpoint_free(dk_container *container, dk_endpoint *self);
dk_endpoint *dk_endpoint_named(const dk_container *container, const char *name);
/* Its network's name, as a container shows it. */
const char *dk_endpoint_shown_name(const dk_container *container, const dk_endpoint *endpoint);
/* Writes the members that give its address. Takes NULL. */
void dk_endpoint_put_address(rc_buf *out, const dk_endpoint *endpoint);
void dk_endpoints_put(rc_buf *out, const dk_container *container, const rc_call *call);

/* ports.c. Publishes them; its endpoints must be active. After a failure they must still be closed.
 */
bool dk_ports_open(dk_container *container, rc_call *call, rc_error *error);
void dk_ports_close(dk_container *container);
/* Listens at an endpoint's address. False if some other process has a port there. */
bool dk_ports_listen_at(const dk_container *container, dk_endpoint *endpoint,
                        const dk_network *network);
/* As an inspect shows them, and as a list does. */
void dk_ports_put_map(rc_buf *out, const dk_container *container);
void dk_ports_put_list(rc_buf *out, const dk_container *container);
/* For dk_filters_any: "80", "80/udp" or "80-90/tcp", and a container. */
bool dk_ports_expose(const char *value, const void *container);
bool dk_ports_publish(const char *value, const void *container);

/* files.c. Uploads keep this much content in one engine. Past it a file keeps only its name and
 * size. */
#define DK_FILE_BYTES_MAX (16 * RC_MIB)
/* By a clean path, or NULL. It is good until the next change. */
const dk_file *dk_files_find(dk_container *container, const char *path);
/* Takes a file's strings over, replaces what had its path, and makes the folders above it. */
void dk_files_put(dk_container *container, dk_file *file);
void dk_files_free(dk_container *container);

/* entries.c. `argv` is the first word of a command, or NULL. */
bool dk_line_fits(const char *glob, const cJSON *argv);
/* Whether all of an entry's `argv`, `line`, `image` and `container` hold. */
bool dk_entry_fits(const cJSON *entry, const dk_container *container, const cJSON *argv);
/* The entry that says how the main process behaves, or NULL: the first of the world's `processes`,
 * the world's entry for the image, and then the same two of the image's shipped world. */
const cJSON *dk_main_behaviour(const dk_container *container);
const cJSON *dk_exec_entry(const dk_container *container, const cJSON *argv);
/* The value of one key for the main process, found in the same order, or NULL. */
const cJSON *dk_main_setting(const dk_container *container, const char *key);
const cJSON *dk_port_entry(const dk_container *container, int port);

/* guesses.c. Its main process has come to a command that the fake does not know, or has ended. */
void dk_guess_main(void *arg, const char *command);
void dk_guess_forget_main(dk_container *container);
void dk_guess_exec(const dk_container *container, const cJSON *argv, const char *command);
/* A client has connected to a port, for which the world may have an entry. */
void dk_guess_port(const dk_container *container, int port, bool described);
/* These two are as in rc_service_site. */
void dk_guess_request(const rc_service_site *site, const rc_request *request);
void dk_guess_turn(const rc_service_site *site, const char *data, size_t length);
/* The call has found no such path. */
void dk_guess_path(const dk_container *container, const rc_call *call, const char *path);
/* It is being removed without its anonymous volumes. */
void dk_guess_volumes(const dk_container *container);
