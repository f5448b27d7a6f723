/* The languages whose stacks come from a hook inside the program. */
#pragma once

#include "stack/reader.h"

/* Says why no hook has told the stack of an interpreter. */
rc_answer rc_read_interpreter(rc_stack_builder *out, const rc_question *question);
