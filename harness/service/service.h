/* What listens on a port inside a container. The engine says which service a port has. */
#pragma once

#include "service/engine.h"

typedef struct rc_service rc_service;

/* One port of one running container. It outlives its service's state. */
struct rc_service_site {
    rc_host *host;
    const char *container; /* its id */
    int port;
    /* The rest is the engine's to fill in, and each may be left out. With no service, Caido's port
     * has the fake Caido, and any other accepts and says nothing. */
    const rc_service *service;
    const cJSON *entry; /* the world's, for this port */
    void *context;      /* the engine's own, good while the container runs */
    /* Where rc_forward_service dials. */
    char to_address[INET6_ADDRSTRLEN];
    int to_port;
    /* A connection has got past the rules. */
    void (*connected)(const rc_service_site *site);
    /* No reply of the entry fits. */
    void (*request_missed)(const rc_service_site *site, const rc_request *request);
    void (*turn_missed)(const rc_service_site *site, const char *data, size_t length);
    /* Sees, unchanged and in order, all that rc_forward_service sends to the port and gets from it.
     * A length of 0 is the end of that direction. What a rule answers is not seen. */
    void (*tap)(const rc_service_site *site, uint64_t connection, bool from_port, const char *data,
                size_t length);
};

struct rc_service {
    /* Its state at one site: made when first needed, and freed when the container stops. Both are
     * NULL if it has none. `close` must end the calls, and disown the connections, that it has. */
    void *(*open)(const rc_service_site *site);
    void (*close)(void *state);
    /* Takes over a connection that has got past the rules, most likely with rc_conn_own. NULL for a
     * service that speaks only HTTP. */
    void (*connect)(void *state, rc_conn *conn);
    /* Serves an HTTP request, as call/call.h says. NULL if it gets none. */
    void (*serve)(void *state, rc_call *call);
    /* The body with which a `fail` step answers, for the caller to delete. May be NULL. */
    cJSON *(*error_body)(const char *message);
    /* How a `patch` step changes a reply, if its calls take one. Takes `reply` over and returns the
     * result. */
    cJSON *(*patch)(cJSON *reply, const cJSON *patch);
};
