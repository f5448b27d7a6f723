/* Tells the programs that have a line of their own to fix from those that only serve another. */
#pragma once

#include "base/processes.h"

/* Whether it is a client such as `docker` or `curl`, a wrapper such as `timeout`, or a shell that
 * runs a command line and no file. */
bool rc_only_obeys(const rc_process *process);
/* Whether the program at this path is a Python, a script or a launcher. */
bool rc_may_lead_to_python(const char *path);
