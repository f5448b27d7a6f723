/* Networks, and containers' endpoints in them. Where a function takes a call, it may be NULL, and a
 * failure has refused it. */
#ifndef RC_DOCKER_NETWORK_H
#define RC_DOCKER_NETWORK_H

#include "docker/state.h"

/* Makes bridge, host and none. */
void dk_networks_init(dk_engine *engine);
void dk_networks_free(dk_engine *engine);
/* Takes over `config`, a checked body of a create. `id` may be empty. */
dk_network *dk_network_create(dk_engine *engine, cJSON *config, const char *id, uint64_t seq);
/* By id, name or the start of an id. */
dk_network *dk_network_find(const dk_engine *engine, rc_call *call, const char *reference);
/* `container` may be NULL. */
void dk_network_event(dk_engine *engine, const dk_network *network, const char *action,
                      const dk_container *container);

/* Gives a new container its endpoints, none of them active. `wishes` is its EndpointsConfig. */
bool dk_endpoints_plan(dk_container *container, rc_call *call, const cJSON *wishes);
/* Adds one, or replaces the settings of the one that is there. `settings` may be NULL. */
dk_endpoint *dk_endpoint_add(dk_container *container, const char *name, const cJSON *settings);
/* For a start. Gives 0, or the status of the failure, after which some may be active. */
int dk_endpoints_activate(dk_container *container, rc_error *error);
/* Does nothing to one that is not active. */
void dk_endpoint_deactivate(dk_endpoint *endpoint);
/* Takes a dk_endpoint, and tells nobody. */
void dk_endpoint_free(void *endpoint);
dk_endpoint *dk_endpoint_named(const dk_container *container, const char *name);

#define DK_ADDRESS_SIZE 32
/* Both are empty unless it is active and has an address. */
void dk_endpoint_addresses(char address[DK_ADDRESS_SIZE], char mac[DK_ADDRESS_SIZE],
                           const dk_endpoint *endpoint);
/* Writes the members that give its address. Takes NULL. */
void dk_endpoint_put_address(rc_buf *out, const dk_endpoint *endpoint);
void dk_endpoints_put(rc_buf *out, const dk_container *container, int api);

#endif
