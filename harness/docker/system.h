/* What the engine says about itself. */
#ifndef RC_DOCKER_SYSTEM_H
#define RC_DOCKER_SYSTEM_H

#include "docker/state.h"

/* The release that goes with its newest API version, such as "20.10.24". */
const char *dk_release(const dk_engine *engine);
/* The machine's architecture as Go names it. */
const char *dk_architecture(void);

#endif
