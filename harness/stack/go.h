/* The stacks of Go programs, stripped ones too. */
#pragma once

#include "stack/reader.h"

/* The calling goroutine is parked, and on no thread's stack. The runtime tells of it only as it
 * ends the process, so this answers for the wanted call alone. */
rc_answer rc_read_go(rc_stack_builder *out, const rc_question *question);
/* Sets this process's environment so that the Go programs that it starts will tell enough. */
void rc_go_set_environment(void);
