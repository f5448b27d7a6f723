/* A container's endpoints, and the calls that connect and disconnect it. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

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
    RC_EACH (i, dk_endpoint *, endpoint, &container->endpoints) {
        if (strcmp(endpoint->name, name) == 0)
            return endpoint;
    }
    return NULL;
}

/* An endpoint goes by its network's name, if there is such a network yet. */
static const char *name_for(const dk_container *container, const char *reference)
{
    const dk_network *network = dk_network_find(container->store->networks, NULL, reference);
    if (network)
        return network->name;
    return strcmp(reference, "default") == 0 ? "bridge" : reference;
}

dk_endpoint *dk_endpoint_add(dk_container *container, const char *name, const cJSON *settings)
{
    const dk_network *network = dk_network_find(container->store->networks, NULL, name);
    dk_endpoint *endpoint = dk_endpoint_named(container, name_for(container, name));
    if (!endpoint) {
        endpoint = rc_alloc(sizeof *endpoint);
        endpoint->container_id = container->id;
        endpoint->container_name = &container->name;
        endpoint->user = &container->resource;
        rc_list_append(&container->store->networks->members, &endpoint->among_members);
        endpoint->name = rc_strdup(name_for(container, name));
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

bool dk_endpoints_plan(dk_container *container, rc_call *call, const cJSON *config)
{
    const char *mode = mode_of(container);
    if (config && !cJSON_IsObject(config))
        return dk_refuse(call, 400, "invalid JSON: EndpointsConfig has the wrong type");
    if (cJSON_GetArraySize(config) > 1 &&
        !dk_behaves(container->core, call, DK_CREATE_JOINS_SEVERAL))
        return dk_refuse(call, 400, "Container cannot be created with multiple network endpoints");
    cJSON *settings;
    cJSON_ArrayForEach (settings, config) {
        if (!dk_fields_check(call, settings, settings_fields))
            return false;
        dk_endpoint_add(container, settings->string, settings);
    }
    if (container->endpoints.count == 0 && !rc_starts_with(mode, SHARED) &&
        !dk_flag(container->config, "NetworkDisabled"))
        dk_endpoint_add(container, mode, NULL);
    RC_EACH (i, const dk_endpoint *, endpoint, &container->endpoints) {
        if (dk_behaves(container->core, call, DK_NETWORKS_MUST_EXIST) &&
            !dk_network_find(container->store->networks, NULL, endpoint->name))
            return dk_refuse(call, 500, "network %s not found", endpoint->name);
    }
    return true;
}

static bool activate(dk_container *container, dk_endpoint *self, dk_network *network)
{
    dk_networks *networks = container->store->networks;
    dk_core *core = container->core;
    assert(!self->network);
    for (int tries = 1; network->subnet; tries++) {
        if (!dk_address_take(networks, self, network->subnet))
            return false;
        if (dk_ports_listen_at(container, self, network))
            break;
        if (tries == ADDRESS_TRIES) {
            rc_ledger_note(core->ledger, (rc_note){RC_NOTE_PORT_TAKEN, .subject = container->name,
                                                   .detail = self->address});
            break;
        }
        dk_address_drop(networks, self);
    }
    self->network = network;
    memcpy(self->network_id, network->id, sizeof network->id);
    dk_id_make(self->id, &core->random);
    rc_list_append(&network->endpoints, &self->link);
    if (network->resource)
        rc_ledger_uses(core->ledger, container->resource, network->resource, true);
    dk_network_event(networks, network, "connect", container->id);
    return true;
}

static int check_shared(const dk_container *container, const char *reference, rc_error *error)
{
    const dk_container *other = dk_container_find(container->store, NULL, reference);
    if (other && other->process)
        return 0;
    rc_fail(error, "%s: %s",
            other ? "cannot join network of a non running container" : "No such container",
            reference);
    if (other)
        return 409;
    return dk_behaves(container->core, NULL, DK_ABSENT_OWNER_IS_500) ? 500 : 404;
}

int dk_endpoints_activate(dk_container *container, rc_error *error)
{
    if (rc_starts_with(mode_of(container), SHARED))
        return check_shared(container, mode_of(container) + strlen(SHARED), error);
    const bool by_name = dk_behaves(container->core, NULL, DK_NETWORKS_MUST_EXIST);
    RC_EACH (i, dk_endpoint *, endpoint, &container->endpoints) {
        /* A network that it has been in is not replaced by a newer one of the same name. */
        const char *reference =
            *endpoint->network_id && !by_name ? endpoint->network_id : endpoint->name;
        dk_network *network = dk_network_find(container->store->networks, NULL, reference);
        if (!network) {
            rc_fail(error, "network %s not found", reference);
            return by_name ? 500 : 404;
        }
        if (!activate(container, endpoint, network)) {
            rc_fail(error, "no available IPv4 addresses on network %s", network->name);
            return 500;
        }
    }
    return 0;
}

void dk_endpoint_free(dk_container *container, dk_endpoint *self)
{
    dk_address_drop(container->store->networks, self);
    rc_list_remove(&self->link);
    rc_list_remove(&self->among_members);
    cJSON_Delete(self->settings);
    free(self->name);
    free(self);
}

void dk_endpoint_put_address(rc_buf *out, const dk_endpoint *endpoint)
{
    static const dk_endpoint inactive;
    if (!endpoint || !endpoint->network)
        endpoint = &inactive;
    if (endpoint->host)
        dk_put(out, "'Gateway':'127.%d.0.1'", endpoint->network->subnet);
    else
        dk_put(out, "'Gateway':''");
    dk_put(out,
           ",'EndpointID':'%s','IPAddress':'%s','IPPrefixLen':%d,'IPv6Gateway':'',"
           "'GlobalIPv6Address':'','GlobalIPv6PrefixLen':0,'MacAddress':'%s'",
           endpoint->id, endpoint->address, endpoint->host ? 16 : 0, endpoint->mac);
}

const char *dk_endpoint_shown_name(const dk_container *container, const dk_endpoint *endpoint)
{
    const bool renamed = strcmp(endpoint->name, "bridge") == 0 &&
                         dk_behaves(container->core, NULL, DK_ONE_PREDEFINED_NETWORK);
    return renamed ? DK_PODMAN_BRIDGE : endpoint->name;
}

void dk_endpoints_put(rc_buf *out, const dk_container *container, const rc_call *call)
{
    const bool with_names = dk_behaves(container->core, call, DK_ENDPOINT_HAS_DNS_NAMES);
    dk_put(out, "{");
    RC_EACH (i, const dk_endpoint *, endpoint, &container->endpoints) {
        const cJSON *settings = endpoint->settings;
        dk_put(out,
               "%,%q:{'IPAMConfig':%j,'Links':%j,'Aliases':%j,'DriverOpts':%j,'NetworkID':'%s',",
               dk_endpoint_shown_name(container, endpoint), dk_get(settings, "IPAMConfig"),
               dk_get(settings, "Links"), dk_get(settings, "Aliases"),
               dk_get(settings, "DriverOpts"), endpoint->network_id);
        if (with_names && endpoint->network && endpoint->network->resource)
            dk_put(out, "'DNSNames':[%q],", container->name);
        else if (with_names)
            dk_put(out, "'DNSNames':null,");
        dk_endpoint_put_address(out, endpoint);
        dk_put(out, "}");
    }
    dk_put(out, "}");
}

static void endpoint_remove(dk_container *container, dk_endpoint *self)
{
    dk_endpoint_deactivate(container->store->networks, self);
    rc_vec_remove(&container->endpoints, self);
    dk_endpoint_free(container, self);
}

/* The modes host, none and container go with no other network. */
static bool may_join(const dk_container *container, const char *name)
{
    if (rc_starts_with(mode_of(container), SHARED))
        return false;
    if (container->endpoints.count == (dk_endpoint_named(container, name) ? 1 : 0))
        return true;
    return strcmp(name, "host") != 0 && strcmp(name, "none") != 0 &&
           !dk_endpoint_named(container, "host") && !dk_endpoint_named(container, "none");
}

static void connect_container(dk_container *container, rc_call *call, const cJSON *settings)
{
    const char *target = rc_call_target(call);
    /* A container that is not running only takes a note, even of a network that does not exist. */
    const bool running = container->process != NULL;
    const bool needed = running || dk_behaves(container->core, call, DK_NETWORKS_MUST_EXIST);
    dk_network *network = dk_network_find(container->store->networks, needed ? call : NULL, target);
    if (!network && needed)
        return;
    const dk_endpoint *present = network ? dk_endpoint_named(container, network->name) : NULL;

    if (container->state == DK_DEAD) {
        dk_refuse(call, 500,
                  "Container %s is marked for removal and cannot be connected or "
                  "disconnected to the network",
                  container->id);
    } else if (present && present->network) {
        dk_refuse(call, 403, "endpoint with name %s already exists in network %s", container->name,
                  network->name);
    } else if (network && !may_join(container, network->name)) {
        dk_refuse(call, 400,
                  "container cannot be connected to multiple networks with one of the "
                  "networks in host, none or container mode");
    } else {
        dk_endpoint *endpoint = dk_endpoint_add(container, target, settings);
        if (running && !activate(container, endpoint, network)) {
            endpoint_remove(container, endpoint);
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
    const bool needed =
        (container->process && !force) || dk_behaves(container->core, call, DK_NETWORKS_MUST_EXIST);
    if (needed && !dk_network_find(container->store->networks, call, target))
        return;
    dk_endpoint *endpoint = dk_endpoint_named(container, name_for(container, target));
    if (!endpoint) {
        dk_refuse(call, 500, "container %s is not connected to network %s", container->id, target);
    } else if (container->process && strcmp(endpoint->name, "host") == 0) {
        dk_refuse(call, 400,
                  "container cannot be disconnected from host network or connected to "
                  "host network");
    } else {
        endpoint_remove(container, endpoint);
        dk_container_touch(container, call, "disconnected");
        dk_send_empty(call, 200);
    }
}

static const dk_field request_fields[] = {{"Container", DK_STRING, NULL},
                                          {"EndpointConfig", DK_OBJECT, NULL},
                                          {"Force", DK_BOOL, NULL},
                                          {0}};

void dk_serve_connect(dk_containers *containers, rc_call *call)
{
    cJSON *body = dk_body(call, request_fields);
    cJSON *settings = dk_get(body, "EndpointConfig");
    dk_container *container = NULL;
    if (body && dk_fields_check(call, settings, settings_fields))
        container = dk_container_find(containers, call, dk_string(body, "Container"));
    if (container)
        connect_container(container, call, settings);
    cJSON_Delete(body);
}

void dk_serve_disconnect(dk_containers *containers, rc_call *call)
{
    cJSON *body = dk_body(call, request_fields);
    dk_container *container =
        body ? dk_container_find(containers, call, dk_string(body, "Container")) : NULL;
    if (container)
        disconnect_container(container, call, dk_flag(body, "Force"));
    cJSON_Delete(body);
}
