/* A checked `driver` object, as sandman's options. */
#pragma once

#include <sandman/sandman.h>

#include "scenario/driver.h"

/* Points into the JSON and into itself, so it must not be moved. */
typedef struct rc_settings {
    const char *actions[RC_DRIVER_MAX_COUNT + 1];
    int scans;
    int callers;
    int execs;
    int orphans;
    bool cleanup_on_signal;
    sandman_manager_options manager;
    sandman_session_options session;
    sandman_exec_options exec;
    const char *command[RC_DRIVER_MAX_COUNT + 1];
    sandman_file files[RC_DRIVER_MAX_COUNT];
} rc_settings;

void rc_settings_read(rc_settings *settings, const cJSON *driver);
