/* A running container's ports: those that are published, and those at its own addresses. */
#ifndef RC_DOCKER_PORTS_H
#define RC_DOCKER_PORTS_H

#include "docker/state.h"

/* Publishes its ports. Its endpoints must be active. After a failure it must still be closed. */
bool dk_ports_open(dk_container *container, rc_error *error);
void dk_ports_close(dk_container *container);
/* Listens at an endpoint's address. False if some other process has a port there. */
bool dk_ports_listen_at(dk_endpoint *endpoint, const char *address);

/* As an inspect shows them, and as a list does. */
void dk_ports_put_map(rc_buf *out, const dk_container *container);
void dk_ports_put_list(rc_buf *out, const dk_container *container);
/* For dk_filters_any: "80", "80/udp" or "80-90/tcp", and a container. */
bool dk_ports_expose(const char *value, const void *container);
bool dk_ports_publish(const char *value, const void *container);

#endif
