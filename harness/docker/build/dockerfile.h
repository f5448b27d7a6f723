/* Reads a Dockerfile into instructions, and an instruction's arguments into words. */
#pragma once

#include <cJSON.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define DK_DOCKERFILE_MAX RC_MIB
#define DK_INSTRUCTIONS_MAX 1000

/* clang-format off */
#define DK_KEYWORDS(X) \
    X(ADD) X(ARG) X(CMD) X(COPY) X(ENTRYPOINT) X(ENV) X(EXPOSE) X(FROM) X(HEALTHCHECK) X(LABEL) \
    X(MAINTAINER) X(ONBUILD) X(RUN) X(SHELL) X(STOPSIGNAL) X(USER) X(VOLUME) X(WORKDIR)

typedef enum dk_keyword {
#define X(word) DK_DO_##word,
    DK_KEYWORDS(X)
#undef X
} dk_keyword;
/* clang-format on */

typedef struct dk_instruction {
    dk_keyword keyword;
    int line;
    char escape;
    char *text;            /* all of it on one line, with its keyword in capitals */
    const char *flags;     /* in `text`: what follows the keyword */
    const char *arguments; /* in `text`: what follows the --flags */
} dk_instruction;

/* Appends to a vec of dk_instruction, which the caller frees with dk_instruction_free, also after a
 * failure. */
bool dk_dockerfile_parse(rc_vec *instructions, const char *text, rc_error *error);
void dk_instruction_free(void *instruction);

/* What words are expanded with. The counts bound all that one build may make of its variables. */
typedef struct dk_scope {
    const cJSON *env;  /* NAME=value strings */
    const cJSON *args; /* the same, for names that `env` lacks */
    size_t bytes_used;
    size_t words_used;
} dk_scope;

/* Takes quotes and escapes out of `text`, and puts variables in. With `split` each word is an item
 * of the array; otherwise all is one. NULL on error. */
cJSON *dk_words(dk_scope *scope, const char *text, char escape, bool split, rc_error *error);
/* The exec form, a JSON array of strings, or NULL if `text` is something else. */
cJSON *dk_exec_form(const char *text);
