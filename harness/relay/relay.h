/* A real engine in the fake's place. */
#ifndef RC_RELAY_RELAY_H
#define RC_RELAY_RELAY_H

#include "service/engine.h"

/* Its address is unix:///PATH. */
extern const rc_engine_ops rc_relay_engine;

#endif
