/* Base64 (RFC 4648). */
#pragma once

#include "base/buf.h"

#define SM_BASE64_PLAIN "+/"
#define SM_BASE64_URL "-_"

/* Appends the text's encoding, with padding. `last_two` digits are one of the above. */
void sm_base64_encode(sm_buf *out, const char *text, const char *last_two);
/* Appends the bytes. Takes either alphabet, with or without padding and line breaks. False if the
 * text is not base64. */
bool sm_base64_decode(sm_buf *out, const char *text);
