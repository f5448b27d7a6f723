/* A container's life. Where a function takes a call, it may be NULL, and a failure has refused it.
 *
 *   created -> running <-> paused          running -> restarting -> running
 *   running, paused, restarting -> exited -> running          any -> dead
 *
 * Whatever starts or ends its process may also remove it, if it has AutoRemove. */
#ifndef RC_DOCKER_CONTAINER_H
#define RC_DOCKER_CONTAINER_H

#include "docker/body.h"
#include "docker/state.h"

/* By dk_state, and NULL-terminated. */
extern const char *const dk_state_names[];
extern const dk_field dk_create_fields[];
extern const dk_field dk_host_config_fields[];

/* Checks a create's HostConfig and the rest of its body. */
bool dk_config_check(rc_call *call, const cJSON *config, cJSON *host_config);
/* Takes over `body`, which has passed dk_create_fields. `name` and `id` may be empty. */
dk_container *dk_container_create(dk_engine *engine, rc_call *call, cJSON *body, const char *name,
                                  const char *id);
/* Whether a container may be given this name, which has no leading slash. */
bool dk_container_name_check(const dk_engine *engine, rc_call *call, const char *name);
/* By id, name or the start of an id. */
dk_container *dk_container_find(const dk_engine *engine, rc_call *call, const char *reference);

/* Running, paused or restarting. */
bool dk_container_live(const dk_container *container);
/* Refuses unless it is running, and neither paused nor restarting. */
bool dk_container_need_running(const dk_container *container, rc_call *call);
/* "none" if it has no health check. */
const char *dk_container_health(const dk_container *container);
/* Tells the ledger that a call has changed it. */
void dk_container_touch(const dk_container *container, const rc_call *call, const char *how);

bool dk_container_start(dk_container *container, rc_call *call);
void dk_container_freeze(dk_container *container, bool frozen);
int dk_container_stop_signal(const dk_container *container);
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

/* The calls that wait for a container: wait, stop and restart. */
typedef enum dk_news {
    DK_NEWS_EXIT,
    DK_NEWS_REMOVAL,
    DK_NEWS_SHUTDOWN
} dk_news;

/* Answers those that the news concerns, but for restarts. */
void dk_waits_tell(dk_container *container, dk_news news);
/* Takes a waiting restart's call, or gives NULL. */
rc_call *dk_waits_take_restart(dk_container *container);
/* Starts it again, and answers the call. */
void dk_container_restart(dk_container *container, rc_call *call);
/* Every stop's time-out passes now. */
void dk_stops_hurry(dk_engine *engine);

/* Makes the world's bystanders and leftovers. */
bool dk_populate(dk_engine *engine, rc_error *error);

#endif
