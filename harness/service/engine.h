/* What stands behind the Docker socket, the fake or the relay, and what its host offers it. All of
 * it runs on the host's loop. */
#pragma once

#include "base/error.h"
#include "base/timer.h"
#include "call/call.h"
#include "call/capabilities.h"
#include "wire/fetch.h"

typedef struct rc_engine rc_engine;
typedef struct rc_host rc_host;
typedef struct rc_ledger rc_ledger;
typedef struct rc_port rc_port;
typedef struct rc_service_site rc_service_site;

/* An engine reads only those that it can use. They must outlive it. */
typedef struct rc_engine_options {
    const char *address;
    const cJSON *world; /* it has passed rc_world_check */
    bool keep;
    bool guards;                    /* no call may change what the run did not make */
    struct rc_recording *recording; /* to be filled in; may be NULL */
    bool steered;                   /* the classic builder is our choice, not the user's */
} rc_engine_options;

/* An engine is never asked for what it cannot do, and may leave out a function that it would need
 * only for that. A `done` callback is called exactly once, from inside the call or later. */
typedef struct rc_engine_ops {
    unsigned capabilities; /* rc_capability */
    /* Checks, blocking, that an engine answers at `address`. NULL if it takes no address. */
    bool (*probe)(const char *address, rc_error *error);
    /* NULL on error. `host` must outlive the engine. */
    rc_engine *(*open)(rc_host *host, const rc_engine_options *options, rc_error *error);
    void (*serve)(rc_engine *engine, rc_call *call);
    /* Changes the container that `call` is about: rc_call_container if set, or else its target,
     * which for exec.* but exec.create is an exec. Nothing happens if there is no such container.
     * The call itself may or may not have been served, and is only to be read, before returning. */
    void (*change_container)(rc_engine *engine, const rc_call *call, rc_container_change change,
                             int code, rc_callback done, void *arg);
    /* A client has connected to the site's container and port: fills in what listens there. */
    void (*find_service)(rc_engine *engine, rc_service_site *site);
    /* The engine restarts, which stops its containers. */
    void (*restart)(rc_engine *engine);
    /* Lands the effects of requests still under way, and brings the ledger up to date. Serving goes
     * on afterwards. With `final` false the program is still running: nothing is cut short. */
    void (*sync)(rc_engine *engine, bool final, rc_callback done, void *arg);
    /* Ends every open call, releases the host's ports and frees the engine. Unless it is to keep
     * them, it first removes the survivors. The ledger outlives this. */
    void (*close)(rc_engine *engine, rc_callback done, void *arg);
} rc_engine_ops;

/* The first member of each implementation. */
struct rc_engine {
    const rc_engine_ops *ops;
};

struct rc_host {
    uv_loop_t *loop;
    rc_ledger *ledger;
    /* Accepts connections for a container's port at a numeric address. `*port` 0 asks for any, and
     * receives it. NULL with errno set on failure. */
    rc_port *(*listen)(rc_host *host, const char *container, int container_port,
                       const char *address, int *port);
    /* Also closes the port's connections. */
    void (*unlisten)(rc_host *host, rc_port *port);
    /* The same, but leaves the connections that are passed on to end by themselves. */
    void (*retire)(rc_host *host, rc_port *port);
    /* Makes a call of a request that a service has read itself, from a connection that it has lent.
     * Takes over the request's contents. */
    void (*take)(const rc_service_site *site, rc_conn *conn, rc_request *request);
    /* The container's processes have ended, and its services with them. */
    void (*stopped)(rc_host *host, const char *container);
    /* A request from inside a running container to a service at one of its own ports. Takes over
     * the request's contents and leaves it zeroed. The rest is as for rc_fetch_start. */
    rc_fetch *(*fetch)(rc_host *host, const char *container, int port, rc_request *request,
                       rc_fetch_done done, void *arg);
};
