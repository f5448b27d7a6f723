/* The fake Docker engine. */
#pragma once

#include "service/engine.h"

extern const rc_engine_ops rc_docker_engine;
