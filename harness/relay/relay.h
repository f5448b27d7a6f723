/* A real engine in the fake's place. */
#pragma once

#include "service/engine.h"

/* Its address is unix:///PATH. */
extern const rc_engine_ops rc_relay_engine;
