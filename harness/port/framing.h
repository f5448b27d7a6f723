/* Finds where a client's messages end. */
#pragma once

#include "base/buf.h"

/* Adds the first message in these bytes to `message`, and returns how many it took up, or 0 if it
 * is not complete. `framing` is that of a world's port: a line loses its ending, and a Redis
 * command becomes its words with spaces between them. */
size_t rc_frame_read(rc_buf *message, const char *framing, const char *data, size_t length);

typedef enum rc_sniff {
    RC_SNIFF_MORE,
    RC_SNIFF_HTTP,
    RC_SNIFF_OTHER
} rc_sniff;

/* Whether these bytes start with the request line of HTTP/1. */
rc_sniff rc_sniff_request(const char *data, size_t length);
