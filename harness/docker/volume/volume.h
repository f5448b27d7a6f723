/* Volumes. */
#pragma once

#include "docker/common/events.h"

#define DK_VOLUME_PATH "/var/lib/docker/volumes/%s/_data"

typedef struct dk_volumes {
    dk_core *core;
    rc_link list; /* oldest first */
    rc_map names;
} dk_volumes;

typedef struct dk_volume {
    rc_link link;
    rc_resource *resource;
    char *name;
    cJSON *labels;
    cJSON *options;
    int64_t created;
    bool anonymous;
    rc_link users; /* a dk_user for each mount */
} dk_volume;

#define DK_VOLUME_ROUTES(X)                                                                        \
    X(VOLUME_LIST, volumes, dk_serve_volume_list)                                                  \
    X(VOLUME_CREATE, volumes, dk_serve_volume_create)                                              \
    X(VOLUME_PRUNE, volumes, dk_serve_volume_prune)                                                \
    X(VOLUME_INSPECT, volumes, dk_serve_volume_inspect)                                            \
    X(VOLUME_DELETE, volumes, dk_serve_volume_delete)
DK_VOLUME_ROUTES(DK_DECLARE_ROUTE)

/* The volume of that name, made if there is none. An empty name makes an anonymous one. `labels`
 * and `options` are copied, and may be NULL. */
dk_volume *dk_volume_ensure(dk_volumes *volumes, const char *name, const cJSON *labels,
                            const cJSON *options, uint64_t seq);
/* Whether a volume may be made with this name and driver, either of which may be empty. `call` may
 * be NULL; a failure has refused it. */
bool dk_volume_check(rc_call *call, const char *name, const char *driver);
/* No container may use it. */
void dk_volume_remove(dk_volumes *volumes, dk_volume *volume, uint64_t seq);
void dk_volumes_free(dk_volumes *volumes);
