#include "base/text.h"
#include "run/run.h"
#include "scenario/rule.h"

/* A NULL value leaves the option out. */
static void put_option(rc_buf *out, const char *name, const char *value)
{
    if (!value)
        return;
    rc_buf_printf(out, " %s ", name);
    rc_put_shell_word(out, value);
}

static void put_time(rc_buf *out, const char *name, uint64_t ms)
{
    rc_buf_printf(out, " %s ", name);
    rc_put_duration(out, ms);
}

static void put_own(rc_buf *out, const rc_vec *rules, const rc_vec *allowances)
{
    RC_EACH (i, const rc_rule *, rule, rules)
        put_option(out, "--fault", rule->spelling);
    RC_EACH (i, const char *, allowance, allowances)
        put_option(out, "--allow", allowance);
}

char *rc_replay_options(const rc_run_options *options, const rc_scenario *scenario)
{
    rc_buf out = RC_BUF(SIZE_MAX / 2);
    rc_put_shell_word(&out, options->self);
    rc_buf_puts(&out, " run");
    if (scenario->reference) {
        rc_buf_puts(&out, scenario->reference[0] == '-' ? " ./" : " ");
        rc_put_shell_word(&out, scenario->reference);
    } else {
        put_own(&out, &scenario->rules, &scenario->allow);
    }
    put_own(&out, &options->faults, &options->allow);
    rc_buf_puts(&out, options->checks ? " --check " : "");
    rc_put_checks(&out, options->checks);
    put_option(&out, "--world", options->world_reference);
    put_option(&out, "--assume", options->assumed);
    rc_buf_puts(&out, options->needs_redirect ? " --redirect" : "");
    RC_EACH (i, const char *, port, &options->forwards)
        put_option(&out, "--allow-forward", port);
    put_option(&out, "--engine", options->engine);
    /* A limit that was given is hard, even if it is as long as the default. */
    if (options->ceiling_ms == 0)
        put_time(&out, "--timeout", options->timeout_ms);
    if (options->grace_ms != RC_DEFAULT_GRACE_MS)
        put_time(&out, "--grace", options->grace_ms);
    rc_buf_puts(&out, options->valgrind ? " --valgrind" : "");
    rc_buf_puts(&out, options->no_stacks ? " --no-stacks" : "");
    rc_buf_puts(&out, options->best_effort ? " --best-effort" : "");
    return rc_buf_take(&out);
}

rc_replay rc_replay_of(const rc_run_options *options, const rc_scenario *scenario)
{
    rc_replay replay = {.options = rc_replay_options(options, scenario),
                        .then = rc_strdup_maybe(options->then)};
    for (char *const *word = options->argv; word && *word; word++)
        rc_vec_push(&replay.argv, rc_strdup(*word));
    return replay;
}
