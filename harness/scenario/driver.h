/* A scenario's `driver` object: what the built-in program does. reapcheck checks it, and gives it
 * to the driver as its one argument, with "guardian": true added when a rule has `kill`. Its
 * `expect` key is reapcheck's: expectations that hold only when the driver is the program. */
#pragma once

#include "base/doc.h"

/* The most of anything that it counts or lists. */
#define RC_DRIVER_MAX_COUNT 64

/* X(name): the words of "actions". */
#define RC_DRIVER_ACTIONS(X) X(up) X(caido) X(exec) X(busy) X(cleanup) X(shutdown) X(reap)

/* X(key of "timeouts", field of sandman_manager_options, default in ms). A default under a second
 * belongs to a step that is tried again, so that one slow reply does not fail a run. */
#define RC_DRIVER_TIMEOUTS(X)                                                                      \
    X("request", request_timeout_ms, 4000)                                                         \
    X("pull", pull_timeout_ms, 4000)                                                               \
    X("credentials", credentials_timeout_ms, 4000)                                                 \
    X("create", create_timeout_ms, 4000)                                                           \
    X("settle", create_settle_ms, 2500)                                                            \
    X("entrypoint", entrypoint_timeout_ms, 4000)                                                   \
    X("port", port_timeout_ms, 1000)                                                               \
    X("health", health_timeout_ms, 1000)                                                           \
    X("login", login_timeout_ms, 700)                                                              \
    X("pass_through", pass_through_timeout_ms, 4000)                                               \
    X("delete", delete_timeout_ms, 600)                                                            \
    X("delete_backoff", delete_backoff_ms, 10)                                                     \
    X("exec", exec_timeout_ms, 4000)                                                               \
    X("exec_stop", exec_stop_timeout_ms, 500)

bool rc_driver_check(const rc_doc *doc, const cJSON *node, rc_error *error);
