/* What a run has left in its TMPDIR. */
#pragma once

#include "result/result.h"

/* Adds each entry at the folder's top as a survivor with this fate. No link is followed. A folder
 * that cannot be read leaves files unchecked. */
void rc_tmpdir_examine(rc_result *result, const char *path, rc_fate fate);
