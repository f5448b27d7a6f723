/* What the engine says about itself. */
#ifndef RC_DOCKER_SYSTEM_H
#define RC_DOCKER_SYSTEM_H

#include "docker/state.h"

/* Adds the headers that give its versions. */
void dk_introduce(const dk_engine *engine, rc_call *call);
/* The machine's architecture as Go names it. */
const char *dk_architecture(void);

#endif
