/* Every call that has a name. The rule parser, the router, `list calls` and `explore` all read this
 * one table. */
#pragma once

#include <stdbool.h>

#include "wire/request.h"

enum {
    RC_READS = 1 << 0,         /* changes nothing */
    RC_CREATES = 1 << 1,       /* makes something that can leak */
    RC_REMOVES = 1 << 2,       /* is an attempt to remove something */
    RC_STREAMS = 1 << 3,       /* the reply is a stream of output frames: `stream` applies */
    RC_UPLOADS = 1 << 4,       /* the request's body is streamed, not buffered */
    RC_GIVES_JSON = 1 << 5,    /* the reply is one JSON value: `patch` applies */
    RC_GIVES_PORTS = 1 << 6,   /* the reply lists bindings: `ports` applies */
    RC_ON_CONTAINER = 1 << 7,  /* is about one container: `container` applies */
    RC_CAIDO = 1 << 8,         /* goes to Caido, not to the engine */
    RC_RELAY_ONLY = 1 << 9,    /* the fake answers 501 */
    RC_PORT = 1 << 10,         /* goes to another port of a container; only `port.` names it */
    RC_CHANGES_TAGS = 1 << 12, /* gives an image a name, or takes one away */
    RC_RUNS_EXEC = 1 << 13,    /* runs a command in a container: `exec` applies */
    RC_BUILDS = 1 << 16,       /* runs a Dockerfile's steps: `build` applies */
};

/* The port on which Caido listens inside a container. */
#define RC_CAIDO_PORT 48080

/* X(enum, name, "METHOD path", query keys, flags). In a path, `*` is the target: one segment, or
 * for an image any number. A key that ends in `?` is a boolean. */
/* clang-format off */
#define RC_CALL_TYPES(X) \
    X(SYSTEM_PING, "system.ping", "GET /_ping", "", RC_READS) \
    X(SYSTEM_VERSION, "system.version", "GET /version", "", RC_READS | RC_GIVES_JSON) \
    X(SYSTEM_INFO, "system.info", "GET /info", "", RC_READS | RC_GIVES_JSON) \
    X(SYSTEM_EVENTS, "system.events", "GET /events", "since until filters", RC_READS) \
    X(SYSTEM_AUTH, "system.auth", "POST /auth", "", RC_READS | RC_GIVES_JSON) \
    X(SYSTEM_DF, "system.df", "GET /system/df", "type", RC_READS | RC_GIVES_JSON) \
    X(CONTAINER_CREATE, "container.create", "POST /containers/create", "name platform", RC_CREATES | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CONTAINER_LIST, "container.list", "GET /containers/json", "all? limit size? filters", RC_READS | RC_GIVES_JSON | RC_GIVES_PORTS) \
    X(CONTAINER_PRUNE, "container.prune", "POST /containers/prune", "filters", RC_REMOVES | RC_GIVES_JSON) \
    X(CONTAINER_INSPECT, "container.inspect", "GET /containers/*/json", "size?", RC_READS | RC_GIVES_JSON | RC_GIVES_PORTS | RC_ON_CONTAINER) \
    X(CONTAINER_START, "container.start", "POST /containers/*/start", "detachKeys", RC_ON_CONTAINER) \
    X(CONTAINER_STOP, "container.stop", "POST /containers/*/stop", "t signal", RC_ON_CONTAINER) \
    X(CONTAINER_RESTART, "container.restart", "POST /containers/*/restart", "t signal", RC_ON_CONTAINER) \
    X(CONTAINER_KILL, "container.kill", "POST /containers/*/kill", "signal", RC_ON_CONTAINER) \
    X(CONTAINER_PAUSE, "container.pause", "POST /containers/*/pause", "", RC_ON_CONTAINER) \
    X(CONTAINER_UNPAUSE, "container.unpause", "POST /containers/*/unpause", "", RC_ON_CONTAINER) \
    X(CONTAINER_RENAME, "container.rename", "POST /containers/*/rename", "name", RC_ON_CONTAINER) \
    X(CONTAINER_WAIT, "container.wait", "POST /containers/*/wait", "condition", RC_READS | RC_ON_CONTAINER) \
    X(CONTAINER_LOGS, "container.logs", "GET /containers/*/logs", "follow? stdout? stderr? since until timestamps? tail", RC_READS | RC_STREAMS | RC_ON_CONTAINER) \
    X(CONTAINER_ATTACH, "container.attach", "POST /containers/*/attach", "stream? logs? stdin? stdout? stderr? detachKeys", RC_READS | RC_STREAMS | RC_ON_CONTAINER) \
    X(CONTAINER_RESIZE, "container.resize", "POST /containers/*/resize", "h w", RC_READS | RC_ON_CONTAINER) \
    X(CONTAINER_STAT, "container.stat", "HEAD /containers/*/archive", "path", RC_READS | RC_ON_CONTAINER) \
    X(CONTAINER_DOWNLOAD, "container.download", "GET /containers/*/archive", "path", RC_READS | RC_ON_CONTAINER) \
    X(CONTAINER_ARCHIVE, "container.archive", "PUT /containers/*/archive", "path noOverwriteDirNonDir? copyUIDGID?", RC_UPLOADS | RC_ON_CONTAINER) \
    X(CONTAINER_DELETE, "container.delete", "DELETE /containers/*", "force? v? link?", RC_REMOVES | RC_ON_CONTAINER) \
    X(CONTAINER_UPDATE, "container.update", "POST /containers/*/update", "", RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CONTAINER_TOP, "container.top", "GET /containers/*/top", "ps_args", RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CONTAINER_STATS, "container.stats", "GET /containers/*/stats", "stream one-shot?", RC_READS | RC_ON_CONTAINER) \
    X(CONTAINER_CHANGES, "container.changes", "GET /containers/*/changes", "", RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CONTAINER_EXPORT, "container.export", "GET /containers/*/export", "", RC_READS | RC_ON_CONTAINER) \
    X(EXEC_CREATE, "exec.create", "POST /containers/*/exec", "", RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(EXEC_START, "exec.start", "POST /exec/*/start", "", RC_STREAMS | RC_ON_CONTAINER | RC_RUNS_EXEC) \
    X(EXEC_RESIZE, "exec.resize", "POST /exec/*/resize", "h w", RC_READS | RC_ON_CONTAINER) \
    X(EXEC_INSPECT, "exec.inspect", "GET /exec/*/json", "", RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(IMAGE_LIST, "image.list", "GET /images/json", "all? filters digests?", RC_READS | RC_GIVES_JSON) \
    X(IMAGE_PULL, "image.pull", "POST /images/create", "fromImage fromSrc repo tag platform", RC_UPLOADS) \
    X(IMAGE_BUILD, "image.build", "POST /build", "t dockerfile rm? forcerm? nocache? target q?", RC_UPLOADS | RC_BUILDS) \
    X(IMAGE_COMMIT, "image.commit", "POST /commit", "container repo tag", RC_CHANGES_TAGS | RC_GIVES_JSON) \
    X(IMAGE_LOAD, "image.load", "POST /images/load", "quiet?", RC_UPLOADS) \
    X(IMAGE_PRUNE, "image.prune", "POST /images/prune", "filters", RC_GIVES_JSON) \
    X(IMAGE_INSPECT, "image.inspect", "GET /images/*/json", "", RC_READS | RC_GIVES_JSON) \
    X(IMAGE_TAG, "image.tag", "POST /images/*/tag", "repo tag", RC_CHANGES_TAGS) \
    X(IMAGE_PUSH, "image.push", "POST /images/*/push", "tag", 0) \
    X(IMAGE_DELETE, "image.delete", "DELETE /images/*", "force? noprune?", RC_CHANGES_TAGS | RC_GIVES_JSON) \
    X(IMAGE_SAVE, "image.save", "GET /images/*/get", "names", RC_READS) \
    X(IMAGE_HISTORY, "image.history", "GET /images/*/history", "", RC_READS | RC_GIVES_JSON) \
    X(BUILD_PRUNE, "build.prune", "POST /build/prune", "all? filters", RC_GIVES_JSON) \
    X(NETWORK_LIST, "network.list", "GET /networks", "filters", RC_READS | RC_GIVES_JSON) \
    X(NETWORK_CREATE, "network.create", "POST /networks/create", "", RC_CREATES | RC_GIVES_JSON) \
    X(NETWORK_PRUNE, "network.prune", "POST /networks/prune", "filters", RC_REMOVES | RC_GIVES_JSON) \
    X(NETWORK_INSPECT, "network.inspect", "GET /networks/*", "verbose? scope", RC_READS | RC_GIVES_JSON) \
    X(NETWORK_CONNECT, "network.connect", "POST /networks/*/connect", "", 0) \
    X(NETWORK_DISCONNECT, "network.disconnect", "POST /networks/*/disconnect", "", 0) \
    X(NETWORK_DELETE, "network.delete", "DELETE /networks/*", "", RC_REMOVES) \
    X(VOLUME_LIST, "volume.list", "GET /volumes", "filters", RC_READS | RC_GIVES_JSON) \
    X(VOLUME_CREATE, "volume.create", "POST /volumes/create", "", RC_CREATES | RC_GIVES_JSON) \
    X(VOLUME_PRUNE, "volume.prune", "POST /volumes/prune", "filters", RC_REMOVES | RC_GIVES_JSON) \
    X(VOLUME_INSPECT, "volume.inspect", "GET /volumes/*", "", RC_READS | RC_GIVES_JSON) \
    X(VOLUME_DELETE, "volume.delete", "DELETE /volumes/*", "force?", RC_REMOVES) \
    X(SYSTEM_OTHER, "system.other", "", "", RC_UPLOADS | RC_RELAY_ONLY) \
    X(CAIDO_HEALTH, "caido.health", "", "", RC_CAIDO | RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_LOGIN, "caido.login", "", "", RC_CAIDO | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_CREATE_PROJECT, "caido.create-project", "", "", RC_CAIDO | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_SELECT_PROJECT, "caido.select-project", "", "", RC_CAIDO | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_DELETE_PROJECT, "caido.delete-project", "", "", RC_CAIDO | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_PROJECTS, "caido.projects", "", "", RC_CAIDO | RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_CURRENT_PROJECT, "caido.current-project", "", "", RC_CAIDO | RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_VIEWER, "caido.viewer", "", "", RC_CAIDO | RC_READS | RC_GIVES_JSON | RC_ON_CONTAINER) \
    X(CAIDO_OTHER, "caido.other", "", "", RC_CAIDO | RC_GIVES_JSON | RC_ON_CONTAINER | RC_RELAY_ONLY) \
    X(PORT_CONNECT, "port.connect", "", "port", RC_PORT | RC_READS | RC_ON_CONTAINER) \
    X(PORT_REQUEST, "port.request", "", "port method path", RC_PORT | RC_READS | RC_ON_CONTAINER)

typedef enum rc_call_type {
#define X(id, name, route, keys, flags) RC_CALL_##id,
    RC_CALL_TYPES(X)
#undef X
    RC_CALL_TYPE_COUNT
} rc_call_type;
/* clang-format on */

typedef struct rc_call_info {
    const char *name;
    const char *route;
    const char *keys;
    unsigned flags;
} rc_call_info;

extern const rc_call_info rc_calls[RC_CALL_TYPE_COUNT];

/* Looks a name up, ignoring case. RC_CALL_TYPE_COUNT if there is none. */
rc_call_type rc_call_named(const char *name);
bool rc_call_is(rc_call_type type, unsigned flag);
/* Whether it removes something, or is a usual step towards that. */
bool rc_call_tears_down(rc_call_type call);

typedef struct rc_route {
    rc_call_type type; /* RC_CALL_SYSTEM_OTHER if no row fits */
    char *target;      /* what `*` stood for, or NULL; the caller frees it */
    char version[16];  /* "1.41" from a "/v1.41" prefix, or empty */
} rc_route;

/* Names a request to the engine. */
rc_route rc_route_request(const rc_request *request);
