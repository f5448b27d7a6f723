#include "base/base64.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define FIRST_62 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" SM_DIGITS

void sm_base64_encode(sm_buf *out, const char *text, const char *last_two)
{
    char digits[65];

    sm_format(digits, sizeof digits, FIRST_62 "%s", last_two);
    for (size_t left = strlen(text); left > 0;) {
        const size_t taken = MIN(left, 3);
        char group[] = "====";
        uint32_t bits = 0;

        for (size_t i = 0; i < taken; i++)
            bits |= (uint32_t)(unsigned char)text[i] << (16 - 8 * i);
        for (size_t i = 0; i <= taken; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        sm_buf_add(out, group, 4);
        text += taken;
        left -= taken;
    }
}

bool sm_base64_decode(sm_buf *out, const char *text)
{
    static const char digits[] = FIRST_62 SM_BASE64_PLAIN SM_BASE64_URL;
    unsigned bits = 0;
    unsigned count = 0;

    for (; *text && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        if (*text == '\r' || *text == '\n')
            continue;
        if (!digit)
            return false;

        const unsigned value = (unsigned)(digit - digits);
        bits = (bits & 0xff) << 6 | (value < 64 ? value : value - 2);
        count += 6;
        if (count >= 8) {
            count -= 8;
            sm_buf_add(out, &(unsigned char){(unsigned char)(bits >> count)}, 1);
        }
    }
    return count < 6 && text[strspn(text, "=\r\n")] == '\0';
}
