/* Turns the frames that a reader found into those of an rc_stack, alike for every language. */
#pragma once

#include "base/map.h"
#include "result/folding.h"

typedef struct rc_stack_builder {
    rc_stack *stack;
    rc_map *modules; /* a cache, by file; release its values with free() */
} rc_stack_builder;

/* Adds a copy as the outermost frame so far, unless one of `foldings` fits it or the stack is full.
 * It needs `file`, `line` and `function`, which is qualified and has no address or line in it.
 * Without a `module`, that and `is_library` come from the file's path. */
void rc_stack_add_frame(rc_stack_builder *out, const rc_frame *frame, const rc_folding *foldings);

/* The text of a line without its indentation, for the caller to free, or NULL. `texts` is a cache,
 * whose values are released with free(). */
char *rc_source_line(rc_map *texts, const char *file, unsigned line);
/* Gives each frame of these rc_stack its source line, if its file can be read. */
void rc_stacks_read_sources(const rc_vec *stacks);
