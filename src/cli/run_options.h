/* The command line of sandman run. */
#pragma once

#include "cli/cli.h"

typedef struct cli_run_options {
    sandman_manager_options manager;
    sandman_session_options session;
    sandman_exec_options exec; /* `argv` is NULL if there is no command */
    const char *scan_id;       /* may be NULL */
    bool quiet;
    bool verbose;

    /* What the options above point into. */
    sandman_source *sources;
    const char **environment;
    size_t environment_count;
    const char **labels;
    size_t label_count;
    const char **devices;
    size_t device_count;
} cli_run_options;

/* Returns CLI_CONTINUE or an exit status. It cuts up the strings of `argv`. Free either way. */
int cli_run_options_parse(cli_run_options *options, int argc, char **argv);
void cli_run_options_free(cli_run_options *options);
