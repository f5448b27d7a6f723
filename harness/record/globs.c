/* Tells the words that a program makes up (ids, pids, ports, tokens) from those it always uses. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/writer.h"

#define HEX "0123456789abcdefABCDEF"

enum {
    UUID_LENGTH = 36,
    SHORTEST_NUMBER = 3,
    SHORTEST_MIXED = 6,
    SHORTEST_HEX = 8,
    LONG_WORD = 16,
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length;
}

static bool is_uuid(const char *text)
{
    static const size_t groups[] = {8, 4, 4, 4, 12};
    for (size_t i = 0; i < RC_COUNT(groups); text += groups[i++] + 1) {
        if (strspn(text, HEX) != groups[i] || (i + 1 < RC_COUNT(groups) && text[groups[i]] != '-'))
            return false;
    }
    return true;
}

/* As mktemp and Python's tempfile make them. */
static size_t temporary_length(const char *text)
{
    if (!rc_starts_with(text, "tmp"))
        return 0;
    size_t length = strlen("tmp") + (text[strlen("tmp")] == '.');
    const size_t lead = length;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length - lead >= SHORTEST_MIXED ? length : 0;
}

size_t rc_made_up_length(const char *text)
{
    const size_t length = word_length(text);
    size_t digits = 0;
    size_t changes = 0;
    if (is_uuid(text))
        return UUID_LENGTH;
    if (temporary_length(text))
        return temporary_length(text);
    for (size_t i = 0; i < length; i++) {
        const unsigned char c = (unsigned char)text[i];
        const unsigned char before = (unsigned char)text[i ? i - 1 : 0];
        digits += isdigit(c) != 0;
        changes += !isdigit(c) != !isdigit(before) || (isupper(c) && islower(before));
    }
    const bool is_hex = strspn(text, HEX) == length;
    if (digits == length)
        return length >= SHORTEST_NUMBER ? length : 0;
    if (is_hex && length >= (digits ? SHORTEST_MIXED : SHORTEST_HEX))
        return length;
    return digits > SHORTEST_NUMBER || (length >= SHORTEST_MIXED && changes * 4 >= length) ||
                   (length >= LONG_WORD && digits > 0)
               ? length
               : 0;
}

static char *glob_of(const char *text, bool general)
{
    rc_buf glob = RC_ANY_LENGTH;
    bool after_star = false;
    while (*text) {
        size_t length = general ? rc_made_up_length(text) : 0;
        if (rc_starts_with(text, RC_MASK))
            length = strlen(RC_MASK);
        const bool varies = length > 0;
        if (!varies)
            length = word_length(text) ? word_length(text) : 1;
        if (varies) {
            rc_buf_puts(&glob, after_star ? "" : "*");
        } else {
            rc_buf_puts(&glob, strchr("*?[\\", *text) ? "\\" : "");
            rc_buf_add(&glob, text, length);
        }
        after_star = varies;
        text += length;
    }
    return rc_buf_take(&glob);
}

char *rc_glob_for(const rc_writer *writer, const char *text, bool general)
{
    char *masked = rc_masked(writer, text);
    char *glob = glob_of(masked, general);
    free(masked);
    return glob;
}

char *rc_glob_for_name(const char *name)
{
    return glob_of(name, true);
}
