/* What the instructions of a Dockerfile do to an image's configuration. */
#pragma once

#include "docker/build/dockerfile.h"

typedef struct dk_shape {
    cJSON *config; /* borrowed */
    dk_scope scope;
    bool has_command; /* a CMD has come since the last FROM */
} dk_shape;

/* ADD, ARG, COPY, FROM, MAINTAINER and RUN change nothing. */
bool dk_shape_apply(dk_shape *shape, const dk_instruction *instruction, rc_error *error);
/* The command that the arguments of a RUN, CMD or ENTRYPOINT stand for, to be deleted. */
cJSON *dk_shape_command(const dk_shape *shape, const char *arguments);
/* dk_words, with the configuration's variables. */
cJSON *dk_shape_words(dk_shape *shape, const dk_instruction *instruction, const char *text,
                      bool split, rc_error *error);
