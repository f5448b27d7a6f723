/* The options of all commands, in one table that the parser, the help and completion read. */
#pragma once

#include "cli/cli.h"

enum {
    RC_FOR_RUN = 1 << 0,
    RC_FOR_EXPLORE = 1 << 1,
    RC_FOR_COMPARE = 1 << 2,
    RC_FOR_SERVE = 1 << 3,
    RC_FOR_LIST = 1 << 4,
    RC_FOR_RECORD = 1 << 5,
    RC_FOR_COMPLETION = 1 << 6,
};

typedef struct rc_command {
    const char *name;
    unsigned bit;
    int (*perform)(rc_args *args);
    const char *usage;   /* what follows the name */
    const char *summary; /* one line */
    const char *details; /* ends with an example */
} rc_command;

typedef struct rc_option_help {
    const char *name;
    const char *value; /* its name, or NULL for a flag */
    const char *about;
} rc_option_help;

/* Reads the words after the command's name, which must outlive `args`. */
bool rc_args_parse(rc_args *args, const rc_command *command, char *const *words, rc_error *error);
/* Finds the files, the engine and the program that the options name. */
bool rc_args_prepare(rc_args *args, const rc_command *command, rc_error *error);
void rc_args_free(rc_args *args);
/* Gives each option of a command in turn, until it returns false. `*at` starts at 0. */
bool rc_options_next(rc_option_help *found, size_t *at, const rc_command *command);
void rc_options_print_help(const rc_command *command);
