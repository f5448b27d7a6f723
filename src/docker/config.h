/* The Docker CLI's settings, which we share: its variables and its folder. */
#pragma once

#include <limits.h>

#include <sandman/sandman.h>

#include "base/json.h"

/* NULL if it is unset or empty. */
const char *sm_config_variable(const char *name);
/* DOCKER_CONFIG, or else ~/.docker. Absolute, since the working directory may change. */
void sm_config_folder(char folder[PATH_MAX]);
/* Gives NULL, and no error, for a file that is absent or empty. The caller deletes the value. */
cJSON *sm_config_read(const char *path, sandman_error *error);
