/* Makes the default socket paths of Docker and Podman lead to a run's socket, for a program that
 * ignores DOCKER_HOST. The change is made in a mount namespace that only the program is in. */
#pragma once

#include "base/error.h"

/* The command puts itself in front of the program, as `reapcheck WORD SOCKET PROGRAM ARG...`. */
#define RC_REDIRECT_WORD "--exec-redirected"

/* Whether the kernel allows it. It is tried in a child. */
bool rc_redirect_probe(rc_error *error);
/* Takes the words after RC_REDIRECT_WORD. Returns only on failure, which it has left word of. */
void rc_redirect_exec(char *const *words, rc_error *error);
/* That word, for the caller to free, or NULL if the program was started. */
char *rc_redirect_failure(const char *socket);
