/* Volumes, and a container's mounts. */
#ifndef RC_DOCKER_VOLUME_H
#define RC_DOCKER_VOLUME_H

#include "docker/state.h"

#define DK_VOLUME_PATH "/var/lib/docker/volumes/%s/_data"

/* The volume of that name, made if there is none. An empty name makes an anonymous one. `labels`
 * and `options` are copied, and may be NULL. */
dk_volume *dk_volume_provide(dk_engine *engine, const char *name, const cJSON *labels,
                             const cJSON *options, uint64_t seq);
/* Whether a volume may be made with this name and driver, either of which may be empty. `call` may
 * be NULL; a failure has refused it. */
bool dk_volume_check(rc_call *call, const char *name, const char *driver);
/* No container may use it. */
void dk_volume_remove(dk_engine *engine, dk_volume *volume, uint64_t seq);
void dk_volumes_free(dk_engine *engine);

/* Works out a new container's mounts, and makes nothing. A failure has refused the call. */
bool dk_mounts_plan(dk_container *container, rc_call *call);
/* Makes or takes their volumes. */
void dk_mounts_realise(dk_container *container, uint64_t seq);
/* Sends the events of a start or a stop. */
void dk_mounts_announce(const dk_container *container, bool mounted);
/* Lets go of the volumes, and perhaps removes the anonymous ones that nothing else uses. */
void dk_mounts_release(dk_container *container, uint64_t seq, bool with_volumes);
void dk_mounts_free(dk_container *container);
void dk_mounts_put(rc_buf *out, const dk_container *container);

#endif
