/* Processes that only do what another has told them to, and so have no line of their own to fix. */
#pragma once

#include "base/processes.h"

/* Whether it is a client such as `docker` or `curl`, a wrapper such as `timeout`, or a shell that
 * runs a command line and no file. */
bool rc_only_obeys(const rc_process *process);
