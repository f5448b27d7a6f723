/* The credentials that a client sends for a registry. */
#pragma once

#include "base/json.h"

/* Reads the value of X-Registry-Auth or X-Registry-Config: JSON in either alphabet of base64. NULL
 * if `text` is NULL or holds no JSON. The caller deletes it. */
cJSON *rc_credentials_parse(const char *text);
