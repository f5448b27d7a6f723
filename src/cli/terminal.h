/* Our own terminal, while a command in the sandbox has one. For the main thread alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if the standard input is a terminal on which another job is in the foreground. */
bool cli_input_is_ours(void);

/* If the standard input is our terminal, makes it raw, so that every key goes to the command. It is
 * restored by cli_terminal_restore(), before a signal ends us, and while one has stopped us. */
void cli_terminal_make_raw(void);
void cli_terminal_restore(void);
/* Whether a line on the standard error needs a carriage return. Any thread may ask. */
bool cli_terminal_needs_return(void);

/* A sandman_window_fn, for whichever standard stream is a terminal. */
void cli_terminal_size(void *unused, uint16_t *rows, uint16_t *columns);
