#include "docker/network/network.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 127.0.0.0/16 and 127.255.0.0/16 are left alone. */
#define SUBNETS 254

static dk_network *add(dk_networks *networks, cJSON *config, const char *id)
{
    dk_network *network = rc_alloc(sizeof *network);
    if (*id)
        memcpy(network->id, id, RC_ID_LENGTH);
    else
        dk_id_make(network->id, &networks->core->random);
    network->config = config;
    network->name = rc_strdup(dk_string(config, "Name"));
    network->driver = *dk_string(config, "Driver") ? dk_string(config, "Driver") : "bridge";
    network->created = dk_clock_now(&networks->core->clock);
    if (strcmp(network->driver, "host") != 0 && strcmp(network->driver, "null") != 0)
        network->subnet = 1 + (int)(networks->subnets++ % SUBNETS);
    rc_list_init(&network->endpoints);
    rc_list_append(&networks->list, &network->link);
    rc_index_add(&networks->ids, network);
    dk_network *same_name = rc_map_put(&networks->names, network->name, network);
    if (same_name)
        same_name->name_repeats = network->name_repeats = true;
    return network;
}

void dk_networks_init(dk_networks *networks, dk_core *core)
{
    static const char *const predefined[][2] = {
        {"bridge", "bridge"}, {"host", "host"}, {"none", "null"}};
    networks->core = core;
    rc_list_init(&networks->list);
    rc_list_init(&networks->members);
    /* Engines that run side by side share the loopback addresses, so each starts somewhere else. */
    networks->subnets = (unsigned)(dk_random(&networks->core->random) % SUBNETS);
    networks->last_host = (unsigned)(dk_random(&networks->core->random) % DK_HOSTS);
    for (size_t i = 0; i < RC_COUNT(predefined); i++) {
        cJSON *config = cJSON_CreateObject();
        cJSON_AddStringToObject(config, "Name", predefined[i][0]);
        cJSON_AddStringToObject(config, "Driver", predefined[i][1]);
        add(networks, config, "");
    }
}

void dk_network_event(dk_networks *networks, const dk_network *network, const char *action,
                      const char *container)
{
    if (container)
        dk_event(networks->core, "network", action, network->id,
                 "'container':'%s','name':%q,'type':%q", container, network->name, network->driver);
    else
        dk_event(networks->core, "network", action, network->id, "'name':%q,'type':%q",
                 network->name, network->driver);
}

bool dk_address_take(dk_networks *networks, dk_endpoint *endpoint, int subnet)
{
    for (unsigned tried = 0; tried < DK_HOSTS; tried++) {
        const unsigned host = (networks->last_host + 1) % DK_HOSTS;
        const uint8_t high = (uint8_t)(host / 256);
        const uint8_t low = (uint8_t)(host % 256);
        const uint8_t bit = (uint8_t)(1U << host % 8);
        networks->last_host = host;
        if (low < 2 || low == 255 || (networks->hosts_used[host / 8] & bit))
            continue;
        networks->hosts_used[host / 8] |= bit;
        endpoint->host = host;
        snprintf(endpoint->address, sizeof endpoint->address, "127.%d.%d.%d", (uint8_t)subnet, high,
                 low);
        snprintf(endpoint->mac, sizeof endpoint->mac, "02:42:7f:%02x:%02x:%02x", (uint8_t)subnet,
                 high, low);
        return true;
    }
    return false;
}

void dk_address_drop(dk_networks *networks, dk_endpoint *endpoint)
{
    RC_EACH (i, rc_port *, listener, &endpoint->listeners)
        networks->core->host->unlisten(networks->core->host, listener);
    rc_vec_free(&endpoint->listeners, NULL);
    networks->hosts_used[endpoint->host / 8] &= (uint8_t)(~(1U << endpoint->host % 8));
    endpoint->host = 0;
    endpoint->address[0] = endpoint->mac[0] = '\0';
}

void dk_endpoint_deactivate(dk_networks *networks, dk_endpoint *endpoint)
{
    dk_network *network = endpoint->network;
    if (!network)
        return;
    dk_address_drop(networks, endpoint);
    rc_list_remove(&endpoint->link);
    endpoint->network = NULL;
    if (network->resource)
        rc_ledger_uses(networks->core->ledger, *endpoint->user, network->resource, false);
    dk_network_event(networks, network, "disconnect", endpoint->container_id);
}

dk_network *dk_network_create(dk_networks *networks, cJSON *config, const char *id, uint64_t seq)
{
    dk_network *network = add(networks, config, id);
    network->resource =
        rc_ledger_made(networks->core->ledger, &(rc_birth){.kind = RC_RESOURCE_NETWORK,
                                                           .origin = networks->core->origin,
                                                           .id = network->id,
                                                           .name = network->name,
                                                           .labels = dk_get(config, "Labels"),
                                                           .seq = seq});
    dk_network_event(networks, network, "create", NULL);
    return network;
}

static void network_free(dk_networks *networks, dk_network *network)
{
    rc_list_remove(&network->link);
    rc_index_remove(&networks->ids, network);
    rc_map_remove(&networks->names, network->name);
    RC_LIST_EACH (dk_network, other, &networks->list, link) {
        if (!network->name_repeats)
            break;
        if (strcmp(other->name, network->name) == 0)
            other->name_repeats = rc_map_put(&networks->names, other->name, other) != NULL;
    }
    cJSON_Delete(network->config);
    free(network->name);
    free(network);
}

void dk_networks_free(dk_networks *networks)
{
    for (rc_link *link; (link = rc_list_shift(&networks->list));)
        network_free(networks, RC_OWNER(link, dk_network, link));
    rc_map_free(&networks->names, NULL);
}

void dk_network_remove(dk_networks *networks, dk_network *network, uint64_t seq)
{
    assert(rc_list_empty(&network->endpoints));
    rc_ledger_gone(networks->core->ledger, network->resource, seq);
    dk_network_event(networks, network, "destroy", NULL);
    network_free(networks, network);
}

/* Where host and none are only modes of a container, no call finds or lists them. */
static bool is_shown(const dk_networks *networks, const dk_network *network)
{
    return network->subnet || !dk_behaves(networks->core, NULL, DK_ONE_PREDEFINED_NETWORK);
}

dk_network *dk_network_find(const dk_networks *networks, rc_call *call, const char *reference)
{
    if (strcmp(reference, DK_PODMAN_BRIDGE) == 0 && !rc_map_get(&networks->names, reference) &&
        dk_behaves(networks->core, call, DK_ONE_PREDEFINED_NETWORK))
        reference = "bridge";
    bool ambiguous;
    dk_network *network = rc_index_find(&networks->ids, reference, &ambiguous);
    dk_network *by_name = rc_map_get(&networks->names, reference);
    if (by_name && !(network && strlen(reference) == RC_ID_LENGTH)) {
        ambiguous = by_name->name_repeats;
        network = ambiguous ? NULL : by_name;
    }
    if (network && call && !is_shown(networks, network))
        network = NULL;
    if (!network)
        dk_refuse(call, ambiguous ? 400 : 404, "network %s %s", reference,
                  ambiguous ? "is ambiguous" : "not found");
    return network;
}

static bool check_create(const dk_networks *networks, rc_call *call, const cJSON *body)
{
    const char *name = dk_string(body, "Name");
    const char *driver = dk_string(body, "Driver");
    if (rc_network_predefined(name))
        return dk_refuse(call, 403, "%s is a pre-defined network and cannot be created", name);
    if (!name[strspn(name, " \t\n")])
        return dk_refuse(call, 400, "invalid name: %s", name);
    if (rc_map_get(&networks->names, name) &&
        (dk_behaves(networks->core, call, DK_NETWORK_NAMES_UNIQUE) ||
         dk_flag(body, "CheckDuplicate")))
        return dk_refuse(call, 409, "network with name %s already exists", name);
    if (!strcmp(driver, "host") || !strcmp(driver, "null"))
        return dk_refuse(call, 403, "only one instance of \"%s\" network is allowed", driver);
    if (!*driver || !strcmp(driver, "bridge") || !strcmp(driver, "macvlan") ||
        !strcmp(driver, "ipvlan"))
        return true;
    dk_note_lack(call, "the network driver %s", driver);
    if (!strcmp(driver, "overlay"))
        return dk_refuse(call, dk_behaves(networks->core, call, DK_NO_SWARM_IS_403) ? 403 : 500,
                         "This node is not a swarm manager.");
    return dk_refuse(call, 404, "plugin \"%s\" not found", driver);
}

void dk_serve_network_create(dk_networks *networks, rc_call *call)
{
    static const dk_field fields[] = {{"Name", DK_STRING, NULL},
                                      {"Driver", DK_STRING, NULL},
                                      {"Internal", DK_BOOL, NULL},
                                      {"Attachable", DK_BOOL, NULL},
                                      {"EnableIPv6", DK_BOOL, NULL},
                                      {"IPAM", DK_OBJECT, NULL},
                                      {"Options", DK_LABELS, NULL},
                                      {"Labels", DK_LABELS, NULL},
                                      {"CheckDuplicate", DK_BOOL, NULL},
                                      {"ConfigOnly", DK_BOOL, NULL},
                                      {0}};
    cJSON *body = dk_body(call, fields);
    if (!body || !check_create(networks, call, body)) {
        cJSON_Delete(body);
        return;
    }
    const dk_network *network = dk_network_create(networks, body, "", rc_call_seq(call));
    dk_reply(call, 201, "{'Id':'%s','Warning':''}", network->id);
}

static void put_members(rc_buf *out, const dk_network *network)
{
    RC_LIST_EACH (const dk_endpoint, endpoint, &network->endpoints, link) {
        dk_put(out,
               "%,'%s':{'Name':%q,'EndpointID':'%s','MacAddress':'%s','IPv4Address':'%s%s',"
               "'IPv6Address':''}",
               endpoint->container_id, *endpoint->container_name, endpoint->id, endpoint->mac,
               endpoint->address, endpoint->host ? "/16" : "");
    }
}

static void put_network(rc_buf *out, const dk_core *core, const dk_network *network,
                        bool with_members)
{
    const cJSON *config = network->config;
    const cJSON *ranges = dk_get(dk_get(config, "IPAM"), "Config");
    dk_put(out,
           "%,{'Name':%q,'Id':'%s','Created':%t,'Scope':'local','Driver':%q,'EnableIPv4':true,"
           "'EnableIPv6':%b,'IPAM':{'Driver':'default','Options':%j,'Config':",
           network->name, network->id, network->created, network->driver,
           dk_flag(config, "EnableIPv6"), dk_get(dk_get(config, "IPAM"), "Options"));
    if (cJSON_GetArraySize(ranges) > 0)
        dk_put(out, "%j", ranges);
    else if (network->subnet)
        dk_put(out, "[{'Subnet':'127.%d.0.0/16','Gateway':'127.%d.0.1'}]", network->subnet,
               network->subnet);
    else
        dk_put(out, dk_behaves(core, NULL, DK_NO_RANGES_IS_NULL) ? "null" : "[]");
    dk_put(out,
           "},'Internal':%b,'Attachable':%b,'Ingress':false,'ConfigFrom':{'Network':''},"
           "'ConfigOnly':%b,'Containers':{",
           dk_flag(config, "Internal"), dk_flag(config, "Attachable"),
           dk_flag(config, "ConfigOnly"));
    if (with_members)
        put_members(out, network);
    dk_put(out, "},'Options':%o,'Labels':%o}", dk_get(config, "Options"), dk_get(config, "Labels"));
}

void dk_serve_network_inspect(dk_networks *networks, rc_call *call)
{
    const dk_network *network = dk_network_find(networks, call, rc_call_target(call));
    if (!network)
        return;
    rc_buf out = DK_TEXT;
    put_network(&out, networks->core, network, true);
    dk_send(call, 200, &out);
}

bool dk_network_is_unused(const dk_networks *networks, const dk_network *network)
{
    if (dk_behaves(networks->core, NULL, DK_ANY_MEMBER_HOLDS_NETWORK)) {
        RC_LIST_EACH (const dk_endpoint, member, &networks->members, among_members) {
            if (strcmp(member->name, network->name) == 0)
                return false;
        }
    }
    return network->resource && rc_list_empty(&network->endpoints);
}

void dk_serve_network_list(dk_networks *networks, rc_call *call)
{
    dk_filters filters;
    const char *known = dk_behaves(networks->core, call, DK_PODMAN_FILTERS)
                            ? " dangling driver id label name "
                            : " dangling driver id label name scope type ";
    if (!dk_filters_read(&filters, networks->core, call, known, "dangling"))
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    RC_LIST_EACH (const dk_network, network, &networks->list, link) {
        if (is_shown(networks, network) &&
            dk_flag_fits(&filters, dk_network_is_unused(networks, network)) &&
            dk_filters_exact(&filters, "driver", network->driver) &&
            dk_filters_search(&filters, "id", network->id) &&
            dk_filters_search(&filters, "name", network->name) &&
            dk_filters_labels(&filters, "label", dk_get(network->config, "Labels")) &&
            dk_filters_exact(&filters, "scope", "local") &&
            dk_filters_exact(&filters, "type", network->resource ? "custom" : "builtin"))
            put_network(&out, networks->core, network, false);
    }
    dk_put(&out, "]");
    dk_send_filtered(call, &filters, &out);
}

void dk_serve_network_delete(dk_networks *networks, rc_call *call)
{
    dk_network *network = dk_network_find(networks, call, rc_call_target(call));
    if (!network)
        return;
    const bool unchecked = strcmp(rc_call_target(call), network->name) != 0 &&
                           dk_behaves(networks->core, call, DK_ID_DELETES_USED_NETWORK);
    if (!network->resource) {
        dk_refuse(call, 403, "%s is a pre-defined network and cannot be removed", network->name);
    } else if (!unchecked && !dk_network_is_unused(networks, network)) {
        dk_refuse(call, 403, "error while removing network: network %s id %s has active endpoints",
                  network->name, network->id);
    } else {
        RC_LIST_EACH_SAFE (dk_endpoint, endpoint, next, &network->endpoints, link) {
            rc_ledger_touched(networks->core->ledger, *endpoint->user, rc_call_seq(call),
                              "disconnected");
            dk_endpoint_deactivate(networks, endpoint);
        }
        dk_network_remove(networks, network, rc_call_seq(call));
        dk_send_empty(call, 204);
    }
}

void dk_serve_network_prune(dk_networks *networks, rc_call *call)
{
    dk_filters prune;
    if (!dk_prune_read(&prune, networks->core, call, " label label! until "))
        return;
    rc_buf names = DK_TEXT;
    RC_LIST_EACH_SAFE (dk_network, network, next, &networks->list, link) {
        if (dk_network_is_unused(networks, network) && !dk_flag(network->config, "ConfigOnly") &&
            dk_prune_takes(&prune, dk_get(network->config, "Labels"), network->created)) {
            dk_put(&names, "%,%q", network->name);
            dk_network_remove(networks, network, rc_call_seq(call));
        }
    }
    dk_filters_free(&prune);
    dk_send_pruned(networks->core, call, "network", "NetworksDeleted", &names);
}
