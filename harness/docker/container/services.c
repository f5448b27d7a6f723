/* Chooses what listens on a container's port. */
#include <stdio.h>

#include "docker/container/internal.h"
#include "docker/container/ryuk.h"
#include "port/port.h"

static void on_connected(const rc_service_site *site)
{
    dk_guess_port(site->context, site->port, site->entry || site->service != &rc_silent_service);
}

void dk_find_service(dk_container *container, rc_service_site *site)
{
    const cJSON *entry = site->entry = dk_port_entry(container, site->port);
    site->context = container;
    site->connected = on_connected;
    site->request_missed = dk_guess_request;
    site->turn_missed = dk_guess_turn;
    if (!entry && dk_ryuk_listens(container->ryuk, site->port)) {
        site->service = &dk_ryuk_service;
    } else if (rc_json_get(entry, "http")) {
        site->service = &rc_replies_service;
    } else if (rc_json_get(entry, "turns") || rc_json_get(entry, "greeting")) {
        site->service = &rc_turns_service;
    } else if (rc_json_get(entry, "forward")) {
        site->service = &rc_forward_service;
        site->to_port = rc_json_int(entry, "forward", 0);
        snprintf(site->to_address, sizeof site->to_address, "127.0.0.1");
    }
}
