/* Finding the engine as the Docker CLI does. */
#pragma once

#include "base/http.h"

/* Takes `address` if it is given, else DOCKER_HOST, the current context or the default socket. */
sandman_code sm_locate_engine(sm_endpoint *endpoint, const char *address, sandman_error *error);
