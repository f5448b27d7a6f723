/* What survived, in words. */
#include <string.h>

#include "base/text.h"
#include "report/internal.h"

#define UNDER_NAME "      "

enum {
    FIRST_ATTEMPTS = 3, /* the last is shown too */
    DETAIL_WIDTH = 200,
    FRAMES_SHOWN = 5,
};

static void put_call_name(rc_buf *out, const cJSON *call)
{
    rc_buf_printf(out, "#%.0f ", rc_number_of(call));
    rc_put_printable(out, rc_json_string(call, "call", "?"));
}

/* A state goes on the survivor's own line, and a stack under it. */
static void put_detail(rc_buf *out, const char *detail)
{
    if (*detail)
        rc_buf_puts(out, strchr(detail, '\n') ? "\n" UNDER_NAME : ": ");
    rc_put_lines(out, detail, UNDER_NAME, DETAIL_WIDTH);
}

static void put_attempt(rc_buf *out, const cJSON *attempt)
{
    rc_buf_puts(out, "        ");
    put_call_name(out, attempt);
    rc_put_query(out, attempt);
    rc_buf_puts(out, ": ");
    rc_put_outcome(out, attempt);
    if (rc_json_bool(attempt, "early", false))
        rc_buf_puts(out, " (too early: it did not exist yet)");
    rc_buf_puts(out, "\n");
}

static void put_attempts(rc_buf *out, const cJSON *survivor)
{
    size_t count = rc_count(survivor, "attempts");
    if (count == 0) {
        if (rc_field_is(survivor, "kind", "container") || rc_field_is(survivor, "kind", "image") ||
            rc_field_is(survivor, "kind", "network") || rc_field_is(survivor, "kind", "volume"))
            rc_buf_puts(out, "      removal was never tried\n");
        return;
    }
    if (count == 1)
        rc_buf_puts(out, "      removal was tried once\n");
    else
        rc_buf_printf(out, "      removal was tried %zu times\n", count);
    size_t at = 0;
    RC_JSON_EACH (attempt, rc_json_get(survivor, "attempts")) {
        if (at < FIRST_ATTEMPTS || !attempt->next || count <= FIRST_ATTEMPTS + 2)
            put_attempt(out, attempt);
        else if (at == FIRST_ATTEMPTS)
            rc_buf_printf(out, "        ... %zu more\n", count - FIRST_ATTEMPTS - 1);
        at++;
    }
}

static void put_survivor(rc_buf *out, const cJSON *survivor, bool colour)
{
    const char *id = rc_json_string(survivor, "id", "");
    rc_buf_puts(out, "    ");
    rc_put_ink(out, colour, RC_BOLD);
    rc_put_resource(out, survivor);
    rc_put_ink(out, colour, RC_PLAIN);
    if (!rc_field_is(survivor, "name", "") && !rc_field_is(survivor, "name", id)) {
        rc_buf_puts(out, " (");
        rc_put_id(out, id);
        rc_buf_puts(out, ")");
    }
    put_detail(out, rc_json_string(survivor, "detail", ""));
    rc_buf_puts(out, "\n");
    const cJSON *maker = rc_json_get(survivor, "made_by");
    if (maker) {
        bool socket = rc_field_is(survivor, "kind", "socket");
        rc_buf_puts(out, socket ? "      first used for " : "      made by ");
        put_call_name(out, maker);
        rc_buf_puts(out, "\n");
        rc_report_put_stack(out, survivor, "made_at", "        at ", FRAMES_SHOWN, colour);
    }
    if (rc_json_bool(survivor, "gone_later", false))
        rc_buf_puts(out, "      it was there at a checkpoint, and went only later\n");
    else
        put_attempts(out, survivor);
}

void rc_put_survivors(rc_buf *out, const cJSON *survivors, bool colour)
{
    size_t count = 0;
    RC_JSON_EACH (survivor, survivors) {
        if (count++ < RC_SURVIVORS_SHOWN)
            put_survivor(out, survivor, colour);
    }
    if (count > RC_SURVIVORS_SHOWN)
        rc_buf_printf(out, "    ... and %zu more, which --json lists\n",
                      count - RC_SURVIVORS_SHOWN);
}
