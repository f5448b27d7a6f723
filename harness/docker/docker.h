/* The fake Docker engine. */
#ifndef RC_DOCKER_DOCKER_H
#define RC_DOCKER_DOCKER_H

#include "call/engine.h"

/* `world` has passed rc_world_check, may be NULL, and must outlive the engine, as must `host`. NULL
 * on error. */
rc_engine *rc_docker_open(rc_host *host, const cJSON *world, rc_error *error);

#endif
