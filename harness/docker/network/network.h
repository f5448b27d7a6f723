/* Networks, and containers' endpoints in them. Where a function takes a call, it may be NULL, and a
 * failure has refused it. */
#pragma once

#include "docker/common/events.h"

#define DK_HOSTS 65536
#define DK_PODMAN_BRIDGE "podman"

typedef struct dk_networks {
    dk_core *core;
    rc_link list; /* oldest first */
    rc_index ids;
    rc_map names;    /* an old engine lets names repeat: this has one of them */
    rc_link members; /* every container's endpoints, active or not */
    unsigned subnets;
    unsigned last_host;
    uint8_t hosts_used[DK_HOSTS / 8]; /* the low half of an address is unique over all networks */
} dk_networks;

typedef struct dk_network {
    dk_id id;
    rc_link link;
    rc_resource *resource; /* NULL for a predefined one */
    char *name;
    bool name_repeats; /* then the name finds neither network */
    const char *driver;
    cJSON *config;
    int64_t created;
    int subnet; /* 127.subnet.0.0/16, or 0 if it gives no addresses */
    rc_link endpoints;
} dk_network;

/* A container's place in a network. It is active only while the container runs. */
typedef struct dk_endpoint {
    const char *container_id;
    char *const *container_name; /* where the container keeps it, since it can be renamed */
    rc_resource *const *user;    /* likewise, since a new container has none yet */
    rc_link among_members;
    char *name;
    dk_id network_id; /* empty until it has first been active */
    cJSON *settings;
    dk_network *network; /* the rest is set while it is active */
    rc_link link;
    dk_id id;
    unsigned host; /* 0, with both texts empty, if it has no address */
    char address[sizeof "127.255.255.255"];
    char mac[sizeof "02:42:7f:ff:ff:ff"];
    rc_vec listeners; /* rc_port */
} dk_endpoint;

#define DK_NETWORK_ROUTES(X)                                                                       \
    X(NETWORK_LIST, networks, dk_serve_network_list)                                               \
    X(NETWORK_CREATE, networks, dk_serve_network_create)                                           \
    X(NETWORK_PRUNE, networks, dk_serve_network_prune)                                             \
    X(NETWORK_INSPECT, networks, dk_serve_network_inspect)                                         \
    X(NETWORK_DELETE, networks, dk_serve_network_delete)
DK_NETWORK_ROUTES(DK_DECLARE_ROUTE)

/* Makes bridge, host and none. */
void dk_networks_init(dk_networks *networks, dk_core *core);
void dk_networks_free(dk_networks *networks);
/* Takes over `config`, a checked body of a create. `id` may be empty. */
dk_network *dk_network_create(dk_networks *networks, cJSON *config, const char *id, uint64_t seq);
/* By id, name or the start of an id. */
dk_network *dk_network_find(const dk_networks *networks, rc_call *call, const char *reference);
/* Whether it could be removed: it is not predefined, and no container holds it. */
bool dk_network_is_unused(const dk_networks *networks, const dk_network *network);
/* No endpoint may be active in it. `seq` is as for rc_ledger_gone. */
void dk_network_remove(dk_networks *networks, dk_network *network, uint64_t seq);
/* `container` is an id, or NULL. */
void dk_network_event(dk_networks *networks, const dk_network *network, const char *action,
                      const char *container);

/* Does nothing to one that is not active. */
void dk_endpoint_deactivate(dk_networks *networks, dk_endpoint *endpoint);
/* Gives an endpoint an address. False if all are taken. */
bool dk_address_take(dk_networks *networks, dk_endpoint *endpoint, int subnet);
/* Closes its listeners and takes its address back, if it has one. */
void dk_address_drop(dk_networks *networks, dk_endpoint *endpoint);
