/* The HTML report's grid of a search: calls against kinds of fault. A plan counts at its last
 * fault, since it had passed until then. */
#include <string.h>

#include "base/map.h"
#include "report/internal.h"

/* A cell links to no more findings than this. */
#define LINKS_SHOWN 4

typedef struct cell {
    size_t plans;
    size_t failed;
    size_t untested;
    rc_map fingerprints;
} cell;

static cell cell_of(const cJSON *report, const char *call, const char *kind)
{
    cell sum = {0};
    RC_JSON_EACH (plan, rc_json_get(report, "tried")) {
        if (!rc_field_is(plan, "call", call) || !rc_field_is(plan, "kind", kind))
            continue;
        sum.plans++;
        sum.failed += rc_standing_of(plan) == RC_FAILS;
        sum.untested += rc_standing_of(plan) == RC_UNTESTED;
        if (rc_json_get(plan, "fingerprint"))
            rc_map_put(&sum.fingerprints, rc_json_string(plan, "fingerprint", ""), (void *)plan);
    }
    return sum;
}

/* Returns whether one of the cell's findings asks for attention. */
static bool put_links(rc_buf *out, const cJSON *runs, const cell *sum)
{
    size_t number = 0;
    size_t links = 0;
    bool is_news = false;
    RC_JSON_EACH (run, runs) {
        const cJSON *finding = rc_json_get(run, "finding");
        number += finding != NULL;
        if (!finding || !rc_map_get(&sum->fingerprints, rc_json_string(finding, "fingerprint", "")))
            continue;
        if (rc_json_get(finding, "baseline") ? !rc_is_known_failure(run)
                                             : !rc_json_bool(finding, "general", false))
            is_news = true;
        if (links++ < LINKS_SHOWN)
            rc_buf_printf(out, " <a href=\"#finding-%zu\">#%zu</a>", number, number);
    }
    rc_buf_puts(out, links > LINKS_SHOWN ? " ..." : "");
    return is_news;
}

static void put_cell(rc_buf *out, const cJSON *report, const char *call, const char *kind)
{
    cell sum = cell_of(report, call, kind);
    rc_buf links = RC_BUF(RC_KIB);
    const bool is_news = put_links(&links, rc_json_get(report, "runs"), &sum);
    if (sum.plans == 0)
        rc_buf_puts(out, "<td></td>");
    else if (sum.failed > 0)
        rc_buf_printf(out, "<td class=\"%s\"><b>%zu of %zu</b>%s</td>", is_news ? "fails" : "known",
                      sum.failed, sum.plans, rc_buf_text(&links));
    else if (sum.untested == sum.plans)
        rc_buf_puts(out, "<td>unreached</td>");
    else
        rc_buf_printf(out, "<td class=\"passes\">0 of %zu</td>", sum.plans - sum.untested);
    rc_buf_free(&links);
    rc_map_free(&sum.fingerprints, NULL);
}

/* Adds a row for each call in `list` that got a fault and has no row yet. */
static void put_rows(rc_buf *out, const cJSON *report, const cJSON *list, rc_map *done)
{
    const cJSON *search = rc_json_get(report, "search");
    RC_JSON_EACH (item, list) {
        const char *call = rc_json_string(item, "call", rc_text_of(item));
        if (!rc_list_has(rc_json_get(search, "calls"), call) || rc_map_put(done, call, done))
            continue;
        rc_buf_puts(out, "<tr><th scope=\"row\">");
        rc_put_markup(out, call);
        rc_buf_puts(out, "</th>");
        RC_JSON_EACH (kind, rc_json_get(search, "kinds"))
            put_cell(out, report, call, rc_text_of(kind));
        rc_buf_puts(out, "</tr>\n");
    }
}

void rc_put_grid(rc_buf *out, const cJSON *report)
{
    const cJSON *search = rc_json_get(report, "search");
    rc_map done = {0};
    if (rc_count(report, "tried") == 0)
        return;
    rc_buf_printf(out,
                  "<table class=\"grid\"><caption>Plans that failed, by their last fault. Amber "
                  "cells hold only what is %s.</caption>\n<tr><td></td>",
                  rc_json_get(report, "baseline") ? "known or ignored"
                                                  : "true of nearly any program, or ignored");
    RC_JSON_EACH (kind, rc_json_get(search, "kinds")) {
        rc_buf_puts(out, "<th scope=\"col\">");
        rc_put_markup(out, rc_text_of(kind));
        rc_buf_puts(out, "</th>");
    }
    rc_buf_puts(out, "</tr>\n");
    /* In the program's own order, and then the calls that only a fault brings about. */
    put_rows(out, report, rc_json_get(rc_json_get(report, "runs")->child, "trace"), &done);
    put_rows(out, report, rc_json_get(search, "calls"), &done);
    rc_buf_puts(out, "</table>\n");
    rc_map_free(&done, NULL);
}
