/* The Docker settings that the driver gives sandman. They are never the user's, which would make a
 * verdict depend on the machine, and a scenario chooses among them only by a word. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Sets DOCKER_CONFIG and PATH for a `kind` of "credentials", or for none if it is NULL. Call it
 * before any thread starts, and rc_credentials_remove() at the end either way. */
bool rc_credentials_install(const char *kind, rc_error *error);
void rc_credentials_remove(void);
