/* What the terminal says of how a search's runs were started. */
#include "base/text.h"
#include "explore/warming.h"
#include "report/words.h"

#define INDENT "            "

/* The other reasons are plain from the command, or cost no time. */
static const char *const reasons[][2] = {
    {"differs", "a warm run did not do what a cold one did"},
    {"spoiled", "a warm run would have imported a module in other surroundings"},
    {"launcher", "a warm run cannot take over from the program's launcher"},
    {"trap", "a module could not be imported ahead"},
    {"failed", "no warm process could be started"},
};

static void put_left(rc_buf *out, const cJSON *left)
{
    RC_JSON_EACH (each, left) {
        rc_buf_puts(out, INDENT "left to each run: ");
        rc_put_printable(out, rc_json_string(each, "module", ""));
        rc_buf_puts(out, " (");
        rc_put_printable(out, rc_json_string(each, "trap", ""));
        rc_buf_puts(out, ")\n");
    }
}

void rc_warming_tell(rc_buf *out, const cJSON *search, bool verbose)
{
    const cJSON *starts = rc_json_get(search, "starts");
    if (rc_json_bool(search, "warm", false)) {
        const size_t checked = (size_t)rc_json_int(starts, "checked_cold", 0);
        rc_buf_printf(out, "Started     warm, with %d modules imported ahead; %zu run%s %s\n",
                      rc_json_int(starts, "modules", 0), checked, rc_plural(checked),
                      "agreed with a cold one (--cold)");
    }
    for (size_t i = 0; i < RC_COUNT(reasons); i++) {
        if (!rc_field_is(starts, "why_cold", reasons[i][0]))
            continue;
        rc_buf_printf(out, "Started     cold, since %s", reasons[i][1]);
        rc_buf_puts(out, rc_json_get(starts, "detail") ? ": " : "");
        rc_put_printable(out, rc_json_string(starts, "detail", ""));
        rc_buf_puts(out, "\n");
    }
    if (verbose)
        put_left(out, rc_json_get(starts, "left"));
}
