/* The guesses that runs relied on, in brief. The JSON report has them all. */
#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"
#include "report/words.h"

#define LINE_WIDTH 240

void rc_put_assumed(rc_buf *out, const cJSON *runs, const char *indent)
{
    const bool is_list = cJSON_IsArray(runs);
    const cJSON *shown = NULL;
    rc_map worlds = {0};
    for (const cJSON *run = is_list ? runs->child : runs; run; run = is_list ? run->next : NULL) {
        RC_JSON_EACH (guess, rc_json_get(run, "assumed")) {
            char *world = rc_json_print(rc_json_get(guess, "world"), false);
            rc_map_put(&worlds, world, &worlds);
            free(world);
            shown = shown ? shown : guess;
        }
    }
    if (!shown)
        return;
    char *world = rc_json_print(rc_json_get(shown, "world"), false);
    rc_buf_printf(out, "%sAssumed: ", indent);
    rc_put_clipped(out, rc_json_string(shown, "about", ""), LINE_WIDTH);
    if (worlds.count > 1)
        rc_buf_printf(out, " (and %zu more, which --json lists)", worlds.count - 1);
    if (rc_width_of(world) <= LINE_WIDTH) {
        rc_buf_printf(out, "\n%s         a --world settles it: ", indent);
        rc_put_printable(out, world);
    }
    rc_buf_puts(out, "\n");
    free(world);
    rc_map_free(&worlds, NULL);
}
