#include "explore/glue.h"

#include <string.h>

#include "base/text.h"

static bool stands_twice(const rc_stack *stack, size_t at)
{
    const rc_frame *frame = stack->frames.items[at];
    for (size_t i = 0; i < at; i++) {
        const rc_frame *inner = stack->frames.items[i];
        if (inner->line == frame->line && strcmp(inner->file, frame->file) == 0 &&
            strcmp(inner->function, frame->function) == 0)
            return true;
    }
    return false;
}

static bool is_go_closure(const rc_frame *frame)
{
    return rc_ends_with(frame->function, ".func");
}

/* In Go such closures come in families, of which a stack may have only one twice. */
static bool is_glue(const rc_frame *frame, const rc_stack *model)
{
    RC_EACH (i, const rc_frame *, known, &model->frames) {
        const bool is_kin = strcmp(known->function, frame->function) == 0 ||
                            (is_go_closure(known) && is_go_closure(frame));
        if (is_kin && strcmp(known->file, frame->file) == 0 && stands_twice(model, i))
            return true;
    }
    return false;
}

const rc_stack *rc_stack_without_glue(rc_stack *plain, const rc_stack *stack, const rc_stack *model)
{
    *plain = (rc_stack){0};
    if (!stack)
        return NULL;
    RC_EACH (i, rc_frame *, frame, &stack->frames) {
        if (i == 0 || !model || !is_glue(frame, model))
            rc_vec_push(&plain->frames, frame);
    }
    return plain;
}
