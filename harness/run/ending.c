/* What the way a program ended means for the verdict. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "report/report.h"
#include "run/supervisor.h"
#include "run/valgrind.h"

/* A program may answer one cancel by dying of another. */
static bool is_our_doing(const rc_watch *watch, int signal)
{
    const bool cancelled = watch->sent[SIGINT] || watch->sent[SIGTERM] || watch->sent[SIGHUP];
    return watch->sent[signal] ||
           (cancelled && (signal == SIGINT || signal == SIGTERM || signal == SIGHUP));
}

static void judge_hang(const rc_watch *watch, rc_judgement *judgement)
{
    rc_buf limit = RC_BUF(RC_KIB);
    rc_put_duration(&limit, watch->options->timeout_ms);
    rc_judgement_reason(judgement, RC_VERDICT_HANG, "the %s was still running after %s",
                        watch->then.pid ? "--then command" : "program", rc_buf_text(&limit));
    rc_buf_free(&limit);
}

static void judge_status(const rc_watch *watch, rc_judgement *judgement, const cJSON *expect)
{
    const int status = watch->program.status;
    const bool foreseen =
        rc_json_get(expect, "exit") || rc_json_get(watch->scenario->expect, "exit");
    if (WIFSIGNALED(status)) {
        if (!is_our_doing(watch, WTERMSIG(status)))
            rc_judgement_reason(judgement, RC_VERDICT_CRASH, "the program died of signal %d (%s)",
                                WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0) {
        if (!judgement->fired && !foreseen)
            rc_judgement_reason(judgement, RC_VERDICT_WRONG,
                                "the program exited %d, though no rule fired", WEXITSTATUS(status));
    } else if (rc_judgement_count(judgement, RC_BLOCKED) > 0 && !watch->options->best_effort &&
               !watch->scenario->best_effort) {
        rc_judgement_reason(judgement, RC_VERDICT_WRONG,
                            "the program exited 0, though its clean-up had failed "
                            "(--best-effort accepts that)");
    }
}

static void judge_valgrind(const rc_watch *watch, rc_judgement *judgement)
{
    rc_buf log = RC_BUF(64 * RC_MIB);
    rc_error error;
    if (!rc_file_read(&log, watch->valgrind_log, &error) || log.length == 0) {
        const char *output = rc_json_string(rc_json_get(judgement->run, "program"), "output", "");
        char *why = rc_format("Valgrind left no log that can be read%s%.*s", *output ? ": " : "",
                              (int)strcspn(output, "\n"), output);
        rc_json_set(judgement->run, "error", cJSON_CreateString(why));
        free(why);
    }
    rc_valgrind_judge(judgement, rc_buf_text(&log), WIFEXITED(watch->program.status));
    rc_buf_free(&log);
}

static void add_replay(cJSON *run, const rc_run_options *options, const rc_scenario *scenario)
{
    char *replay = rc_replay_command(options, scenario);
    rc_json_add_text(run, "replay", replay);
    free(replay);
}

cJSON *rc_watch_judge(const rc_watch *watch, rc_stage *stage)
{
    const cJSON *expect =
        watch->options->argv ? NULL : rc_json_get(watch->scenario->driver, "expect");
    const bool program_hung = watch->hung && !watch->then.pid;
    const cJSON *straggler;
    rc_judgement judgement;
    rc_stage_examine(stage, &judgement, watch->hung);
    judgement.checked[RC_RESOURCE_PROCESS] = true;
    cJSON_ArrayForEach (straggler, watch->stragglers)
        rc_judgement_survivor(&judgement, cJSON_Duplicate(straggler, true),
                              program_hung ? RC_STILL_ALIVE : RC_LEAKED);
    cJSON_AddItemToObject(judgement.run, "program", rc_program_json(&watch->program, watch->argv));
    if (watch->then.pid)
        cJSON_AddItemToObject(judgement.run, "then",
                              rc_program_json(&watch->then, watch->then_argv));
    if (watch->hung)
        judge_hang(watch, &judgement);
    if (!program_hung)
        judge_status(watch, &judgement, expect);
    if (watch->options->valgrind)
        judge_valgrind(watch, &judgement);
    cJSON *run = rc_stage_conclude(stage, &judgement, expect);
    add_replay(run, watch->options, watch->scenario);
    rc_report_redact(run);
    return run;
}

cJSON *rc_run_failed(const rc_run_options *options, const rc_scenario *scenario, const char *why)
{
    const rc_vec *const lists[] = {&scenario->rules, &options->faults};
    const rc_rule *rule;
    rc_judgement judgement;
    rc_judgement_init(&judgement, scenario->name, &options->allow);
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        RC_EACH (j, rule, lists[i])
            rc_json_add_text(cJSON_GetObjectItem(judgement.run, "faults"), NULL, rule->spelling);
    }
    rc_json_add_text(judgement.run, "error", why);
    cJSON_AddArrayToObject(judgement.run, "trace");
    add_replay(judgement.run, options, scenario);
    return rc_judgement_finish(&judgement);
}
