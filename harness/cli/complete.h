/* Shell completion. The scripts in shells/ ask `reapcheck __complete WORD... PARTIAL`, so what they
 * offer comes from the same tables that the parsers read.
 *
 * The answer's first line is what the shell should add by itself (files, folders, programs, or for
 * nothing: words), a tab, and the end of PARTIAL that is being completed. Each further line is a
 * word that starts with that end, and may have a tab and a description. */
#pragma once

#include "cli/options.h"

#define RC_COMPLETE_WORD "__complete"

/* `words` are those after the program's name, up to the cursor. */
void rc_complete(const rc_command *commands, size_t count, char *const *words);
