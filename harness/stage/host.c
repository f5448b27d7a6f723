/* What the stage offers an engine: containers' ports, and the Caido inside each. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "caido/caido.h"
#include "stage/internal.h"

/* What a running container has. It is made when first needed. */
typedef struct tenant {
    rc_caido *caido;
    rc_port *inside;
    rc_vec second_ports;
} tenant;

struct rc_port {
    rc_stage *stage;
    rc_listener *listener;
    int container_port;
    int number;
    char container[];
};

static tenant *tenant_of(rc_stage *stage, const char *container)
{
    tenant *found = rc_map_get(&stage->tenants, container);
    if (!found) {
        found = rc_alloc(sizeof *found);
        found->caido = rc_caido_new(stage->host.ledger);
        rc_map_put(&stage->tenants, container, found);
    }
    return found;
}

static void on_caido_request(void *arg, rc_conn *conn, rc_request *request)
{
    const rc_port *port = arg;
    rc_stage *stage = port->stage;
    if (!stage->engine) {
        rc_conn_close(conn, false);
        rc_request_free(request);
        return;
    }
    tenant_of(stage, port->container);
    rc_injector_take(stage->injector, conn, request, (rc_route){.type = rc_caido_classify(request)},
                     port->container);
}

static const rc_handler caido_handler = {.request = on_caido_request};

void rc_host_serve_caido(rc_stage *stage, rc_call *call)
{
    const tenant *found = rc_map_get(&stage->tenants, rc_call_container(call));
    if (found)
        rc_caido_serve(found->caido, call);
    else
        rc_call_abort(call);
}

static rc_port *new_port(rc_stage *stage, const char *container, int container_port)
{
    rc_port *port = rc_alloc(sizeof *port + strlen(container) + 1);
    port->stage = stage;
    port->container_port = container_port;
    memcpy(port->container, container, strlen(container) + 1);
    return port;
}

static void close_port(void *arg)
{
    rc_port *port = arg;
    if (port)
        rc_listener_close(port->listener);
    free(port);
}

/* Tells a port that this run has taken itself from one that some other process holds. */
static void track_fixed_port(rc_stage *stage, const char *address, int number, int problem)
{
    char key[16];
    snprintf(key, sizeof key, "%d", number);
    if (!problem)
        rc_map_put(&stage->fixed_ports, key, stage);
    else if (problem == EADDRINUSE && !rc_map_get(&stage->fixed_ports, key) &&
             (strcmp(address, "127.0.0.1") == 0 || strcmp(address, "::1") == 0))
        stage->met_taken_port = true;
}

static rc_port *listen_for(rc_host *host, const char *container, int container_port,
                           const char *address, int *number)
{
    rc_stage *stage = (rc_stage *)host;
    rc_port *port = new_port(stage, container, container_port);
    const bool is_caido = container_port == RC_CAIDO_PORT;
    const int wanted = *number;
    char name[16];
    snprintf(name, sizeof name, is_caido ? "caido" : "port %d", container_port);
    port->listener =
        rc_listen_tcp(stage->server, address, number, name, is_caido ? &caido_handler : NULL, port);
    const int problem = port->listener ? 0 : errno;
    port->number = *number;
    if (wanted)
        track_fixed_port(stage, address, wanted, problem);
    if (!problem)
        return port;
    if (problem == EMFILE || problem == ENFILE)
        rc_ledger_error(host->ledger,
                        "cannot open a container's port: %s (raise the limit with ulimit -n)",
                        strerror(problem));
    free(port);
    errno = problem;
    return NULL;
}

static void unlisten(rc_host *host, rc_port *port)
{
    (void)host;
    close_port(port);
}

int rc_host_second_port(void *stage, const char *container, int container_port)
{
    rc_vec *ports = &tenant_of(stage, container)->second_ports;
    rc_port *port;
    RC_EACH (i, port, ports) {
        if (port->container_port == container_port)
            return port->number;
    }
    int number = 0;
    port = listen_for(stage, container, container_port, "::1", &number);
    if (port)
        rc_vec_push(ports, port);
    return port ? number : 0;
}

static void evict(void *arg)
{
    tenant *leaving = arg;
    if (!leaving)
        return;
    close_port(leaving->inside);
    rc_vec_free(&leaving->second_ports, close_port);
    rc_caido_free(leaving->caido);
    free(leaving);
}

static void stopped(rc_host *host, const char *container)
{
    evict(rc_map_remove(&((rc_stage *)host)->tenants, container));
}

void rc_host_evict_all(rc_stage *stage)
{
    rc_map_free(&stage->tenants, evict);
    rc_map_free(&stage->fixed_ports, NULL);
}

static rc_fetch *fetch(rc_host *host, const char *container, rc_request *request,
                       rc_fetch_done done, void *arg)
{
    rc_stage *stage = (rc_stage *)host;
    tenant *found = tenant_of(stage, container);
    if (!found->inside) {
        found->inside = new_port(stage, container, RC_CAIDO_PORT);
        found->inside->listener = rc_listen_inside(stage->server, &caido_handler, found->inside);
    }
    rc_fetch *started = rc_fetch_start(host->loop, found->inside->listener, request, done, arg);
    rc_request_free(request);
    return started;
}

static void fetch_cancel(rc_host *host, rc_fetch *started)
{
    (void)host;
    rc_fetch_cancel(started);
}

void rc_host_init(rc_host *host, uv_loop_t *loop)
{
    *host = (rc_host){
        .loop = loop,
        .listen = listen_for,
        .unlisten = unlisten,
        .stopped = stopped,
        .fetch = fetch,
        .fetch_cancel = fetch_cancel,
    };
}
