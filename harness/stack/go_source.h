/* Tells a Go program's own code from its libraries and the runtime, and names its files and
 * functions in the same way wherever and however it was built. */
#pragma once

#include <stdbool.h>

#include "stack/go_dump.h"

typedef struct rc_go_layout {
    char *module;   /* the main module's path, or "" */
    char *root;     /* what the names of its files begin with, or NULL */
    char *standard; /* the same for the standard library; "" after -trimpath */
} rc_go_layout;

typedef enum rc_go_origin {
    RC_GO_OWN,
    RC_GO_LIBRARY,
    RC_GO_PLUMBING, /* the standard library, HTTP and Docker clients, and generated wrappers */
} rc_go_origin;

/* `build` is the text that the linker leaves in a program, as `go version -m` shows it. */
void rc_go_layout_learn(rc_go_layout *layout, const char *build, const rc_vec *goroutines);
void rc_go_layout_free(rc_go_layout *layout);

/* `*name` gets the file's path under the main module, or from a library's import path on, with no
 * version. The caller frees it. */
rc_go_origin rc_go_name_file(char **name, const rc_go_layout *layout, const rc_go_frame *frame);
/* Without its package. A closure is `func`, after the function that it is written in. */
char *rc_go_name_function(const rc_go_frame *frame);
