/* The relay's place at the published TCP ports of the program's containers.
 *
 * The engine is left to choose every host port. For each, the relay listens on a front of its own,
 * which has the number that the program fixed, if it did, and is all that the program is shown. */
#pragma once

#include "relay/exchange.h"
#include "service/service.h"

typedef struct rl_front {
    int container_port;
    char address[INET6_ADDRSTRLEN];
    int number;
    int engine_port; /* 0 until the engine has published it */
    bool fixed;
    bool seen; /* in the latest description of the container */
    rc_port *listener;
} rl_front;

typedef struct rl_published {
    rl_relay *relay;
    char *id;
    cJSON *asked; /* the program's PortBindings; may be NULL */
    bool auto_remove;
    rc_vec fronts;
    uint64_t serial; /* of the request that gave the latest description */
    rl_query *query;
    uint64_t query_serial;
} rl_published;

/* ports.c. The relay's events must have been started. */
void rl_ports_init(rl_relay *relay, rc_host *host);
void rl_ports_free(rl_relay *relay);
/* The program has made a container. */
void rl_ports_enter(rl_relay *relay, const char *id, const cJSON *host_config);
/* Around a call that changes the object with this id. They end in rl_exchange_send, or a refusal,
 * and in rl_exchange_answer. */
void rl_ports_before(rl_exchange *exchange, const char *id);
void rl_ports_after(rl_exchange *exchange, const char *id);
void rl_ports_on_event(rl_relay *relay, const char *id);
/* Opens and closes fronts to suit the engine's description, which is NULL once it has gone. */
void rl_ports_update(rl_published *published, const cJSON *inspected, uint64_t serial);
/* As in rc_engine_ops. */
void rl_find_service(rc_engine *engine, rc_service_site *site);

/* bindings.c. The number of a TCP port such as "80/tcp", or 0. */
int rl_tcp_port(const char *key);
/* Whether a container with this HostConfig has ports at which the relay stands. */
bool rl_bindings_publish(const rl_relay *relay, const cJSON *host_config);
/* Whether the relay stands at a port with these bindings, as the program asked for them. */
bool rl_bindings_fronted(const cJSON *bindings);
/* The range of host ports that a binding fixes. False if it leaves the choice to the engine. */
bool rl_binding_range(int *first, int *last, const cJSON *binding);
/* Rewrites a create, so that the engine chooses the host ports that the program has fixed. */
void rl_bindings_move(rl_exchange *exchange, const cJSON *host_config);
/* Rewrites the reply to an inspect or a list, so that it shows the fronts. */
void rl_bindings_show(rl_exchange *exchange);
