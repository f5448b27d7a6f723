/* The fake Docker engine. */
#ifndef RC_DOCKER_DOCKER_H
#define RC_DOCKER_DOCKER_H

#include "service/engine.h"

extern const rc_engine_ops rc_docker_engine;

#endif
