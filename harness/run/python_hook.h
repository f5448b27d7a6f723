/* The module that a Python under test loads at its start: run/python/sitecustomize.py. */
#pragma once

#include "base/error.h"

/* Writes it into a new folder under `folder`, and puts that first on this process's PYTHONPATH. */
bool rc_python_hook_install(const char *folder, rc_error *error);
