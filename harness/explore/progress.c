#include "explore/progress.h"

#include "base/timer.h"
#include "explore/tell_findings.h"
#include "report/words.h"

enum {
    /* A few runs say little of the pace. */
    RUNS_BEFORE_ESTIMATE = 10,
    LONGEST_IN_SECONDS = 120,
};

double rc_progress_elapsed_ms(const rc_progress *progress)
{
    return (double)(rc_now_us() - progress->start_us) / 1000;
}

/* The way through the fault-free run may have taken far longer than a run does. */
static double time_for(const rc_progress *progress, const rc_search_progress *seen, size_t runs)
{
    const double spent_ms = (double)(rc_now_us() - progress->first_us) / 1000;
    return spent_ms * (double)runs / (double)(seen->done - 1);
}

static void put_about(rc_buf *line, double ms)
{
    const unsigned long seconds = (unsigned long)(ms / 1000) + 1;
    if (seconds > LONGEST_IN_SECONDS)
        rc_buf_printf(line, "about %lu min", (seconds + 30) / 60);
    else
        rc_buf_printf(line, "about %lu s", seconds);
}

static void put_cost(rc_buf *out, const rc_progress *progress, const rc_search_progress *seen)
{
    const size_t first = seen->single + 1;
    const size_t later = seen->expected > first ? seen->expected - first : 0;
    rc_buf_printf(out, "Depth 1 takes %zu runs (", first);
    put_about(out, time_for(progress, seen, first));
    rc_buf_printf(out, "), and depth 2 perhaps %zu more (", later);
    put_about(out, time_for(progress, seen, later));
    rc_buf_puts(out, ").\nChoose with --depth or --budget; Ctrl-C keeps what was found.\n");
}

void rc_progress_tell(rc_progress *progress, rc_search *search)
{
    const rc_search_progress seen = rc_search_look(search);
    rc_buf out = RC_BUF(RC_ACCOUNT_LIMIT);
    if (seen.done <= 1)
        progress->first_us = rc_now_us();
    for (cJSON *run; (run = rc_search_news(search)); cJSON_Delete(run))
        rc_put_news(&out, run, progress->console->colour);
    if (progress->owes_cost && seen.done >= RUNS_BEFORE_ESTIMATE) {
        progress->owes_cost = false;
        put_cost(&out, progress, &seen);
    }
    if (out.length > 0)
        rc_console_show(progress->console, &out);
}

void rc_progress_show(const rc_progress *progress, const rc_search *search)
{
    rc_search_progress seen = rc_search_look(search);
    rc_buf line = RC_BUF(RC_KIB);
    if (progress->max_runs && seen.expected > progress->max_runs)
        seen.expected = progress->max_runs;
    if (seen.done == 0)
        rc_buf_puts(&line, "Running the program with no fault");
    else
        rc_buf_printf(&line, "%zu of about %zu runs, %zu finding%s", seen.done, seen.expected,
                      seen.causes, rc_plural(seen.causes));
    if (seen.done >= RUNS_BEFORE_ESTIMATE) {
        const double allowed = (double)progress->budget_ms - rc_progress_elapsed_ms(progress);
        double left = time_for(progress, &seen, seen.expected - seen.done);
        if (progress->budget_ms && left > allowed)
            left = allowed > 0 ? allowed : 0;
        rc_buf_puts(&line, ", ");
        put_about(&line, left);
        rc_buf_puts(&line, " left");
    }
    rc_console_progress(progress->console, rc_buf_text(&line));
    rc_buf_free(&line);
}
