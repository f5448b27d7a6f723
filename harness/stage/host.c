/* What the stage offers an engine: containers' ports, and the services behind them. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "caido/caido.h"
#include "stage/internal.h"

static const rc_service *const services[] = {&rc_caido_service};

/* A port inside a running container. It and its parts are made when first needed. */
typedef struct inner_port {
    int number;
    void *state;     /* of its service */
    rc_port *inside; /* where the container's own processes reach it */
    rc_port *second; /* on ::1, for `ports split` */
} inner_port;

struct rc_port {
    rc_stage *stage;
    rc_listener *listener;
    int container_port;
    int number;
    char container[];
};

/* NULL if nothing listens there. */
static const rc_service *service_at(int container_port)
{
    for (size_t i = 0; i < RC_COUNT(services); i++) {
        if (services[i]->port == container_port)
            return services[i];
    }
    return NULL;
}

static inner_port *inner_port_of(rc_stage *stage, const char *container, int number)
{
    rc_vec *ports = rc_map_get(&stage->inner_ports, container);
    if (!ports) {
        ports = rc_alloc(sizeof *ports);
        rc_map_put(&stage->inner_ports, container, ports);
    }
    RC_EACH (i, inner_port *, port, ports) {
        if (port->number == number)
            return port;
    }
    inner_port *port = rc_alloc(sizeof *port);
    port->number = number;
    rc_vec_push(ports, port);
    return port;
}

static void on_request(void *arg, rc_conn *conn, rc_request *request)
{
    const rc_port *port = arg;
    const rc_service *service = service_at(port->container_port);
    rc_stage *stage = port->stage;
    if (!stage->engine) {
        rc_conn_close(conn, false);
        rc_request_free(request);
        return;
    }
    inner_port_of(stage, port->container, port->container_port);
    rc_injector_take(stage->injector, conn, request, (rc_route){.type = service->classify(request)},
                     service, port->container);
}

static const rc_handler service_handler = {.request = on_request};

void rc_host_serve(void *arg, const rc_service *service, rc_call *call)
{
    rc_stage *stage = arg;
    const char *container = rc_call_container(call);
    if (!rc_map_get(&stage->inner_ports, container)) { /* it has stopped since the call arrived */
        rc_call_abort(call);
        return;
    }
    inner_port *port = inner_port_of(stage, container, service->port);
    if (!port->state)
        port->state = service->open(&stage->host, container);
    service->serve(port->state, call);
}

static rc_port *new_port(rc_stage *stage, const char *container, int container_port)
{
    rc_port *port = rc_alloc(sizeof *port + strlen(container) + 1);
    port->stage = stage;
    port->container_port = container_port;
    memcpy(port->container, container, strlen(container) + 1);
    return port;
}

static void unlisten(rc_host *host, rc_port *port)
{
    (void)host;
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

static void on_silent_connection(void *arg)
{
    const rc_port *port = arg;
    rc_engine *engine = port->stage->engine;
    if (engine)
        engine->ops->port_connected(engine, port->container, port->container_port);
}

static rc_port *listen_for(rc_host *host, const char *container, int container_port,
                           const char *address, int *number)
{
    rc_stage *stage = (rc_stage *)host;
    rc_port *port = new_port(stage, container, container_port);
    const rc_service *service = service_at(container_port);
    const int wanted = *number;
    char name[16];
    snprintf(name, sizeof name, "port %d", container_port);
    port->listener = rc_listen_tcp(stage->server, address, number, service ? service->name : name,
                                   service ? &service_handler : NULL, port);
    const int problem = port->listener ? 0 : errno;
    port->number = *number;
    if (port->listener && !service)
        rc_listener_watch(port->listener, on_silent_connection);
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

int rc_host_second_port(void *stage, const char *container, int container_port)
{
    inner_port *port = inner_port_of(stage, container, container_port);
    if (!port->second)
        port->second = listen_for(stage, container, container_port, "::1", &(int){0});
    return port->second ? port->second->number : 0;
}

static void free_inner_port(void *arg)
{
    inner_port *port = arg;
    unlisten(NULL, port->inside);
    unlisten(NULL, port->second);
    if (port->state)
        service_at(port->number)->close(port->state);
    free(port);
}

static void free_inner_ports(void *ports)
{
    if (ports)
        rc_vec_free(ports, free_inner_port);
    free(ports);
}

static void stopped(rc_host *host, const char *container)
{
    free_inner_ports(rc_map_remove(&((rc_stage *)host)->inner_ports, container));
}

void rc_host_clear(rc_stage *stage)
{
    rc_map_free(&stage->inner_ports, free_inner_ports);
    rc_map_free(&stage->fixed_ports, NULL);
}

static rc_fetch *fetch(rc_host *host, const char *container, int number, rc_request *request,
                       rc_fetch_done done, void *arg)
{
    rc_stage *stage = (rc_stage *)host;
    inner_port *port = inner_port_of(stage, container, number);
    assert(service_at(number));
    if (!port->inside) {
        port->inside = new_port(stage, container, number);
        port->inside->listener = rc_listen_inside(stage->server, &service_handler, port->inside);
    }
    rc_fetch *started = rc_fetch_start(host->loop, port->inside->listener, request, done, arg);
    rc_request_free(request);
    return started;
}

void rc_host_init(rc_host *host, uv_loop_t *loop)
{
    *host = (rc_host){.loop = loop,
                      .listen = listen_for,
                      .unlisten = unlisten,
                      .stopped = stopped,
                      .fetch = fetch};
}
