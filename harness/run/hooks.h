/* The code that a program's interpreter is made to load at its start. It is built in, from the
 * folders beside this file. */
#pragma once

#include "base/error.h"

enum {
    RC_HOOK_EXITS = 1 << 0,    /* Python announces its exit, for --check sockets */
    RC_HOOK_STACKS = 1 << 1,   /* Python tells its stacks */
    RC_HOOK_LOCATING = 1 << 2, /* so do bash and Node, which may disturb them */
};

/* Writes those that are wanted into a new folder under `folder`, and has this process's environment
 * lead to them, ahead of the user's own. */
bool rc_hooks_install(const char *folder, unsigned wanted, rc_error *error);
/* The same for python/warm_entry.py, which will perform `task`. Call this first, so that it is
 * loaded last. */
bool rc_hooks_install_warm(const char *folder, const char *task);
