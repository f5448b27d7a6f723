#include "explore/tell.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explore/faults.h"
#include "explore/plan.h"
#include "explore/tell_findings.h"
#include "explore/warming.h"
#include "report/words.h"

#define INDENT "            "
#define TEXT_LIMIT (1024 * RC_MIB)

static void put_plans(rc_buf *out, const cJSON *tried, bool colour)
{
    RC_JSON_EACH (plan, tried) {
        rc_put_verdict(out, plan, (int)strlen("unreached  "), colour);
        rc_put_joined(out, rc_json_get(plan, "faults"), "; ");
        rc_buf_puts(out, plan->next ? "\n" : "\n\n");
    }
}

static void put_covered(rc_buf *out, const cJSON *search, const cJSON *tried)
{
    size_t by_depth[RC_MAX_DEPTH + 1] = {0};
    size_t by_verdict[RC_VERDICT_COUNT + 1] = {0};
    const size_t total = (size_t)cJSON_GetArraySize(tried);
    const char *gap = ": ";
    RC_JSON_EACH (plan, tried) {
        by_depth[rc_count(plan, "faults")]++;
        by_verdict[rc_verdict_of(plan)]++;
    }
    rc_buf_printf(out, "Covered     %zu plan%s", total, rc_plural(total));
    for (size_t depth = 1; depth <= RC_MAX_DEPTH; depth++) {
        if (by_depth[depth] == 0)
            continue;
        rc_buf_printf(out, "%s%zu of %zu fault%s", gap, by_depth[depth], depth, rc_plural(depth));
        gap = ", ";
    }
    rc_buf_puts(out, "\n" INDENT "kinds: ");
    rc_put_joined(out, rc_json_get(search, "kinds"), ", ");
    rc_buf_puts(out, total ? "\n" INDENT "calls: " : "");
    rc_put_joined(out, rc_json_get(search, "calls"), ", ");
    gap = "\n" INDENT "verdicts: ";
    for (rc_verdict verdict = 0; verdict < RC_VERDICT_COUNT; verdict++) {
        if (by_verdict[verdict] == 0)
            continue;
        rc_buf_printf(out, "%s%zu %s", gap, by_verdict[verdict], rc_verdict_names[verdict]);
        gap = ", ";
    }
    rc_buf_puts(out, "\n");
}

static void put_other_kinds(rc_buf *out, const cJSON *kinds)
{
    const cJSON *next = cJSON_GetArrayItem(kinds, 0);
    size_t count = 0;
    for (rc_family family = 0; family < RC_FAMILY_COUNT; family++) {
        if (next && strcmp(rc_text_of(next), rc_family_words[family]) == 0)
            next = next->next;
        else
            rc_buf_printf(out, "%s%s", count++ ? ", " : INDENT, rc_family_words[family]);
    }
    rc_buf_puts(out, count ? " (--kinds)\n" : "");
}

static void put_left_out(rc_buf *out, const cJSON *search, size_t findings)
{
    static const char *const omissions[][2] = {
        {"loops", "in the middle of a loop (--no-prune)"},
        {"same_place", "at a read that the program had already made from that place (--no-prune)"},
        {"alike", "after a fault that came to the same as another (--no-prune)"},
        {"recovered", "after the program was back on course (--no-prune)"},
        {"variants", "whose later fault is a close variant of one that was tried (--no-prune)"},
        {"skipped", "at calls that --only or --skip leave out"},
        {"fake_only", "that cannot be injected in front of a real engine"},
        {"other_shards", "for the other shards"},
        {"not_run", "not yet run when the search stopped, and any that follow from them"},
    };
    const size_t depth = rc_size_at(search, "depth");
    rc_buf_printf(out, "Left out    plans of more than %zu fault%s (--depth)\n", depth,
                  rc_plural(depth));
    put_other_kinds(out, rc_json_get(search, "kinds"));
    for (size_t i = 0; i < RC_COUNT(omissions); i++) {
        const size_t count = rc_size_at(rc_json_get(search, "left_out"), omissions[i][0]);
        if (count > 0)
            rc_buf_printf(out, INDENT "%zu plan%s %s\n", count, rc_plural(count), omissions[i][1]);
    }
    if (findings > 0 && depth > 1)
        rc_buf_puts(out, INDENT "what lies beyond a failing plan: search again after a fix\n");
    if (rc_count(search, "unsupported") > 0) {
        rc_buf_puts(out, INDENT "what follows calls that the fake lacks: ");
        rc_put_joined(out, rc_json_get(search, "unsupported"), ", ");
        rc_buf_puts(out, "\n");
    }
}

static void put_ignored(rc_buf *out, const cJSON *report)
{
    size_t count = 0;
    RC_JSON_EACH (plan, rc_json_get(report, "tried"))
        count += rc_json_bool(plan, "ignored", false);
    if (count == 0)
        return;
    rc_buf_printf(out, "Ignored     %zu failing plan%s: ", count, rc_plural(count));
    rc_put_joined(out, rc_json_get(rc_json_get(report, "search"), "ignored"), ", ");
    rc_buf_puts(out, "\n");
}

static void put_total(rc_buf *out, const cJSON *report, size_t findings, bool colour)
{
    const cJSON *search = rc_json_get(report, "search");
    const size_t runs = rc_size_at(search, "runs");
    const bool complete = rc_json_bool(search, "complete", false);
    const bool leaks_anyway =
        rc_count(rc_json_get(report, "runs")->child, "fault_free_findings") > 0;
    const char *ink = complete ? RC_GREEN : RC_YELLOW;
    rc_put_ink(out, colour, findings || leaks_anyway ? RC_RED : ink);
    if (findings > 0)
        rc_buf_printf(out, "%zu finding%s", findings, rc_plural(findings));
    else
        rc_buf_puts(out, leaks_anyway ? "No further finding" : "No finding");
    rc_buf_printf(out, "%s in %zu run%s (", complete ? "" : " so far", runs, rc_plural(runs));
    rc_put_time(out, rc_json_number(search, "duration_ms", 0));
    rc_buf_puts(out, ").");
    if (!complete)
        rc_buf_printf(out, " The search is incomplete (%s).",
                      rc_json_string(search, "stopped", ""));
    rc_put_ink(out, colour, RC_PLAIN);
    rc_buf_puts(out, "\n");
}

static void put_search(rc_buf *out, const cJSON *report, bool colour)
{
    const cJSON *search = rc_json_get(report, "search");
    const cJSON *runs = rc_json_get(report, "runs");
    size_t findings = 0;
    RC_JSON_EACH (run, runs)
        findings += rc_json_get(run, "finding") != NULL;
    put_covered(out, search, rc_json_get(report, "tried"));
    put_left_out(out, search, findings);
    if (runs->child) {
        rc_put_assumed(out, runs->child, "");
        rc_put_unchecked(out, runs->child, "");
    }
    if (rc_json_bool(search, "beyond_fault_free", false))
        rc_buf_puts(out, "The search counted only what was left beyond the fault-free run's leaks. "
                         "--allow names what is meant to stay.\n");
    put_ignored(out, report);
    rc_buf_puts(out, "\n");
    put_total(out, report, findings, colour);
    if (runs->child)
        rc_put_finding_list(out, runs, colour);
}

static void put_way_in(rc_buf *out, const cJSON *search)
{
    if (rc_field_is(search, "redirect", "dropped"))
        rc_buf_puts(out, "Warning     the program got further without --redirect, so default "
                         "socket paths were left alone\n");
    if (!rc_json_get(search, "settled"))
        return;
    char *world = rc_json_print(rc_json_get(search, "settled"), false);
    rc_buf_puts(out, "Settled on  other answers to the fake's guesses, on which the program had "
                     "stalled or failed:\n" INDENT "--assume ");
    rc_put_shell_word(out, world);
    rc_buf_puts(out, "\n");
    free(world);
    if (rc_json_bool(search, "may_have_skipped", false))
        rc_buf_puts(out, "Warning     the program may have skipped its work: with those answers it "
                         "exits 0 and does no more.\n" INDENT "What it skipped was not searched. "
                         "A --world can give it what it waits for\n");
}

void rc_tell_search(rc_console *console, const cJSON *report, bool verbose)
{
    const cJSON *runs = rc_json_get(report, "runs");
    const cJSON *search = rc_json_get(report, "search");
    const cJSON *first = runs->child;
    const rc_standing standing = first ? rc_standing_of(first) : RC_UNTESTED;
    rc_buf out = RC_BUF(TEXT_LIMIT);
    rc_put_findings(&out, report, console->colour, verbose);
    if (verbose)
        put_plans(&out, rc_json_get(report, "tried"), console->colour);
    put_way_in(&out, search);
    rc_warming_tell(&out, search, verbose);
    if (rc_json_get(first, "would_be"))
        rc_buf_puts(&out, "The fake lacks what the program needs, so nothing was explored.\n");
    else if (standing == RC_FAILS && !rc_json_bool(search, "beyond_fault_free", false))
        rc_buf_printf(&out, "The program fails with no fault, so nothing was explored.%s\n",
                      rc_count(first, "leaks") ? " --allow names what is meant to stay." : "");
    else if (first && standing == RC_UNTESTED && rc_count(report, "tried") == 0)
        rc_buf_puts(&out, "The fault-free run tested nothing, so nothing was explored.\n");
    else
        put_search(&out, report, console->colour);
    rc_console_show(console, &out);
}
