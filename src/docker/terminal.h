/* The terminal of an exec, and its size. Each function does nothing for an exec that has none. */
#pragma once

#include "base/json.h"
#include "docker/client.h"

/* Adds to the body of the exec's create. */
void sm_terminal_describe(sm_json *json, const sandman_exec_options *options);

/* What the engine has been told of the size. Start from the first three fields. */
typedef struct sm_window {
    const sm_client *client;
    const char *exec_id;
    const sandman_exec_options *options;
    uint16_t rows;
    uint16_t columns;
    int tries_left;
} sm_window;

/* For an exec that has started: passes a new size on. A failure is tried again by the next few
 * calls, and is never worth ending the command for. */
void sm_window_follow(sm_window *window, const sm_limit *limit);
/* `limit`, cut short at the time for the next such call. */
sm_limit sm_window_next_look(const sm_window *window, const sm_limit *limit);
