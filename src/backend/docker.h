/* The default backend: a sandbox is a container. */
#pragma once

#include <sandman/backend.h>

#include "docker/client.h"
#include "orphans/guardian.h"
#include "orphans/owner.h"

/* What the sandboxes of one manager share. */
typedef struct sm_docker {
    sandman_backend backend;
    sm_client client;
    sm_owner owner;
    sm_guardian guardian;
    atomic_bool reap_due;
    char config_folder[PATH_MAX];
} sm_docker;

/* Finds the engine and starts the guardian. `settings` must outlive it. Close it either way. */
sandman_code sm_docker_open(sm_docker *docker, const sandman_manager_options *settings,
                            sandman_error *error);
void sm_docker_close(sm_docker *docker);
