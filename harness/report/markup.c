#include "report/internal.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void put_entities(rc_buf *out, const char *text)
{
    /* U+FFFE and U+FFFF are valid UTF-8, but XML forbids them. */
    static const char *const entities[][2] = {
        {"<", "&lt;"},
        {">", "&gt;"},
        {"&", "&amp;"},
        {"\"", "&quot;"},
        {"'", "&#39;"},
        {"\xEF\xBF\xBE", "\\uFFFE"},
        {"\xEF\xBF\xBF", "\\uFFFF"},
        {"\xEF", "\xEF"},
    };
    while (*text) {
        size_t plain = strcspn(text, "<>&\"'\xEF");
        rc_buf_add(out, text, plain);
        text += plain;
        for (size_t i = 0; i < RC_COUNT(entities); i++) {
            if (rc_starts_with(text, entities[i][0])) {
                rc_buf_puts(out, entities[i][1]);
                text += strlen(entities[i][0]);
                break;
            }
        }
    }
}

void rc_put_markup(rc_buf *out, const char *text)
{
    rc_buf printable = RC_BUF(RC_ACCOUNT_LIMIT);
    char *copy = rc_strdup(text);
    for (char *rest = copy; rest;) {
        rc_put_printable(&printable, strsep(&rest, "\n"));
        rc_buf_puts(&printable, rest ? "\n" : "");
    }
    put_entities(out, rc_buf_text(&printable));
    free(copy);
    rc_buf_free(&printable);
}

void rc_flush_markup(rc_buf *out, rc_buf *phrase)
{
    rc_put_markup(out, rc_buf_text(phrase));
    rc_buf_free(phrase);
}
