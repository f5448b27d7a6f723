/* Execs: made, perhaps started, ended. One that has ended can be inspected until its container
 * goes, or until many more have ended. */
#ifndef RC_DOCKER_EXEC_H
#define RC_DOCKER_EXEC_H

#include "docker/state.h"

/* The container of the exec with this id, or NULL. */
dk_container *dk_exec_container(const dk_engine *engine, const char *id);
/* The container stops: those that run are killed, and those never started are forgotten. */
void dk_execs_end(dk_container *container);
void dk_execs_freeze(dk_container *container, bool frozen);
void dk_execs_free(dk_container *container);
void dk_execs_put_ids(rc_buf *out, const dk_container *container);

#endif
