/* The stacks of compiled programs: C, C++, Rust, and whatever else has DWARF. */
#pragma once

#include "stack/reader.h"

/* Stops the waiting thread for a moment, so it answers in a locating run only. It takes any program
 * but a known interpreter, and so comes last among the readers. */
rc_answer rc_read_native(rc_stack_builder *out, const rc_question *question);
/* Releases the debug information that it keeps from one call to the next. */
void rc_native_forget(void);
