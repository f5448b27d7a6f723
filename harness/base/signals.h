/* Signals as a descriptor to read. For the command alone: the library handles none. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Blocks SIGINT, SIGTERM, SIGHUP (unless it is ignored, as by nohup) and, with `children`, SIGCHLD.
 * `*before`, unless it is NULL, gets the old mask. -1 with errno set on failure. */
int rc_signals_open(bool children, sigset_t *before);
/* The next signal that has come, or 0. */
int rc_signals_next(int fd);
/* Whether SIGINT, SIGTERM or SIGHUP has come while it was blocked, read or not. */
bool rc_signals_asked_to_end(void);
