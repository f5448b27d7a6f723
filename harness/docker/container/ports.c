/* A running container's ports: those that are published, and those at its own addresses. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

#define EPHEMERAL_FIRST 32768
#define EPHEMERAL_COUNT 28000

/* The bindings of one port follow each other. */
typedef struct dk_binding {
    rc_port_key port;
    char address[INET6_ADDRSTRLEN]; /* as it is shown */
    int host_port;                  /* 0 if the port is only exposed */
    rc_port *listener;
    rc_vec at_gateways; /* rc_port */
} dk_binding;

static bool same_port(rc_port_key a, rc_port_key b)
{
    return a.number == b.number && strcmp(a.protocol, b.protocol) == 0;
}

static bool is_tcp(rc_port_key port)
{
    return strcmp(port.protocol, "tcp") == 0;
}

static dk_binding *add_binding(dk_container *container, rc_port_key port, const char *address)
{
    dk_binding *binding = rc_alloc(sizeof *binding);
    binding->port = port;
    memcpy(binding->address, address, strnlen(address, sizeof binding->address - 1));
    rc_vec_push(&container->bindings, binding);
    return binding;
}

/* A failure that is neither the program's nor what an engine would meet spoils the run. */
static void report_shortage(const dk_container *container, int port, int cause)
{
    if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS)
        rc_ledger_error(container->core->ledger, "cannot listen for port %d of container %s: %s",
                        port, container->name, strerror(cause));
}

/* Takes the first free port of a range. False with errno set. */
static bool take_port(dk_container *container, dk_binding *binding, const char *address, int first,
                      int last)
{
    dk_core *core = container->core;
    if (!is_tcp(binding->port)) {
        binding->host_port =
            first ? first : EPHEMERAL_FIRST + (int)(dk_random(&core->random) % EPHEMERAL_COUNT);
        return true;
    }
    for (int port = first; port <= last; port++) {
        binding->host_port = port;
        binding->listener = core->host->listen(core->host, container->id, binding->port.number,
                                               address, &binding->host_port);
        if (binding->listener || errno != EADDRINUSE)
            break;
    }
    /* A real engine is root. Without that right the port is shown, though nothing listens. */
    return binding->listener || errno == EACCES;
}

static void listen_at_gateway(dk_container *container, dk_binding *binding,
                              const dk_network *network)
{
    rc_host *host = container->core->host;
    char address[INET_ADDRSTRLEN];
    if (!network || !network->subnet)
        return;
    snprintf(address, sizeof address, "127.%d.0.1", (uint8_t)network->subnet);
    rc_port *listener = host->listen(host, container->id, binding->port.number, address,
                                     &(int){binding->host_port});
    if (listener)
        rc_vec_push(&binding->at_gateways, listener);
    else
        report_shortage(container, binding->port.number, errno);
}

/* A client that runs in a container dials the gateway of the default network, or of the
 * container's own. */
static void listen_at_gateways(dk_container *container, dk_binding *binding)
{
    const dk_network *bridge = dk_network_find(container->store->networks, NULL, "bridge");
    listen_at_gateway(container, binding, bridge);
    RC_EACH (i, const dk_endpoint *, endpoint, &container->endpoints) {
        if (endpoint->network != bridge)
            listen_at_gateway(container, binding, endpoint->network);
    }
}

static bool publish(dk_container *container, rc_call *call, rc_port_key port, const cJSON *request,
                    rc_error *error)
{
    const char *asked = dk_string(request, "HostIp");
    struct in6_addr parsed;
    const bool six = inet_pton(AF_INET6, asked, &parsed) == 1;
    const bool both = !six && inet_pton(AF_INET, asked, &parsed) != 1;
    const char *shown = both ? "0.0.0.0" : asked;
    const char *real = strcmp(shown, "0.0.0.0") == 0 ? "127.0.0.1" : shown;
    if (strcmp(shown, "::") == 0)
        real = "::1";
    int first;
    int last;
    rc_port_range_parse(&first, &last, dk_string(request, "HostPort"));
    dk_binding *binding = add_binding(container, port, shown);
    const bool loopback = rc_starts_with(real, "127.") || strcmp(real, "::1") == 0;
    if (!loopback)
        dk_note_lack(call, "publishing a port at %s, outside loopback", shown);
    errno = EADDRNOTAVAIL;
    if (!loopback || !take_port(container, binding, real, first, last)) {
        const int cause = errno;
        report_shortage(container, port.number, cause);
        return rc_fail(error,
                       "driver failed programming external connectivity on endpoint %s: Bind for "
                       "%s:%d failed: %s",
                       container->name, shown, first,
                       cause == EADDRINUSE ? "port is already allocated" : strerror(cause));
    }
    if (binding->listener && strcmp(shown, "0.0.0.0") == 0)
        listen_at_gateways(container, binding);
    /* A machine may have no IPv6. */
    if (both)
        take_port(container, add_binding(container, port, "::"), "::1", binding->host_port,
                  binding->host_port);
    return true;
}

static const cJSON *find_port(const cJSON *ports, rc_port_key wanted)
{
    RC_JSON_EACH (item, ports) {
        rc_port_key port;
        if (rc_port_parse(&port, item->string) && same_port(port, wanted))
            return item;
    }
    return NULL;
}

static bool can_publish(const dk_container *container)
{
    RC_EACH (i, const dk_endpoint *, endpoint, &container->endpoints) {
        if (endpoint->host && !dk_flag(endpoint->network->config, "Internal"))
            return true;
    }
    return false;
}

bool dk_ports_open(dk_container *container, rc_call *call, rc_error *error)
{
    const cJSON *exposed = dk_get(container->config, "ExposedPorts");
    const cJSON *requests = dk_get(container->host_config, "PortBindings");
    const cJSON *const sources[] = {
        exposed, dk_behaves(container->core, NULL, DK_BINDS_UNEXPOSED_PORTS) ? requests : NULL};
    if ((!exposed && !requests) || !can_publish(container))
        return true;
    for (size_t i = 0; i < RC_COUNT(sources); i++) {
        RC_JSON_EACH (item, sources[i]) {
            rc_port_key port;
            if (!rc_port_parse(&port, item->string) || find_port(sources[i], port) != item ||
                (i > 0 && find_port(exposed, port)))
                continue;
            const cJSON *list = find_port(requests, port);
            RC_JSON_EACH (request, list) {
                if (!publish(container, call, port, request, error))
                    return false;
            }
            if (list && list->child)
                continue;
            if (!list && !dk_flag(container->host_config, "PublishAllPorts"))
                add_binding(container, port, "");
            else if (!publish(container, call, port, NULL, error))
                return false;
        }
    }
    return true;
}

void dk_ports_close(dk_container *container)
{
    rc_host *host = container->core->host;
    RC_EACH (i, dk_binding *, binding, &container->bindings) {
        if (binding->listener)
            host->unlisten(host, binding->listener);
        RC_EACH (j, rc_port *, listener, &binding->at_gateways)
            host->unlisten(host, listener);
        rc_vec_free(&binding->at_gateways, NULL);
    }
    rc_vec_free(&container->bindings, free);
}

static bool listen_at(const dk_container *container, dk_endpoint *endpoint, int port)
{
    rc_host *host = container->core->host;
    rc_port *listener = host->listen(host, container->id, port, endpoint->address, &(int){port});
    const int cause = listener ? 0 : errno;
    if (listener)
        rc_vec_push(&endpoint->listeners, listener);
    report_shortage(container, port, cause);
    return cause != EADDRINUSE;
}

bool dk_ports_listen_at(const dk_container *container, dk_endpoint *endpoint,
                        const dk_network *network)
{
    const cJSON *exposed = dk_get(container->config, "ExposedPorts");
    bool all_free = true;
    RC_JSON_EACH (item, exposed) {
        rc_port_key port;
        if (rc_port_parse(&port, item->string) && port.number && is_tcp(port) &&
            find_port(exposed, port) == item)
            all_free = listen_at(container, endpoint, port.number) && all_free;
    }
    /* On a network of its own a sandbox is reached by address, with nothing exposed. */
    if (network->resource && !find_port(exposed, (rc_port_key){RC_CAIDO_PORT, "tcp"}))
        all_free = listen_at(container, endpoint, RC_CAIDO_PORT) && all_free;
    return all_free;
}

void dk_ports_put_map(rc_buf *out, const dk_container *container)
{
    dk_binding *const *bindings = (dk_binding *const *)container->bindings.items;
    const size_t count = container->bindings.count;
    dk_put(out, "{");
    for (size_t i = 0; i < count; i++) {
        const dk_binding *binding = bindings[i];
        if (i == 0 || !same_port(bindings[i - 1]->port, binding->port))
            dk_put(out, "%,'%d/%s':%s", binding->port.number, binding->port.protocol,
                   binding->host_port ? "[" : "null");
        if (!binding->host_port)
            continue;
        dk_put(out, "%,{'HostIp':%q,'HostPort':'%d'}", binding->address, binding->host_port);
        if (i + 1 == count || !same_port(bindings[i + 1]->port, binding->port))
            dk_put(out, "]");
    }
    dk_put(out, "}");
}

void dk_ports_put_list(rc_buf *out, const dk_container *container)
{
    dk_put(out, "[");
    RC_EACH (i, const dk_binding *, binding, &container->bindings) {
        dk_put(out, "%,{");
        if (binding->host_port)
            dk_put(out, "'IP':%q,'PublicPort':%d,", binding->address, binding->host_port);
        dk_put(out, "'PrivatePort':%d,'Type':%q}", binding->port.number, binding->port.protocol);
    }
    dk_put(out, "]");
}

static bool has_port(const dk_container *container, const char *value, bool published)
{
    const char *slash = strchrnul(value, '/');
    char *range = rc_strndup(value, (size_t)(slash - value));
    int first;
    int last;
    const bool valid = rc_port_range_parse(&first, &last, range);
    free(range);
    RC_EACH (i, const dk_binding *, binding, &container->bindings) {
        const int number = published ? binding->host_port : binding->port.number;
        if (valid && number && number >= first && number <= last &&
            strcmp(binding->port.protocol, *slash ? slash + 1 : "tcp") == 0)
            return true;
    }
    return false;
}

bool dk_ports_expose(const char *value, const void *container)
{
    return has_port(container, value, false);
}

bool dk_ports_publish(const char *value, const void *container)
{
    return has_port(container, value, true);
}
