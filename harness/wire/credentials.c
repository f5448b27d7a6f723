#include "wire/credentials.h"

#include <string.h>

#include "wire/request.h"

cJSON *rc_credentials_parse(const char *text)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
    rc_buf bytes = RC_BUF(RC_HEAD_MAX);
    unsigned bits = 0;
    unsigned count = 0;
    for (; text && *text; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit)
            break;
        const unsigned at = (unsigned)(digit - digits);
        bits = (bits & 0xff) << 6 | (at < 64 ? at : at - 2);
        count += 6;
        if (count >= 8) {
            count -= 8;
            rc_buf_add(&bytes, &(unsigned char){(unsigned char)(bits >> count)}, 1);
        }
    }
    cJSON *json = rc_json_parse(rc_buf_text(&bytes), bytes.length);
    rc_buf_free(&bytes);
    return json;
}
