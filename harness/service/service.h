/* What listens on a port inside a container. stage/host.c has the table of them. */
#pragma once

#include "service/engine.h"

typedef struct rc_service {
    const char *name; /* of its connections in a report; at most 15 bytes */
    int port;
    /* Its state in one container: made for the first call, and freed when the container stops. */
    void *(*open)(rc_host *host, const char *container);
    void (*close)(void *state);
    /* Names a request whose body has been read. */
    rc_call_type (*classify)(const rc_request *request);
    /* As call/call.h says. Calls that are still open must be ended by `close`. */
    void (*serve)(void *state, rc_call *call);
    /* The body with which a `fail` step answers, for the caller to delete. */
    cJSON *(*error_body)(const char *message);
    /* How a `patch` step changes a reply. Takes `reply` over and returns the result. */
    cJSON *(*patch)(cJSON *reply, const cJSON *patch);
} rc_service;
