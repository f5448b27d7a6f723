/* What this process may use of the machine, within its cgroups of either version. `root` is put
 * before /proc and /sys, and is "" for this machine. */
#pragma once

#include <stdint.h>

typedef struct rc_resources {
    uint64_t memory; /* bytes */
    uint64_t tasks;  /* processes and threads */
} rc_resources;

unsigned rc_machine_cores(const char *root);
/* What is still free. Each is UINT64_MAX if nothing tells. */
rc_resources rc_machine_available(const char *root);
