/* The sandman command. It uses only the library's public API. */
#pragma once

#include <sandman/sandman.h>

enum {
    CLI_CONTINUE = -1, /* in place of an exit status */
    EXIT_USAGE = 2,
    EXIT_TIMED_OUT = 124,
    EXIT_SANDBOX = 125 /* `run` itself failed, as opposed to its command */
};

/* Each takes its arguments from its own name on, and returns the exit status. */
int cli_run(int argc, char **argv);
int cli_ps(int argc, char **argv);
int cli_reap(int argc, char **argv);

/* Prints the message and where help is, and returns EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) int cli_usage(const char *command, const char *format, ...);
/* These print to the standard output and return the exit status. */
int cli_print(const char *text);
int cli_print_version(void);

/* ---- The signals that ask us to end, and output that does not hold them up ---- */

/* From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT fire the token. NULL after saying why not. */
sandman_cancel *cli_catch_signals(void);
/* Dies of the first signal that was caught, or of SIGPIPE after a write to a closed pipe. With
 * neither, frees the token and returns `status`. */
int cli_finish(int status);
/* False if not everything could be written. After a signal it no longer waits for a reader. */
bool cli_write(int fd, const void *bytes, size_t length);
/* A line on the standard error, after "sandman: ". */
__attribute__((format(printf, 1, 2))) void cli_message(const char *format, ...);
