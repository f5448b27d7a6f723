/* Listing the containers that carry owner labels, and removing those whose owner is dead. */
#pragma once

#include "docker/client.h"
#include "orphans/owner.h"

/* Visits each labelled container in a listing, which may be any bytes. False if it is no list. */
bool sm_read_listing(const sm_owner *self, sandman_container_fn *visit, void *data,
                     const void *bytes, size_t length);

/* As sandman_list() and sandman_reap(). */
sandman_code sm_list(sm_client *client, const sm_owner *self, sandman_container_fn *visit,
                     void *data, const sandman_cancel *cancel, sandman_error *error);
sandman_code sm_reap(sm_client *client, const sm_owner *self, sandman_container_fn *visit,
                     void *data, const sandman_cancel *cancel, sandman_error *error);
