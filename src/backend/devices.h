/* Host devices, written PATH[:PATH-INSIDE][:ACCESS]. */
#pragma once

#include "base/json.h"

/* Only the form is checked: the device is on the engine's host, which may not be this one. */
bool sm_is_device(const char *text);
/* Adds a checked list (may be NULL) to a create's HostConfig. */
void sm_devices_add(sm_json *json, cJSON *host, const char *const *devices);
