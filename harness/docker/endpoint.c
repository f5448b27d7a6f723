/* A container's endpoints, and the calls that connect and disconnect it. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "docker/container.h"
#include "docker/network.h"
#include "docker/ports.h"
#include "docker/reply.h"
#include "docker/routes.h"

/* How many addresses are tried when another process has a port at one. */
#define ADDRESS_TRIES 4
#define SHARED "container:"

static const dk_field settings_fields[] = {{"IPAMConfig", DK_OBJECT, NULL},
                                           {"Links", DK_STRINGS, NULL},
                                           {"Aliases", DK_STRINGS, NULL},
                                           {"DriverOpts", DK_LABELS, NULL},
                                           {0}};

static const char *mode_of(const dk_container *container)
{
    const char *mode = dk_string(container->host_config, "NetworkMode");
    return strcmp(mode, "default") == 0 ? "bridge" : mode;
}

dk_endpoint *dk_endpoint_named(const dk_container *container, const char *name)
{
    dk_endpoint *endpoint;
    RC_EACH (i, endpoint, &container->endpoints) {
        if (strcmp(endpoint->name, name) == 0)
            return endpoint;
    }
    return NULL;
}

/* An endpoint goes by its network's name, if there is such a network yet. */
static const char *name_for(const dk_engine *engine, const char *reference)
{
    const dk_network *network = dk_network_find(engine, NULL, reference);
    return network ? network->name : strcmp(reference, "default") == 0 ? "bridge" : reference;
}

dk_endpoint *dk_endpoint_add(dk_container *container, const char *name, const cJSON *settings)
{
    const dk_network *network = dk_network_find(container->engine, NULL, name);
    dk_endpoint *endpoint = dk_endpoint_named(container, name_for(container->engine, name));
    if (!endpoint) {
        endpoint = rc_alloc(sizeof *endpoint);
        endpoint->container = container;
        endpoint->name = rc_strdup(name_for(container->engine, name));
        rc_vec_push(&container->endpoints, endpoint);
    }
    if (network && network->name_repeats)
        memcpy(endpoint->network_id, network->id, sizeof network->id);
    else
        endpoint->network_id[0] = '\0';
    cJSON_Delete(endpoint->settings);
    endpoint->settings = cJSON_Duplicate(settings, true);
    return endpoint;
}

bool dk_endpoints_plan(dk_container *container, rc_call *call, const cJSON *wishes)
{
    const char *mode = mode_of(container);
    if (wishes && !cJSON_IsObject(wishes))
        return dk_refuse(call, 400, "invalid JSON: EndpointsConfig has the wrong type");
    if (cJSON_GetArraySize(wishes) > 1 && dk_api(container->engine, call) < 44)
        return dk_refuse(call, 400, "Container cannot be created with multiple network endpoints");
    cJSON *wish;
    cJSON_ArrayForEach (wish, wishes) {
        if (!dk_fields_check(call, wish, settings_fields))
            return false;
        dk_endpoint_add(container, wish->string, wish);
    }
    if (container->endpoints.count == 0 && !rc_starts_with(mode, SHARED) &&
        !dk_flag(container->config, "NetworkDisabled"))
        dk_endpoint_add(container, mode, NULL);
    return true;
}

static void mark_host(dk_engine *engine, unsigned host, bool used)
{
    const unsigned bit = 1U << host % 8;
    uint8_t *byte = &engine->hosts_used[host / 8];
    *byte = (uint8_t)(used ? *byte | bit : *byte & ~bit);
}

/* 0 if all are taken. */
static unsigned take_host(dk_engine *engine)
{
    for (unsigned tried = 0; tried < DK_HOSTS; tried++) {
        const unsigned host = engine->last_host = (engine->last_host + 1) % DK_HOSTS;
        if (host % 256 > 1 && host % 256 < 255 && !(engine->hosts_used[host / 8] >> host % 8 & 1)) {
            mark_host(engine, host, true);
            return host;
        }
    }
    return 0;
}

static void drop_address(dk_endpoint *self)
{
    dk_engine *engine = self->container->engine;
    rc_port *listener;
    RC_EACH (i, listener, &self->listeners)
        engine->host->unlisten(engine->host, listener);
    rc_vec_free(&self->listeners, NULL);
    mark_host(engine, self->host, false);
    self->host = 0;
}

static char *put_decimal(char *text, unsigned number, char after)
{
    for (unsigned unit = number > 99 ? 100 : number > 9 ? 10 : 1; unit > 0; unit /= 10)
        *text++ = (char)('0' + number / unit % 10);
    *text = after;
    return text + 1;
}

void dk_endpoint_addresses(char address[DK_ADDRESS_SIZE], char mac[DK_ADDRESS_SIZE],
                           const dk_endpoint *endpoint)
{
    *address = *mac = '\0';
    if (!endpoint || !endpoint->host)
        return;
    const unsigned bytes[] = {0x02,
                              0x42,
                              127,
                              (unsigned)endpoint->network->subnet,
                              endpoint->host / 256,
                              endpoint->host % 256};
    for (size_t i = 0; i < RC_COUNT(bytes); i++) {
        const bool last = i + 1 == RC_COUNT(bytes);
        *mac++ = "0123456789abcdef"[bytes[i] / 16];
        *mac++ = "0123456789abcdef"[bytes[i] % 16];
        *mac++ = last ? '\0' : ':';
        if (i >= 2)
            address = put_decimal(address, bytes[i], last ? '\0' : '.');
    }
}

static bool activate(dk_endpoint *self, dk_network *network)
{
    dk_container *container = self->container;
    dk_engine *engine = container->engine;
    self->network = network;
    for (int tries = 1; network->subnet; tries++) {
        char address[DK_ADDRESS_SIZE];
        char mac[DK_ADDRESS_SIZE];
        if (!(self->host = take_host(engine))) {
            self->network = NULL;
            return false;
        }
        dk_endpoint_addresses(address, mac, self);
        if (dk_ports_listen_at(self, address))
            break;
        if (tries == ADDRESS_TRIES) {
            rc_ledger_note(engine->ledger, (rc_note){RC_NOTE_PORT_TAKEN, .subject = container->name,
                                                     .detail = address});
            break;
        }
        drop_address(self);
    }
    memcpy(self->network_id, network->id, sizeof network->id);
    dk_id_make(self->id, &engine->random);
    rc_list_append(&network->endpoints, &self->link);
    if (network->resource)
        rc_ledger_uses(engine->ledger, container->resource, network->resource, true);
    dk_network_event(engine, network, "connect", container);
    return true;
}

static int check_shared(const dk_container *container, const char *reference, rc_error *error)
{
    const dk_container *other = dk_container_find(container->engine, NULL, reference);
    if (other && other->process)
        return 0;
    rc_fail(error,
            other ? "cannot join network of a non running container: %s" : "No such container: %s",
            reference);
    return other ? 409 : 404;
}

int dk_endpoints_activate(dk_container *container, rc_error *error)
{
    if (rc_starts_with(mode_of(container), SHARED))
        return check_shared(container, mode_of(container) + strlen(SHARED), error);
    dk_endpoint *endpoint;
    RC_EACH (i, endpoint, &container->endpoints) {
        /* A network that it has been in is not replaced by a newer one of the same name. */
        const char *reference = *endpoint->network_id ? endpoint->network_id : endpoint->name;
        dk_network *network = dk_network_find(container->engine, NULL, reference);
        if (!network) {
            rc_fail(error, "network %s not found", reference);
            return 404;
        }
        if (!activate(endpoint, network)) {
            rc_fail(error, "no available IPv4 addresses on network %s", network->name);
            return 500;
        }
    }
    return 0;
}

void dk_endpoint_deactivate(dk_endpoint *endpoint)
{
    dk_container *container = endpoint->container;
    dk_network *network = endpoint->network;
    if (!network)
        return;
    drop_address(endpoint);
    rc_list_remove(&endpoint->link);
    endpoint->network = NULL;
    if (network->resource)
        rc_ledger_uses(container->engine->ledger, container->resource, network->resource, false);
    dk_network_event(container->engine, network, "disconnect", container);
}

void dk_endpoint_free(void *endpoint)
{
    dk_endpoint *self = endpoint;
    drop_address(self);
    rc_list_remove(&self->link);
    cJSON_Delete(self->settings);
    free(self->name);
    free(self);
}

void dk_endpoint_put_address(rc_buf *out, const dk_endpoint *endpoint)
{
    char address[DK_ADDRESS_SIZE];
    char mac[DK_ADDRESS_SIZE];
    dk_endpoint_addresses(address, mac, endpoint);
    const bool active = endpoint && endpoint->network;
    dk_put(out, active && *address ? "'Gateway':'127.%d.0.1'" : "'Gateway':''",
           active ? endpoint->network->subnet : 0);
    dk_put(out,
           ",'EndpointID':'%s','IPAddress':'%s','IPPrefixLen':%d,'IPv6Gateway':'',"
           "'GlobalIPv6Address':'','GlobalIPv6PrefixLen':0,'MacAddress':'%s'",
           active ? endpoint->id : "", address, *address ? 16 : 0, mac);
}

void dk_endpoints_put(rc_buf *out, const dk_container *container, int api)
{
    dk_put(out, "{");
    const dk_endpoint *endpoint;
    RC_EACH (i, endpoint, &container->endpoints) {
        const cJSON *settings = endpoint->settings;
        dk_put(out,
               "%,%q:{'IPAMConfig':%j,'Links':%j,'Aliases':%j,'DriverOpts':%j,'NetworkID':'%s',",
               endpoint->name, dk_get(settings, "IPAMConfig"), dk_get(settings, "Links"),
               dk_get(settings, "Aliases"), dk_get(settings, "DriverOpts"), endpoint->network_id);
        if (api >= 44)
            dk_put(out,
                   endpoint->network && endpoint->network->resource ? "'DNSNames':[%q],"
                                                                    : "'DNSNames':null,",
                   container->name);
        dk_endpoint_put_address(out, endpoint);
        dk_put(out, "}");
    }
    dk_put(out, "}");
}

static void endpoint_remove(dk_endpoint *self)
{
    dk_endpoint_deactivate(self);
    rc_vec_remove(&self->container->endpoints, self);
    dk_endpoint_free(self);
}

static bool is_exclusive(const char *name)
{
    return strcmp(name, "host") == 0 || strcmp(name, "none") == 0;
}

static void connect_container(dk_container *container, rc_call *call, const cJSON *settings)
{
    const char *target = rc_call_target(call);
    /* A container that is not running only takes a note, even of a network that does not exist. */
    const bool running = container->process != NULL;
    dk_network *network = dk_network_find(container->engine, running ? call : NULL, target);
    if (!network && running)
        return;
    const dk_endpoint *present = network ? dk_endpoint_named(container, network->name) : NULL;
    const size_t others = container->endpoints.count - (present != NULL);
    if (container->state == DK_DEAD) {
        dk_refuse(call, 500,
                  "Container %s is marked for removal and cannot be connected or "
                  "disconnected to the network",
                  container->id);
    } else if (present && present->network) {
        dk_refuse(call, 403, "endpoint with name %s already exists in network %s", container->name,
                  network->name);
    } else if (network && (rc_starts_with(mode_of(container), SHARED) ||
                           (others > 0 &&
                            (is_exclusive(network->name) || dk_endpoint_named(container, "host") ||
                             dk_endpoint_named(container, "none"))))) {
        dk_refuse(call, 400,
                  "container cannot be connected to multiple networks with one of the "
                  "networks in host, none or container mode");
    } else {
        dk_endpoint *endpoint = dk_endpoint_add(container, target, settings);
        if (running && !activate(endpoint, network)) {
            endpoint_remove(endpoint);
            dk_refuse(call, 500, "no available IPv4 addresses on network %s", target);
            return;
        }
        dk_container_touch(container, call, "connected");
        dk_send_empty(call, 200);
    }
}

static void disconnect_container(dk_container *container, rc_call *call, bool force)
{
    const char *target = rc_call_target(call);
    if (container->process && !force && !dk_network_find(container->engine, call, target))
        return;
    dk_endpoint *endpoint = dk_endpoint_named(container, name_for(container->engine, target));
    if (!endpoint) {
        dk_refuse(call, 500, "container %s is not connected to network %s", container->id, target);
    } else if (container->process && strcmp(endpoint->name, "host") == 0) {
        dk_refuse(call, 400,
                  "container cannot be disconnected from host network or connected to "
                  "host network");
    } else {
        endpoint_remove(endpoint);
        dk_container_touch(container, call, "disconnected");
        dk_send_empty(call, 200);
    }
}

static const dk_field request_fields[] = {{"Container", DK_STRING, NULL},
                                          {"EndpointConfig", DK_OBJECT, NULL},
                                          {"Force", DK_BOOL, NULL},
                                          {0}};

void dk_serve_connect(dk_engine *engine, rc_call *call)
{
    cJSON *body = dk_body(call, request_fields);
    cJSON *settings = dk_get(body, "EndpointConfig");
    dk_container *container = body && dk_fields_check(call, settings, settings_fields)
                                  ? dk_container_find(engine, call, dk_string(body, "Container"))
                                  : NULL;
    if (container)
        connect_container(container, call, settings);
    cJSON_Delete(body);
}

void dk_serve_disconnect(dk_engine *engine, rc_call *call)
{
    cJSON *body = dk_body(call, request_fields);
    dk_container *container =
        body ? dk_container_find(engine, call, dk_string(body, "Container")) : NULL;
    if (container)
        disconnect_container(container, call, dk_flag(body, "Force"));
    cJSON_Delete(body);
}
