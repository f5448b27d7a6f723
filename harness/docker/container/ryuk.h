/* Ryuk, the reaper of Testcontainers. Clients send it filters, one a line, and an open connection
 * is a lease. Some time after the last lease has ended it removes what fits, and exits. */
#pragma once

#include "docker/container/container.h"
#include "service/service.h"

/* The site's context is the container. */
extern const rc_service dk_ryuk_service;

/* Gives a container that is starting its `ryuk`, if that is what it runs. */
void dk_ryuk_start(dk_container *container);
/* Its process has ended, so it removes nothing more. Takes NULL. */
void dk_ryuk_free(dk_ryuk *ryuk);
/* Whether it takes clients on this port. Takes NULL. */
bool dk_ryuk_listens(const dk_ryuk *ryuk, int port);
/* It is asked to end: with no lease open it reaps at once, and otherwise it goes on waiting. */
void dk_ryuk_interrupt(dk_ryuk *ryuk);
/* The wait of every Ryuk that has no lease passes now. */
void dk_ryuks_expire(dk_containers *containers);

/* Reads a line such as "label=a%3Db&label=c". On failure there is nothing to free. */
bool dk_ryuk_filter_parse(dk_filters *filters, const char *line, rc_error *error);
