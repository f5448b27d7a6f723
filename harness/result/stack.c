#include "result/stack.h"

#include <string.h>

size_t rc_stacks_count_alike(const rc_stack *one, const rc_stack *other)
{
    size_t count = 0;
    for (; one && other && count < one->frames.count && count < other->frames.count; count++) {
        const rc_frame *left = one->frames.items[count];
        const rc_frame *right = other->frames.items[count];
        if (left->line != right->line || strcmp(left->file, right->file) != 0)
            break;
    }
    return count;
}

bool rc_stacks_are_alike(const rc_stack *one, const rc_stack *other)
{
    return one && other && one->frames.count == other->frames.count &&
           rc_stacks_count_alike(one, other) == one->frames.count;
}
