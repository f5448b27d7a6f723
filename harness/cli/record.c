/* reapcheck record */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/writing.h"
#include "cli/cli.h"
#include "scenario/world.h"

/* NULL, with the exit status set, if the run was not carried out. */
static rc_result *run_once(const rc_run_options *options, const char *name, int *status)
{
    rc_scenario *scenario = rc_scenario_new(name);
    rc_pool_end end;
    rc_error error;
    rc_result *result = rc_run_once(&end, options, &(rc_job){.scenario = scenario}, &error);
    rc_scenario_free(scenario);
    if (!result)
        *status = end.signal ? 128 + end.signal : rc_complain("%s", error.text);
    return result;
}

static bool got_through(const rc_result *result)
{
    const rc_program_result *program = &result->program;
    return program->argv.count > 0 && !program->timed_out && !program->signal && program->exit == 0;
}

static rc_console open_console(void)
{
    return rc_args_console(&(rc_args){0});
}

static void show(const rc_result *result)
{
    rc_console console = open_console();
    cJSON *run = rc_report_run(result);
    rc_console_run(&console, run, true);
    cJSON_Delete(run);
}

static void say(const char *lead, const char *text)
{
    rc_buf line = RC_BUF(RC_MIB);
    rc_put_printable(&line, text);
    fprintf(open_console().out, "%s%s\n", lead, rc_buf_text(&line));
    rc_buf_free(&line);
}

/* A world that cannot go where it should goes to standard output. */
static bool save(const char *path, const char *text)
{
    rc_error error;
    if (rc_file_write(path, text, strlen(text), &error))
        return true;
    rc_complain("%s; the world follows on standard output", error.text);
    fputs(text, open_console().out);
    return false;
}

static void tell_saved(const char *path, const rc_result *real)
{
    char *where = rc_format("%s (%zu bytes; read it before you commit it)", path,
                            strlen(real->recorded_world));
    say("Saved       ", where);
    free(where);
    RC_EACH (i, const char *, remark, &real->record_remarks)
        say(i ? "            " : "Not exact   ", remark);
    if (real->record_remarks.count > 0)
        say("            ", "If that matters, give the port a \"forward\" in the world, or test "
                            "with --engine.");
}

static void tell_next(const rc_run_options *options)
{
    rc_buf line = RC_BUF(RC_MIB);
    rc_put_shell_word(&line, options->self);
    rc_buf_puts(&line, " explore --world ");
    rc_put_shell_word(&line, options->world_reference);
    rc_buf_puts(&line, " --");
    for (char *const *word = options->argv; *word; word++) {
        rc_buf_puts(&line, " ");
        rc_put_shell_word(&line, *word);
    }
    say("Next        ", rc_buf_text(&line));
    rc_buf_free(&line);
}

static int try_on_fake(const rc_args *args, const char *text)
{
    rc_run_options options = args->run;
    rc_error error;
    int status = RC_EXIT_FAILED;
    rc_doc *doc = rc_doc_parse(args->save, text, strlen(text), &error);
    if (!doc || !rc_world_check(doc, rc_doc_root(doc), &error)) {
        rc_doc_free(doc);
        return rc_complain("the recorded world needs mending: %s", error.text);
    }
    options.engine = NULL;
    options.records = false;
    options.world_reference = args->save;
    options.world = cJSON_Duplicate(rc_doc_root(doc), true);
    rc_result *result = run_once(&options, "on-the-fake", &status);
    if (result && got_through(result) && !result->error) {
        say("On the fake the program gets through in this world. Its verdict there is ",
            rc_verdict_names[result->verdict]);
        tell_next(&options);
        status = RC_EXIT_PASSED;
    } else if (result) {
        show(result);
        say("On the fake the program does not get through in this world. Edit the world, give a "
            "port a \"forward\", or test with --engine.",
            "");
        status = result->error ? RC_EXIT_USAGE : RC_EXIT_FAILED;
    }
    rc_result_free(result);
    cJSON_Delete(options.world);
    rc_doc_free(doc);
    return status;
}

/* What a failed run saw may be of use, but never takes the place of an earlier world. */
static int keep_failed(const rc_args *args, const rc_result *real)
{
    char *path = rc_format("%s.partial", args->save);
    show(real);
    say("The run on the engine failed, so nothing was written to ", args->save);
    if (real->recorded_world && save(path, real->recorded_world))
        tell_saved(path, real);
    free(path);
    return real->error ? RC_EXIT_USAGE : RC_EXIT_FAILED;
}

static int conclude(const rc_args *args, const rc_result *real)
{
    if (!got_through(real) || real->error)
        return keep_failed(args, real);
    if (!real->recorded_world) {
        say("The program made no container through DOCKER_HOST, so there is nothing to record. "
            "If it ignores that variable, try --redirect.",
            "");
        return RC_EXIT_UNTESTED;
    }
    if (!save(args->save, real->recorded_world))
        return RC_EXIT_USAGE;
    tell_saved(args->save, real);
    return try_on_fake(args, real->recorded_world);
}

int rc_command_record(rc_args *args)
{
    int status = RC_EXIT_USAGE;
    if (args->operands.count > 0)
        return rc_complain("record takes no scenario, but got \"%s\"; a program goes after \"--\"",
                           (const char *)args->operands.items[0]);
    if (!args->run.engine || !args->save || !args->run.argv)
        return rc_complain("record needs --engine unix:///PATH, --save FILE, and a program after "
                           "\"--\"");
    if (rc_file_obstacle(args->save))
        return rc_complain("--save: cannot write %s: %s", args->save,
                           rc_write_problem(rc_file_obstacle(args->save)));
    args->run.records = true;
    rc_result *real = run_once(&args->run, "on-the-engine", &status);
    if (real)
        status = conclude(args, real);
    rc_result_free(real);
    return status;
}
