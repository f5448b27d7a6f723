/* Reads what run/bash/stacks.bash leaves in the environment of each command. */
#pragma once

#include "base/processes.h"
#include "stack/frames.h"

/* Adds the stack of the script that ran this command, as a child or by `exec`. False if none did.
 */
bool rc_bash_add_stack(rc_stack_builder *out, const rc_process *command);
/* The same from the variable's value. */
bool rc_bash_add_value(rc_stack_builder *out, const rc_process *command, const char *value);
