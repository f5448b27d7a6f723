/* Reads the line given to `sh -c`, one simple command at a time. It knows quotes, backslashes,
 * comments, $NAME, ${NAME}, $?, the separators ; && || and newline, and redirections to the other
 * output or to /dev/null. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>

typedef enum dk_separator {
    DK_THEN, /* ; or the end */
    DK_AND,
    DK_OR
} dk_separator;

enum {
    DK_NOWHERE,
    DK_STDOUT,
    DK_STDERR
};

typedef struct dk_command {
    cJSON *argv;            /* expanded, and perhaps empty; the caller deletes it */
    int outputs[3];         /* at DK_STDOUT and DK_STDERR: where that output goes */
    dk_separator separator; /* what stands between it and the next command */
} dk_command;

/* Reads the command at `*cursor` and moves past it. `env` lists NAME=value strings, and `status`
 * is $?. False, with nothing to delete, at syntax that it does not know. */
bool dk_shell_next(dk_command *command, const char **cursor, const cJSON *env, int status);
/* Whether the whole line can be read. */
bool dk_shell_knows(const char *line);
