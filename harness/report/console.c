/* What a command prints while it runs. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/internal.h"

#define ERASE_LINE "\r\033[K"
#define UNDER_TITLE "           "

enum {
    USUAL_COLUMNS = 80,
    FEWEST_COLUMNS = 8,
    FAILURES_LISTED = 20,
};

rc_console rc_console_open(FILE *out, int fd)
{
    const char *term = getenv("TERM");
    const char *no_color = getenv("NO_COLOR");
    bool interactive = isatty(fd) && !(term && strcmp(term, "dumb") == 0);
    return (rc_console){
        .out = out,
        .fd = fd,
        .colour = interactive && !(no_color && *no_color),
        .interactive = interactive,
    };
}

/* A console that has gone away must not stop the runs, so errors are left to the owner of the
 * stream. */
void rc_console_show(rc_console *console, rc_buf *text)
{
    if (console->progress_shown)
        fputs(ERASE_LINE, console->out);
    console->progress_shown = false;
    fputs(rc_buf_text(text), console->out);
    fflush(console->out);
    rc_buf_free(text);
}

static size_t columns(const rc_console *console)
{
    struct winsize size;
    if (ioctl(console->fd, TIOCGWINSZ, &size) != 0 || size.ws_col < FEWEST_COLUMNS)
        return USUAL_COLUMNS;
    return size.ws_col;
}

void rc_console_progress(rc_console *console, const char *line)
{
    if (!console->interactive)
        return;
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    if (line)
        rc_put_clipped(&text, line, columns(console) - 1); /* a wrapped line cannot be erased */
    rc_console_show(console, &text);
    console->progress_shown = line != NULL;
}

/* What a reader must know of a run that gets no account. */
static void put_remarks(rc_buf *out, const cJSON *run)
{
    if (*rc_first_reason(run)) {
        rc_buf_puts(out, UNDER_TITLE);
        rc_put_gist(out, rc_first_reason(run));
        rc_buf_puts(out, "\n");
    }
    size_t count = 0;
    RC_JSON_EACH (survivor, rc_json_get(run, "allowed")) {
        if (count++ == RC_SURVIVORS_SHOWN) {
            rc_buf_puts(out, ", ...");
            break;
        }
        rc_buf_puts(out, count == 1 ? UNDER_TITLE "allowed to stay: " : ", ");
        rc_put_resource(out, survivor);
    }
    rc_buf_puts(out, count ? "\n" : "");
}

static bool was_shown(rc_console *console, const cJSON *run)
{
    const uint64_t sum = rc_digest_result(run);
    for (size_t i = 0; i < console->shown_count && i < RC_COUNT(console->shown); i++) {
        if (console->shown[i] == sum)
            return true;
    }
    console->shown[console->shown_count++ % RC_COUNT(console->shown)] = sum;
    return false;
}

void rc_console_run(rc_console *console, const cJSON *run, bool verbose)
{
    if (!verbose && was_shown(console, run))
        return;
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    rc_put_headline(&text, run, console->colour);
    if (verbose || (rc_standing_of(run) == RC_FAILS && !rc_is_known_failure(run))) {
        rc_put_account(&text, run, console->colour);
        rc_buf_puts(&text, "\n");
    } else {
        put_remarks(&text, run);
    }
    rc_console_show(console, &text);
}

/* A line for each failing verdict among the repeats of a run, which stand together from `first`.
 * Returns the run after them. */
static const cJSON *put_failed_repeats(rc_buf *out, size_t *lines, const cJSON *first, bool colour)
{
    const uint64_t plan = rc_digest_plan(first);
    const cJSON *examples[RC_VERDICT_COUNT + 1] = {NULL};
    size_t counts[RC_VERDICT_COUNT + 1] = {0};
    size_t repeats = 0;
    const cJSON *run = first;
    for (; run && rc_digest_plan(run) == plan; run = run->next, repeats++) {
        if (rc_counts_as(run) != RC_FAILS)
            continue;
        examples[rc_verdict_of(run)] = run;
        counts[rc_verdict_of(run)]++;
    }
    for (size_t verdict = 0; verdict <= RC_VERDICT_COUNT; verdict++) {
        if (counts[verdict] == 0 || ++*lines > FAILURES_LISTED)
            continue;
        rc_buf_puts(out, *lines == 1 ? "Failed:\n  " : "  ");
        rc_put_verdict(out, examples[verdict], (int)strlen("crash "), colour);
        rc_buf_puts(out, " ");
        rc_put_title(out, first);
        if (rc_standing_of(examples[verdict]) == RC_PASSES)
            rc_buf_puts(out, "  (marked as a known failure)");
        if (repeats > 1)
            rc_buf_printf(out, "  (%zu of %zu repeats)", counts[verdict], repeats);
        rc_buf_puts(out, "\n");
    }
    return run;
}

/* Accounts are long, so the failures among many runs have scrolled away by the end. */
static void put_failures(rc_buf *out, const cJSON *runs, bool colour)
{
    size_t lines = 0;
    for (const cJSON *run = runs->child; run;)
        run = put_failed_repeats(out, &lines, run, colour);
    if (lines > FAILURES_LISTED)
        rc_buf_printf(out, "  ... and %zu more\n", lines - FAILURES_LISTED);
}

void rc_console_summary(rc_console *console, const cJSON *runs, double seconds)
{
    rc_tally tally = rc_tally_of(runs);
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    if (tally.total > 1) {
        rc_buf_puts(&text, "\n");
        put_failures(&text, runs, console->colour);
    }
    const char *ink = tally.by_standing[RC_PASSES] ? RC_GREEN : RC_YELLOW;
    rc_put_ink(&text, console->colour, tally.by_standing[RC_FAILS] ? RC_RED : ink);
    rc_buf_printf(&text, "%zu run%s in ", tally.total, rc_plural(tally.total));
    rc_put_time(&text, seconds * 1000);
    rc_buf_puts(&text, tally.total ? ": " : "");
    rc_put_tally(&text, &tally);
    if (tally.by_standing[RC_UNTESTED] == tally.total)
        rc_buf_puts(&text, ". Nothing was tested");
    rc_put_ink(&text, console->colour, RC_PLAIN);
    rc_buf_puts(&text, "\n");
    /* The account of a lone failure has just said it. */
    if (tally.total > 1 || tally.by_standing[RC_FAILS] == 0) {
        rc_put_assumed(&text, runs, "");
        rc_put_unchecked(&text, runs, "");
    }
    rc_console_show(console, &text);
}
