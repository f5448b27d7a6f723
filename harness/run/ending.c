/* Puts a run's result together once its processes have ended. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "result/judge.h"
#include "run/redirect.h"
#include "run/supervisor.h"
#include "run/tmpdir.h"
#include "run/valgrind.h"

static void read_valgrind_log(rc_result *result, const char *path)
{
    rc_buf log = RC_BUF(64 * RC_MIB);
    rc_error error;
    if (!rc_file_read(&log, path, &error) || log.length == 0) {
        const char *output = result->program.output;
        free(result->error);
        result->error = rc_format("Valgrind left no log that can be read%s%.*s",
                                  *output ? ": " : "", (int)strcspn(output, "\n"), output);
    }
    rc_valgrind_read(result, rc_buf_text(&log), !result->program.signal);
    rc_buf_free(&log);
}

static void add_exits(rc_result *result, const rc_exits *exits, bool checkpointed)
{
    const rc_note why = rc_exits_shortfall(exits);
    result->checked[RC_RESOURCE_SOCKET] = checkpointed || why.code == RC_NOTE_NONE;
    result->sockets_shortfall = (rc_note){why.code, .subject = rc_strdup_maybe(why.subject),
                                          .detail = rc_strdup_maybe(why.detail)};
}

rc_result *rc_watch_judge(const rc_watch *watch, rc_stage *stage)
{
    const rc_run_options *options = watch->options;
    const bool hung = watch->program.timed_out || watch->then.timed_out;
    rc_result *result = rc_stage_examine(stage, hung);
    result->timeout_ms = watch->time_limit.given_ms;
    const size_t own_rules = watch->scenario->rules.count;
    RC_EACH (i, rc_rule_result *, rule, &result->rules)
        rule->required &= !(options->faults_may_miss && own_rules > 0 && i >= own_rules);
    result->stalled = watch->stalled;
    if (watch->default_socket && !result->error)
        result->error = rc_redirect_failure(watch->default_socket);
    rc_run_options replayed = *options;
    replayed.needs_redirect = options->needs_redirect || result->used_redirect;
    result->replay = rc_replay_of(&replayed, watch->scenario);
    result->checked[RC_RESOURCE_PROCESS] = true;
    RC_EACH (i, const rc_survivor *, straggler, &watch->stragglers->survivors)
        rc_result_add_survivor(result, straggler);
    rc_program_describe(&result->program, &watch->program, watch->argv);
    if (watch->then.pid)
        rc_program_describe(&result->then, &watch->then, watch->then_argv);
    const bool checkpointed = result->checked[RC_RESOURCE_SOCKET];
    if (options->valgrind)
        read_valgrind_log(result, watch->valgrind_log);
    if (rc_stage_checks(stage, RC_RESOURCE_FILE))
        rc_tmpdir_examine(result, watch->tmpdir, hung ? RC_FATE_ALIVE_AT_HANG : RC_FATE_LEAKED);
    if (watch->exits)
        add_exits(result, watch->exits, checkpointed);
    if (watch->recording && watch->recording->containers.count > 0)
        result->recorded_world =
            rc_recording_world(watch->recording, &result->secrets, &result->record_remarks);
    const cJSON *expect = options->argv ? NULL : rc_json_get(watch->scenario->driver, "expect");
    rc_stage_judge(stage, result,
                   &(rc_criteria){.expect[1] = expect,
                                  .fault_free = options->fault_free,
                                  .best_effort = options->best_effort});
    if (watch->tracker)
        rc_tracker_hand_over(watch->tracker, result);
    return result;
}

rc_result *rc_run_failed(const rc_run_options *options, const rc_scenario *scenario,
                         const char *why)
{
    const rc_vec *const lists[] = {&scenario->rules, &options->faults};
    rc_result *result = rc_result_new(scenario->name);
    for (size_t i = 0; i < RC_COUNT(lists); i++) {
        RC_EACH (j, const rc_rule *, rule, lists[i])
            rc_result_add_rule(result, &(rc_rule_result){.spelling = rule->spelling});
    }
    result->error = rc_strdup(why);
    result->replay = rc_replay_of(options, scenario);
    rc_judge(result, &(rc_criteria){0});
    return result;
}
