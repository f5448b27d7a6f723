/* The processes at the other end of the connections, and what part each plays. */
#pragma once

#include "base/map.h"
#include "base/processes.h"

/* Each goes by the process's name, and by that of its executable. A tool, such as the Docker CLI,
 * leaves its connections to its exit. A launcher, such as a shell, only starts a program. */
bool rc_is_tool(const rc_process *process);
bool rc_is_launcher(const rc_process *process);

/* All zeroes is none. */
typedef struct rc_clients {
    rc_vec all;
    rc_map by_pid;
} rc_clients;

/* Enters a process that has called the engine. Takes 0, for one that is not known. */
void rc_clients_add(rc_clients *clients, pid_t pid);
/* Whether an exit has closed connections that a checkpoint was meant to see: no client but tools
 * is left, or one has ended that was neither a tool nor started by a client that still runs. */
bool rc_clients_have_left(const rc_clients *clients);
void rc_clients_free(rc_clients *clients);
