/* The languages whose stacks come from a hook inside the program. */
#pragma once

#include "stack/reader.h"

/* For the frames of the journal. */
extern const rc_folding rc_script_foldings[];

/* Says why the journal has nothing from an interpreter. */
rc_answer rc_read_interpreter(rc_stack_builder *out, const rc_question *question);
