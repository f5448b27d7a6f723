/* One build, between the call that asks for it (build.c) and its steps (steps.c). A build takes no
 * time: all of it happens within dk_build_run. */
#pragma once

#include "docker/build/build.h"
#include "docker/build/shape.h"

typedef struct dk_build {
    dk_containers *containers;
    rc_call *call;
    rc_vec instructions; /* dk_instruction, up to the end of the target */
    rc_vec tags;         /* normal references */
    cJSON *given_args;   /* an object; may be NULL */
    cJSON *labels;       /* the same */
    bool removes;        /* the container of a step that succeeds */
    bool always_removes;

    rc_buf messages; /* JSON, one to a line */
    rc_error error;
    int exit_code; /* of a step that failed */

    rc_vec stages;      /* dk_image; the last is the one being built */
    rc_map stage_names; /* dk_image */
    cJSON *global_args; /* NAME=value strings */
    cJSON *stage_args;
    dk_shape shape;
} dk_build;

/* Runs the steps, and gives the image, which has no name yet; or NULL, with `error` set. The other
 * stages' images go. */
dk_image *dk_build_run(dk_build *build);
/* Adds a message with a piece of the build's output. */
RC_PRINTF(2, 3) void dk_build_say(dk_build *build, const char *format, ...);
/* The name after a FROM's AS, in lower case, or NULL. The caller frees it. */
char *dk_stage_name(const dk_instruction *from);
