/* What stands behind the Docker socket, the fake or the relay, and what its host offers it. All of
 * it runs on the host's loop. */
#ifndef RC_CALL_ENGINE_H
#define RC_CALL_ENGINE_H

#include "base/error.h"
#include "base/timer.h"
#include "call/call.h"
#include "wire/fetch.h"

typedef struct rc_engine rc_engine;
typedef struct rc_ledger rc_ledger;

typedef enum rc_container_change {
    RC_CONTAINER_EXIT,     /* the container's process ends with a code */
    RC_CONTAINER_VANISH,   /* it is removed from outside, with its anonymous volumes */
    RC_CONTAINER_DEAD,     /* it is dead, and yields only to a forced delete */
    RC_CONTAINER_REMOVING, /* the next delete gets 409, and then it vanishes */
} rc_container_change;

/* A `done` callback is called exactly once, from inside the call or later. */
typedef struct rc_engine_ops {
    void (*serve)(rc_engine *engine, rc_call *call);
    /* Changes the container that `call` is about: rc_call_container if set, or else its target,
     * which for exec.* but exec.create is an exec. Nothing happens if there is no such container.
     * The call itself may or may not have been served, and is only to be read, before returning. */
    void (*change_container)(rc_engine *engine, const rc_call *call, rc_container_change change,
                             int code, rc_callback done, void *arg);
    /* The engine restarts, which stops its containers. */
    void (*restart)(rc_engine *engine);
    /* Lands the effects of requests still under way, and brings the ledger up to date. Serving goes
     * on afterwards. With `final` false the program is still running: nothing is hurried. */
    void (*sync)(rc_engine *engine, bool final, rc_callback done, void *arg);
    /* Ends every open call, releases the host's ports and frees the engine. The relay first removes
     * what the program made. The ledger outlives this. */
    void (*close)(rc_engine *engine, rc_callback done, void *arg);
} rc_engine_ops;

/* The first member of each implementation. */
struct rc_engine {
    const rc_engine_ops *ops;
};

typedef struct rc_port rc_port;

/* The port on which Caido listens inside a container. */
#define RC_CAIDO_PORT 48080

typedef struct rc_host rc_host;
struct rc_host {
    uv_loop_t *loop;
    rc_ledger *ledger;
    /* Accepts connections for a container's port at an address in 127.0.0.0/8, or at ::1. `*port` 0
     * asks for any, and receives it. RC_CAIDO_PORT speaks Caido; others only accept. NULL with
     * errno set on failure. */
    rc_port *(*listen)(rc_host *host, const char *container, int container_port,
                       const char *address, int *port);
    /* Also closes the port's connections. */
    void (*unlisten)(rc_host *host, rc_port *port);
    /* The container's processes have ended, and its Caido with them. */
    void (*stopped)(rc_host *host, const char *container);
    /* A request from inside a running container to its own Caido. Takes over the request's contents
     * and leaves it zeroed. `done` comes later, or never, and ends the handle's life. */
    rc_fetch *(*fetch)(rc_host *host, const char *container, rc_request *request,
                       rc_fetch_done done, void *arg);
    /* Gives a fetch up: `done` will not be called. */
    void (*fetch_cancel)(rc_host *host, rc_fetch *fetch);
};

#endif
