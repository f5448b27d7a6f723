/* Reads a curl command that is aimed at the container's own Caido. */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "wire/request.h"

typedef struct dk_curl {
    bool fail;          /* an error status gives exit code 22 */
    bool fail_hides;    /* and then no body is written */
    bool silent;        /* errors are not written */
    bool to_file;       /* the body is not written */
    uint64_t max_ms;    /* 0 for no limit */
    const char *format; /* of --write-out, or NULL; points into the arguments */
} dk_curl;

/* `args` is the first of the strings that follow "curl", or NULL. False, with nothing to free, if
 * the command goes anywhere else. */
bool dk_curl_parse(dk_curl *curl, rc_request *request, const cJSON *args);
/* "1.5", "2m" or "infinity", as sleep takes them. UINT64_MAX stands for ever. */
bool dk_seconds_parse(uint64_t *ms, const char *text);
