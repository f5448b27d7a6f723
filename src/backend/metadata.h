/* Finding where a source's .git, .agents and .codex really are. */
#pragma once

#include <limits.h>

#include <sandman/sandman.h>

#include "base/buf.h"

/* Adds real paths to `found`, each ending in a NUL: of those three, of the folders that a .git file
 * leads to, and of what the links directly inside any of them point to. They may lie anywhere, and
 * may repeat. `folder` is a real path. */
sandman_code sm_metadata_find(sm_buf *found, const char *folder, sandman_error *error);

/* Reads a file such as .git, which may be any bytes at all, as git does: `prefix`, a path, and any
 * number of line ends. */
bool sm_metadata_read_pointer(char path[PATH_MAX], const char *prefix, const char *bytes,
                              size_t length);
