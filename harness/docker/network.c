#include "docker/network.h"

#include <stdlib.h>
#include <string.h>

#include "docker/body.h"
#include "docker/events.h"
#include "docker/query.h"
#include "docker/reply.h"
#include "docker/routes.h"

/* 127.0.0.0/16 and 127.255.0.0/16 are left alone. */
#define SUBNETS 254

static dk_network *add(dk_engine *engine, cJSON *config, const char *id)
{
    dk_network *network = rc_alloc(sizeof *network);
    if (*id)
        memcpy(network->id, id, DK_ID_LENGTH);
    else
        dk_id_make(network->id, &engine->random);
    network->config = config;
    network->name = rc_strdup(dk_string(config, "Name"));
    network->driver = *dk_string(config, "Driver") ? dk_string(config, "Driver") : "bridge";
    network->created = dk_now();
    if (strcmp(network->driver, "host") != 0 && strcmp(network->driver, "null") != 0)
        network->subnet = 1 + (int)(engine->subnets++ % SUBNETS);
    rc_list_init(&network->endpoints);
    rc_list_append(&engine->networks, &network->link);
    dk_index_add(&engine->network_ids, network);
    dk_network *namesake = rc_map_put(&engine->network_names, network->name, network);
    if (namesake)
        namesake->name_repeats = network->name_repeats = true;
    return network;
}

void dk_networks_init(dk_engine *engine)
{
    static const char *const predefined[][2] = {
        {"bridge", "bridge"}, {"host", "host"}, {"none", "null"}};
    /* Engines that run side by side share the loopback addresses, so each starts somewhere else. */
    engine->subnets = (unsigned)(dk_random(&engine->random) % SUBNETS);
    engine->last_host = (unsigned)(dk_random(&engine->random) % DK_HOSTS);
    for (size_t i = 0; i < RC_COUNT(predefined); i++) {
        cJSON *config = cJSON_CreateObject();
        cJSON_AddStringToObject(config, "Name", predefined[i][0]);
        cJSON_AddStringToObject(config, "Driver", predefined[i][1]);
        add(engine, config, "");
    }
}

void dk_network_event(dk_engine *engine, const dk_network *network, const char *action,
                      const dk_container *container)
{
    rc_buf attributes = DK_TEXT;
    if (container)
        dk_put(&attributes, "'container':'%s',", container->id);
    dk_put(&attributes, "'name':%q,'type':%q", network->name, network->driver);
    dk_event(engine, "network", action, network->id, &attributes);
}

dk_network *dk_network_create(dk_engine *engine, cJSON *config, const char *id, uint64_t seq)
{
    dk_network *network = add(engine, config, id);
    network->resource =
        rc_ledger_made(engine->ledger, &(rc_birth){.kind = RC_RESOURCE_NETWORK,
                                                   .origin = engine->origin,
                                                   .id = network->id,
                                                   .name = network->name,
                                                   .labels = dk_get(config, "Labels"),
                                                   .seq = seq});
    dk_network_event(engine, network, "create", NULL);
    return network;
}

static void network_free(dk_engine *engine, dk_network *network)
{
    rc_list_remove(&network->link);
    dk_index_remove(&engine->network_ids, network);
    rc_map_remove(&engine->network_names, network->name);
    for (rc_link *link = engine->networks.next; network->name_repeats && link != &engine->networks;
         link = link->next) {
        dk_network *other = RC_OWNER(link, dk_network, link);
        if (strcmp(other->name, network->name) == 0)
            other->name_repeats = rc_map_put(&engine->network_names, other->name, other) != NULL;
    }
    cJSON_Delete(network->config);
    free(network->name);
    free(network);
}

void dk_networks_free(dk_engine *engine)
{
    for (rc_link *link; (link = rc_list_shift(&engine->networks));)
        network_free(engine, RC_OWNER(link, dk_network, link));
    rc_map_free(&engine->network_names, NULL);
}

static void network_remove(dk_engine *engine, dk_network *network, uint64_t seq)
{
    rc_ledger_gone(engine->ledger, network->resource, seq);
    dk_network_event(engine, network, "destroy", NULL);
    network_free(engine, network);
}

dk_network *dk_network_find(const dk_engine *engine, rc_call *call, const char *reference)
{
    bool ambiguous;
    dk_network *network = dk_index_find(&engine->network_ids, reference, &ambiguous);
    dk_network *by_name = rc_map_get(&engine->network_names, reference);
    if (by_name && !(network && strlen(reference) == DK_ID_LENGTH)) {
        ambiguous = by_name->name_repeats;
        network = ambiguous ? NULL : by_name;
    }
    if (!network)
        dk_refuse(call, ambiguous ? 400 : 404, "network %s %s", reference,
                  ambiguous ? "is ambiguous" : "not found");
    return network;
}

static bool check_create(const dk_engine *engine, rc_call *call, const cJSON *body)
{
    const char *name = dk_string(body, "Name");
    const char *driver = dk_string(body, "Driver");
    if (dk_network_predefined(name))
        return dk_refuse(call, 403, "%s is a pre-defined network and cannot be created", name);
    if (!name[strspn(name, " \t\n")])
        return dk_refuse(call, 400, "invalid name: %s", name);
    if (rc_map_get(&engine->network_names, name) &&
        (engine->api_max >= 44 || dk_flag(body, "CheckDuplicate")))
        return dk_refuse(call, 409, "network with name %s already exists", name);
    if (!strcmp(driver, "host") || !strcmp(driver, "null"))
        return dk_refuse(call, 403, "only one instance of \"%s\" network is allowed", driver);
    if (!strcmp(driver, "overlay"))
        return dk_refuse(call, engine->api_max < 42 ? 500 : 503,
                         "This node is not a swarm manager.");
    return !*driver || !strcmp(driver, "bridge") || !strcmp(driver, "macvlan") ||
           !strcmp(driver, "ipvlan") || dk_refuse(call, 404, "plugin \"%s\" not found", driver);
}

void dk_serve_network_create(dk_engine *engine, rc_call *call)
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
    if (!body || !check_create(engine, call, body)) {
        cJSON_Delete(body);
        return;
    }
    rc_buf out = DK_TEXT;
    dk_put(&out, "{'Id':'%s','Warning':''}",
           dk_network_create(engine, body, "", rc_call_seq(call))->id);
    dk_send(call, 201, &out);
}

static void put_members(rc_buf *out, const dk_network *network)
{
    for (rc_link *link = network->endpoints.next; link != &network->endpoints; link = link->next) {
        const dk_endpoint *endpoint = RC_OWNER(link, dk_endpoint, link);
        char address[DK_ADDRESS_SIZE];
        char mac[DK_ADDRESS_SIZE];
        dk_endpoint_addresses(address, mac, endpoint);
        dk_put(out,
               "%,'%s':{'Name':%q,'EndpointID':'%s','MacAddress':'%s','IPv4Address':'%s%s',"
               "'IPv6Address':''}",
               endpoint->container->id, endpoint->container->name, endpoint->id, mac, address,
               *address ? "/16" : "");
    }
}

static void put_network(rc_buf *out, const dk_network *network, bool with_members)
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
    else
        dk_put(out, network->subnet ? "[{'Subnet':'127.%d.0.0/16','Gateway':'127.%d.0.1'}]" : "[]",
               network->subnet, network->subnet);
    dk_put(out,
           "},'Internal':%b,'Attachable':%b,'Ingress':false,'ConfigFrom':{'Network':''},"
           "'ConfigOnly':%b,'Containers':{",
           dk_flag(config, "Internal"), dk_flag(config, "Attachable"),
           dk_flag(config, "ConfigOnly"));
    if (with_members)
        put_members(out, network);
    dk_put(out, "},'Options':%o,'Labels':%o}", dk_get(config, "Options"), dk_get(config, "Labels"));
}

void dk_serve_network_inspect(dk_engine *engine, rc_call *call)
{
    const dk_network *network = dk_network_find(engine, call, rc_call_target(call));
    if (!network)
        return;
    rc_buf out = DK_TEXT;
    put_network(&out, network, true);
    dk_send(call, 200, &out);
}

static bool is_unused(const dk_network *network)
{
    return network->resource && rc_list_empty(&network->endpoints);
}

void dk_serve_network_list(dk_engine *engine, rc_call *call)
{
    dk_filters filters;
    int dangling;
    if (!dk_query_filters(&filters, engine, call, " dangling driver id label name scope type ",
                          "dangling", &dangling))
        return;
    rc_buf out = DK_TEXT;
    dk_put(&out, "[");
    for (rc_link *link = engine->networks.next; link != &engine->networks; link = link->next) {
        const dk_network *network = RC_OWNER(link, dk_network, link);
        if (dangling != !is_unused(network) &&
            dk_filters_exact(&filters, "driver", network->driver) &&
            dk_filters_search(&filters, "id", network->id) &&
            dk_filters_search(&filters, "name", network->name) &&
            dk_filters_labels(&filters, "label", dk_get(network->config, "Labels")) &&
            dk_filters_exact(&filters, "scope", "local") &&
            dk_filters_exact(&filters, "type", network->resource ? "custom" : "builtin"))
            put_network(&out, network, false);
    }
    dk_put(&out, "]");
    dk_filters_free(&filters);
    dk_send(call, 200, &out);
}

void dk_serve_network_delete(dk_engine *engine, rc_call *call)
{
    dk_network *network = dk_network_find(engine, call, rc_call_target(call));
    if (!network)
        return;
    if (!network->resource) {
        dk_refuse(call, 403, "%s is a pre-defined network and cannot be removed", network->name);
    } else if (!is_unused(network)) {
        dk_refuse(call, 403, "error while removing network: network %s id %s has active endpoints",
                  network->name, network->id);
    } else {
        network_remove(engine, network, rc_call_seq(call));
        dk_send_empty(call, 204);
    }
}

void dk_serve_network_prune(dk_engine *engine, rc_call *call)
{
    dk_prune prune;
    if (!dk_query_prune(&prune, engine, call, " label label! until "))
        return;
    rc_buf names = DK_TEXT;
    for (rc_link *link = engine->networks.next, *next; link != &engine->networks; link = next) {
        next = link->next;
        dk_network *network = RC_OWNER(link, dk_network, link);
        if (is_unused(network) && !dk_flag(network->config, "ConfigOnly") &&
            dk_prune_takes(&prune, dk_get(network->config, "Labels"), network->created)) {
            dk_put(&names, "%,%q", network->name);
            network_remove(engine, network, rc_call_seq(call));
        }
    }
    dk_filters_free(&prune.filters);
    dk_send_pruned(engine, call, "network", "NetworksDeleted", &names);
}
