/* The reapcheck command: what its subcommands share. */
#pragma once

#include "report/report.h"
#include "result/verdict.h"
#include "run/run.h"
#include "scenario/scenario.h"

#define RC_STDOUT "/dev/stdout"

typedef struct rc_args {
    rc_vec operands; /* strings: the words before `--` that are no options */
    rc_run_options run;
    rc_report_paths reports;
    char *catalogue; /* the folder of shipped scenarios, or NULL if it cannot be found */
    unsigned shard;  /* K of --shard K/N, from 1 */
    unsigned shards; /* N; 1 without the option */
    unsigned repeat;
    bool strict;
    bool verbose;
    bool caido;
    const char *socket;
    /* explore */
    unsigned depth;      /* 0 if it was not given */
    const char *kinds;   /* as given, or NULL */
    const char *save;    /* a folder, or for record a file; or NULL */
    uint64_t budget_ms;  /* --budget, or 0 */
    unsigned max_runs;   /* --max-runs, or 0 */
    const char *confirm; /* an engine, or NULL */
    rc_vec only;         /* strings, as given: this and the next two */
    rc_vec skip;
    rc_vec ignore;
    const char *baseline; /* this and the next are files, or NULL */
    const char *write_baseline;
    bool no_prune;
    bool no_redirect;
    bool cold;
} rc_args;

/* Each returns the exit status, or 128 + N to die of signal N. By then the options have been
 * checked, the world read, the engine probed, and the report paths found writable. */
int rc_command_run(rc_args *args);
int rc_command_explore(rc_args *args);
int rc_command_record(rc_args *args);
int rc_command_compare(rc_args *args);
int rc_command_serve(rc_args *args);
int rc_command_list(rc_args *args);
int rc_command_completion(rc_args *args);

/* What `list` takes. It ends with NULL. */
extern const char *const rc_list_topics[];

/* Whether a scenario can go with the options. */
bool rc_check_scenario(const rc_args *args, const rc_scenario *scenario, rc_error *error);

/* Prints "reapcheck: message" on stderr, as text, and returns RC_EXIT_USAGE. */
RC_PRINTF(1, 2) int rc_complain(const char *format, ...);

/* Standard output, or standard error if a report goes there. */
rc_console rc_args_console(const rc_args *args);
/* Whether some of the command's words could not be written. */
bool rc_output_has_failed(void);
/* Returns `status`, or if so RC_EXIT_USAGE, with a complaint. */
int rc_output_finish(int status);
/* Writes the reports that were asked for, and returns `status`, or RC_EXIT_USAGE if it cannot. */
int rc_write_reports(const rc_args *args, const cJSON *report, int status);

/* Finds scenarios: files, folders of them, and the shipped ones by name. */

/* The folder of the shipped ones, for the caller to free. NULL if it cannot be found. */
char *rc_catalogue_locate(void);
/* Appends the rc_scenario that an operand names; all the shipped ones for NULL. `*is_group` says
 * whether it named a folder or a class. `catalogue` may be NULL. */
bool rc_catalogue_find(rc_vec *scenarios, bool *is_group, const char *operand,
                       const char *catalogue, rc_error *error);
/* Whether it has a rule that only a program with a Caido could meet. */
bool rc_scenario_needs_caido(const rc_scenario *scenario);
