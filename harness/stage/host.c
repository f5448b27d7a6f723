/* What the stage offers an engine: containers' ports, and the services behind them. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "caido/caido.h"
#include "port/port.h"
#include "stage/internal.h"

/* A port inside a running container. It and its parts are made when first needed. */
typedef struct inner_port {
    rc_service_site site;
    void *state;     /* of its service */
    rc_port *inside; /* where the container's own processes reach it */
    rc_port *second; /* on ::1, for `ports split` */
    char container[];
} inner_port;

struct rc_port {
    rc_link link;
    rc_stage *stage;
    rc_listener *listener;
    int container_port;
    int number;
    bool on_loopback;
    char container[];
};

static inner_port *inner_port_of(rc_stage *stage, const char *container, int number)
{
    rc_vec *ports = rc_map_get(&stage->inner_ports, container);
    if (!ports) {
        ports = rc_alloc(sizeof *ports);
        rc_map_put(&stage->inner_ports, container, ports);
    }
    RC_EACH (i, inner_port *, port, ports) {
        if (port->site.port == number)
            return port;
    }
    inner_port *port = rc_alloc(sizeof *port + strlen(container) + 1);
    memcpy(port->container, container, strlen(container) + 1);
    port->site =
        (rc_service_site){.host = &stage->host, .container = port->container, .port = number};
    rc_vec_push(ports, port);
    return port;
}

/* The engine is asked each time, but a port keeps the service that it first had. */
static inner_port *find_service(const rc_port *port)
{
    rc_stage *stage = port->stage;
    inner_port *inner = inner_port_of(stage, port->container, port->container_port);
    rc_service_site found = {
        .host = &stage->host, .container = inner->container, .port = port->container_port};
    stage->engine->ops->find_service(stage->engine, &found);
    if (!found.service)
        found.service = found.port == RC_CAIDO_PORT ? &rc_caido_service : &rc_silent_service;
    if (!inner->site.service ||
        (found.service == inner->site.service && found.entry == inner->site.entry))
        inner->site = found;
    return inner;
}

/* Caido has calls of its own, also where its port is passed on, and no port.* calls. */
static bool is_caido(const rc_service_site *site)
{
    return site->service == &rc_caido_service ||
           (site->service == &rc_forward_service && site->port == RC_CAIDO_PORT);
}

static void take_call(const rc_service_site *site, rc_conn *conn, rc_request *request,
                      rc_call_type type)
{
    const rc_stage *stage = (rc_stage *)site->host;
    request->port = site->port;
    if (stage->engine) {
        rc_injector_take(stage->injector, conn, request, (rc_route){.type = type},
                         is_caido(site) ? &rc_caido_service : site->service, site->container);
    } else {
        rc_conn_close(conn, false);
        rc_request_free(request);
    }
}

static void take(const rc_service_site *site, rc_conn *conn, rc_request *request)
{
    take_call(site, conn, request,
              is_caido(site) ? rc_caido_classify(request) : RC_CALL_PORT_REQUEST);
}

static void on_request(void *arg, rc_conn *conn, rc_request *request)
{
    const rc_port *port = arg;
    const inner_port *inner =
        port->stage->engine ? inner_port_of(port->stage, port->container, port->container_port)
                            : NULL;
    if (inner && inner->site.service) {
        take(&inner->site, conn, request);
    } else {
        rc_conn_close(conn, false);
        rc_request_free(request);
    }
}

static void *state_of(inner_port *port)
{
    if (!port->state && port->site.service->open)
        port->state = port->site.service->open(&port->site);
    return port->state;
}

static bool leads_back(const rc_stage *stage, const rc_service_site *site)
{
    RC_LIST_EACH (const rc_port, port, &stage->ports, link) {
        if (site->entry && port->on_loopback && port->number == site->to_port)
            return true;
    }
    return false;
}

static void hand_over(inner_port *port, rc_conn *conn)
{
    const rc_service_site *site = &port->site;
    if (site->to_port && leads_back((rc_stage *)site->host, site)) {
        rc_ledger_error(
            site->host->ledger,
            "the world forwards to port %d, where the program has published a container's port: "
            "run the real service on another",
            site->to_port);
        rc_conn_close(conn, true);
    } else if (site->service->connect) {
        site->service->connect(state_of(port), conn);
    } else {
        rc_conn_read_requests(conn);
    }
}

static void on_connect(void *arg, rc_conn *conn)
{
    const rc_port *port = arg;
    if (!port->stage->engine) {
        rc_conn_close(conn, false);
        return;
    }
    inner_port *inner = find_service(port);
    if (is_caido(&inner->site)) {
        hand_over(inner, conn);
        return;
    }
    rc_request request;
    rc_request_init(&request, "", "");
    take_call(&inner->site, conn, &request, RC_CALL_PORT_CONNECT);
}

static const rc_handler service_handler = {.request = on_request, .connect = on_connect};

void rc_host_serve(void *arg, const rc_service *service, rc_call *call)
{
    rc_stage *stage = arg;
    const char *container = rc_call_container(call);
    inner_port *port = rc_map_get(&stage->inner_ports, container)
                           ? inner_port_of(stage, container, rc_call_request(call)->port)
                           : NULL;
    /* It may have stopped, and even started again, since the call arrived. */
    if (!port || !port->site.service || (port->site.service != service && !is_caido(&port->site))) {
        rc_call_abort(call);
    } else if (rc_call_type_of(call) == RC_CALL_PORT_CONNECT) {
        if (port->site.connected)
            port->site.connected(&port->site);
        hand_over(port, rc_call_accept(call));
    } else {
        port->site.service->serve(state_of(port), call);
    }
}

void rc_host_cut(void *stage, uint64_t connection, bool reset)
{
    rc_server_cut(((rc_stage *)stage)->server, connection, reset);
}

bool rc_host_is_quiet(void *arg)
{
    const rc_stage *stage = arg;
    return rc_server_is_quiet(stage->server) && !rc_injector_is_busy(stage->injector);
}

static rc_port *new_port(rc_stage *stage, const char *container, int container_port)
{
    rc_port *port = rc_alloc(sizeof *port + strlen(container) + 1);
    port->stage = stage;
    port->container_port = container_port;
    memcpy(port->container, container, strlen(container) + 1);
    return port;
}

static void retire(rc_host *host, rc_port *port)
{
    (void)host;
    rc_listener_retire(port->listener);
    rc_list_remove(&port->link);
    free(port);
}

static void unlisten(rc_host *host, rc_port *port)
{
    (void)host;
    if (!port)
        return;
    rc_listener_close(port->listener);
    rc_list_remove(&port->link);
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
    const int wanted = *number;
    char name[16];
    snprintf(name, sizeof name, "port %d", container_port);
    port->listener =
        rc_listen_tcp(stage->server, address, number,
                      container_port == RC_CAIDO_PORT ? "caido" : name, &service_handler, port);
    const int problem = port->listener ? 0 : errno;
    port->number = *number;
    port->on_loopback = strcmp(address, "127.0.0.1") == 0;
    if (wanted)
        track_fixed_port(stage, address, wanted, problem);
    if (!problem) {
        rc_list_append(&stage->ports, &port->link);
        return port;
    }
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
        port->site.service->close(port->state);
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
    assert(number == RC_CAIDO_PORT);
    if (!port->inside) {
        port->inside = new_port(stage, container, number);
        port->inside->listener = rc_listen_inside(stage->server, &service_handler, port->inside);
    }
    find_service(port->inside);
    rc_fetch *started = rc_fetch_start(host->loop, port->inside->listener, request, done, arg);
    rc_request_free(request);
    return started;
}

void rc_host_init(rc_host *host, uv_loop_t *loop)
{
    *host = (rc_host){.loop = loop,
                      .listen = listen_for,
                      .unlisten = unlisten,
                      .retire = retire,
                      .take = take,
                      .stopped = stopped,
                      .fetch = fetch};
}
