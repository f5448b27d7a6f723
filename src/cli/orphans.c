/* sandman ps and sandman reap. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

#define PS_COLUMNS "%-12.12s  %-10s  %-7s  %-7s  %s\n"

static const char ps_help[] =
    "Usage: sandman ps\n"
    "Lists the engine's sandboxes. The owner of each is 'alive', 'dead' (the sandbox is an\n"
    "orphan) or 'unknown' (it ran on another host or in another PID namespace).\n"
    "\n"
    "  -h, --help      show this\n"
    "  -V, --version   show the version\n"
    "\n"
    "Example:\n"
    "  sandman ps | grep -w dead\n";

static const char reap_help[] =
    "Usage: sandman reap [--dry-run]\n"
    "Removes each sandbox whose owner is proved dead, with its anonymous volumes. Exits 1 if\n"
    "one could not be removed.\n"
    "\n"
    "  -n, --dry-run   only say what would be removed\n"
    "  -h, --help      show this\n"
    "  -V, --version   show the version\n"
    "\n"
    "Example:\n"
    "  sandman reap --dry-run\n";

typedef sandman_code walk_fn(sandman_manager *manager, sandman_container_fn *visit, void *data,
                             const sandman_cancel *cancel, sandman_error *error);

/* `dry_run` is NULL for ps. */
static int parse(bool *dry_run, const char *help, int argc, char **argv)
{
    static const struct option options[] = {{"dry-run", no_argument, NULL, 'n'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};

    for (int key; (key = getopt_long(argc, argv, "+:nhV", options, NULL)) != -1;) {
        if (key == 'h')
            return cli_print(help);
        if (key == 'V')
            return cli_print_version();
        if (key != 'n' || !dry_run)
            return cli_usage(argv[0], "unknown option '%s'", argv[optind > 1 ? optind - 1 : 1]);
        *dry_run = true;
    }
    return optind < argc ? cli_usage(argv[0], "unexpected argument '%s'", argv[optind])
                         : CLI_CONTINUE;
}

static int walk(walk_fn *how, sandman_container_fn *visit, const char *if_none)
{
    const sandman_cancel *cancel = cli_catch_signals();
    sandman_manager *manager;
    sandman_error error;
    size_t count = 0;

    if (!cancel)
        return EXIT_FAILURE;
    if (sandman_manager_new(&manager, NULL, &error) == SANDMAN_OK)
        how(manager, visit, &count, cancel, &error);
    sandman_manager_free(manager);
    if (error.code == SANDMAN_OK && count == 0)
        printf("%s\n", if_none);
    else if (error.code != SANDMAN_OK && error.code != SANDMAN_E_SURVIVED)
        cli_message("%s", error.message);
    const bool succeeded = fflush(stdout) == 0 && error.code == SANDMAN_OK;
    return cli_finish(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void show_row(void *count, const sandman_container *container)
{
    static const char *const owners[] = {[SANDMAN_OWNER_ALIVE] = "alive",
                                         [SANDMAN_OWNER_DEAD] = "dead",
                                         [SANDMAN_OWNER_UNKNOWN] = "unknown"};
    char pid[24] = "-";

    if ((*(size_t *)count)++ == 0)
        printf(PS_COLUMNS, "CONTAINER", "STATE", "OWNER", "PID", "SCAN");
    if (container->owner_pid > 0)
        snprintf(pid, sizeof pid, "%ld", container->owner_pid);
    printf(PS_COLUMNS, container->id, container->state, owners[container->owner], pid,
           container->scan_id);
}

static void show_orphan(void *count, const sandman_container *container)
{
    if (container->owner != SANDMAN_OWNER_DEAD)
        return;
    ++*(size_t *)count;
    if (container->removal && container->removal->code != SANDMAN_OK)
        cli_message("%s", container->removal->message);
    else
        printf("%s %.12s (scan %s, owner %ld)\n", container->removal ? "removed" : "would remove",
               container->id, container->scan_id, container->owner_pid);
}

int cli_ps(int argc, char **argv)
{
    const int status = parse(NULL, ps_help, argc, argv);

    return status != CLI_CONTINUE ? status : walk(sandman_list, show_row, "no sandboxes");
}

int cli_reap(int argc, char **argv)
{
    bool dry_run = false;
    const int status = parse(&dry_run, reap_help, argc, argv);

    if (status != CLI_CONTINUE)
        return status;
    return walk(dry_run ? sandman_list : sandman_reap, show_orphan, "no orphans");
}
