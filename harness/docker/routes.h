/* A function for each call. Each ends the call, now or later. */
#ifndef RC_DOCKER_ROUTES_H
#define RC_DOCKER_ROUTES_H

#include "docker/state.h"

/* X(kind, function). The second list's calls name a container, which is looked up for them. */
#define DK_ENGINE_ROUTES(X)                                                                        \
    X(SYSTEM_PING, dk_serve_ping)                                                                  \
    X(SYSTEM_VERSION, dk_serve_version)                                                            \
    X(SYSTEM_INFO, dk_serve_info)                                                                  \
    X(SYSTEM_EVENTS, dk_serve_events)                                                              \
    X(SYSTEM_AUTH, dk_serve_auth)                                                                  \
    X(CONTAINER_CREATE, dk_serve_create)                                                           \
    X(CONTAINER_LIST, dk_serve_list)                                                               \
    X(CONTAINER_PRUNE, dk_serve_prune)                                                             \
    X(EXEC_START, dk_serve_exec_start)                                                             \
    X(EXEC_RESIZE, dk_serve_exec_resize)                                                           \
    X(EXEC_INSPECT, dk_serve_exec_inspect)                                                         \
    X(IMAGE_LIST, dk_serve_image_list)                                                             \
    X(IMAGE_PULL, dk_serve_image_pull)                                                             \
    X(IMAGE_INSPECT, dk_serve_image_inspect)                                                       \
    X(IMAGE_TAG, dk_serve_image_tag)                                                               \
    X(IMAGE_DELETE, dk_serve_image_delete)                                                         \
    X(NETWORK_LIST, dk_serve_network_list)                                                         \
    X(NETWORK_CREATE, dk_serve_network_create)                                                     \
    X(NETWORK_PRUNE, dk_serve_network_prune)                                                       \
    X(NETWORK_INSPECT, dk_serve_network_inspect)                                                   \
    X(NETWORK_CONNECT, dk_serve_connect)                                                           \
    X(NETWORK_DISCONNECT, dk_serve_disconnect)                                                     \
    X(NETWORK_DELETE, dk_serve_network_delete)                                                     \
    X(VOLUME_LIST, dk_serve_volume_list)                                                           \
    X(VOLUME_CREATE, dk_serve_volume_create)                                                       \
    X(VOLUME_PRUNE, dk_serve_volume_prune)                                                         \
    X(VOLUME_INSPECT, dk_serve_volume_inspect)                                                     \
    X(VOLUME_DELETE, dk_serve_volume_delete)

#define DK_CONTAINER_ROUTES(X)                                                                     \
    X(CONTAINER_INSPECT, dk_serve_inspect)                                                         \
    X(CONTAINER_START, dk_serve_start)                                                             \
    X(CONTAINER_STOP, dk_serve_stop)                                                               \
    X(CONTAINER_RESTART, dk_serve_restart)                                                         \
    X(CONTAINER_KILL, dk_serve_kill)                                                               \
    X(CONTAINER_PAUSE, dk_serve_pause)                                                             \
    X(CONTAINER_UNPAUSE, dk_serve_unpause)                                                         \
    X(CONTAINER_RENAME, dk_serve_rename)                                                           \
    X(CONTAINER_WAIT, dk_serve_wait)                                                               \
    X(CONTAINER_LOGS, dk_serve_logs)                                                               \
    X(CONTAINER_ATTACH, dk_serve_attach)                                                           \
    X(CONTAINER_RESIZE, dk_serve_resize)                                                           \
    X(CONTAINER_STAT, dk_serve_stat)                                                               \
    X(CONTAINER_DOWNLOAD, dk_serve_download)                                                       \
    X(CONTAINER_ARCHIVE, dk_serve_upload)                                                          \
    X(CONTAINER_DELETE, dk_serve_delete)                                                           \
    X(EXEC_CREATE, dk_serve_exec_create)

#define X(kind, function) void function(dk_engine *engine, rc_call *call);
DK_ENGINE_ROUTES(X)
#undef X
#define X(kind, function) void function(dk_container *container, rc_call *call);
DK_CONTAINER_ROUTES(X)
#undef X

#endif
