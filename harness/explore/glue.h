/* Functions that only pass a call on, such as decorators and the links of a pipeline. No bug is
 * theirs, and their depth differs from call to call. */
#pragma once

#include "result/stack.h"

/* Fills `plain` with the frames of `stack` that are no glue, and returns it, or NULL for a NULL
 * stack. The frames are shared: release with rc_vec_free(&plain->frames, NULL).
 *
 * A function is glue if it stands twice in `model`. With one model for several
 * stacks, they can still be compared. */
const rc_stack *rc_stack_without_glue(rc_stack *plain, const rc_stack *stack,
                                      const rc_stack *model);
